"""What is remembered: the turns that led to a message, and the options its user has picked."""

import time
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import ColumnElement, Connection, select

from agent.reply import Action, Reply
from bot.coordination.store import from_json, to_json
from bot.turns.inbox import in_conversation
from bot.turns.message import WAITING_CHANNELS, Turn
from bot.turns.tables import choices, turns

HISTORY_TURNS = 6
SITTING_SECONDS = 2 * 3600  # a direct message after a longer pause starts afresh
CHOICE_SECONDS = 30 * 24 * 3600
CONFIRM_SECONDS = 3600


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: Reply


@dataclass(frozen=True)
class Summary:
    text: str = ""
    document_ids: tuple[int, ...] = ()  # it carries their restrictions


@dataclass(frozen=True)
class Memory:
    follows: int | None = None  # the turn that this one continues
    exchanges: tuple[Exchange, ...] = ()  # oldest first
    summary: Summary = Summary()  # of those before them
    choices: tuple[str, ...] = ()  # newest first
    is_diverted: bool = False  # the conversation has gone private, and stays so
    may_confirm: bool = False  # the last reply's proposal is this user's, recent and not yet acted on


def recall(connection: Connection, turn: Turn) -> Memory:
    message = turn.message
    assert message.user
    rows, follows = [], message.follows or _previous_turn(connection, turn)
    columns = turns.c["id", "user", "message", "reply", "follows", "diverted", "summary", "closed_at"]
    while follows and len(rows) < HISTORY_TURNS:
        if not (row := connection.execute(select(*columns).where(turns.c.id == follows, ~turns.c.forgotten)).first()):
            break
        rows.append(row)
        follows = row.follows
    own = chosen(connection, message.user, private=message.place.private)
    if not rows:
        return Memory(choices=own)
    last = rows[0]
    is_proposed = last.reply.get("proposal") and last.user == message.user
    return Memory(
        follows=last.id,
        exchanges=tuple(Exchange(row.message["text"], from_json(Reply, row.reply)) for row in reversed(rows)),
        summary=next((from_json(Summary, row.summary) for row in rows if row.summary), Summary()),
        choices=own,
        is_diverted=last.diverted,
        may_confirm=bool(is_proposed)
        and last.closed_at > time.time() - CONFIRM_SECONDS
        and connection.scalar(select(turns.c.id).where(turns.c.follows == last.id).limit(1)) is None,
    )


def chosen(connection: Connection, user: str, private: bool) -> tuple[str, ...]:
    recent = (choices.c.user == user) & (choices.c.chosen_at > time.time() - CHOICE_SECONDS)
    query = select(choices.c.choice).where(recent if private else recent & ~choices.c.private)
    return tuple(connection.scalars(query.order_by(choices.c.chosen_at.desc())))


def remember_choice(connection: Connection, user: str, choice: str, private: bool) -> None:
    connection.execute(choices.delete().where(choices.c.user == user, choices.c.choice == choice))
    connection.execute(choices.insert(), {"user": user, "choice": choice, "private": private, "chosen_at": time.time()})


def expire_choices(connection: Connection) -> None:
    connection.execute(choices.delete().where(choices.c.chosen_at < time.time() - CHOICE_SECONDS))


def remember_summary(connection: Connection, turn: Turn, summary: Summary) -> None:
    connection.execute(turns.update().where(turns.c.id == turn.id), {"summary": to_json(summary)})


def _previous_turn(connection: Connection, turn: Turn) -> int | None:
    answered = turns.c.outcome.in_(get_args(Action)) & (turns.c.id < turn.id)
    for related in _relations(turn):
        if found := connection.scalar(select(turns.c.id).where(answered, related).order_by(turns.c.id.desc()).limit(1)):
            return int(found)
    return None


def _relations(turn: Turn) -> tuple[ColumnElement[bool], ...]:
    """Where to look for the previous turn, closest first. Only a shared thread reaches another person's."""
    place = turn.message.place
    if place.conversation is None:
        return ()
    own, here = turns.c.lane == turn.message.user, in_conversation(place)
    same_thread = here & (turns.c.thread == place.thread)
    if not place.private:
        return own & same_thread, same_thread & ~turns.c.diverted
    if place.channel not in WAITING_CHANNELS:  # these replies came by direct message too
        here |= (turns.c.channel == place.channel) & (turns.c.diverted | turns.c.conversation.is_(None))
    return own & same_thread, own & here & (turns.c.closed_at > time.time() - SITTING_SECONDS)
