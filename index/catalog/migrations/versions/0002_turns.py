"""Turns, the outbox and remembered choices."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer),
        sa.Column("channel", sa.String, nullable=False),
        sa.Column("user", sa.String),
        sa.Column("request_id", sa.String, nullable=False),
        sa.Column("conversation", sa.String),
        sa.Column("thread", sa.String),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("message", sa.JSON, nullable=False),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("resumed", sa.Integer, nullable=False),
        sa.Column("follows", sa.Integer),
        sa.Column("outcome", sa.String),
        sa.Column("reply", sa.JSON),
        sa.Column("finished_at", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_turns"),
        sa.ForeignKeyConstraint(["follows"], ["turns.id"], name="fk_turns_follows", ondelete="SET NULL"),
        sa.UniqueConstraint("user", "channel", "request_id", name="uq_turns_user_channel_request_id"),
        sa.Index("ix_turns_follows", "follows"),
        sa.Index("ix_turns_finished_at", "finished_at"),
        sa.Index("ix_turns_conversation_thread", "conversation", "thread"),
        sa.Index("ix_turns_user_conversation", "user", "conversation"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer),
        sa.Column("channel", sa.String, nullable=False),
        sa.Column("user", sa.String, nullable=False),
        sa.Column("letter", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("closed_at", sa.Double),
        sa.Column("error", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sa.Index("ix_outbox_closed_at", "closed_at"),
    )
    op.create_table(
        "choices",
        sa.Column("user", sa.String),
        sa.Column("choice", sa.String),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("chosen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("user", "choice", name="pk_choices"),
    )
