"""The week's gaps, for HR."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from agent.wording import Language, say
from bot.hr import insights
from bot.hr.desk import Desk
from bot.hr.gaps.grouping import group_some
from bot.hr.insights import Gap
from bot.hr.letters import delivery_of, latest, letter_to
from bot.hr.owners.due import DAY
from bot.hr.tables import gaps
from bot.turns import outbox
from bot.turns.message import Letter, destination
from index.access import Audience

HOUR = 9  # on Monday
MOST_LISTED, MOST_COUNTED, MOST_NEAREST = 10, 500, 5

_PREFIX = "hr-digest-"
_NEW = gaps.c.closed_at.is_(None) & gaps.c.digested_at.is_(None)


async def send_digest(desk: Desk) -> None:
    """Sends at most one a week that arrives, however often it is called, and none if nothing new was asked."""
    if not (responsible := await desk.responsible_for(None)):
        return
    name, audience = responsible
    monday = desk.day() - timedelta(desk.day().weekday())
    due_at = desk.start_of(monday) + HOUR * 3600
    if last := await desk.read(latest, destination(name)[0], _PREFIX):
        if await desk.read(delivery_of, last.id) in ("failed", "dropped"):
            await _mark(desk, gaps.c.digested_at >= last.created_at, None)
        elif last.created_at >= desk.start_of(monday):  # a missed one may have been made up before the hour
            return
    if not await desk.read(Connection.scalar, select(gaps.c.turn_id).where(_NEW, gaps.c.at < due_at).limit(1)):
        return
    while await group_some(desk):
        pass
    request_id, language = f"{_PREFIX}{monday}-{last.id if last else 0}", await desk.language_of(name)
    if not await desk.is_private(name):
        await desk.post(outbox.put, letter_to(name, request_id, language, say("hr_digest_withheld", language)))
        return
    await desk.post(outbox.put, await _digest(desk, name, audience, request_id, language))
    await _mark(desk, _NEW & gaps.c.is_grouped, time.time())


async def _digest(desk: Desk, name: str, audience: Audience, request_id: str, language: Language) -> Letter:
    found = await asyncio.to_thread(insights.gaps, desk.engine, audience, limit=MOST_COUNTED, only_new=True)
    listed = [gap for gap in found if gap.examples or gap.people > 1][:MOST_LISTED]
    parts = [say("hr_digest_lead", language)]
    parts += [f"{number}. {await _entry(desk, gap, language)}" for number, gap in enumerate(listed, 1)]
    shown = [gap.nearest for gap in listed if gap.nearest]
    if rest := [gap for gap in found if gap not in listed]:
        near = Counter(gap.nearest for gap in rest if gap.nearest).most_common(MOST_NEAREST)
        titles = say("list_separator", language).join(f"{document.title} ({count})" for document, count in near)
        count = f"{len(rest)}+" if len(found) == MOST_COUNTED else len(rest)
        parts.append(
            say("hr_digest_rest" if listed else "hr_digest_only_private", language, count=count)
            + (say("hr_digest_near", language, titles=titles) if near else "")
        )
        shown += (document for document, _ in near)
    if sensitive := await desk.read(Connection.scalar, select(func.count()).where(_NEW, gaps.c.sensitive)):
        parts.append(say("hr_digest_sensitive", language, count=sensitive))
    rated = await asyncio.to_thread(insights.satisfaction, desk.engine, time.time() - 7 * DAY)
    if rated.share is not None:
        parts.append(say("hr_digest_ratings", language, up=rated.up, down=rated.down))
    quoted = gaps.c.group_id.in_([gap.id for gap in listed if gap.examples]) & gaps.c.closed_at.is_(None)
    askers = select(gaps.c.user).where(quoted, gaps.c.sensitive == False).distinct()  # noqa: E712
    about = await desk.read(lambda connection: connection.scalars(askers).all())
    return letter_to(name, request_id, language, "\n\n".join(parts), documents=[each.id for each in shown], about=about)


async def _entry(desk: Desk, gap: Gap, language: Language) -> str:
    lines = [say("hr_digest_people" if gap.people > 1 else "hr_digest_person", language, count=gap.people)]
    lines += [say("hr_digest_example", language, text=text) for text in gap.examples]
    if not gap.examples:
        lines.append(say("hr_digest_unquoted", language))
    if document := gap.nearest:
        owner = await desk.name_of(document.owner) if document.owner else say("hr_nobody_owns", language)
        lines.append(say("hr_digest_nearest", language, title=document.title, owner=owner))
    return "\n".join(lines)


async def _mark(desk: Desk, which: ColumnElement[bool], digested_at: float | None) -> None:
    def note(connection: Connection, ids: Sequence[int]) -> None:
        connection.execute(gaps.update().where(gaps.c.turn_id.in_(ids)), {"digested_at": digested_at})

    chosen = select(gaps.c.turn_id).where(which)
    await desk.write_in_steps(note, await desk.read(lambda connection: connection.scalars(chosen).all()))
