"""The one incident that cannot be kept in the database: the database's own. It is kept in the data folder."""

import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import Connection, select

from bot.coordination.redis_link import RedisLink
from bot.coordination.store import Store, from_json, lock, to_json
from bot.monitoring import incidents
from bot.monitoring.faults import Results
from bot.monitoring.history import Incident
from bot.monitoring.tables import deliveries
from bot.monitoring.tables import incidents as stored
from index.catalog.database import upsert

log = logging.getLogger(__name__)

CHECK = "database"
_CLAIM_SECONDS = 24 * 3600


@dataclass
class _Marker:
    incident: Incident
    told: dict[str, str] = field(default_factory=dict)  # by destination, as in the table of deliveries


class Outage:
    """Replicas agree through Redis on which of them tells each destination."""

    def __init__(self, store: Store, redis: RedisLink, file: Path, replica: str, destinations: Sequence[str]) -> None:
        self._destinations = destinations
        self._store = store
        self._redis = redis
        self._file = file
        self._replica = replica
        self.marker: _Marker | None = None
        with suppress(OSError, ValueError):
            self.marker = from_json(_Marker, json.loads(file.read_bytes()))

    def note(self, causes: Results, since: float) -> bool:
        """Whether the database is down."""
        if (fault := causes.get(CHECK)) and not self.marker:
            self.marker = _Marker(replace(incidents.new_incident(CHECK, fault, since), replicas=(self._replica,)))
            self._save()
        return fault is not None

    async def claim(self, destination: str) -> bool:
        """Whether it is for this replica to tell that destination."""
        return await self._redis.is_first(f"outage:{destination}", _CLAIM_SECONDS)

    async def note_told(self, destination: str, told: str) -> None:
        if told == "nothing":
            await self._redis.forget(f"outage:{destination}")  # another replica may get through
        if self.marker:
            self.marker.told[destination] = told
            self._save()

    async def end(self) -> None:
        """Moves the incident into the database, from where its recovery is announced like any other."""
        if marker := self.marker:
            await self._store.run(_file_away, marker)
            self.marker = None
            with suppress(OSError):
                self._file.unlink()
        for destination in self._destinations:  # also those of a replica that has lost its data folder
            await self._redis.forget(f"outage:{destination}")

    def has_ended_for_another(self, known: Sequence[Incident]) -> bool:
        since = self.marker.incident.opened_at if self.marker else float("inf")
        return any(incident.check == CHECK and (incident.closed_at or 0) > since for incident in known)

    def _save(self) -> None:
        try:
            self._file.write_text(json.dumps(to_json(self.marker)))
        except OSError as error:  # a full disk may be the very cause
            log.warning("%s cannot be written (%s), so a restart may repeat the alert.", self._file, error.strerror)


def _file_away(connection: Connection, marker: _Marker) -> None:
    lock(connection, incidents.LOCK)
    overlapping = (stored.c.check == CHECK) & (stored.c.closed_at > marker.incident.opened_at)
    if not (incident_id := connection.scalar(select(stored.c.id).where(overlapping))):  # as another replica saw it
        incidents.insert(connection, replace(marker.incident, closed_at=time.time()))
    for destination, told in marker.told.items():
        row = {"incident_id": incident_id or marker.incident.id, "destination": destination, "told": told}
        connection.execute(upsert(connection.engine, deliveries).on_conflict_do_nothing(), row)
