"""The one way in which documents change: each saved entry decides its live versions and its revision."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, insert, select, update

from index.catalog.catalog import lock_catalog
from index.catalog.encoding import encode_scope
from index.catalog.tables import catalog_state, documents, passages, versions
from index.ingestion.entry import Entry, Status, Version
from index.ingestion.parsing.extract import Extract, digest
from index.ingestion.properties import Properties
from index.ingestion.recording.lineage import update_marks
from index.ingestion.surveying.placement import Placement
from index.storable import storable

BATCH_SIZE = 50  # documents in one transaction; messages wait for the database meanwhile

_UPDATE_DOCUMENT = update(documents).where(documents.c.id == bindparam("row"))
_UPDATE_VERSION = update(versions).where(versions.c.id == bindparam("row"))
_VERSIONS_IN_PLAY = select(versions).where(
    versions.c.document_id == bindparam("document"),
    versions.c.live | (versions.c.id == bindparam("current")) | (versions.c.id == bindparam("previous")),
)
_STALE_SINCE = select(documents.c.stale_since).where(documents.c.id == bindparam("row"))


@contextmanager
def writing(engine: Engine) -> Iterator["Writer"]:
    with engine.begin() as connection:
        writer = Writer(connection)
        yield writer
        connection.execute(update(catalog_state).values(revision=writer.revision))


class Writer:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.revision = lock_catalog(connection)

    def add(self, source_id: str, path: str, placement: Placement) -> None:
        """Notes a file that is yet to be read."""
        entry = Entry(0, source_id, path, placement)
        entry.settle_restrictions()
        entry.id = self.connection.execute(insert(documents).returning(documents.c.id), entry.columns()).scalar_one()
        if entry.restrictions.rules:
            update_marks(self.connection, entry)

    def version_of(self, entry: Entry, extract: Extract, modified: date, is_reread: bool) -> Version:
        """The entry's current version if the extract says the same, or else a new one."""
        declared = extract.declared.model_dump(mode="json", exclude_none=True, exclude={"readers"})
        text_hash = digest("\n".join([extract.title, str(declared), *extract.passages]))
        recorded_at = time.time()
        if current := entry.reading.current:
            stored = self.connection.execute(select(versions).where(versions.c.id == current.id)).one()
            if stored.text_hash == text_hash:
                return current
            if is_reread:
                recorded_at = stored.recorded_at
        version_id = self.connection.execute(
            insert(versions).returning(versions.c.id),
            {
                "document_id": entry.id,
                "title": extract.title,
                "text_hash": text_hash,
                "declared": declared,
                "modified_on": modified,
                "recorded_at": recorded_at,
                "passage_count": len(extract.passages),
                "excerpt_count": extract.excerpt_count,
                "live": False,
            },
        ).scalar_one()
        rows = [{"version_id": version_id, "position": at, "body": body} for at, body in enumerate(extract.passages)]
        self.connection.execute(insert(passages), rows)
        return Version(version_id, extract.declared.effective or entry.placement.properties.effective)

    def save(self, entry: Entry, *, moved: bool = False) -> None:
        entry.settle_restrictions()
        changed, modified = self._publish(entry)
        stale_since = modified if entry.reading.fault else None
        columns = entry.columns() | {"row": entry.id, "stale_since": stale_since}
        if changed or moved or stale_since != self.connection.scalar(_STALE_SINCE, {"row": entry.id}):
            self.revision += 1
            columns["revision"] = self.revision
        self.connection.execute(_UPDATE_DOCUMENT, columns)
        update_marks(self.connection, entry)

    def _publish(self, entry: Entry) -> tuple[bool, date | None]:
        """Makes the right versions live. Returns whether that changed anything, and the current version's date."""
        current, previous = entry.reading.current, entry.reading.previous
        ids = {"document": entry.id, "current": current and current.id, "previous": previous and previous.id}
        rows = {row.id: row for row in self.connection.execute(_VERSIONS_IN_PLAY, ids)}

        live: dict[int, Properties] = {}
        if current and entry.state()[0] is Status.INDEXED:
            live[current.id] = entry.properties(rows[current.id].declared)
            starts = live[current.id].effective
            if previous and starts and starts > date.today():
                earlier = entry.properties(rows[previous.id].declared)
                expires = min(earlier.expires or date.max, starts - timedelta(days=1))
                live[previous.id] = earlier.model_copy(update={"effective": previous.effective, "expires": expires})
        changed = False
        for row in rows.values():
            wanted = _derived(entry, live[row.id]) if row.id in live else {"live": False}
            if any(getattr(row, name) != value for name, value in wanted.items()):
                self.connection.execute(_UPDATE_VERSION, wanted | {"row": row.id})
                changed = True
        return changed, rows[current.id].modified_on if current and live else None


def _derived(entry: Entry, properties: Properties) -> dict[str, Any]:
    return {
        "live": True,
        "scope": encode_scope(entry.scope(properties)),
        "url": properties.url,
        "applies_to": list(properties.concerns),
        "owner": properties.owner and storable(properties.owner),
        "review_every": properties.review_every and storable(properties.review_every),
    }
