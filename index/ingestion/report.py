"""What is indexed, what is not, and why. It names restricted files, so it is for operators."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Engine, Row, func, select

from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, sources
from index.ingestion.entry import Status
from index.ingestion.recording.restrictions import Restrictions
from index.sources.config import CHECKS

ProblemKind = Literal["skipped", "withheld", "held", "withdrawn", "stale", "warning", "restriction kept"]


@dataclass(frozen=True)
class Problem:
    source: str
    path: str
    kind: ProblemKind
    detail: str


@dataclass(frozen=True)
class SourceProblem:
    source: str
    detail: str


@dataclass(frozen=True)
class Report:
    indexed: int
    open_to_everyone: int
    restricted: int
    pending: int  # new files that are yet to be read
    problems: tuple[Problem, ...]
    source_problems: tuple[SourceProblem, ...]


def report(engine: Engine) -> Report:
    present = (documents.c.gone_at.is_(None), documents.c.source_id != CHECKS)
    columns = documents.c["source_id", "path", "status", "reason", "stale_since", "restrictions"]
    query = select(*columns, documents.c.reading["warnings"].label("warnings"))
    query = query.where(*present, documents.c.has_problem).order_by(documents.c.source_id, documents.c.path)
    counts = select(documents.c.status, documents.c.readers, func.count()).where(*present)
    statuses: Counter[str] = Counter()
    restricted = 0
    with engine.connect() as connection:
        for status, readers, count in connection.execute(counts.group_by(documents.c.status, documents.c.readers)):
            statuses[status] += count
            restricted += count if status == Status.INDEXED and decode_scope(readers).readers else 0
        problems = [
            Problem(row.source_id, row.path, *each) for row in connection.execute(query) for each in _problems(row)
        ]
        listed = connection.execute(select(sources.c.id, sources.c.problems).order_by(sources.c.id))
        source_problems = tuple(SourceProblem(row.id, detail) for row in listed for detail in row.problems)
    indexed = statuses[Status.INDEXED]
    return Report(indexed, indexed - restricted, restricted, statuses[Status.PENDING], tuple(problems), source_problems)


def _problems(row: Row[*tuple[Any, ...]]) -> Iterator[tuple[ProblemKind, str]]:
    if row.status != Status.INDEXED:
        if row.reason:
            yield row.status, row.reason
        return
    if row.stale_since:
        yield "stale", f"{row.reason}. The version of {row.stale_since} answers"
    for warning in row.warnings:
        yield "warning", warning
    for origin, readers in Restrictions.model_validate(row.restrictions).kept:
        names = ", ".join(readers) or "nobody"
        yield "restriction kept", f"stays limited to {names}, as set by {origin}, until wider access is approved"
