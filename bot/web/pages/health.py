"""For whoever is on call: the checks over time, incidents, and a turn's trace with replay."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from aiohttp import web
from sqlalchemy import Engine, select

from agent.understanding.sensitive import is_sensitive
from bot.monitoring import history, replaying, traces
from bot.monitoring.history import CheckResult
from bot.turns import inbox
from bot.turns.message import CHECK
from bot.turns.tables import turns
from bot.web.visit import PageError, Visit, see_other

MOST_TICKS = 48
RECENT_TURNS, PAST_INCIDENTS = 10, 20


@dataclass(frozen=True)
class Check:
    name: str
    results: Sequence[CheckResult]  # oldest first

    @property
    def passed(self) -> float:
        return sum(result.fault is None for result in self.results) / len(self.results)

    @property
    def fault(self) -> str | None:
        """In any replica's latest round."""
        return next(filter(None, {result.replica: result.fault for result in self.results}.values()), None)

    @property
    def ticks(self) -> list[CheckResult]:
        """The worst of each run of results."""
        size = math.ceil(len(self.results) / MOST_TICKS)
        runs = (self.results[start : start + size] for start in range(0, len(self.results), size))
        return [max(run, key=lambda result: result.fault is not None) for run in runs]


async def show(visit: Visit) -> web.Response:
    found = await asyncio.to_thread(_overview, visit.footnote.engine, visit.settings.health_interval_seconds)
    return await visit.page("health.html", most_ticks=MOST_TICKS, **found)


async def check_now(visit: Visit) -> web.Response:
    await visit.footnote.handlers["/local/check"](visit.request)  # as `footnote check` does
    return see_other("/health")


async def show_trace(visit: Visit) -> web.Response:
    """A POST replays the turn. The words of a conversation are shown only to the person who had it."""
    footnote, request_id = visit.footnote, visit.text("request_id")
    if not (traced := await footnote.store.run(traces.load, request_id)):
        raise PageError(404, "no_such_turn")
    own = visit.user if traced.turn.message.user == visit.user else None
    if visit.form and (replay := await replaying.replay(footnote, request_id, visit.audience, revealed_by=own)):
        return await visit.page("trace.html", views=[replay.now, replay.then], changes=replay.changes)
    view = await footnote.store.run(traces.view, traced, visit.audience, revealed_by=own)
    return await visit.page("trace.html", views=[view], changes=None)


def _overview(engine: Engine, interval_seconds: float) -> dict[str, object]:
    recent = select(*turns.c["request_id", "channel", "outcome", "received_at", "closed_at", "message"])
    recent = recent.where(turns.c.outcome.is_not(None), turns.c.channel != CHECK)
    recent = recent.order_by(turns.c.id.desc()).limit(RECENT_TURNS)
    with engine.connect() as connection:
        checks = [Check(name, results) for name, results in history.results_by_check(connection).items()]
        checked_at = max((check.results[-1].at for check in checks), default=None)
        return {
            "checks": sorted(checks, key=lambda check: check.fault is None),
            "checks_since": min((check.results[0].at for check in checks), default=None),
            "checked_at": checked_at,
            "is_overdue": checked_at is not None and time.time() - checked_at > 2 * interval_seconds + 120,
            "open_incidents": history.open_incidents(connection),
            "past_incidents": history.past_incidents(connection, PAST_INCIDENTS),
            "silenced": history.silenced(connection),
            "backlog": inbox.backlog(connection),
            # Even without its words, a trace shows what a question was about.
            "turns": [row for row in connection.execute(recent) if not is_sensitive(row.message["text"])],
        }
