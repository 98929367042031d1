"""Roles, sign-in links and sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "web_roles",
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("signed_in_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("user", name=op.f("pk_web_roles")),
    )
    op.create_table(
        "web_tokens",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("user", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_web_tokens")),
    )
    op.create_index(op.f("ix_web_tokens_expires_at"), "web_tokens", ["expires_at"], unique=False)
    op.create_index(op.f("ix_web_tokens_user"), "web_tokens", ["user"], unique=False)
