"""How long rows are kept, and whose they are."""

import time

from sqlalchemy import Column, Connection, Table, select, tuple_

from bot.people.marks import BLANKS, ERASES, EXPIRES, FORGETS
from bot.turns.tables import outbox, turns
from index.catalog.database import metadata

_ROWS_PER_STEP = 500  # messages wait for the database meanwhile


def expire_some(connection: Connection, days: float) -> bool:
    """Whether there may be more."""
    before = time.time() - days * 86400
    return any(delete_older(connection, table, column, before) for table, column in _marked(EXPIRES))


def delete_older(connection: Connection, table: Table, column: Column[float], before: float) -> bool:
    """A step of it. Whether any row went."""
    old = select(*table.primary_key).where(column < before).limit(_ROWS_PER_STEP).correlate(None)
    return connection.execute(table.delete().where(tuple_(*table.primary_key).in_(old))).rowcount > 0


def forget(connection: Connection, user: str) -> int:
    """The user's conversations, memory and subscriptions. Returns the number of rows.

    A message that is still waiting gets its reply, and goes then.
    """
    waiting = turns.c.closed_at.is_(None)
    connection.execute(turns.update().where(turns.c.lane == user, waiting), {"forgotten": True})
    # A colleague's summary of a shared thread can hold their words.
    shared = select(turns.c.conversation, turns.c.thread).where(turns.c.user == user, ~turns.c.private).correlate(None)
    connection.execute(
        turns.update().where(tuple_(turns.c.conversation, turns.c.thread).in_(shared)), {"summary": None}
    )
    letters = connection.execute(select(*outbox.c["id", "letter"]).where(outbox.c.closed_at.is_(None)))
    about_them = outbox.c.id.in_([row.id for row in letters if user in row.letter.get("about", ())])
    connection.execute(outbox.update().where(about_them), {"closed_at": time.time(), "letter": None, "error": None})
    statements = [
        *(table.delete().where(column == user) for table, column in _marked(FORGETS)),
        turns.delete().where(turns.c.user == user, ~waiting),
    ]
    return sum(connection.execute(statement).rowcount for statement in statements)


def erase(connection: Connection, user: str) -> int:
    """Everything that names the user. Returns the number of rows."""
    statements = [
        *(table.delete().where(column == user) for table, column in _marked(ERASES)),
        *(table.update().where(column == user).values({column: None}) for table, column in _marked(BLANKS)),
    ]
    return forget(connection, user) + sum(connection.execute(statement).rowcount for statement in statements)


def _marked(mark: dict[str, str]) -> list[tuple[Table, Column[float]]]:
    import bot.tables  # noqa: F401  # so that no feature's table is overlooked

    tables = reversed(metadata.sorted_tables)
    return [(table, column) for table in tables for column in table.columns if column.info == mark]
