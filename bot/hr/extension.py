"""HR's part in every turn: its buttons, word that an answer has changed, and the records."""

from dataclasses import replace

from sqlalchemy import Connection, select

from agent.reply import Reply
from agent.understanding.sensitive import is_sensitive
from agent.wording import say
from bot.hr import recording
from bot.hr.desk import Desk
from bot.hr.handover import HandOver
from bot.hr.reading import section_buttons
from bot.hr.sections import quoted
from bot.hr.suspending import Suspending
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
        if reply.citations and (
            asked_at := await self._desk.read(self._last_answered_otherwise, turn, reply, is_private)
        ):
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

    def _last_answered_otherwise(
        self, connection: Connection, turn: Turn, reply: Reply, is_private: bool
    ) -> float | None:
        """When they were last quoted one of these sections, if it said something else then."""
        versions = self._desk.versions
        query = select(quotes).join(topics).join(turns).where(quotes.c.user == turn.message.user, ~turns.c.forgotten)
        if not is_private:  # others must not learn what they asked in private
            query = query.where(~turns.c.private, ~turns.c.diverted)
        for citation in reply.citations:
            here = query.where(topics.c.document_id == citation.document_id).order_by(quotes.c.turn_id.desc())
            earlier = connection.execute(here.limit(_EARLIER_QUOTES)).all()
            if not (earlier and citation.passage_id and (now := versions.locate(citation.passage_id))):
                continue
            for row in earlier:
                if row.passage_id == citation.passage_id:
                    break
                if not (then := versions.locate(row.passage_id)) or then.version_id == now.version_id:
                    continue
                fate = versions.fates(then.version_id, now.version_id)[row.passage_id]
                if fate.new and citation.passage_id in fate.new.passages:
                    was_withdrawn = quoted(then.passage, row.spans) & fate.gone.keys()
                    if was_withdrawn or quoted(now.passage, citation.spans) & fate.added.keys():
                        return float(row.at)
                    break
        return None
