"""Tells each destination of each incident once, and of its end once, and keeps at it until that has worked."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.leases import LeaseLostError
from bot.footnote import Footnote
from bot.monitoring import situation
from bot.monitoring.destinations import Alert, DeliveryError, Destination
from bot.monitoring.history import Incident
from bot.monitoring.outage import Outage
from bot.monitoring.situation import Situation

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0  # also how soon a replica learns that another has seen a leak
RETRY_SECONDS = 30.0
REMINDER_SECONDS = 60.0
_FAILURES_FOR_ROUND = 2
_READING_SECONDS, _DELIVERING_SECONDS, _CLOSING_SECONDS = 5, 30, 2


class Alerts:
    def __init__(
        self,
        footnote: Footnote,
        destinations: Sequence[Destination],
        outage: Outage,
        alert: Callable[[Incident], Alert],
    ) -> None:
        self.outage = outage
        self.round_is_due = asyncio.Event()
        self.failures = Counter(dict.fromkeys((each.name for each in destinations), 0))
        self._store = footnote.store
        self._access = footnote.access
        self._schedule = footnote.schedule
        self._destinations = destinations
        self._alert = alert
        self._known = Situation()  # it stands while the database is down
        self._not_before: dict[str, float] = {}
        self._reminded_at = -REMINDER_SECONDS
        self._telling, self._telling_of_outage = asyncio.Lock(), asyncio.Lock()
        self._under_way: set[asyncio.Task[None]] = set()

    @property
    def open(self) -> list[Incident]:
        own = [self.outage.marker.incident] if self.outage.marker else []
        return [incident for incident in self._known.incidents if not incident.closed_at] + own

    async def keep_looking(self) -> None:
        """Runs until cancelled, and apart from delivering, so that no slow destination delays a pause."""
        failures = 0
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            before, failures = failures, 0 if await self.look() else failures + 1
            # Slack stops resending a message after six minutes, so this outage cannot wait for the next timed round.
            if failures == _FAILURES_FOR_ROUND or (before >= _FAILURES_FOR_ROUND and not failures):
                self.round_is_due.set()

    async def keep_delivering(self) -> None:
        """Runs until cancelled."""
        while self._destinations:
            await asyncio.sleep(LOOK_SECONDS)
            now = time.monotonic()
            try:
                await self._deliver_to(
                    [each for each in self._destinations if self._not_before.get(each.name, 0) <= now]
                )
                if now - self._reminded_at >= REMINDER_SECONDS:
                    self._reminded_at = now
                    await self._remind()
            except Exception:
                log.exception("Delivering alerts broke off.")

    async def look(self) -> bool:
        """Whether the database could be read."""
        try:
            async with asyncio.timeout(_READING_SECONDS):
                self._known = await self._store.run(situation.read)
                self._access.is_paused = any(incident.check == "leak" for incident in self.open)
                if self.outage.has_ended_for_another(self._known.incidents):
                    await self.outage.end()
        except (SQLAlchemyError, TimeoutError):
            return False
        return True

    async def deliver(self) -> None:
        if not self.outage.marker:
            await self.look()
        await self._deliver_to(self._destinations)

    async def _deliver_to(self, destinations: Sequence[Destination]) -> None:
        if self.outage.marker:
            async with self._telling_of_outage:
                await asyncio.gather(*map(self._tell_of_outage, destinations))
        elif any(map(self._due, destinations)):
            # Left to itself after a while: a database that freezes meanwhile must not hold up the alert about that.
            self._under_way.add(task := asyncio.create_task(self._tell_all(destinations)))
            task.add_done_callback(self._under_way.discard)
            if (await asyncio.wait([task], timeout=_DELIVERING_SECONDS))[0]:
                task.result()

    async def _tell_all(self, destinations: Sequence[Destination]) -> None:
        with suppress(LeaseLostError, SQLAlchemyError):
            async with self._telling, self._schedule.alone("alerts") as is_mine:
                if is_mine and await self.look():  # another replica may just have done it
                    await asyncio.gather(*map(self._tell, destinations))

    async def close(self) -> None:
        """An alert that has been sent should get to be noted, or the next start sends it again."""
        if self._under_way:
            for task in (await asyncio.wait(self._under_way, timeout=_CLOSING_SECONDS))[1]:
                task.cancel()

    def _due(self, destination: Destination) -> list[Alert]:
        due = []
        for alert in map(self._alert, self._known.incidents):
            told = self._known.told.get((alert.incident.id, destination.name))
            if alert.state == "recovered":
                is_wanted = told is not None  # also if the alert itself never got through: then this is all they hear
            else:
                is_silenced = self._known.is_silenced(alert.incident.check)
                is_wanted = not is_silenced and (alert.state == "page" or destination.takes_warnings)
            if is_wanted and told != alert.state:
                due.append(alert)
        return due

    async def _tell(self, destination: Destination) -> None:
        """One that refuses an alert is still tried with the next, but never ahead of the same check's recovery."""
        held_up = set()
        for alert in self._due(destination):
            has_arrived = alert.incident.check not in held_up and await self._send(destination, alert)
            await self._store.run(situation.note_told, alert, destination.name, has_arrived)
            if not has_arrived:
                held_up.add(alert.incident.check)
        await self.look()

    async def _tell_of_outage(self, destination: Destination) -> None:
        marker, name = self.outage.marker, destination.name
        if not marker or marker.told.get(name) == "page" or self._known.is_silenced(marker.incident.check):
            return
        is_done = not await self.outage.claim(name) or await self._send(destination, self._alert(marker.incident))
        await self.outage.note_told(name, "page" if is_done else "nothing")

    async def _remind(self) -> None:
        own = self.outage.marker
        for destination in filter(lambda each: each.needs_reminding, self._destinations):
            for alert in map(self._alert, self.open):
                told = self._known.told.get((alert.incident.id, destination.name))
                if own and alert.incident is own.incident:
                    told = own.told.get(destination.name)
                if told == alert.state:
                    await self._send(destination, alert)

    async def _send(self, destination: Destination, alert: Alert) -> bool:
        try:
            await destination.send(alert)
        except DeliveryError as error:
            log.error("An alert could not be delivered by %s (%s), and is tried again.", destination.name, error)
            self.failures[destination.name] += 1
            self._not_before[destination.name] = time.monotonic() + RETRY_SECONDS
            return False
        return True
