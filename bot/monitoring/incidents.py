"""Opens and closes incidents. There is one for each cause, however many replicas see it."""

import time
import uuid
from collections.abc import Collection

from sqlalchemy import Connection, select

from bot.coordination.store import lock
from bot.monitoring.faults import Fault, Results
from bot.monitoring.history import ALL, Incident, Round
from bot.monitoring.tables import check_rounds, incidents, sightings, silences
from bot.turns.message import CHECK
from bot.turns.tables import turns
from index.catalog.database import upsert

LOCK = "incidents"
_CHECK_TURN_SECONDS = 3600  # synthetic turns are kept no longer, unless an incident points at them


def note_round(connection: Connection, done: Round) -> None:
    row = {"at": done.at, "replica": done.replica, "milliseconds": done.milliseconds, "results": done.results}
    connection.execute(check_rounds.insert(), row)
    needed = select(incidents.c.request_id).where(incidents.c.request_id.is_not(None))
    is_old = turns.c.received_at.between(done.at - 2 * 86400, done.at - _CHECK_TURN_SECONDS)
    connection.execute(turns.delete().where(is_old, turns.c.channel == CHECK, turns.c.request_id.not_in(needed)))


def reconcile(
    connection: Connection, replica: str, since: float, causes: Results, names: Collection[str], trusted_seconds: float
) -> None:
    """`names` are all checks that the replica has. What another one saw counts for `trusted_seconds`."""
    lock(connection, LOCK)
    now = time.time()
    is_mine = sightings.c.replica == replica
    connection.execute(sightings.update().where(is_mine), {"seen_at": now})
    for check, fault in causes.items():
        if fault:
            seen = {"incident_id": _open(connection, check, fault, since), "replica": replica, "seen_at": now}
            connection.execute(upsert(connection.engine, sightings).on_conflict_do_nothing(), seen)
    for row in connection.execute(
        select(incidents.c.id, incidents.c.check).where(incidents.c.closed_at.is_(None))
    ).all():
        if row.check not in names or (row.check in causes and not causes[row.check]):
            of_it = sightings.c.incident_id == row.id
            connection.execute(sightings.delete().where(of_it, is_mine | (sightings.c.seen_at < now - trusted_seconds)))
            if not connection.scalar(select(sightings.c.replica).where(of_it).limit(1)):
                connection.execute(
                    incidents.update().where(incidents.c.id == row.id), {"open_check": None, "closed_at": now}
                )


def insert(connection: Connection, incident: Incident) -> None:
    names = ("id", "check", "pages", "detail", "symptoms", "request_id", "opened_at", "closed_at")
    row = {name: getattr(incident, name) for name in names}
    connection.execute(incidents.insert(), row | {"open_check": None if incident.closed_at else incident.check})


def new_incident(check: str, fault: Fault, since: float) -> Incident:
    return Incident(
        uuid.uuid4().hex[:12], check, fault.pages, fault.detail, since, None, fault.symptoms, fault.request_id
    )


def silence(connection: Connection, check: str, until: float | None) -> None:
    """None ends the silence; for ALL, it ends every silence."""
    ends_all = until is None and check == ALL
    connection.execute(silences.delete() if ends_all else silences.delete().where(silences.c.check == check))
    if until:
        connection.execute(silences.insert(), {"check": check, "until": until})


def _open(connection: Connection, check: str, fault: Fault, since: float) -> str:
    if not (row := connection.execute(select(incidents).where(incidents.c.open_check == check)).first()):
        insert(connection, incident := new_incident(check, fault, since))
        return incident.id
    known = {
        "pages": row.pages or fault.pages,
        "detail": fault.detail,
        "symptoms": list(dict.fromkeys((*row.symptoms, *fault.symptoms))),
        "request_id": fault.request_id if fault.pages > row.pages else row.request_id or fault.request_id,
    }
    connection.execute(incidents.update().where(incidents.c.id == row.id), known)
    return str(row.id)
