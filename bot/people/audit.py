"""Who was shown which document, and what operators and editors did."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Double, Integer, Row, String, Table, select

from bot.people.keeping import delete_older
from bot.people.marks import BLANKS
from bot.turns.message import Place
from bot.turns.tables import outbox
from index.catalog.database import metadata

KEPT_DAYS = 400
SHOWN = "shown"

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("user", String, index=True, info=BLANKS),
    Column("action", String, nullable=False),
    Column("document_id", Integer, index=True),
    Column("detail", String),  # never a document's or a person's words
    Column("letter_id", Integer),
)


def note(connection: Connection, user: str | None, action: str, detail: str, document_id: int | None = None) -> None:
    row = {"at": time.time(), "user": user, "action": action, "document_id": document_id, "detail": detail}
    connection.execute(audit.insert(), row)


def note_shown(
    connection: Connection, user: str | None, document_ids: Collection[int], place: Place, letter_id: int | None = None
) -> None:
    where = place.channel if place.private else f"{place.channel}:{place.conversation}, where others can read it"
    row = {"at": time.time(), "user": user, "action": SHOWN, "detail": where, "letter_id": letter_id}
    if document_ids:
        connection.execute(audit.insert(), [row | {"document_id": document_id} for document_id in document_ids])


def entries(
    connection: Connection, document_ids: Collection[int] | None = None, user: str | None = None, limit: int = 200
) -> Sequence[Row[Any]]:
    """Newest first."""
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    if document_ids is not None:
        query = query.where(audit.c.document_id.in_(document_ids))
    return connection.execute(query.where(audit.c.user == user) if user else query).all()


def expire_some(connection: Connection) -> bool:
    """The outbox's receipts go with it, as withdrawal needs both."""
    before, times = time.time() - KEPT_DAYS * 86400, (audit.c.at, outbox.c.created_at)
    return any(delete_older(connection, column.table, column, before) for column in times)
