"""Takes an approved answer down as soon as a passage that it rests on changes, goes, or gets fewer readers."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from agent.wording import say
from bot.hr.approved.records import answer_path, is_barred
from bot.hr.desk import Desk
from bot.hr.letters import letter_to
from bot.hr.tables import approved, grounds
from bot.people.audit import note
from bot.turns import outbox
from bot.turns.message import Button, Letter
from index.access import EVERYONE
from index.catalog.records import Document
from index.catalog.tables import documents, passages
from index.sources.config import CONSOLE

_UNCHECKED = (
    select(*grounds.c["answer_id", "passage_id", "document_id"], approved.c.readers, documents.c.revision)
    .add_columns(grounds.c.revision.label("checked_revision"), passages.c.version_id)
    .select_from(grounds.join(approved).join(documents, documents.c.id == grounds.c.document_id))
    .join(passages, passages.c.id == grounds.c.passage_id)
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
        desk = self._desk
        if not await desk.read(Connection.scalar, _UNCHECKED.limit(1), {"today": date.today()}):
            return
        async with self._checking:
            rows = await desk.read(_unchecked)
            fallen = await asyncio.to_thread(self._fallen, rows)
            for answer_id in fallen:
                await desk.library.remove_file(CONSOLE, answer_path(answer_id))
                await desk.store.run(_note_suspended, answer_id)
            await desk.write_in_steps(_note_checked, rows)

    async def tell_approvers(self) -> None:
        """Apart from `run`, so that no question waits for a chat service."""
        desk = self._desk
        untold = select(approved).where(approved.c.state == "suspended", ~approved.c.is_told)
        for row in await desk.read(lambda connection: connection.execute(untold).all()):
            letter = None
            if responsible := await desk.responsible_for(row.approver):
                name, audience = responsible
                language, is_approver = await desk.language_of(name), name == row.approver
                closed = await desk.read(is_barred, row.id, audience)
                body, buttons = say("hr_suspended_unnamed", language), []
                if not closed and (is_approver or not row.readers):
                    body = say("hr_suspended", language, question=row.question)
                    buttons = [Button(say("hr_approve_again", language), "approve", row.token)] if is_approver else []
                letter = letter_to(name, f"hr-suspended-{row.id}", language, body, buttons)
            await desk.post(_note_told, row.id, letter)

    def _fallen(self, rows: Sequence[Row[Any]]) -> set[int]:
        live = defaultdict(list)
        for document in self._desk.library.catalog.documents({row.document_id for row in rows}):
            live[document.id].append(document)
        return {row.answer_id for row in rows if not self._stands(row, live[row.document_id])}

    def _stands(self, row: Row[Any], live: Sequence[Document]) -> bool:
        today = date.today()
        in_effect = (each for each in live if not each.scope.has_expired(today) and not each.scope.is_upcoming(today))
        if not (now := next(in_effect, None)):
            return False
        if not all(map(now.scope.admits, [frozenset([name]) for name in row.readers] or [EVERYONE])):
            return False
        if row.version_id == now.version_id or (row.checked_revision == row.revision and len(live) == 1):
            return True
        return not self._desk.versions.fates(row.version_id, now.version_id)[row.passage_id].is_change


def _unchecked(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(_UNCHECKED, {"today": date.today()}).all()


def _note_checked(connection: Connection, rows: Sequence[Row[Any]]) -> None:
    ground = (grounds.c.answer_id == bindparam("answer")) & (grounds.c.passage_id == bindparam("passage"))
    checked = [{"answer": row.answer_id, "passage": row.passage_id, "revision": row.revision} for row in rows]
    connection.execute(grounds.update().where(ground).values(checked_on=date.today()), checked)


def _note_suspended(connection: Connection, answer_id: int) -> None:
    active = approved.update().where(approved.c.id == answer_id, approved.c.state == "active")
    if connection.execute(active, {"state": "suspended", "ended_at": time.time()}).rowcount:
        note(connection, None, "suspended an answer", answer_path(answer_id))


def _note_told(connection: Connection, answer_id: int, letter: Letter | None) -> None:
    connection.execute(approved.update().where(approved.c.id == answer_id), {"is_told": True})
    if letter:
        outbox.put(connection, letter)
