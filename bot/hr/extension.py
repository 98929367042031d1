"""HR's part in every turn: its buttons, word that an answer has changed, and the records."""

import asyncio
from dataclasses import replace
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, Row, select

from agent.reply import Citation, Reply
from agent.understanding.sensitive import is_sensitive
from agent.wording import say
from bot.hr.approved.suspension import Suspending
from bot.hr.desk import Desk
from bot.hr.feedback import recording
from bot.hr.handover.question import HandOver
from bot.hr.notices.comparing import Versions
from bot.hr.notices.following import section_buttons
from bot.hr.notices.sections import quoted
from bot.hr.tables import quotes, topics
from bot.turns.extension import Extension
from bot.turns.message import Button, Result, Turn
from bot.turns.tables import turns

_WITHOUT_BUTTONS = ("api", "cli")
_EARLIER_QUOTES = 20


class HrExtension(Extension):
    def __init__(self, desk: Desk, hand_over: HandOver, suspending: Suspending) -> None:
        self._desk = desk
        self._hand_over = hand_over
        self._suspending = suspending

    async def instead(self, turn: Turn) -> Result | None:
        """So that no approved answer outlives its grounds by even one question."""
        await self._suspending.run()
        return None

    async def amend(self, turn: Turn, result: Result) -> Result:
        if not recording.counts(turn, result):
            return result
        reply, is_private = result.reply, turn.message.place.private or result.diverted
        if asked_at := await self._last_answered_otherwise(turn, reply, is_private):
            note = say("hr_changed_since", reply.language, date=self._desk.day(asked_at))
            result = replace(result, reply=replace(reply, body=f"{reply.body}\n\n{note}"))
        if turn.message.place.channel in _WITHOUT_BUTTONS:
            return result
        return replace(result, buttons=(*result.buttons, *await self._buttons(turn, result)))

    def record(self, connection: Connection, turn: Turn, result: Result) -> None:
        if not recording.counts(turn, result):
            return
        if result.outcome == "answer":
            recording.note_quotes(connection, turn, result.reply)
        elif result.reply.trace.intent != "out_of_scope":
            recording.note_gap(connection, turn, result)

    async def _buttons(self, turn: Turn, result: Result) -> tuple[Button, ...]:
        reply = result.reply
        if result.outcome == "answer":
            thumbs = (Button("👍", "rate", f"{turn.id} up"), Button("👎", "rate", f"{turn.id} down"))
            return *thumbs, *section_buttons([citation.passage_id for citation in reply.citations], reply.language)
        return await self._hand_over.offer(turn, reply, is_sensitive(turn.message.text))

    async def _last_answered_otherwise(self, turn: Turn, reply: Reply, is_private: bool) -> float | None:
        """When they were last quoted one of these sections, if it said something else then."""
        for citation in reply.citations:
            earlier = await self._desk.read(_quoted_before, turn, citation, is_private)
            if earlier and (at := await asyncio.to_thread(_last_differing, self._desk.versions, citation, earlier)):
                return at
        return None


def _quoted_before(connection: Connection, turn: Turn, citation: Citation, is_private: bool) -> list[Row[Any]]:
    """From the same document, since they were last quoted this very passage. Newest first."""
    query = select(quotes).join(topics).join(turns).where(quotes.c.user == turn.message.user, ~turns.c.forgotten)
    if not is_private:  # others must not learn what they asked in private
        query = query.where(~turns.c.private, ~turns.c.diverted)
    query = query.where(topics.c.document_id == citation.document_id).order_by(quotes.c.turn_id.desc())
    rows = connection.execute(query.limit(_EARLIER_QUOTES)).all()
    return list(takewhile(lambda row: row.passage_id != citation.passage_id, rows))


def _last_differing(versions: Versions, citation: Citation, earlier: list[Row[Any]]) -> float | None:
    if not (now := versions.locate(citation.passage_id or 0)):
        return None
    for row in earlier:
        if (then := versions.locate(row.passage_id)) and then.version_id != now.version_id:
            fate = versions.fates(then.version_id, now.version_id)[row.passage_id]
            if fate.new and citation.passage_id in fate.new.passages:
                no_longer_true = quoted(then.passage, row.spans) & fate.gone.keys()
                return row.at if no_longer_true or quoted(now.passage, citation.spans) & fate.added.keys() else None
    return None
