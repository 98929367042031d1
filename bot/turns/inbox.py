"""Every message and how its turn ended, in SQL."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from agent.reply import Reply
from bot.turns.message import Message, Place, Result, Turn
from bot.turns.store import from_json, to_json
from bot.turns.tables import turns


def admit(connection: Connection, message: Message) -> tuple[Turn, bool]:
    """The message's turn, and whether it is new."""
    place = message.place
    if message.user and (known := find(connection, place.channel, message.user, message.request_id)):
        return known, False
    row = {
        "channel": place.channel,
        "user": message.user,
        "request_id": message.request_id,
        "conversation": place.conversation,
        "thread": place.thread,
        "private": place.private,
        "message": to_json(message),
        "received_at": time.time(),
    }
    return Turn(connection.execute(turns.insert().returning(turns.c.id), row).scalar_one(), message), True


def find(connection: Connection, channel: str, user: str, request_id: str) -> Turn | None:
    query = select(turns).where(turns.c.user == user, turns.c.channel == channel, turns.c.request_id == request_id)
    row = connection.execute(query).first()
    return turn_of(row) if row else None


def load(connection: Connection, turn_id: int) -> Turn:
    return turn_of(connection.execute(select(turns).where(turns.c.id == turn_id)).one())


def has_asked_in(connection: Connection, user: str, place: Place) -> bool:
    query = select(turns.c.id).where(in_conversation(place), turns.c.thread == place.thread, turns.c.user == user)
    return connection.execute(query.limit(1)).first() is not None


def unfinished(connection: Connection, channels: Collection[str]) -> list[Turn]:
    query = select(turns).where(turns.c.finished_at.is_(None), turns.c.channel.in_(channels)).order_by(turns.c.id)
    return [turn_of(row) for row in connection.execute(query)]


def count_resumption(connection: Connection, turn: Turn) -> int:
    counted = turns.update().where(turns.c.id == turn.id).values(resumed=turns.c.resumed + 1)
    return int(connection.execute(counted.returning(turns.c.resumed)).scalar_one())


def finish(connection: Connection, turn: Turn, result: Result, follows: int | None) -> None:
    # What search found is bulky, and needed again only for a user's repeated request_id.
    reply = result.reply if turn.message.user else replace(result.reply, passages=())
    values = {"outcome": result.outcome, "reply": to_json(reply), "follows": follows, "finished_at": time.time()}
    connection.execute(turns.update().where(turns.c.id == turn.id), values)


def in_conversation(place: Place) -> ColumnElement[bool]:
    return (
        (turns.c.channel == place.channel)
        & (turns.c.conversation == place.conversation)
        & (turns.c.private == place.private)
    )


def turn_of(row: Row[Any]) -> Turn:
    result = Result(row.outcome, from_json(Reply, row.reply)) if row.outcome else None
    return Turn(row.id, from_json(Message, row.message), result)
