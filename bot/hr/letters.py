"""HR's letters, and what became of them."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection, select

from agent.reply import Reply
from agent.wording import Language
from bot.turns import outbox
from bot.turns.message import Button, Letter, destination
from bot.turns.tables import outbox as letters


def letter_to(
    name: str,
    request_id: str,
    language: Language,
    body: str,
    buttons: Sequence[Button] = (),
    *,
    documents: Sequence[int] = (),
    is_notice: bool = True,
) -> Letter:
    """`documents` are those whose text or titles it shows."""
    reply = Reply("chat", language, body, document_ids=tuple(sorted(set(documents))))
    return Letter(request_id, *destination(name), reply, tuple(buttons), is_notice)


def put_tracked(connection: Connection, letter: Letter) -> int | None:
    """Queues it, and returns its id for `delivery_of`."""
    outbox.put(connection, letter)
    mine = (letters.c.user == letter.user) & letters.c.key.startswith(f"{letter.request_id} ", autoescape=True)
    letter_id: int | None = connection.scalar(select(letters.c.id).where(mine).order_by(letters.c.id.desc()).limit(1))
    return letter_id


def delivery_of(connection: Connection, letter_id: int) -> Literal["waiting", "posted", "failed", "dropped"]:
    """A notice is dropped when its recipient may no longer read one of its documents."""
    row = connection.execute(
        select(*letters.c["closed_at", "error", "receipts"]).where(letters.c.id == letter_id)
    ).first()
    if row is None:
        return "posted"
    if row.closed_at is None:
        return "waiting"
    return "failed" if row.error else "posted" if row.receipts else "dropped"
