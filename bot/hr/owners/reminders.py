"""Reminds owners of the documents that are due, and takes their word that one is still right."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from agent.wording import Language, say
from bot.hr.clicks import number_in
from bot.hr.desk import Desk
from bot.hr.letters import letter_to
from bot.hr.owners import due
from bot.hr.owners.due import DAY, Due
from bot.hr.shelf import shelved
from bot.hr.tables import reminders, reviews
from bot.people.audit import note
from bot.turns import outbox
from bot.turns.interactions import Click, Response, Section
from bot.turns.message import Button, Letter
from index.access import Audience
from index.catalog.database import upsert
from index.catalog.tables import documents

REMINDERS_A_DAY = 5
AGAIN_DAYS, LATER_DAYS = 30, 7
MOST_LISTED = 15


@dataclass(frozen=True)
class _News:
    untold: list[tuple[Due, Row[Any] | None]]  # each with its last reminder
    lapsed: list[dict[str, Any]]  # reminders whose reasons no longer all hold; one that comes back is news again
    sent_today: Counter[str]  # by recipient


class Reminding:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def run(self) -> None:
        desk = self._desk
        news = await desk.read(_news, desk.day(), desk.start_of(desk.day()))
        await desk.write_in_steps(_note_reasons, news.lapsed)
        responsible: dict[str | None, tuple[str, Audience] | None] = {}
        unnamed: dict[str, list[Due]] = defaultdict(list)
        for each, earlier in news.untold:
            document = each.document
            if document.owner not in responsible:
                responsible[document.owner] = await desk.responsible_for(document.owner)
            if not (found := responsible[document.owner]):
                continue
            name, audience = found
            if not document.scope.admits(audience):
                unnamed[name].append(each)
            elif news.sent_today[name] < REMINDERS_A_DAY:
                news.sent_today[name] += 1
                await self._remind(name, each, earlier.token if earlier and earlier.recipient == name else None)
        for name, hidden in unnamed.items():
            await desk.pace.wait()
            language = await desk.language_of(name)
            body = say("hr_due_unnamed", language, count=len(hidden))
            await desk.post(outbox.put, letter_to(name, f"hr-due-{desk.day()}-unnamed", language, body))
            await desk.write_in_steps(partial(_note_told, name=name, token=secrets.token_urlsafe(16)), hidden)

    async def confirm(self, click: Click) -> Response:
        if isinstance(found := await self._document_of(click), str):
            return say(found, click.language)
        await self._desk.store.run(_note_review, found, click.user)
        return say("hr_confirmed", click.language)

    async def put_off(self, click: Click) -> Response:
        if isinstance(found := await self._document_of(click), str):
            return say(found, click.language)
        day = self._desk.day(time.time() + LATER_DAYS * DAY)
        later = reminders.update().where(reminders.c.document_id == found).values(again_at=self._desk.start_of(day))
        await self._desk.store.run(lambda connection: connection.execute(later))
        return say("hr_put_off", click.language, days=LATER_DAYS)

    async def home(self, click: Click) -> list[Section]:
        desk, language = self._desk, click.language
        own = await desk.read(due.due, desk.day(), click.user)
        audience = await desk.access.own_audience(click.user)
        if not (own := [each for each in own if each.document.scope.admits(audience)]):
            return []
        label = say("hr_still_right", language)
        listed = [
            Section(described(each, language), (Button(label, "still_right", str(each.document.id)),))
            for each in own[:MOST_LISTED]
        ]
        more = [Section(say("hr_more", language, count=len(own) - MOST_LISTED))] if len(own) > MOST_LISTED else []
        return [Section("", title=say("hr_due_title", language)), *listed, *more]

    async def _remind(self, name: str, each: Due, token: str | None) -> None:
        desk, document, token = self._desk, each.document, token or secrets.token_urlsafe(16)
        await desk.pace.wait()
        language, owner = await desk.language_of(name), document.owner
        if name == owner:
            lead = say("hr_due_yours", language)
        else:
            lead = say("hr_due_owner_unreachable" if owner else "hr_due_no_owner", language, owner=owner)
        buttons = [
            Button(say(f"hr_{action}", language), action, f"{document.id} {token}")
            for action in ("still_right", "later")
        ]
        body, request_id = f"{lead}\n\n{described(each, language)}", f"hr-due-{desk.day()}-{document.id}"
        letter = letter_to(name, request_id, language, body, buttons, documents=[document.id])
        await desk.post(_send, letter, name, each, token)

    async def _document_of(self, click: Click) -> int | str:
        """The document that they may answer for, or the wording of why there is none."""
        desk = self._desk
        number, _, token = click.value.partition(" ")
        document_id = number_in(number)
        if not (document := (await desk.read(shelved, documents.c.id == document_id)).get(document_id)):
            return "button_outdated"
        query = select(reminders).where(reminders.c.document_id == document_id)
        row = await desk.read(lambda connection: connection.execute(query).first())
        was_reminded = row and row.token == token and await desk.is_among(click.user, row.recipient)
        may_read = document.scope.admits(await desk.access.own_audience(click.user))
        return document_id if may_read and (document.owner == click.user or was_reminded) else "hr_not_for_you"


def described(each: Due, language: Language) -> str:
    document = each.document
    given = (f"{say(f'hr_{reason}', language)} {count}" for reason, count in sorted(each.complaints.items()))
    facts = {"review_on": each.review_on, "expires": document.scope.expires, "people": each.complainers}
    lines = [f"{document.title} ({document.url or document.path})"]
    lines += (say(f"hr_due_{reason}", language, **facts) for reason in each.reasons)
    if "complaints" in each.reasons and each.complaints:
        lines.append(say("hr_due_reasons", language, reasons=say("list_separator", language).join(given)))
    return "\n".join((*lines, say("hr_due_uses", language, count=each.uses)))


def _news(connection: Connection, today: date, midnight: float) -> _News:
    all_due, now = due.due(connection, today), time.time()
    known = {row.document_id: row for row in connection.execute(select(reminders))}
    holding = {each.document.id: each.reasons for each in all_due}
    left = {id_: [reason for reason in row.reasons if reason in holding.get(id_, ())] for id_, row in known.items()}
    told = {id_: set(reasons) for id_, reasons in left.items() if known[id_].again_at > now}
    return _News(
        [(each, known.get(each.document.id)) for each in all_due if set(each.reasons) != told.get(each.document.id)],
        [{"id": id_, "reasons": reasons} for id_, reasons in left.items() if reasons != known[id_].reasons],
        Counter(row.recipient for row in known.values() if row.told_at >= midnight),
    )


def _note_reasons(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(reminders.update().where(reminders.c.document_id == bindparam("id")), rows)


def _send(connection: Connection, letter: Letter, name: str, each: Due, token: str) -> None:
    if outbox.put(connection, letter):
        _note_told(connection, [each], name, token)


def _note_told(connection: Connection, told: Sequence[Due], name: str, token: str) -> None:
    now, insert = time.time(), upsert(connection.engine, reminders)
    row = {"recipient": name, "token": token, "told_at": now, "again_at": now + AGAIN_DAYS * DAY}
    replacing = {column: insert.excluded[column] for column in (*row, "reasons")}
    rows = [row | {"document_id": each.document.id, "reasons": each.reasons} for each in told]
    connection.execute(insert.on_conflict_do_update(index_elements=["document_id"], set_=replacing), rows)


def _note_review(connection: Connection, document_id: int, user: str) -> None:
    row = {"at": time.time(), "user": user}
    insert = upsert(connection.engine, reviews).values(document_id=document_id, **row)
    connection.execute(insert.on_conflict_do_update(index_elements=["document_id"], set_=row))
    connection.execute(reminders.update().where(reminders.c.document_id == document_id), {"reasons": []})
    note(connection, user, "confirmed", "", document_id)
