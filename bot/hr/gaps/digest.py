"""The week's gaps, for HR."""

import asyncio
import time
from collections import Counter
from datetime import timedelta

from sqlalchemy import Connection, func, select

from agent.wording import Language, say
from bot.hr import insights
from bot.hr.desk import Desk
from bot.hr.gaps.grouping import group_some
from bot.hr.insights import Gap
from bot.hr.letters import letter_to
from bot.hr.owners.due import DAY
from bot.hr.tables import gaps
from bot.turns import outbox
from bot.turns.message import Letter

HOUR = 9  # on Monday
MOST_LISTED, MOST_COUNTED, MOST_NEAREST = 10, 500, 5

_NEW = gaps.c.closed_at.is_(None) & gaps.c.digested_at.is_(None)


async def send_digest(desk: Desk) -> None:
    """Sends at most one a week, however often it is called, and none if nothing new was asked."""
    monday = desk.day() - timedelta(desk.day().weekday())
    waiting = select(gaps.c.turn_id).where(_NEW, gaps.c.at < desk.start_of(monday) + HOUR * 3600).limit(1)
    if not await desk.read(lambda connection: connection.scalar(waiting)):
        return
    if not (responsible := await desk.responsible_for(None)):
        return
    name, audience = responsible
    while await group_some(desk):
        pass
    language, now = await desk.language_of(name), time.time()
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
            say("hr_digest_rest", language, count=count)
            + (say("hr_digest_near", language, titles=titles) if near else "")
        )
        shown += (document for document, _ in near)
    if sensitive := await desk.read(lambda c: c.scalar(select(func.count()).where(_NEW, gaps.c.sensitive))):
        parts.append(say("hr_digest_sensitive", language, count=sensitive))
    rated = await asyncio.to_thread(insights.satisfaction, desk.engine, now - 7 * DAY)
    if rated.share is not None:
        parts.append(say("hr_digest_ratings", language, up=rated.up, down=rated.down))
    documents = [document.id for document in shown]
    await desk.post(
        _note_sent, letter_to(name, f"hr-digest-{monday}", language, "\n\n".join(parts), documents=documents)
    )


async def _entry(desk: Desk, gap: Gap, language: Language) -> str:
    lines = [say("hr_digest_people" if gap.people > 1 else "hr_digest_person", language, count=gap.people)]
    lines += [say("hr_digest_example", language, text=text) for text in gap.examples]
    if not gap.examples:
        lines.append(say("hr_digest_unquoted", language))
    if document := gap.nearest:
        owner = await desk.name_of(document.owner) if document.owner else say("hr_nobody_owns", language)
        lines.append(say("hr_digest_nearest", language, title=document.title, owner=owner))
    return "\n".join(lines)


def _note_sent(connection: Connection, letter: Letter) -> None:
    if outbox.put(connection, letter):
        connection.execute(gaps.update().where(_NEW, gaps.c.is_grouped), {"digested_at": time.time()})
