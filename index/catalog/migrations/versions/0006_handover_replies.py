"""Each reply to a hand-over is followed on its own."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "handover_replies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("letter_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["token"], ["handovers.token"], name=op.f("fk_handover_replies_token"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_handover_replies")),
    )
    op.create_index(op.f("ix_handover_replies_letter_id"), "handover_replies", ["letter_id"], unique=False)
    op.create_index(op.f("ix_handover_replies_token"), "handover_replies", ["token"], unique=False)
    op.execute(
        "INSERT INTO handover_replies (token, text, letter_id) "
        "SELECT token, reply, letter_id FROM handovers WHERE reply IS NOT NULL"
    )
    op.execute("UPDATE handovers SET letter_id = NULL WHERE reply IS NOT NULL")
