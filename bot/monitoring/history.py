"""What the health checks have found, for people to read. Daily figures are in `usage`."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from agent.wording import Language, say
from bot.monitoring.faults import PAGING, kind_of
from bot.monitoring.tables import check_rounds, incidents, sightings, silences

ALL = "all"  # in place of a check's name, for a silence


@dataclass(frozen=True)
class Round:
    at: float
    replica: str
    milliseconds: float
    results: Mapping[str, str | None]  # for each check that was tried: what is wrong, or None


@dataclass(frozen=True)
class CheckResult:
    at: float
    replica: str
    fault: str | None


@dataclass(frozen=True)
class Incident:
    id: str
    check: str
    pages: bool  # or else it is a warning
    detail: str
    opened_at: float
    closed_at: float | None = None
    symptoms: tuple[str, ...] = ()  # other checks that fail because of it
    request_id: str | None = None  # for `traces.load`
    replicas: tuple[str, ...] = ()  # those that see it now

    @property
    def kind(self) -> str:
        """The check without its chat service: "token" for "slack-token"."""
        return kind_of(self.check)

    @property
    def runbook(self) -> str:
        return f"docs/runbook.md#{self.kind}"

    def effect(self, language: Language = "en") -> str:
        """What people experience."""
        kind = "answer" if "answer" in self.symptoms and self.kind not in PAGING else self.kind
        return say(f"effect_{kind}", language)


def rounds(connection: Connection, limit: int = 288) -> list[Round]:
    """Newest first."""
    query = select(*check_rounds.c["at", "replica", "milliseconds", "results"]).order_by(check_rounds.c.at.desc())
    return [Round(*row) for row in connection.execute(query.limit(limit))]


def results_by_check(connection: Connection, limit: int = 288) -> dict[str, list[CheckResult]]:
    """Each check's results in the latest rounds, oldest first."""
    results = defaultdict(list)
    for each in reversed(rounds(connection, limit)):
        for check, fault in each.results.items():
            results[check].append(CheckResult(each.at, each.replica, fault))
    return dict(results)


def open_incidents(connection: Connection) -> list[Incident]:
    """Newest first."""
    return incidents_where(connection, incidents.c.closed_at.is_(None))


def past_incidents(connection: Connection, limit: int = 50) -> list[Incident]:
    """Newest first."""
    return incidents_where(connection, incidents.c.closed_at.is_not(None), limit)


def incidents_where(connection: Connection, condition: ColumnElement[bool], limit: int | None = None) -> list[Incident]:
    rows = connection.execute(select(incidents).where(condition).order_by(incidents.c.opened_at.desc()).limit(limit))
    replicas = defaultdict(list)
    for sighting in connection.execute(select(sightings).order_by(sightings.c.replica)):  # of open incidents only
        replicas[sighting.incident_id].append(sighting.replica)
    return [
        Incident(
            id=row.id,
            check=row.check,
            pages=row.pages,
            detail=row.detail,
            opened_at=row.opened_at,
            closed_at=row.closed_at,
            symptoms=tuple(row.symptoms),
            request_id=row.request_id,
            replicas=tuple(replicas[row.id]),
        )
        for row in rows
    ]


def silenced(connection: Connection) -> dict[str, float]:
    """Until when each check, or ALL, sends no alerts."""
    return {row.check: row.until for row in connection.execute(select(silences).where(silences.c.until > time.time()))}
