"""The catalog's documents, as far as HR's reports need them. All of these block."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from index.access import Audience, Scope
from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, versions
from index.ingestion.entry import Status
from index.sources.config import CHECKS

LATEST = documents.join(versions, (versions.c.id == documents.c.version_id) & versions.c.live)


@dataclass(frozen=True)
class Shelved:
    """The latest version of a document that answers."""

    id: int
    path: str
    version_id: int
    title: str
    owner: str | None
    review_every: str | None
    url: str | None
    modified_on: date
    recorded_at: float
    scope: Scope


def shelved(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, Shelved]:
    columns = versions.c["title", "owner", "review_every", "url", "modified_on", "recorded_at", "scope"]
    query = select(*documents.c["id", "path", "version_id"], *columns).select_from(LATEST)
    rows = connection.execute(query.where(documents.c.source_id != CHECKS, *conditions))
    return {row.id: _shelved(row) for row in rows}


def readable(connection: Connection, ids: Collection[int] | None, audience: Audience) -> dict[int, Shelved]:
    found = shelved(connection) if ids is None else shelved(connection, documents.c.id.in_(ids))
    return {id_: document for id_, document in found.items() if document.scope.admits(audience)}


def is_reading(connection: Connection) -> bool:
    """Whether a file is yet to be read. It may be a document that only moved, or one more that cannot be used."""
    return connection.scalar(select(documents.c.id).where(documents.c.status == Status.PENDING).limit(1)) is not None


def barred(connection: Connection, ids: Collection[int], audience: Audience) -> set[int]:
    """Those that are withdrawn or restricted to others, whether or not their files are still there."""
    rows = connection.execute(select(*documents.c["id", "readers", "withdrawn_at"]).where(documents.c.id.in_(ids)))
    return {row.id for row in rows if row.withdrawn_at or not decode_scope(row.readers).admits(audience)}


def section_name(title: str, headings: Sequence[str]) -> str:
    return " > ".join({name.casefold(): name for name in (title, *headings) if name}.values())


def _shelved(row: Row[*tuple[Any, ...]]) -> Shelved:
    return Shelved(*row[:-1], decode_scope(row.scope))  # type: ignore[call-arg]
