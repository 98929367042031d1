"""Runs the checks on a timer, confirms what fails, and hands it on. Every replica runs its own rounds."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.store import Store
from bot.monitoring import incidents
from bot.monitoring.alerts import Alerts
from bot.monitoring.checks import DATABASE_SECONDS, Checks
from bot.monitoring.faults import Grouping, Results
from bot.monitoring.history import Round
from index.breaker import cause_of

log = logging.getLogger(__name__)

RETRY_SECONDS = 10.0
FOLLOW_UP_SECONDS = 30.0  # after a round that held a recovery back, since a symptom lingered
MOST_PASSES = 3  # something that breaks in mid-pass shows its symptoms first, and itself only in the next
_FIRST_ROUND_SHARE = 0.2  # of the interval; the start has enough to do


class Rounds:
    def __init__(
        self, store: Store, checks: Checks, grouping: Grouping, alerts: Alerts, replica: str, interval: float
    ) -> None:
        self.listeners: list[Callable[[Round], Awaitable[None]]] = []
        self._store = store
        self._checks = checks
        self._grouping = grouping
        self._alerts = alerts
        self._replica = replica
        self._interval = interval
        self._suspects: set[str] = set()  # causes that have not passed since they last failed
        self._one_at_a_time = asyncio.Lock()

    async def keep_checking(self) -> None:
        """Runs until cancelled. A round that is due during another follows it."""
        due = self._alerts.round_is_due

        async def ring() -> None:
            due.set()

        scheduler = AsyncIOScheduler(timezone=UTC)
        first = datetime.now(UTC) + timedelta(seconds=_FIRST_ROUND_SHARE * self._interval)
        scheduler.add_job(ring, "interval", seconds=self._interval, next_run_time=first, misfire_grace_time=None)
        scheduler.start()
        try:
            while await due.wait():
                due.clear()
                try:
                    await self.run()
                except Exception:  # answering must go on; the heartbeat, which is left out, tells
                    log.exception("Health check FAILED: the round broke off.")
        finally:
            scheduler.shutdown(wait=False)

    async def run(self) -> Round:
        async with self._one_at_a_time:
            since = time.time()
            results, causes = await self._confirmed_findings()
            details = {check: fault.detail if fault else None for check, fault in results.items()}
            done = Round(since, self._replica, 1000 * (time.time() - since), details)
            self._log(results)
            if not self._alerts.outage.note(causes, since):
                await self._store_round(done, causes)
            await self._alerts.deliver()
            if any(not fault and check not in causes for check, fault in results.items()):
                asyncio.get_running_loop().call_later(FOLLOW_UP_SECONDS, self._alerts.round_is_due.set)
            for listener in self.listeners:
                await listener(done)
            return done

    async def _confirmed_findings(self) -> tuple[Results, Results]:
        """The last pass, and its causes without those that were seen only once. A leak needs no second sighting."""
        seen = self._suspects | {"leak"}
        for number in range(1, MOST_PASSES + 1):
            results = await self._checks.run()
            causes = self._grouping.group(results)
            doubtful = {check for check, fault in causes.items() if fault and check not in seen}
            if not doubtful or causes.get("leak") or number == MOST_PASSES:
                break
            log.warning("Checking again, since this failed: %s.", ", ".join(sorted(doubtful)))
            seen |= doubtful
            await asyncio.sleep(min(RETRY_SECONDS, self._interval))
        causes = {check: fault for check, fault in causes.items() if check not in doubtful}
        self._suspects = {check for check in seen | doubtful if causes.get(check, True)}
        self._grouping.note_confirmed(causes)
        return results, causes

    async def _store_round(self, done: Round, causes: Results) -> None:
        def store(connection: Connection) -> None:
            trusted_seconds = 2 * self._interval + 60 if self._store.is_shared else 0
            incidents.note_round(connection, done)
            incidents.reconcile(connection, self._replica, done.at, causes, self._checks.names, trusted_seconds)

        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                if "database" in causes:
                    await self._alerts.outage.end()
                await self._store.run(store)
        except (SQLAlchemyError, TimeoutError) as error:
            log.error("The health check's results could not be stored (%s).", cause_of(error))

    def _log(self, results: Results) -> None:
        if failed := [f"{check}: {fault.detail}" for check, fault in results.items() if fault]:
            log.error("Health check FAILED: %s", " | ".join(failed))
        elif untried := sorted(self._checks.names - results.keys()):
            log.info("Health check passed, as far as it can be made yet (not tried: %s).", ", ".join(untried))
        else:
            log.info("Health check passed")
