"""Thumbs up and down."""

import time

from sqlalchemy import Connection

from agent.wording import say
from bot.hr.clicks import number_in
from bot.hr.desk import Desk
from bot.hr.feedback import recording
from bot.hr.handover.question import HandOver
from bot.hr.tables import feedback, gaps
from bot.turns import inbox
from bot.turns.interactions import Click, Response, Section
from bot.turns.message import Button, Result, Turn
from index.catalog.database import upsert

REASONS = ("wrong", "outdated", "not_in_source")


class Rating:
    def __init__(self, desk: Desk, hand_over: HandOver) -> None:
        self._desk = desk
        self._hand_over = hand_over

    async def rate(self, click: Click) -> Response:
        number, _, verdict = click.value.partition(" ")
        turn = await self._desk.store.run(inbox.load, number_in(number))
        if not (turn and turn.result and turn.result.outcome == "answer" and verdict in ("up", "down", *REASONS)):
            return say("button_outdated", click.language)
        language = turn.result.reply.language
        if turn.message.user != click.user:
            return say("not_your_question", language)
        await self._desk.store.run(_note, turn, turn.result, verdict)
        if verdict == "up":
            return say("hr_thanks", language)
        _, sensitive = await self._desk.store.run(recording.question_of, turn)
        offer = await self._hand_over.offer(turn, turn.result.reply, sensitive)
        if verdict in REASONS:
            return (Section(say("hr_reason_noted", language), offer),)
        reasons = (Button(say(f"hr_{reason}", language), "rate", f"{turn.id} {reason}") for reason in REASONS)
        return (Section(say("hr_what_was_wrong", language), (*reasons, *offer)),)


def _note(connection: Connection, turn: Turn, result: Result, verdict: str) -> None:
    row = {"rating": 1 if verdict == "up" else -1, "reason": verdict if verdict in REASONS else None, "at": time.time()}
    insert = upsert(connection.engine, feedback).values(turn_id=turn.id, **row)
    is_news = feedback.c.rating > 0 if verdict == "down" else None  # a second thumb keeps the reason
    connection.execute(insert.on_conflict_do_update(index_elements=["turn_id"], set_=row, where=is_news))
    if verdict == "up":
        connection.execute(gaps.delete().where(gaps.c.turn_id == turn.id))
    elif recording.counts(turn, result):
        recording.note_gap(connection, turn, result)
