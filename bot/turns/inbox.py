"""Every message and how its turn ended, in SQL."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select, true

from agent.trace import Trace
from agent.wording import Language
from bot.coordination.store import from_json, lock, to_json
from bot.turns.message import CHECK, Message, Place, Result, Turn
from bot.turns.tables import turns

MOST_WAITING = 2000
FAIR_SECONDS = 5  # a user's next question ranks this far behind their last, so that others get in between
UNANSWERED = ("limited", "busy", "failed")

_IS_THE_REQUEST = [turns.c[name] == bindparam(name) for name in ("request_id", "user", "channel")]
_FIND = select(turns).where(*_IS_THE_REQUEST)
_LATEST = select(turns).where(turns.c.lane == bindparam("lane")).order_by(turns.c.id.desc()).limit(1).subquery()
_COUNTS = select(
    select(turns.c.id).where(*_IS_THE_REQUEST).scalar_subquery().label("known"),
    select(func.count())
    .where(turns.c.closed_at.is_(None), turns.c.turned_away.is_(None))
    .scalar_subquery()
    .label("waiting"),
).subquery()
# One statement, as the acknowledgement waits for each.
_STANDING = select(_COUNTS, *_LATEST.c["allowance", "received_at", "rank", "closed_at"]).outerjoin_from(
    _COUNTS, _LATEST, true()
)
_DROP_FORGOTTEN = turns.delete().where(turns.c.id == bindparam("turn"), turns.c.forgotten)
_INSERT = turns.insert().returning(turns.c.id)


@dataclass(frozen=True)
class Backlog:
    waiting: int
    oldest_seconds: float


def admit(
    connection: Connection, message: Message, per_minute: int, lease: Mapping[str, Any] | None = None
) -> tuple[Turn, bool]:
    """The message's turn, and whether it is new. With a `lease`, a caller is waiting for it in this process."""
    place, is_check = message.place, message.place.channel == CHECK
    lane = message.user if message.user and not is_check else uuid.uuid4().hex
    if message.user:
        lock(connection, f"turns {lane}")  # so that a lane's ids are committed in order
    request = {"request_id": message.request_id, "user": message.user, "channel": place.channel, "lane": lane}
    now, found = time.time(), connection.execute(_STANDING, request).one()
    if found.known and (known := load(connection, found.known)):
        if not (lease and known.result and known.result.outcome in UNANSWERED):
            return known, False
        connection.execute(turns.update().where(turns.c.id == known.id), {"request_id": uuid.uuid4().hex})
    allowance, behind = per_minute, 0
    if found.received_at is not None:  # the lane's latest turn
        allowance = min(per_minute, found.allowance + max(0, now - found.received_at) * per_minute / 60)
        behind = found.rank + FAIR_SECONDS if found.closed_at is None else 0
    turned_away = None
    if allowance < 1:
        turned_away = "limited"
    elif found.waiting >= MOST_WAITING and not is_check:
        turned_away = "busy"
    row = {
        **request,
        "rank": 0 if turned_away else max(now, behind),
        "conversation": place.conversation,
        "thread": place.thread,
        "private": place.private,
        "message": to_json(message),
        "received_at": now,
        "allowance": allowance - (turned_away is None and not message.overheard),
        "turned_away": turned_away,
    }
    return Turn(connection.execute(_INSERT, row | dict(lease or {})).scalar_one(), message, now), True


def find(connection: Connection, channel: str, user: str, request_id: str) -> Turn | None:
    row = connection.execute(_FIND, {"request_id": request_id, "user": user, "channel": channel}).first()
    return turn_of(row) if row else None


def load(connection: Connection, turn_id: int) -> Turn | None:
    """None once it has expired or been erased."""
    row = connection.execute(select(turns).where(turns.c.id == turn_id)).first()
    return turn_of(row) if row else None


def drop_if_forgotten(connection: Connection, turn_id: int) -> bool:
    """For a turn that has just been closed: whether its user asked to be forgotten while it waited."""
    return connection.execute(_DROP_FORGOTTEN, {"turn": turn_id}).rowcount > 0


def has_asked_in(connection: Connection, user: str, place: Place) -> bool:
    query = select(turns.c.id).where(in_conversation(place), turns.c.thread == place.thread, turns.c.user == user)
    was_heard = ~turns.c.message["overheard"].as_boolean() | (turns.c.outcome == "answer")
    return connection.execute(query.where(was_heard).limit(1)).first() is not None


def language_of_user(connection: Connection, user: str) -> Language | None:
    """That of their latest turn."""
    query = select(turns.c.language).where(turns.c.lane == user, turns.c.language.is_not(None))
    language: Language | None = connection.scalar(query.order_by(turns.c.id.desc()).limit(1))
    return language


def backlog(connection: Connection) -> Backlog:
    query = select(func.count(), func.min(turns.c.received_at)).where(turns.c.closed_at.is_(None))
    waiting, oldest = connection.execute(query).one()
    return Backlog(waiting, time.time() - oldest if oldest else 0)


def closing_values(turn: Turn, result: Result, follows: int | None) -> dict[str, Any]:
    # The trace holds text of documents that `document_ids` does not name, so it could not be guarded here.
    reply = replace(result.reply, trace=Trace())
    if not (turn.message.user and turn.message.place.channel == "api"):  # only a repeated request_id needs them
        reply = replace(reply, passages=())
    stored = to_json(replace(result, reply=reply))
    return {
        "outcome": result.outcome,
        "language": reply.language,
        "reply": stored.pop("reply"),
        "result": stored,
        "diverted": result.diverted,
        "follows": follows,
        "closed_at": time.time(),
    }


def in_conversation(place: Place) -> ColumnElement[bool]:
    return (
        (turns.c.channel == place.channel)
        & (turns.c.conversation == place.conversation)
        & (turns.c.private == place.private)
    )


def turn_of(row: Row[Any]) -> Turn:
    result = from_json(Result, {**row.result, "reply": row.reply}) if row.outcome else None
    return Turn(row.id, from_json(Message, row.message), row.received_at, result)
