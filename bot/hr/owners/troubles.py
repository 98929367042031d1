"""Tells owners, once and in plain words, of files that could not be read or are held back."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from agent.wording import Language, say
from bot.hr.desk import Desk
from bot.hr.letters import letter_to
from bot.hr.owners.due import DAY, interval
from bot.hr.shelf import LATEST, is_reading
from bot.hr.tables import troubles
from bot.turns import outbox
from bot.turns.message import Letter
from index.access import Audience
from index.catalog.listing import DocumentInfo, list_documents
from index.catalog.tables import documents, versions
from index.ingestion.entry import Status
from index.reading.content import Cause
from index.sources.config import CHECKS

MOST_NAMED = 10
_AT_ONCE = 20_000

_KINDS = {Cause.BAD_PROPERTIES: "rules", Cause.TOO_LARGE: "too_large"}


class Trouble:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def run(self) -> None:
        """A trouble has to last as long as an edit has to rest: a file that is being copied is none."""
        desk = self._desk
        found, known = await desk.read(_found), await desk.read(_known)
        await desk.write_in_steps(_note_over, [id_ for id_, _ in known.items() - found.items()])
        await desk.write_in_steps(_note_new, list(found.items() - known.items()))
        if await desk.read(is_reading):  # so that a folder's troubles come in one message
            return
        ripe = select(troubles.c.document_id).where(~troubles.c.is_told, troubles.c.since <= desk.rested_before)
        if not (ids := await desk.read(lambda connection: connection.scalars(ripe.limit(_AT_ONCE)).all())):
            return
        by_owner: dict[str | None, list[DocumentInfo]] = defaultdict(list)
        for info in await asyncio.to_thread(list_documents, desk.engine, ids=ids):
            by_owner[info.owner].append(info)
        by_recipient: dict[tuple[str, Audience] | None, list[DocumentInfo]] = defaultdict(list)
        for owner, infos in by_owner.items():
            by_recipient[await desk.responsible_for(owner)] += infos
        for responsible, infos in by_recipient.items():
            if responsible:
                await desk.pace.wait()
                name, audience = responsible
                letter = _letter(name, audience, infos, found, await desk.language_of(name))
                await desk.post(_note_told, letter, [info.id for info in infos])
            else:
                await desk.write_in_steps(_try_tomorrow, [info.id for info in infos])


def _letter(
    name: str, audience: Audience, infos: Sequence[DocumentInfo], kinds: dict[int, str], language: Language
) -> Letter:
    named = [info for info in infos if _may_be_named(info, kinds[info.id], name, audience)][:MOST_NAMED]
    lines = [say("hr_trouble_lead", language)]
    for info in named:
        what = say(f"hr_trouble_{kinds[info.id]}", language, interval=info.review_every)
        is_stale = info.status is Status.INDEXED and info.reason
        lines.append(
            f"{info.path}\n{what}"
            + (f"\n{say('hr_trouble_stale', language, date=info.modified_on)}" if is_stale else "")
        )
    if len(infos) > len(named):
        lines.append(say("hr_trouble_unnamed", language, count=len(infos) - len(named)))
    return letter_to(name, f"hr-trouble-{infos[0].id}-{time.time():.0f}", language, "\n\n".join(lines))


def _may_be_named(info: DocumentInfo, kind: str, name: str, audience: Audience) -> bool:
    """Who may read a file is not known while its rules are broken, or while it seems to hold personal records."""
    is_theirs = name == info.owner and name in audience
    if kind == "rules":
        return is_theirs and info.version_id is not None and info.scope.admits(audience)
    return info.scope.admits(audience) and (is_theirs or kind != "held")


def _found(connection: Connection) -> dict[int, str]:
    in_use = select(versions.c.review_every).where(versions.c.live, versions.c.review_every.is_not(None)).distinct()
    unclear = [text for text in connection.scalars(in_use).all() if text.strip() and not interval(text)]
    with_unclear = select(documents.c.id).select_from(LATEST).where(versions.c.review_every.in_(unclear))
    found = dict.fromkeys(connection.scalars(with_unclear), "interval") if unclear else {}
    faulty = documents.c.reason.is_not(None) & documents.c.status.not_in([Status.WITHDRAWN, Status.GONE])
    query = select(*documents.c["id", "status", "reason"]).where(faulty, documents.c.source_id != CHECKS)
    return found | {row.id: _kind(row.status, row.reason) for row in connection.execute(query)}


def _kind(status: str, reason: str) -> str:
    if status in (Status.HELD, Status.WITHHELD):
        return "held" if status == Status.HELD else "rules"
    return next((_KINDS.get(cause, str(cause)) for cause in Cause if reason.startswith(cause)), "unopened")


def _known(connection: Connection) -> dict[int, str]:
    return {row.document_id: row.kind for row in connection.execute(select(troubles))}


def _note_over(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(troubles.delete().where(troubles.c.document_id.in_(ids)))


def _note_new(connection: Connection, kinds: Sequence[tuple[int, str]]) -> None:
    rows = [{"document_id": id_, "kind": kind} for id_, kind in kinds]
    connection.execute(troubles.insert().values(since=time.time(), is_told=False), rows)


def _try_tomorrow(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(troubles.update().where(troubles.c.document_id.in_(ids)), {"since": time.time() + DAY})


def _note_told(connection: Connection, letter: Letter, ids: Sequence[int]) -> None:
    outbox.put(connection, letter)
    connection.execute(troubles.update().where(troubles.c.document_id.in_(ids)), {"is_told": True})
