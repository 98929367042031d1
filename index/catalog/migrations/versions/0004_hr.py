"""Feedback, notices, reminders, hand-overs, approved answers and gaps."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "approved",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("question", sa.String(), nullable=False),
        sa.Column("answer", sa.String(), nullable=False),
        sa.Column("readers", sa.JSON(), nullable=False),
        sa.Column("approver", sa.String(), nullable=True),
        sa.Column("approved_at", sa.Double(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("is_told", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_approved")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_approved_token"), "approved", ["token"], unique=False)
    op.create_table(
        "muted", sa.Column("user", sa.String(), nullable=False), sa.PrimaryKeyConstraint("user", name=op.f("pk_muted"))
    )
    op.create_table(
        "reminders",
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.Column("recipient", sa.String(), nullable=True),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("told_at", sa.Double(), nullable=False),
        sa.Column("again_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_reminders")),
    )
    op.create_table(
        "reviews",
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("user", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_reviews")),
    )
    op.create_table(
        "topics",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("passage_id", sa.Integer(), nullable=True),
        sa.Column("heading", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_topics")),
    )
    op.create_index(op.f("ix_topics_document_id_version_id"), "topics", ["document_id", "version_id"], unique=False)
    op.create_index(op.f("ix_topics_passage_id"), "topics", ["passage_id"], unique=False)
    op.create_table(
        "troubles",
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("is_told", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_troubles")),
    )
    op.create_table(
        "feedback",
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.Column("rating", sa.Integer(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_feedback_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_feedback")),
    )
    op.create_index(op.f("ix_feedback_at_rating_reason"), "feedback", ["at", "rating", "reason"], unique=False)
    op.create_table(
        "follows",
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("topic_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["topic_id"], ["topics.id"], name=op.f("fk_follows_topic_id")),
        sa.PrimaryKeyConstraint("user", "topic_id", name=op.f("pk_follows")),
    )
    op.create_index(op.f("ix_follows_topic_id"), "follows", ["topic_id"], unique=False)
    op.create_table(
        "gap_groups",
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.Column("words", sa.String(), nullable=False),
        sa.Column("embedder", sa.String(), nullable=True),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_gap_groups_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_gap_groups")),
    )
    op.create_table(
        "gaps",
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("refused", sa.Boolean(), nullable=False),
        sa.Column("sensitive", sa.Boolean(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("question", sa.String(), nullable=False),
        sa.Column("nearest_id", sa.Integer(), nullable=True),
        sa.Column("drew_on", sa.JSON(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("is_grouped", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("digested_at", sa.Double(), nullable=True),
        sa.Column("closed_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_gaps_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_gaps")),
    )
    op.create_index(op.f("ix_gaps_closed_at_revision"), "gaps", ["closed_at", "revision"], unique=False)
    op.create_index(
        op.f("ix_gaps_closed_at_sensitive_group_id_at_user_digested_at"),
        "gaps",
        ["closed_at", "sensitive", "group_id", "at", "user", "digested_at"],
        unique=False,
    )
    op.create_index(op.f("ix_gaps_is_grouped"), "gaps", ["is_grouped"], unique=False)
    op.create_index(op.f("ix_gaps_user"), "gaps", ["user"], unique=False)
    op.create_table(
        "grounds",
        sa.Column("answer_id", sa.Integer(), nullable=False),
        sa.Column("passage_id", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=True),
        sa.Column("checked_on", sa.Date(), nullable=True),
        sa.ForeignKeyConstraint(["answer_id"], ["approved.id"], name=op.f("fk_grounds_answer_id")),
        sa.PrimaryKeyConstraint("answer_id", "passage_id", name=op.f("pk_grounds")),
    )
    op.create_table(
        "handovers",
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("turn_id", sa.Integer(), nullable=True),
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("language", sa.String(), nullable=False),
        sa.Column("recipient", sa.String(), nullable=False),
        sa.Column("question", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("letter_id", sa.Integer(), nullable=True),
        sa.Column("reply", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_handovers_turn_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_handovers")),
        sa.UniqueConstraint("turn_id", name=op.f("uq_handovers_turn_id")),
    )
    op.create_index(op.f("ix_handovers_at"), "handovers", ["at"], unique=False)
    op.create_index(op.f("ix_handovers_letter_id"), "handovers", ["letter_id"], unique=False)
    op.create_index(op.f("ix_handovers_user"), "handovers", ["user"], unique=False)
    op.create_table(
        "notices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("section", sa.Integer(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column("passage_id", sa.Integer(), nullable=False),
        sa.Column("spans", sa.JSON(), nullable=True),
        sa.Column("turn_id", sa.Integer(), nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("sent_at", sa.Double(), nullable=True),
        sa.Column("letter_id", sa.Integer(), nullable=True),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_notices_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notices")),
        sa.UniqueConstraint("user", "version_id", "section", name=op.f("uq_notices_user_version_id_section")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_notices_at"), "notices", ["at"], unique=False)
    op.create_index(op.f("ix_notices_is_open"), "notices", ["is_open"], unique=False)
    op.create_index(op.f("ix_notices_letter_id"), "notices", ["letter_id"], unique=False)
    op.create_index(op.f("ix_notices_sent_at"), "notices", ["sent_at"], unique=False)
    op.create_index(op.f("ix_notices_turn_id"), "notices", ["turn_id"], unique=False)
    op.create_table(
        "quotes",
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("topic_id", sa.Integer(), nullable=False),
        sa.Column("passage_id", sa.Integer(), nullable=False),
        sa.Column("spans", sa.JSON(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["topic_id"], ["topics.id"], name=op.f("fk_quotes_topic_id")),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], name=op.f("fk_quotes_turn_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("turn_id", "number", name=op.f("pk_quotes")),
    )
    op.create_index(op.f("ix_quotes_topic_id_at"), "quotes", ["topic_id", "at"], unique=False)
    op.create_index(op.f("ix_quotes_user"), "quotes", ["user"], unique=False)
