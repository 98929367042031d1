"""Every document with its state, also those that do not answer. These block."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, func, select

from index.access import Audience, Scope
from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, versions
from index.ingestion.entry import Entry, Status
from index.ingestion.properties import Properties
from index.sources.config import CHECKS
from index.sources.listing import name_of
from index.storable import storable

_WITH_VERSION = documents.outerjoin(versions, versions.c.id == documents.c.version_id)


@dataclass(frozen=True)
class DocumentInfo:
    id: int
    source: str
    path: str
    title: str  # the file's name until it has been read
    status: Status
    reason: str | None
    warnings: tuple[str, ...]
    scope: Scope  # who may read it, or could if it answered: only `status` says whether it does
    owner: str | None
    review_every: str | None
    url: str | None
    applies_to: tuple[str, ...]
    modified_on: date | None
    version_id: int | None  # of the last good version
    properties: Properties  # those set in the console
    withdrawn: bool
    awaits_approval: bool  # it is held, or a restriction is kept


def list_documents(
    engine: Engine,
    *,
    ids: Collection[int] | None = None,
    search: str = "",
    only_problems: bool = False,
    audience: Audience | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[DocumentInfo]:
    """By source and path. `search` looks in paths and titles. A deleted document is listed only by its id."""
    query = select(documents, *versions.c["title", "declared", "modified_on"]).select_from(_WITH_VERSION)
    query = query.order_by(documents.c.source_id, documents.c.path).offset(offset).limit(limit)
    with engine.connect() as connection:
        conditions = _conditions(connection, ids, search, only_problems, audience)
        return [_info(row) for row in connection.execute(query.where(*conditions))]


def count_documents(
    engine: Engine,
    *,
    ids: Collection[int] | None = None,
    search: str = "",
    only_problems: bool = False,
    audience: Audience | None = None,
) -> int:
    query = select(func.count()).select_from(_WITH_VERSION if search else documents)
    with engine.connect() as connection:
        conditions = _conditions(connection, ids, search, only_problems, audience)
        return connection.execute(query.where(*conditions)).scalar_one()


def _conditions(
    connection: Connection, ids: Collection[int] | None, search: str, only_problems: bool, audience: Audience | None
) -> list[ColumnElement[bool]]:
    conditions = [documents.c.source_id != CHECKS]
    conditions.append(documents.c.gone_at.is_(None) if ids is None else documents.c.id.in_(ids))
    if text := storable(search).strip():
        in_path, in_title = (name.icontains(text, autoescape=True) for name in (documents.c.path, versions.c.title))
        conditions.append(in_path | in_title)
    if only_problems:
        conditions.append(documents.c.has_problem)
    if audience is not None:
        rules = connection.scalars(select(documents.c.readers).distinct())
        conditions.append(documents.c.readers.in_([rule for rule in rules if decode_scope(rule).admits(audience)]))
    return conditions


def _info(row: Row[*tuple[Any, ...]]) -> DocumentInfo:
    entry = Entry.of(row)
    properties = entry.properties(row.declared or {})
    return DocumentInfo(
        id=entry.id,
        source=entry.source_id,
        path=entry.path,
        title=row.title or name_of(entry.path),
        status=Status(row.status),
        reason=row.reason,
        warnings=entry.reading.warnings,
        scope=entry.scope(properties),
        owner=properties.owner,
        review_every=properties.review_every,
        url=properties.url,
        applies_to=properties.concerns,
        modified_on=row.modified_on,
        version_id=row.version_id,
        properties=entry.edits,
        withdrawn=entry.withdrawn_at is not None,
        awaits_approval=entry.awaits_approval,
    )
