"""What is open, what is silenced, and what each destination has heard."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from bot.monitoring import history
from bot.monitoring.destinations import Alert
from bot.monitoring.history import ALL, Incident
from bot.monitoring.tables import deliveries, incidents
from index.catalog.database import upsert

_RECOVERY_SECONDS = 24 * 3600  # a notice that could not be delivered in this time is dropped


@dataclass(frozen=True)
class Situation:
    incidents: Sequence[Incident] = ()  # open, or lately closed; oldest first
    told: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by incident and destination
    silenced: Mapping[str, float] = field(default_factory=dict)

    def is_silenced(self, check: str) -> bool:
        return max(self.silenced.get(check, 0), self.silenced.get(ALL, 0)) > time.time()


def read(connection: Connection) -> Situation:
    is_recent = incidents.c.closed_at.is_(None) | (incidents.c.closed_at > time.time() - _RECOVERY_SECONDS)
    rows = connection.execute(select(deliveries).join(incidents).where(is_recent))
    told = {(row.incident_id, row.destination): row.told for row in rows}
    return Situation(history.incidents_where(connection, is_recent)[::-1], told, history.silenced(connection))


def note_told(connection: Connection, alert: Alert, destination: str, has_arrived: bool) -> None:
    key = {"incident_id": alert.incident.id, "destination": destination}
    insert = upsert(connection.engine, deliveries).values(**key, told=alert.state if has_arrived else "nothing")
    if has_arrived:
        connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_={"told": alert.state}))
    else:
        connection.execute(insert.on_conflict_do_nothing())
