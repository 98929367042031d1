"""HR's letters, and what became of them."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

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
    about: Collection[str] = (),
    is_notice: bool = True,
) -> Letter:
    """`documents` are those whose text or titles it shows, and `about` the people whose words or names."""
    reply = Reply("chat", language, body, document_ids=tuple(sorted(set(documents))))
    return Letter(request_id, *destination(name), reply, tuple(buttons), is_notice, about=tuple(about))


def put_tracked(connection: Connection, letter: Letter) -> int | None:
    """Queues it, and returns its id for `delivery_of`. None if the same one was queued before."""
    queued = outbox.put(connection, letter) and latest(connection, letter.user, f"{letter.request_id} ")
    return queued.id if queued else None


def latest(connection: Connection, user: str | None, prefix: str) -> Row[Any] | None:
    """The last letter to this user, or to any conversation, whose request_id begins so."""
    mine = (letters.c.user == user) & letters.c.key.startswith(prefix, autoescape=True)
    query = select(*letters.c["id", "created_at"]).where(mine).order_by(letters.c.id.desc()).limit(1)
    return connection.execute(query).first()


def delivery_of(connection: Connection, letter_id: int) -> Literal["waiting", "posted", "failed", "dropped"]:
    """A notice is dropped when its recipient may no longer read one of its documents, and any letter when someone
    whom it is about is forgotten."""
    row = connection.execute(
        select(*letters.c["closed_at", "error", "receipts"]).where(letters.c.id == letter_id)
    ).first()
    if row is None:
        return "posted"
    if row.closed_at is None:
        return "waiting"
    return "failed" if row.error else "posted" if row.receipts else "dropped"
