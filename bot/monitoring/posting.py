"""Whether what Footnote posts arrives: judged by the outbox, and by a real post where the operator allows one."""

import time
import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from agent.reply import Reply
from agent.wording import Language, say
from bot.monitoring.faults import Fault
from bot.turns.message import Channel, ChannelError, Letter, destination
from bot.turns.tables import outbox

REMEMBERED_SECONDS = 3600  # a letter that was given up counts this long, unless a later one arrives there
STUCK_ATTEMPTS = 3
SEVERAL_PEOPLE = 3  # fewer may simply have left the company


def failures(connection: Connection, channel: str) -> Fault | None:
    recent = (outbox.c.channel == channel) & (outbox.c.failed_at > time.time() - REMEMBERED_SECONDS)
    is_hopeless = outbox.c.closed_at.is_not(None) | (outbox.c.attempts >= STUCK_ATTEMPTS)
    columns = outbox.c["key", "lane", "error", "created_at", "failed_at", "closed_at"]
    if not (failed := connection.execute(select(*columns).where(recent, is_hopeless)).all()):
        return None
    is_posted = (outbox.c.channel == channel) & outbox.c.closed_at.is_not(None) & outbox.c.failed_at.is_(None)
    since = min(row.created_at for row in failed)
    posted = connection.execute(select(*columns).where(is_posted, outbox.c.created_at >= since))
    last_posted: dict[str, float] = {}
    for row in posted:
        last_posted[_conversation(row)] = max(row.closed_at, last_posted.get(_conversation(row), 0))
    failed = [row for row in failed if row.failed_at > last_posted.get(_conversation(row), 0)]
    direct = [row for row in failed if not _conversation(row)]
    if len({row.lane for row in direct}) < SEVERAL_PEOPLE:
        failed = [row for row in failed if _conversation(row)]
    return _describe(failed, max(last_posted.values(), default=0)) if failed else None


async def try_post(channel: Channel, name: str, language: Language) -> Fault | None:
    reply = Reply("chat", language, say("check_post", language))
    try:
        for receipt in await channel.post(Letter(uuid.uuid4().hex, *destination(name), reply), maybe_posted=False):
            await channel.retract(receipt)
    except ChannelError as error:
        if error.retry_after is None:  # being asked to wait shows that it works
            return Fault(f"A trial post in {name} failed ({error}).")
    return None


def _conversation(row: Row[Any]) -> str:
    """Empty for a letter straight to a person. The key has it, since a closed row no longer has its letter."""
    return str(row.key.rpartition(" ")[2])


def _describe(failed: Sequence[Row[Any]], last_posted_at: float) -> Fault:
    places = sorted({_conversation(row) or "direct messages" for row in failed})
    causes = "; ".join(sorted({row.error for row in failed})[:3])
    askers = {row.lane for row in failed if not row.lane.startswith("notices ")}
    is_mute = len(askers) > 1 and last_posted_at < min(row.created_at for row in failed)
    return Fault(
        f"Posting fails in {', '.join(places[:5])}{' and more' * (len(places) > 5)} ({causes}).", pages=is_mute
    )
