"""Passes a question to a person, with the asker's consent."""

import secrets
import time
from typing import Any

from sqlalchemy import Connection, select

from agent.reply import Reply
from agent.understanding.sensitive import is_sensitive
from agent.wording import Language, say
from bot.hr.clicks import LONGEST_TEXT, number_in, typed
from bot.hr.desk import Desk
from bot.hr.feedback import recording
from bot.hr.letters import letter_to, put_tracked
from bot.hr.shelf import shelved
from bot.hr.tables import feedback, gaps, handovers
from bot.turns import inbox
from bot.turns.interactions import Click, Dialog, Field, Response
from bot.turns.message import Button, Letter, Turn
from index.catalog.database import upsert
from index.catalog.tables import documents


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
        more = say("hr_consent_sources", language) if reply.citations else ""
        text = say("hr_consent_confidential" if sensitive else "hr_consent", language, name=choices[0][1], more=more)
        return Dialog(
            say("hr_ask", language), text, language, fields, Button(say("hr_send", language), "ask_hr", click.value)
        )

    async def _recipients(self, turn: Turn, reply: Reply, sensitive: bool) -> dict[str, str]:
        """With the wording of their roles, the likeliest first."""
        settings, roles = self._desk.settings, []
        if not sensitive:
            owner, hr = await self._desk.read(_owner, turn, reply), (settings.hr_channel, "hr_to_hr")
            # A refusal's nearest document may be far off.
            roles = [(owner, "hr_to_owner"), hr] if reply.citations else [hr, (owner, "hr_to_nearest_owner")]
        roles.append((settings.confidential_contact, "hr_to_confidential"))
        return {name: role for name, role in roles if name and await self._desk.may_be_asked(name)}

    async def _send(self, turn: Turn, reply: Reply, user: str, recipient: str, question: str, sensitive: bool) -> None:
        desk, token = self._desk, secrets.token_urlsafe(16)
        language = await desk.language_of(recipient)
        confidential = sensitive or recipient == desk.settings.confidential_contact
        name = await desk.name_of(user)
        lines = [
            say("hr_question_confidential" if confidential else "hr_question", language, name=name, question=question)
        ]
        if reply.citations:
            lines.append(await self._complaint(turn, language))
        button = Button(say("hr_reply", language), "hr_reply", token)
        request_id = f"hr-question-{secrets.token_hex(8)}"
        letter = letter_to(recipient, request_id, language, "\n\n".join(lines), [button], about=[user], is_notice=False)
        row = {"token": token, "turn_id": turn.id, "user": user, "language": reply.language, "recipient": recipient}
        await desk.post(_note_question, row | {"question": question, "at": time.time()}, letter, confidential)

    async def _complaint(self, turn: Turn, language: Language) -> str:
        """It names no document, so the letter holds whatever becomes of them. The dialog for replying does."""
        query = select(feedback.c.reason).where(feedback.c.turn_id == turn.id)
        reason = await self._desk.store.run(Connection.scalar, query)
        given = say("hr_their_reason", language, reason=say(f"hr_{reason}", language)) if reason else ""
        return say("hr_was_answered", language, reason=given)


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
