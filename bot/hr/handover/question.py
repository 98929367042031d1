"""Passes a question to a person, with the asker's consent, and their reply back."""

import hashlib
import secrets
import time
from typing import Any

from sqlalchemy import Connection, Row, select

from agent.reply import Reply
from agent.understanding.sensitive import is_sensitive
from agent.wording import Language, say
from bot.channels.layout import shorten
from bot.hr.clicks import LONGEST_TEXT, number_in, typed
from bot.hr.desk import Desk
from bot.hr.feedback import recording
from bot.hr.letters import delivery_of, letter_to, put_tracked
from bot.hr.shelf import shelved
from bot.hr.tables import feedback, gaps, handovers
from bot.turns import inbox, outbox
from bot.turns.interactions import Click, Dialog, Field, Response
from bot.turns.message import Button, Letter, Turn, destination
from index.catalog.database import upsert
from index.catalog.tables import documents
from index.ingestion.extract import storable

_REMINDER = 300  # characters of a question that are enough to recognise it by


class HandOver:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def offer(self, turn: Turn, reply: Reply, sensitive: bool) -> tuple[Button, ...]:
        """The button, if someone would get the question and their reply could reach the asker."""
        desk, settings = self._desk, self._desk.settings
        if not desk.is_connected(turn.message.user):
            return ()
        is_heard = desk.is_connected(settings.confidential_contact) or (
            not sensitive
            and (desk.is_connected(settings.hr_channel) or desk.is_connected(await desk.read(_owner, turn, reply)))
        )
        return (Button(say("hr_ask", reply.language), "ask_hr", str(turn.id)),) if is_heard else ()

    async def ask(self, click: Click) -> Response:
        """The button opens a dialog. Only its submission, which has fields, sends anything."""
        desk = self._desk
        turn = await desk.store.run(inbox.load, number_in(click.value))
        if not (turn and turn.result and turn.result.outcome in ("answer", "refuse") and desk.is_connected(click.user)):
            return say("button_outdated", click.language)
        reply = turn.result.reply
        language = reply.language
        if turn.message.user != click.user:
            return say("not_your_question", language)
        if earlier := await desk.store.run(_recipient_of, turn.id):
            return say("hr_asked_already", language, name=await desk.name_of(earlier))
        question, sensitive = await desk.store.run(recording.question_of, turn)
        question = typed(click, "question") or question
        sensitive = sensitive or is_sensitive(question)
        if not (recipients := await self._recipients(turn, reply, sensitive)):
            return say("hr_nobody_confidential" if sensitive else "hr_nobody", language)
        if (recipient := click.fields.get("to")) in recipients and len(question) <= LONGEST_TEXT:
            await self._send(turn, reply, click.user, recipient, question, sensitive)
            return say("hr_asked", language, name=await desk.name_of(recipient))
        choices = [(name, say(role, language, name=await desk.name_of(name))) for name, role in recipients.items()]
        fields = (
            Field("to", say("hr_who_sees", language), choices[0][0], tuple(choices)),
            Field("question", say("hr_your_question", language), question),
        )
        text = say("hr_consent_confidential" if sensitive else "hr_consent", language, name=choices[0][1])
        return Dialog(
            say("hr_ask", language), text, language, fields, Button(say("hr_send", language), "ask_hr", click.value)
        )

    async def reply(self, click: Click) -> Response:
        desk, language = self._desk, click.language
        row = await desk.store.run(find, click.value)
        if row is None:
            return say("hr_question_gone", language)
        if not await desk.speaks_for(click.user, row.recipient):
            return say("hr_not_for_you", language)
        text = typed(click, "reply")
        if not 0 < len(text) <= LONGEST_TEXT:
            lead = say("hr_reply_lead", language, name=await desk.name_of(row.user), question=row.question)
            field, send = Field("reply", say("hr_your_reply", language), text), say("hr_send", language)
            return Dialog(say("hr_reply", language), lead, language, (field,), Button(send, "hr_reply", row.token))
        # The asker's client is shown a letter's id, so the token must not be in it.
        request_id = "hr-reply-" + hashlib.sha256(f"{row.token} {click.user} {text}".encode()).hexdigest()[:20]
        words = {"name": await desk.name_of(click.user), "question": shorten(row.question, _REMINDER), "reply": text}
        theirs = await desk.language_of(row.recipient)
        save = Button(say("hr_save", theirs), "approve", row.token)
        body = say("hr_replied", row.language, **words)
        letters = (
            letter_to(row.user, request_id, row.language, body, is_notice=False),
            letter_to(row.recipient, f"{request_id}-copy", theirs, say("hr_reply_copy", theirs, **words), [save]),
        )
        await desk.post(_note_reply, row.token, text, letters)
        return say("hr_reply_sent", language)

    async def follow_up(self) -> None:
        """Tells the askers whose questions could not be posted, and lets them try again."""
        await self._desk.post(_follow_up)

    async def _recipients(self, turn: Turn, reply: Reply, sensitive: bool) -> dict[str, str]:
        """With the wording of their roles, the likeliest first."""
        settings, roles = self._desk.settings, []
        if not sensitive:
            owner, hr = (await self._desk.read(_owner, turn, reply), "hr_to_owner"), (settings.hr_channel, "hr_to_hr")
            roles = [owner, hr] if reply.citations else [hr, owner]  # a refusal's nearest document may be far off
        roles.append((settings.confidential_contact, "hr_to_confidential"))
        return {name: role for name, role in roles if name and await self._desk.audience_of(name) is not None}

    async def _send(self, turn: Turn, reply: Reply, user: str, recipient: str, question: str, sensitive: bool) -> None:
        desk, token = self._desk, secrets.token_urlsafe(16)
        language, audience = await desk.language_of(recipient), await desk.audience_of(recipient)
        confidential = sensitive or recipient == desk.settings.confidential_contact
        name = await desk.name_of(user)
        lines = [
            say("hr_question_confidential" if confidential else "hr_question", language, name=name, question=question)
        ]
        if reply.citations and audience is not None and await desk.access.may_be_shown(reply, *destination(recipient)):
            lines.append(await self._complaint(turn, reply, language))
        button = Button(say("hr_reply", language), "hr_reply", token)
        request_id = f"hr-question-{secrets.token_hex(8)}"
        letter = letter_to(recipient, request_id, language, "\n\n".join(lines), [button], is_notice=False)
        row = {"token": token, "turn_id": turn.id, "user": user, "language": reply.language, "recipient": recipient}
        await desk.post(_note_question, row | {"question": question, "at": time.time()}, letter, confidential)

    async def _complaint(self, turn: Turn, reply: Reply, language: Language) -> str:
        query = select(feedback.c.reason).where(feedback.c.turn_id == turn.id)
        reason = await self._desk.store.run(lambda connection: connection.scalar(query))
        sources = say("list_separator", language).join(citation.heading for citation in reply.citations)
        given = say("hr_their_reason", language, reason=say(f"hr_{reason}", language)) if reason else ""
        return say("hr_was_answered_from", language, sources=sources) + given


