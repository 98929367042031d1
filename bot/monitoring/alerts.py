"""Tells each destination of each incident once, and of its end once, and keeps at it until that has worked."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.leases import LeaseLostError
from bot.footnote import Footnote
from bot.monitoring import history
from bot.monitoring.destinations import Alert, DeliveryError, Destination
from bot.monitoring.history import ALL, Incident
from bot.monitoring.outage import Outage
from bot.monitoring.tables import deliveries, incidents
from index.catalog.database import upsert

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0  # also how soon a replica learns that another has seen a leak
RETRY_SECONDS = 30.0
REMINDER_SECONDS = 60.0
_READING_SECONDS = 5
_RECOVERY_SECONDS = 24 * 3600  # a notice that could not be delivered in this time is dropped


@dataclass(frozen=True)
class _Situation:
    incidents: Sequence[Incident] = ()  # open, or lately closed; oldest first
    told: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by incident and destination
    silenced: Mapping[str, float] = field(default_factory=dict)

    def is_silenced(self, check: str) -> bool:
        return max(self.silenced.get(check, 0), self.silenced.get(ALL, 0)) > time.time()


class Alerts:
    def __init__(
        self,
        footnote: Footnote,
        destinations: Sequence[Destination],
        outage: Outage,
        alert: Callable[[Incident], Alert],
    ) -> None:
        self.outage = outage
        self.failures = Counter(dict.fromkeys((each.name for each in destinations), 0))
        self._store = footnote.store
        self._schedule = footnote.schedule
        self._destinations = destinations
        self._alert = alert
        self._known = _Situation()  # it stands while the database is down
        self._not_before: dict[str, float] = {}
        self._reminded_at = -REMINDER_SECONDS
        self._one_at_a_time = asyncio.Lock()

    @property
    def open(self) -> list[Incident]:
        own = [self.outage.marker.incident] if self.outage.marker else []
        return [incident for incident in self._known.incidents if not incident.closed_at] + own

    async def keep_looking(self) -> None:
        """Runs until cancelled, and apart from delivering, so that no slow destination delays a pause."""
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self.look()

    async def keep_delivering(self) -> None:
        """Runs until cancelled."""
        while self._destinations:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await self._deliver_known(is_retry=True)
            except Exception:
                log.exception("Delivering alerts broke off.")

    async def look(self) -> bool:
        try:
            async with asyncio.timeout(_READING_SECONDS):
                self._known = await self._store.run(_situation)
        except (SQLAlchemyError, TimeoutError):
            return False
        return True

    async def deliver(self) -> None:
        if not self.outage.marker:
            await self.look()
        await self._deliver_known(is_retry=False)

    async def _deliver_known(self, is_retry: bool) -> None:
        async with self._one_at_a_time:
            now = time.monotonic()
            ready = [each for each in self._destinations if not is_retry or self._not_before.get(each.name, 0) <= now]
            if self.outage.marker:
                await asyncio.gather(*map(self._tell_of_outage, ready))
            elif any(map(self._due, ready)):
                with suppress(LeaseLostError, SQLAlchemyError):
                    async with self._schedule.alone("alerts") as is_mine:
                        if is_mine and await self.look():  # another replica may just have done it
                            await asyncio.gather(*map(self._tell, ready))
            if now - self._reminded_at >= REMINDER_SECONDS:
                self._reminded_at = now
                await self._remind()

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
            await self._store.run(_note_told, alert, destination.name, has_arrived)
            if not has_arrived:
                held_up.add(alert.incident.check)
        await self.look()

    async def _tell_of_outage(self, destination: Destination) -> None:
        marker, name = self.outage.marker, destination.name
        if not marker or marker.told.get(name) == "page" or self._known.is_silenced(marker.incident.check):
            return
        if await self.outage.claim(name):
            has_arrived = await self._send(destination, self._alert(marker.incident))
            await self.outage.note_told(name, "page" if has_arrived else "nothing")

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


def _situation(connection: Connection) -> _Situation:
    is_recent = incidents.c.closed_at.is_(None) | (incidents.c.closed_at > time.time() - _RECOVERY_SECONDS)
    rows = connection.execute(select(deliveries).join(incidents).where(is_recent))
    told = {(row.incident_id, row.destination): row.told for row in rows}
    return _Situation(history.incidents_where(connection, is_recent)[::-1], told, history.silenced(connection))


def _note_told(connection: Connection, alert: Alert, destination: str, has_arrived: bool) -> None:
    key = {"incident_id": alert.incident.id, "destination": destination}
    insert = upsert(connection.engine, deliveries).values(**key, told=alert.state if has_arrived else "nothing")
    if has_arrived:
        connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_={"told": alert.state}))
    else:
        connection.execute(insert.on_conflict_do_nothing())
