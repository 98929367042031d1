"""Compares a source with the catalog. Deletions and rules apply at once; files to read are handed back."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Engine, select, update

from index.catalog.database import upsert
from index.catalog.tables import documents, marks, sources
from index.ingestion.entry import Entry, Reading, dump
from index.ingestion.parsing.outcome import Job
from index.ingestion.recording.lineage import MOVE_SECONDS
from index.ingestion.recording.record import is_due
from index.ingestion.recording.writer import BATCH_SIZE, writing
from index.ingestion.surveying.placement import Placement, Placer
from index.ingestion.surveying.sighting import Memory, Sighting, sight
from index.sources.config import STORED_SOURCES, SourceConfig
from index.sources.listing import File, Selection, Source

_TRUST_SECONDS = 300  # then all is compared again: a leader that was deposed may have written late
_IS_PRESENT = documents.c.gone_at.is_(None)
_URL = documents.c.placement["properties"]["url"].as_string().label("url")


def adopt(engine: Engine, configs: Sequence[SourceConfig], on_change: Callable[[], object]) -> None:
    """Registers the sources, and withdraws the documents of those that were removed or now lie elsewhere."""
    locations = {config.id: config.location for config in configs}
    with engine.connect() as connection:
        stored = {row.id: row.url for row in connection.execute(select(sources))}
    former = [source for source, url in stored.items() if locations.get(source) != url]
    for source in former:
        with engine.connect() as connection:
            paths = connection.scalars(select(documents.c.path).where(documents.c.source_id == source, _IS_PRESENT))
            leaving = dict.fromkeys(paths)
        place_documents(engine, source, leaving, on_change)
    fresh: dict[str, Any] = {"memory": {}, "indexed": False, "problems": []}
    with engine.begin() as connection:
        connection.execute(update(sources).where(sources.c.id.in_(former)).values(fresh))
        for source, url in locations.items():
            # Uploads come one by one, so even the first may be an edited copy of a restricted document.
            insert = upsert(engine, sources).values(
                fresh | {"id": source, "url": url, "indexed": source in STORED_SOURCES}
            )
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"url": url}))


class Surveyor:
    def __init__(self, engine: Engine, config: SourceConfig, source: Source) -> None:
        self.config = config
        self.source = source
        self.idle_seconds = 0.0  # the processor's time for listing the source when nothing had changed
        self._files: Mapping[str, File] = {}
        self._engine = engine
        self._selection = Selection(config)
        self._mine = documents.c.source_id == config.id
        self._is_source = sources.c.id == config.id
        self._placer = Placer(config, {}, (), ())
        self._indexed = False
        self._applied: Sighting | None = None
        self._applied_at = 0.0

    def survey(self, on_change: Callable[[], object]) -> list[Job]:
        """The files that differ from what the catalog has read."""
        started = time.thread_time()
        query = select(documents.c.path, documents.c.stamp, documents.c.content_hash, _URL)
        with self._engine.connect() as connection:
            memory = Memory.model_validate(connection.scalar(select(sources.c.memory).where(self._is_source)))
            known = {row.path: row for row in connection.execute(query.where(self._mine, _IS_PRESENT))}
        sighting = sight(self.source, {path: row.url for path, row in known.items()}, memory)
        if sighting == self._applied and time.monotonic() < self._applied_at + _TRUST_SECONDS:
            self.idle_seconds = time.thread_time() - started
        else:
            self._applied = None
            self._files = {path: file for path, file in sighting.files.items() if self._selection.takes(path)}
            self._placer = self._placer_for(sighting)
            self._apply(sighting, on_change)
            self._applied, self._applied_at = sighting, time.monotonic()
        return [
            Job(
                self.config.id,
                path,
                file,
                not (row and row.content_hash),
                bool(self._place(path).rules),
            )
            for path, file in self._files.items()
            if not (row := known.get(path)) or is_due(file, row.stamp)
        ]

    def has_lost(self, path: str) -> bool:
        """Whether a file has left since the last survey."""
        return path in self._files and not self.source.has(self._files[path])

    def note_indexed(self) -> None:
        if self._files and not self._indexed:
            with self._engine.begin() as connection:
                connection.execute(update(sources).where(self._is_source).values(indexed=True))
            self._indexed = True

    def _placer_for(self, sighting: Sighting) -> Placer:
        restricted = select(documents.c.path).where(self._mine, documents.c.id.in_(select(marks.c.document_id)))
        with self._engine.connect() as connection:
            former = list(connection.scalars(restricted)) if sighting.memory.rule_files else []
        return Placer(self.config, sighting.memory.rule_files, [*sighting.files, *sighting.unseen], former)

    def _place(self, path: str, url: str | None = None) -> Placement:
        """`url` is the one remembered, for a file that cannot be seen."""
        file = self._files.get(path)
        return self._placer.place(path, file.url, file.readers) if file else self._placer.place(path, url)

    def _apply(self, sighting: Sighting, on_change: Callable[[], object]) -> None:
        urls = {path: url for path, url in sighting.unseen.items() if self._selection.takes(path)}
        urls |= dict.fromkeys(self._files)
        changes: dict[str, Placement | None] = {}
        query = select(documents.c.path, documents.c.gone_at, documents.c.placement).where(self._mine)
        with self._engine.connect() as connection:
            for row in connection.execute(query):
                if row.path in urls:
                    placement = self._place(row.path, urls.pop(row.path))
                    if row.gone_at is not None or row.placement != dump(placement):
                        changes[row.path] = placement
                elif row.gone_at is None:
                    changes[row.path] = None
        place_documents(self._engine, self.config.id, changes, on_change)
        for paths in _batches(list(urls), 4 * BATCH_SIZE):
            with writing(self._engine) as writer:
                for path in paths:
                    writer.add(self.config.id, path, self._place(path, urls[path]))
        values = {"memory": dump(sighting.memory), "problems": [*sighting.problems, *self._placer.problems]}
        with self._engine.begin() as connection:
            connection.execute(update(sources).where(self._is_source).values(values))


def place_documents(
    engine: Engine, source: str, changes: Mapping[str, Placement | None], on_change: Callable[[], object] = lambda: None
) -> None:
    """Gives each document its placement; one without has gone."""
    for paths in _batches(list(changes), BATCH_SIZE):
        with writing(engine) as writer:
            for entry in Entry.load(writer.connection, (documents.c.source_id == source) & documents.c.path.in_(paths)):
                if placement := changes[entry.path]:
                    if entry.gone_at is not None and entry.gone_at < time.time() - MOVE_SECONDS:
                        entry.reading, entry.content_hash, entry.approved = Reading(), None, None
                    if source in STORED_SOURCES and placement.rules != entry.placement.rules:
                        entry.reading.withdrawn, entry.stamp = True, None  # the new readers came with new bytes
                    entry.placement, entry.gone_at = placement, None
                elif entry.gone_at is None:
                    entry.gone_at, entry.stamp = time.time(), None
                    entry.reading.withdrawn, entry.reading.fault = True, None
                writer.save(entry)
        on_change()


def _batches(items: list[str], size: int) -> Iterator[list[str]]:
    for start in range(0, len(items), size):
        if start:
            time.sleep(0.02)  # SQLite has no queue of writers, so others get in only through a gap
        yield items[start : start + size]
