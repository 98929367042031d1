"""Brings the reply back to the asker, and says so when a question or a reply did not arrive."""

import secrets
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from agent.wording import Language, say
from bot.channels.layout import shorten
from bot.hr.clicks import LONGEST_TEXT, typed
from bot.hr.desk import Desk
from bot.hr.letters import delivery_of, letter_to, put_tracked
from bot.hr.tables import handover_replies as replies
from bot.hr.tables import handovers
from bot.people.audit import note_shown
from bot.turns import inbox, outbox
from bot.turns.interactions import Click, Dialog, Field, Response
from bot.turns.message import Button, Letter
from index.storable import storable

_REMINDER = 300  # characters of a question that are enough to recognise it by
_QUESTIONS_UNDER_WAY = select(handovers).where(handovers.c.letter_id > 0)
_REPLIES_UNDER_WAY = (
    select(*replies.c["token", "letter_id"], *handovers.c["user", "recipient", "question"])
    .join_from(replies, handovers)
    .where(replies.c.letter_id > 0)
)


class Replying:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def reply(self, click: Click) -> Response:
        desk, language = self._desk, click.language
        row = await desk.store.run(find, click.value)
        if row is None:
            return say("hr_question_gone", language)
        if not await desk.answers_for(click.user, row.recipient):
            return say("hr_not_for_you", language)
        text = typed(click, "reply")
        if not 0 < len(text) <= LONGEST_TEXT:
            return await self._dialog(click, row, text)
        request_id = f"hr-reply-{secrets.token_hex(8)}"
        words = {"name": await desk.name_of(click.user), "question": shorten(row.question, _REMINDER), "reply": text}
        theirs = await desk.language_of(row.recipient)
        save = Button(say("hr_save", theirs), "approve", row.token)
        body, copy = say("hr_replied", row.language, **words), say("hr_reply_copy", theirs, **words)
        both = (row.user, click.user)
        letters = (
            letter_to(row.user, request_id, row.language, body, about=both, is_notice=False),
            letter_to(row.recipient, f"{request_id}-copy", theirs, copy, [save], about=both),
        )
        await desk.post(_note_reply, row.token, text, letters)
        return say("hr_reply_sent", language)

    async def follow_up(self) -> None:
        """Tells whoever is waiting in vain, and lets them try again."""
        desk = self._desk
        for row, has_arrived in await desk.read(_ended, _QUESTIONS_UNDER_WAY):
            letter = None if has_arrived else _question_lost(row, await desk.name_of(row.recipient))
            await desk.post(_settle_question, row, letter)
        for row, has_arrived in await desk.read(_ended, _REPLIES_UNDER_WAY):
            letter = None if has_arrived else _reply_lost(row, await desk.language_of(row.recipient))
            await desk.post(_settle_reply, row, letter)

    async def _dialog(self, click: Click, row: Row[Any], text: str) -> Dialog:
        language = click.language
        asked = say("hr_question", language, name=await self._desk.name_of(row.user), question=row.question)
        parts = [asked, await self._sources(click, row)]
        if row.reply:
            parts.append(say("hr_replied_already", language, reply=shorten(row.reply, _REMINDER)))
        lead = "\n\n".join(filter(None, (*parts, say("hr_reply_lead", language))))
        field, send = Field("reply", say("hr_your_reply", language), text), say("hr_send", language)
        return Dialog(say("hr_reply", language), lead, language, (field,), Button(send, "hr_reply", row.token))

    async def _sources(self, click: Click, row: Row[Any]) -> str:
        """Those of the answer that the asker was given, as far as this person may read them now."""
        desk = self._desk
        turn = await desk.store.run(inbox.load, row.turn_id or 0)
        cited = [each for each in (turn.result.reply.citations if turn and turn.result else ()) if each.document_id]
        audience = await desk.access.own_audience(click.user)
        ids = {each.id for each in await desk.library.versions({each.document_id or 0 for each in cited}, audience)}
        if not (headings := [each.heading for each in cited if each.document_id in ids]):
            return ""
        await desk.store.run(note_shown, click.user, ids, click.place)
        return say("hr_was_answered_from", click.language, sources=say("list_separator", click.language).join(headings))


def find(connection: Connection, token: str) -> Row[Any] | None:
    return connection.execute(select(handovers).where(handovers.c.token == storable(token))).first()


def _note_reply(connection: Connection, token: str, text: str, letters: tuple[Letter, Letter]) -> None:
    mine = handovers.update().where(handovers.c.token == token)
    # Nothing is sent if it is submitted twice, or if "forget me" has come in between.
    if connection.execute(mine.where(handovers.c.reply.is_distinct_from(text)), {"reply": text}).rowcount:
        connection.execute(mine, {"letter_id": None})  # the question has evidently arrived
        sent = {"token": token, "text": text, "letter_id": put_tracked(connection, letters[0])}
        connection.execute(replies.insert(), sent)
        outbox.put(connection, letters[1])


def _ended(connection: Connection, under_way: Select[Any]) -> list[tuple[Row[Any], bool]]:
    deliveries = ((row, delivery_of(connection, row.letter_id)) for row in connection.execute(under_way).all())
    return [(row, delivery == "posted") for row, delivery in deliveries if delivery != "waiting"]


def _question_lost(row: Row[Any], recipients_name: str) -> Letter:
    """It does not quote the question, which may be what a content filter refused."""
    again = [Button(say("hr_ask", row.language), "ask_hr", str(row.turn_id))] if row.turn_id else []
    body = say("hr_not_delivered", row.language, name=recipients_name)
    return letter_to(row.user, f"hr-failed-{row.letter_id}", row.language, body, again, about=[row.user])


def _reply_lost(row: Row[Any], language: Language) -> Letter:
    again = [Button(say("hr_reply", language), "hr_reply", row.token)]
    body = say("hr_reply_not_delivered", language, question=shorten(row.question, _REMINDER))
    return letter_to(row.recipient, f"hr-failed-{row.letter_id}", language, body, again, about=[row.user])


def _settle_question(connection: Connection, row: Row[Any], word_of_loss: Letter | None) -> None:
    mine = (handovers.c.token == row.token) & (handovers.c.letter_id == row.letter_id)
    if not word_of_loss:
        connection.execute(handovers.update().where(mine), {"letter_id": None})
    elif connection.execute(handovers.delete().where(mine)).rowcount:
        outbox.put(connection, word_of_loss)


def _settle_reply(connection: Connection, row: Row[Any], word_of_loss: Letter | None) -> None:
    mine = replies.c.letter_id == row.letter_id
    if not word_of_loss:
        connection.execute(replies.update().where(mine), {"letter_id": None})
    elif connection.execute(replies.delete().where(mine)).rowcount:
        outbox.put(connection, word_of_loss)
        latest = select(replies.c.text).where(replies.c.token == row.token).order_by(replies.c.id.desc()).limit(1)
        connection.execute(
            handovers.update().where(handovers.c.token == row.token), {"reply": connection.scalar(latest)}
        )
