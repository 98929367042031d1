"""What is remembered: the turns that led to a message, and the options its user has picked."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from sqlalchemy import Connection, Select, bindparam, exists, literal_column, select

from agent.reply import Action, Reply
from bot.coordination.store import from_json, to_json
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
    follows = message.follows or _previous_turn(connection, turn)
    rows = connection.execute(_chain(), {"last": follows}).all() if follows else []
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
        is_diverted=any(row.diverted for row in rows),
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
    """Not if what it sums up was erased while the turn was being answered."""
    earlier = turns.alias()
    stands = exists().where(earlier.c.id == turns.c.follows, ~earlier.c.forgotten)
    connection.execute(turns.update().where(turns.c.id == turn.id, stands), {"summary": to_json(summary)})


def _previous_turn(connection: Connection, turn: Turn) -> int | None:
    place = turn.message.place
    if place.conversation is None:
        return None
    given = {**vars(place), "turn": turn.id, "user": turn.message.user, "since": time.time() - SITTING_SECONDS}
    looks = _relations(place.private, place.channel in WAITING_CHANNELS, place.thread is not None)
    return next(filter(None, (connection.scalar(look, given) for look in looks)), None)


@cache
def _relations(private: bool, caller_waits: bool, has_thread: bool) -> list[Select[Any]]:
    """Where to look for the previous turn, closest first. Only a shared thread reaches another person's."""
    own, same_channel = turns.c.lane == bindparam("user"), turns.c.channel == bindparam("channel")
    here = same_channel & (turns.c.conversation == bindparam("conversation")) & (turns.c.private == private)
    same_thread = here & (turns.c.thread == (bindparam("thread") if has_thread else None))
    if not caller_waits:  # these replies came by direct message too
        here |= same_channel & (turns.c.diverted | turns.c.conversation.is_(None))
    wider = own & here & (turns.c.closed_at > bindparam("since")) if private else same_thread & ~turns.c.diverted
    answered = select(turns.c.id).where(turns.c.outcome.in_(get_args(Action)), turns.c.id < bindparam("turn"))
    return [answered.where(related).order_by(turns.c.id.desc()).limit(1) for related in (own & same_thread, wider)]


@cache
def _chain() -> Select[Any]:
    """A turn and those that led to it, newest first."""
    columns = turns.c["id", "user", "message", "reply", "follows", "diverted", "summary", "closed_at"]
    last = select(*columns, literal_column("1").label("depth")).where(
        turns.c.id == bindparam("last"), ~turns.c.forgotten
    )
    chain = last.cte(recursive=True)
    earlier = select(*columns, chain.c.depth + 1).where(
        turns.c.id == chain.c.follows, ~turns.c.forgotten, chain.c.depth < HISTORY_TURNS
    )
    chain = chain.union_all(earlier)
    return select(chain).order_by(chain.c.depth)
