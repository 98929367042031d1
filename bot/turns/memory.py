"""What is remembered: the turns that led to a message, and the options its user has picked."""

import time
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import ColumnElement, Connection, select

from agent.reply import Action, Reply
from bot.turns.inbox import in_conversation
from bot.turns.message import Message, Turn
from bot.turns.store import from_json
from bot.turns.tables import choices, turns

HISTORY_TURNS = 6
SITTING_SECONDS = 2 * 3600  # a direct message after a longer pause starts afresh
CHOICE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: Reply


@dataclass(frozen=True)
class Memory:
    follows: int | None = None  # the turn that this one continues
    exchanges: tuple[Exchange, ...] = ()  # oldest first
    choices: tuple[str, ...] = ()  # newest first


def recall(connection: Connection, turn: Turn) -> Memory:
    message = turn.message
    follows = message.follows or _previous_turn(connection, turn)
    recent = (choices.c.user == message.user) & (choices.c.chosen_at > time.time() - CHOICE_SECONDS)
    if not message.place.private:
        recent &= ~choices.c.private
    chosen = connection.scalars(select(choices.c.choice).where(recent).order_by(choices.c.chosen_at.desc()))
    return Memory(follows, _exchanges(connection, follows), tuple(chosen))


def remember_choice(connection: Connection, message: Message, choice: str) -> None:
    connection.execute(choices.delete().where(choices.c.user == message.user, choices.c.choice == choice))
    row = {"user": message.user, "choice": choice, "private": message.place.private, "chosen_at": time.time()}
    connection.execute(choices.insert(), row)


def _previous_turn(connection: Connection, turn: Turn) -> int | None:
    if turn.message.place.conversation is None:
        return None
    answered = in_conversation(turn.message.place) & turns.c.outcome.in_(get_args(Action)) & (turns.c.id < turn.id)
    for related in _relations(turn.message):
        latest = select(turns.c.id).where(answered, related).order_by(turns.c.id.desc()).limit(1)
        if found := connection.scalar(latest):
            return int(found)
    return None


def _relations(message: Message) -> tuple[ColumnElement[bool], ...]:
    """Where to look for the previous turn, closest first. Only a shared thread reaches another person's."""
    own, same_thread = turns.c.user == message.user, turns.c.thread == message.place.thread
    same_sitting = turns.c.finished_at > time.time() - SITTING_SECONDS
    return own & same_thread, own & same_sitting if message.place.private else same_thread


def _exchanges(connection: Connection, turn_id: int | None) -> tuple[Exchange, ...]:
    found: list[Exchange] = []
    while turn_id and len(found) < HISTORY_TURNS:
        row = connection.execute(select(turns).where(turns.c.id == turn_id)).one()
        found.append(Exchange(row.message["text"], from_json(Reply, row.reply)))
        turn_id = row.follows
    return tuple(reversed(found))
