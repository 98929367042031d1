"""Turns HR's reply into an approved answer: a small document that is cited with who approved it and when."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select

from agent.understanding.sensitive import is_sensitive
from agent.wording import Language, language_of, say
from bot.hr.approved import records
from bot.hr.approved.records import answer_path
from bot.hr.clicks import LONGEST_TEXT, number_in, typed
from bot.hr.desk import Desk
from bot.hr.handover.reply import find
from bot.hr.shelf import section_name, shelved
from bot.hr.tables import quotes
from bot.turns.interactions import Click, Dialog, Field, Response
from bot.turns.message import Button, ChannelError
from index.access import APPROVED_ANSWER, Audience
from index.catalog.records import StoredPassage
from index.catalog.tables import documents
from index.search.results import Hit, Query
from index.sources.config import CONSOLE
from index.storable import storable

LONGEST_QUESTION = 300
EVERYBODY, NOTHING = "everyone", "none"
_PATIENCE_SECONDS = 1.0  # the dialog has to open within two
_OFFERED = 5
_HELLO = "(?i:hi|hello|hey|dear|你好|您好)"
_RELATED = 0.5  # the share of the answer's words that a passage holds


@dataclass(frozen=True)
class _Draft:
    question: str
    answer: str
    cited: tuple[int, ...] = ()
    readers: str = EVERYBODY


class Approving:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def approve(self, click: Click) -> Response:
        """The button opens a dialog. Only its submission, which has fields, saves anything."""
        language = click.language
        if isinstance(draft := await self._draft(click), str):
            return say(draft, language)
        audience = await self._desk.access.own_audience(click.user)
        if not click.fields:
            return await self._dialog(click, draft, audience, "hr_approve_lead")
        question, answer = " ".join(typed(click, "question").split()), typed(click, "answer")
        ids = [number_in(each) for each in click.fields.get("rests_on", "").split()[:_OFFERED] if each != NOTHING]
        draft = _Draft(question, answer, tuple(ids), typed(click, "readers"))
        rests_on = await self._desk.library.passages(list(dict.fromkeys(ids)), audience)
        if not (0 < len(question) <= LONGEST_QUESTION and 0 < len(answer) <= LONGEST_TEXT):
            return await self._dialog(click, draft, audience, "hr_approve_too_long")
        if len(rests_on) < len(set(ids)):
            return await self._dialog(click, draft, audience, "hr_approve_grounds_changed")
        if (readers := _readers(draft.readers, rests_on)) is None:
            return await self._dialog(click, draft, audience, "hr_approve_too_wide")
        await self._save(click, draft, readers, rests_on)
        names = say("list_separator", language).join(readers)
        return say("hr_approved_for" if readers else "hr_approved", language, readers=names)

    async def _draft(self, click: Click) -> _Draft | str:
        """What they may edit, or the wording of why not."""
        desk = self._desk
        asked = await desk.store.run(find, click.value)
        saved = await desk.store.run(records.latest, storable(click.value))
        if not (saved or (asked and asked.reply)):
            return "hr_question_gone"
        recipients = [asked.recipient] if asked else await self._successors(saved, click.user)
        if not any([await desk.answers_for(click.user, name) for name in recipients]):
            return "hr_not_for_you"
        if saved:
            if await desk.store.run(records.is_barred, saved.id, await desk.access.own_audience(click.user)):
                return "hr_not_for_you"
            return _Draft(saved.question, saved.answer, readers=" ".join(saved.readers) or EVERYBODY)
        assert asked
        cited = select(quotes.c.passage_id).where(quotes.c.turn_id == asked.turn_id).order_by(quotes.c.number)
        ids = await desk.store.run(lambda connection: tuple(connection.scalars(cited)))
        is_confidential = asked.recipient == desk.settings.confidential_contact or is_sensitive(asked.question)
        name = await desk.name_of(asked.user)
        return _Draft("" if is_confidential else _without(name, asked.question), _without(name, asked.reply), ids)

    async def _successors(self, saved: Row[Any] | None, user: str) -> list[str | None]:
        """Once the hand-over has gone, its approver may go on for as long as such questions would reach them."""
        if not (saved and saved.approver == user):
            return []
        settings, rests_on = self._desk.settings, await self._desk.read(records.grounds_of, saved.id)
        owners = [each.owner for each in (await self._desk.read(shelved, documents.c.id.in_(rests_on))).values()]
        return [settings.hr_channel, settings.confidential_contact, *owners]

    async def _dialog(self, click: Click, draft: _Draft, audience: Audience, lead: str) -> Dialog:
        language = click.language
        (likeliest, sections), groups = await asyncio.gather(self._grounds(draft, audience, language), self._groups())
        readers = {EVERYBODY: say("hr_everyone", language)}
        readers |= {draft.readers: draft.readers} if draft.readers not in ("", EVERYBODY) else {}
        fields = (
            Field("question", say("hr_question_label", language), draft.question),
            Field("answer", say("hr_answer_label", language), draft.answer),
            Field("rests_on", say("hr_rests_on", language), likeliest, tuple(sections.items())),
            Field("readers", say("hr_readers", language), draft.readers, tuple((readers | groups).items())),
        )
        text = say(lead, language, question=LONGEST_QUESTION, answer=LONGEST_TEXT)
        submit = Button(say("hr_approve", language), "approve", click.value)
        return Dialog(say("hr_approved_answer", language), text, language, fields, submit)

    async def _grounds(self, draft: _Draft, audience: Audience, language: Language) -> tuple[str, dict[str, str]]:
        """The likeliest choice of passages for it to rest on, and all choices with their labels."""
        library = self._desk.library
        hits: Sequence[Hit] = ()
        cited = [stored for stored in await library.passages(draft.cited, audience) if _is_policy(stored)]
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                found = await library.gather(Query(f"{draft.question} {draft.answer}", audience))
                hits = tuple(hit for hit in found.hits if _is_policy(hit.stored))[:_OFFERED]
        options = [cited] if cited else []
        options += ([hit.stored] for hit in hits)
        choices = {" ".join(str(stored.id) for stored in option): _label(option) for option in options}
        likeliest = next(iter(choices)) if cited or (hits and hits[0].overlap >= _RELATED) else NOTHING
        return likeliest, choices | {NOTHING: say("hr_rests_on_nothing", language)}

    async def _groups(self) -> dict[str, str]:
        groups = {name: name for name in self._desk.access.groups.names}
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                for channel in self._desk.channels.values():
                    groups |= {name: label for name, label in (await channel.directory()).items() if "group:" in name}
        return groups

    async def _save(self, click: Click, draft: _Draft, readers: list[str], rests_on: Sequence[StoredPassage]) -> None:
        desk, library = self._desk, self._desk.library
        row = {"token": click.value, "question": draft.question, "answer": draft.answer, "readers": readers}
        answer_id, replaced = await desk.store.run(records.insert, row, click.user, rests_on)
        if replaced:
            await library.remove_file(CONSOLE, answer_path(replaced))
        title = say(
            "hr_approved_title", language_of(draft.question), name=await desk.name_of(click.user), date=desk.day()
        )
        text = records.markdown(title, click.user, draft.question, draft.answer)
        await library.store_file(CONSOLE, answer_path(answer_id), text.encode(), readers=readers or None)
        latest = await desk.store.run(records.latest, click.value)
        if not (latest and latest.id == answer_id and latest.state == "active"):  # suspended while it was being stored
            await library.remove_file(CONSOLE, answer_path(answer_id))


def _readers(chosen: str, rests_on: Sequence[StoredPassage]) -> list[str] | None:
    """None if they would be more than may read the passages. "Everyone" is narrowed to those who may."""
    scopes = [stored.document.scope for stored in rests_on]
    named = {name for scope in scopes for rule in scope.readers for name in rule}
    if chosen == EVERYBODY and not named:
        return []
    wanted = named if chosen == EVERYBODY else set(chosen.split())
    allowed = sorted(
        name for name in wanted if ":" in name and all(scope.admits(frozenset([name])) for scope in scopes)
    )
    return allowed or None


def _without(name: str, text: str) -> str:
    """A greeting goes with the name in it."""
    if not (parts := sorted((part for part in {name, *name.split()} if len(part) > 1), key=len, reverse=True)):
        return text
    named = rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, parts))})(?![A-Za-z])"
    if greeting := re.match(rf"(?:{_HELLO}[ ,，]*)?{named}(?:[ ,，]*{_HELLO})?\s*[,，:：!！\n]\s*(?=\S)", text):
        text = text[greeting.end()].upper() + text[greeting.end() + 1 :]
    return re.sub(named, "…", text)


def _is_policy(stored: StoredPassage) -> bool:
    return stored.document.scope.type != APPROVED_ANSWER


def _label(passages: Sequence[StoredPassage]) -> str:
    return "; ".join(section_name(stored.document.title, stored.passage.headings[-1:]) for stored in passages)
