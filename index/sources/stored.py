"""Files that are kept in the database, so that every replica has them: uploads, approved answers, the canary."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import ColumnElement, Connection, Engine, delete, select, update

from index.catalog.database import upsert
from index.catalog.tables import catalog_state, stored_files
from index.sources.listing import File, Listing

_DESCRIPTION = stored_files.c["path", "stamp", "size", "modified_on", "url", "readers"]


class StoredSource:
    def __init__(self, engine: Engine, source_id: str) -> None:
        self._engine = engine
        self._id = source_id

    def put(self, path: str, data: bytes, readers: Sequence[str] | None, url: str | None) -> None:
        stamp = hashlib.sha256(json.dumps([readers, url]).encode() + data).hexdigest()
        values = {"data": data, "stamp": stamp, "size": len(data), "modified_on": date.today()}
        values |= {"readers": readers, "url": url}
        insert = upsert(self._engine, stored_files).values(source_id=self._id, path=path, **values)
        replacement = {name: insert.excluded[name] for name in values}
        statement = insert.on_conflict_do_update(
            index_elements=["source_id", "path"], set_=replacement, where=stored_files.c.stamp != stamp
        )
        with self._engine.begin() as connection:
            if connection.execute(statement.returning(stored_files.c.path)).all():
                _count_change(connection)

    def remove(self, path: str) -> None:
        with self._engine.begin() as connection:
            if connection.execute(delete(stored_files).where(self._at(path))).rowcount:
                _count_change(connection)

    def list(self, known: Mapping[str, str | None]) -> Listing:
        listing = Listing(is_certain=True)
        with self._engine.connect() as connection:
            for row in connection.execute(select(*_DESCRIPTION).where(stored_files.c.source_id == self._id)):
                readers = None if row.readers is None else tuple(row.readers)
                listing.files[row.path] = File(row.path, row.stamp, row.size, row.modified_on, 0, row.url, readers)
        return listing

    def read(self, file: File, limit: int) -> bytes:
        # Only the bytes that were listed: newer ones may have other readers.
        query = select(stored_files.c.data).where(self._at(file.location), stored_files.c.stamp == file.stamp)
        with self._engine.connect() as connection:
            if (data := connection.scalar(query)) is None:
                raise FileNotFoundError(0, "it has been replaced or removed")
        return bytes(data[:limit])

    def has(self, file: File) -> bool:
        return self._stamp(file) is not None

    def is_current(self, file: File) -> bool:
        return self._stamp(file) == file.stamp

    def reach(self) -> None:
        """It is there whenever the catalog is."""

    def close(self) -> None:
        """Nothing is held open."""

    def _stamp(self, file: File) -> str | None:
        with self._engine.connect() as connection:
            stamp: str | None = connection.scalar(select(stored_files.c.stamp).where(self._at(file.location)))
        return stamp

    def _at(self, path: str) -> ColumnElement[bool]:
        return (stored_files.c.source_id == self._id) & (stored_files.c.path == path)


def stored_changes(engine: Engine) -> int:
    """Rises whenever a file is stored or removed."""
    with engine.connect() as connection:
        return int(connection.execute(select(catalog_state.c.stored_changes)).scalar_one())


def _count_change(connection: Connection) -> None:
    connection.execute(update(catalog_state).values(stored_changes=catalog_state.c.stored_changes + 1))