def find(connection: Connection, token: str) -> Row[Any] | None:
    return connection.execute(select(handovers).where(handovers.c.token == storable(token))).first()


def _recipient_of(connection: Connection, turn_id: int) -> str | None:
    recipient: str | None = connection.scalar(select(handovers.c.recipient).where(handovers.c.turn_id == turn_id))
    return recipient


def _owner(connection: Connection, turn: Turn, reply: Reply) -> str | None:
    noted = select(gaps.c.nearest_id).where(gaps.c.turn_id == turn.id)  # a stored reply has lost its passages
    document_id = recording.nearest(connection, reply) or connection.scalar(noted)
    return next((document.owner for document in shelved(connection, documents.c.id == document_id).values()), None)


def _note_question(connection: Connection, row: dict[str, Any], letter: Letter, confidential: bool) -> None:
    insert = upsert(connection.engine, handovers).on_conflict_do_nothing().returning(handovers.c.token)
    if connection.scalar(insert, row):
        mine = handovers.update().where(handovers.c.token == row["token"])
        connection.execute(mine, {"letter_id": put_tracked(connection, letter)})
        if confidential:  # the asker knows better than any rule, so it stays out of the digest
            connection.execute(gaps.update().where(gaps.c.turn_id == row["turn_id"]), {"sensitive": True})


def _note_reply(connection: Connection, token: str, text: str, letters: tuple[Letter, Letter]) -> None:
    if outbox.put(connection, letters[0]):
        outbox.put(connection, letters[1])
        connection.execute(handovers.update().where(handovers.c.token == token), {"reply": text})


def _follow_up(connection: Connection) -> None:
    for row in connection.execute(select(handovers).where(handovers.c.letter_id > 0)).all():
        mine, delivery = handovers.c.token == row.token, delivery_of(connection, row.letter_id)
        if delivery == "failed":
            body = say("hr_not_delivered", row.language, question=shorten(row.question, _REMINDER))
            again = [Button(say("hr_ask", row.language), "ask_hr", str(row.turn_id))] if row.turn_id else []
            outbox.put(connection, letter_to(row.user, f"hr-failed-{row.letter_id}", row.language, body, again))
            connection.execute(handovers.delete().where(mine))
        elif delivery != "waiting":
            connection.execute(handovers.update().where(mine), {"letter_id": None})
