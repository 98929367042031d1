"""Takes an approved answer down as soon as a passage that it rests on changes, goes, or gets fewer readers."""

import asyncio
import time
from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from agent.wording import say
from bot.hr.desk import Desk
from bot.hr.insights import answer_path
from bot.hr.letters import letter_to
from bot.hr.shelf import barred
from bot.hr.tables import approved, grounds
from bot.people.audit import note
from bot.turns import outbox
from bot.turns.message import Button, Letter
from index.access import EVERYONE
from index.catalog.tables import documents
from index.sources.config import CONSOLE

_UNCHECKED = (
    select(*grounds.c["answer_id", "passage_id", "document_id"], approved.c.readers, documents.c.revision)
    .select_from(grounds.join(approved).join(documents, documents.c.id == grounds.c.document_id))
    .where(
        approved.c.state == "active",
        grounds.c.revision.is_distinct_from(documents.c.revision)
        | grounds.c.checked_on.is_distinct_from(bindparam("today", type_=grounds.c.checked_on.type)),
    )
)


class Suspending:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._checking = asyncio.Lock()

    async def run(self) -> None:
        """Costs one query while nothing has changed."""
        if not await self._desk.read(_unchecked):
            return
        async with self._checking:
            for row in await self._desk.read(_unchecked):
                if await asyncio.to_thread(self._stands, row):
                    await self._desk.store.run(_note_checked, row)
                else:
                    await self._desk.library.remove_file(CONSOLE, answer_path(row.answer_id))
                    await self._desk.store.run(_note_suspended, row.answer_id)

    async def tell_approvers(self) -> None:
        """Apart from `run`, so that no question waits for a chat service."""
        desk = self._desk
        untold = select(approved).where(approved.c.state == "suspended", ~approved.c.is_told)
        for row in await desk.read(lambda connection: connection.execute(untold).all()):
            letter = None
            if responsible := await desk.responsible_for(row.approver):
                name, audience = responsible
                language, is_approver = await desk.language_of(name), name == row.approver
                rests_on = select(grounds.c.document_id).where(grounds.c.answer_id == row.id)
                closed = await desk.read(lambda c, q, a: barred(c, set(c.scalars(q)), a), rests_on, audience)
                body, buttons = say("hr_suspended_unnamed", language), []
                if not closed and (is_approver or not row.readers):
                    body = say("hr_suspended", language, question=row.question)
                    buttons = [Button(say("hr_approve_again", language), "approve", row.token)] if is_approver else []
                letter = letter_to(name, f"hr-suspended-{row.id}", language, body, buttons)
            await desk.post(_note_told, row.id, letter)

    def _stands(self, row: Row[Any]) -> bool:
        today, versions = date.today(), self._desk.versions
        live = self._desk.library.catalog.documents([row.document_id])
        in_effect = (each for each in live if not each.scope.has_expired(today) and not each.scope.is_upcoming(today))
        if not (now := next(in_effect, None)) or not (then := versions.locate(row.passage_id)):
            return False
        if not all(map(now.scope.admits, [frozenset([name]) for name in row.readers] or [EVERYONE])):
            return False
        if then.version_id == now.version_id:
            return True
        return not versions.fates(then.version_id, now.version_id)[row.passage_id].is_change


def _unchecked(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(_UNCHECKED, {"today": date.today()}).all()


def _note_checked(connection: Connection, row: Row[Any]) -> None:
    ground = (grounds.c.answer_id == row.answer_id) & (grounds.c.passage_id == row.passage_id)
    connection.execute(grounds.update().where(ground), {"revision": row.revision, "checked_on": date.today()})


def _note_suspended(connection: Connection, answer_id: int) -> None:
    active = approved.update().where(approved.c.id == answer_id, approved.c.state == "active")
    if connection.execute(active, {"state": "suspended", "ended_at": time.time()}).rowcount:
        note(connection, None, "suspended an answer", answer_path(answer_id))


def _note_told(connection: Connection, answer_id: int, letter: Letter | None) -> None:
    connection.execute(approved.update().where(approved.c.id == answer_id), {"is_told": True})
    if letter:
        outbox.put(connection, letter)
