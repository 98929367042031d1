"""A person's own conversations in the browser. These block."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Engine, func, select

from bot.turns.inbox import turn_of
from bot.turns.message import Turn
from bot.turns.tables import turns

CHANNEL = "web"
MOST_CONVERSATIONS, MOST_TURNS = 20, 50


@dataclass(frozen=True)
class Conversation:
    id: str
    first_question: str


def recent(engine: Engine, user: str) -> list[Conversation]:
    """The latest first."""
    ends = select(func.min(turns.c.id).label("first"), func.max(turns.c.id).label("last")).where(_of(user))
    latest = ends.group_by(turns.c.conversation).order_by(func.max(turns.c.id).desc()).limit(MOST_CONVERSATIONS)
    found = latest.subquery()
    query = select(turns.c.conversation, turns.c.message).join(found, found.c.first == turns.c.id)
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(found.c.last.desc()))
        return [Conversation(row.conversation, row.message["text"]) for row in rows]


def turns_in(engine: Engine, user: str, conversation: str) -> list[Turn]:
    """Its latest turns, oldest first. The caller checks whether each reply may still be shown."""
    query = select(turns).where(_of(user), turns.c.conversation == conversation)
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(turns.c.id.desc()).limit(MOST_TURNS)).all()
    return [turn_of(row) for row in reversed(rows)]


def _of(user: str) -> ColumnElement[bool]:
    return (turns.c.user == user) & (turns.c.channel == CHANNEL)
