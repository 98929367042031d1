"""Takes a document out of every answer, past and future."""

from dataclasses import dataclass

from sqlalchemy import Engine, func, select

from bot.people.audit import SHOWN, audit, note
from bot.turns import outbox
from index.ingestion import editing

_LETTERS_PER_STEP = 200  # messages wait for the database meanwhile


@dataclass(frozen=True)
class Viewer:
    user: str | None  # None for a caller without a name, a notice to a channel, or an erased person
    where: str
    times: int
    last_at: float


def withdraw(engine: Engine, document_id: int, by: str | None) -> list[Viewer]:
    """Blocks. Posts that quote the document are queued for deletion. Returns who was shown it, latest first."""
    editing.withdraw(engine, document_id)
    shown = (audit.c.document_id == document_id) & (audit.c.action == SHOWN)
    with engine.begin() as connection:
        note(connection, by, "withdrew", "", document_id)
    last, groups = func.max(audit.c.at), (audit.c.user, audit.c.detail)
    with engine.connect() as connection:
        letters = connection.scalars(select(audit.c.letter_id).where(shown).order_by(audit.c.id.desc())).all()
        for start in range(0, len(letters), _LETTERS_PER_STEP):
            outbox.retract(connection, letters[start : start + _LETTERS_PER_STEP])
            connection.commit()
        viewers = select(*groups, func.count(), last).where(shown).group_by(*groups).order_by(last.desc())
        return [Viewer(*row) for row in connection.execute(viewers)]
