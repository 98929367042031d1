"""Writes what was read into the catalog."""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from sqlalchemy import Engine, select, update

from index.catalog.tables import documents, sources
from index.ingestion.entry import Entry, Reading, Version
from index.ingestion.parsing.extract import READER_FORMAT, Extract
from index.ingestion.parsing.outcome import Outcome
from index.ingestion.recording.lineage import inherited_rules, moved_from
from index.ingestion.recording.writer import Writer, writing
from index.reading.content import Cause, UnreadableError
from index.sources.listing import File, describe
from index.storable import storable

# Somebody meant these. Any other fault is an accident, and the last good version goes on answering.
_DISCARDING = (Cause.ENCRYPTED, Cause.EMPTY, Cause.UNSUPPORTED)
_WITHDRAWING = (*_DISCARDING, Cause.BAD_PROPERTIES)


def record(engine: Engine, outcomes: Sequence[Outcome], departed: Collection[int]) -> None:
    with writing(engine) as writer:
        indexed = set(writer.connection.scalars(select(sources.c.id).where(sources.c.indexed)))
        for outcome in outcomes:
            job, result = outcome.job, outcome.result
            at_path = (documents.c.source_id == job.source_id) & (documents.c.path == job.path)
            for entry in Entry.load(writer.connection, at_path & documents.c.gone_at.is_(None)):
                entry.stamp = _failure_stamp(job.file) if isinstance(result, OSError) else _stamp(job.file)
                if isinstance(result, Extract):
                    _record_extract(writer, entry, outcome, result, departed, job.source_id not in indexed)
                else:
                    _record_fault(writer, entry, result)


def is_due(file: File, stamp: str | None) -> bool:
    return stamp != _stamp(file) and stamp != _failure_stamp(file)


def _stamp(file: File) -> str:
    return f"{READER_FORMAT}:{file.stamp}"


def _failure_stamp(file: File) -> str:
    """A file that could not be opened is tried again in the next minute, or by the next process."""
    return f"{file.stamp} failed in {os.getpid()} at {time.time() // 60}"


def _record_fault(writer: Writer, entry: Entry, error: UnreadableError | OSError) -> None:
    if isinstance(error, OSError):
        entry.reading.fault = f"cannot be read: {describe(error)}"
    else:
        entry.reading.fault = storable(str(error))
        entry.reading.withdrawn |= error.cause in _WITHDRAWING
        if error.cause in _DISCARDING:
            entry.reading.current = entry.reading.previous = None
    writer.save(entry)


def _record_extract(
    writer: Writer, entry: Entry, outcome: Outcome, extract: Extract, departed: Collection[int], first_indexing: bool
) -> None:
    is_new = entry.content_hash is None
    original = moved_from(writer.connection, entry, outcome.content_hash) if is_new else None
    if original:
        entry = _change_places(writer, original, entry)
    elif outcome.content_hash != entry.content_hash:
        rules = inherited_rules(
            writer.connection,
            entry,
            outcome.content_hash,
            extract.sketch,
            departed=departed,
            first_indexing=first_indexing,
        )
        entry.restrictions = entry.restrictions.inheriting([*rules, *(entry.placement.orphans if is_new else ())])
    is_reread = outcome.content_hash == entry.content_hash and entry.reading.format != READER_FORMAT
    version = writer.version_of(entry, extract, outcome.job.file.modified, is_reread)
    entry.content_hash = outcome.content_hash
    entry.reading = Reading(
        format=READER_FORMAT,
        at=time.time(),
        current=version,
        previous=entry.reading.previous if is_reread else _in_effect_before(entry, version, extract),
        withdrawn=False,
        readers=extract.declared.readers,
        personal=extract.personal,
        warnings=extract.warnings,
        sketch=extract.sketch,
    )
    writer.save(entry, moved=original is not None)


def _change_places(writer: Writer, original: Entry, arrival: Entry) -> Entry:
    """A moved document keeps its id and history. The arrival's row stays behind to guard the old path."""
    writer.connection.execute(update(documents).where(documents.c.id == original.id).values(path=f"/{original.id}"))
    writer.save(replace(original, id=arrival.id, content_hash=None, reading=Reading()))
    return replace(
        arrival,
        id=original.id,
        reading=original.reading,
        approved=original.approved,
        edits=original.edits.overridden_by(arrival.edits),
        withdrawn_at=original.withdrawn_at or arrival.withdrawn_at,
        restrictions=original.restrictions.inheriting(arrival.restrictions.rules),
    )


def _in_effect_before(entry: Entry, version: Version, extract: Extract) -> Version | None:
    current, previous, today = entry.reading.current, entry.reading.previous, date.today()
    if version == current:
        return previous
    if not version.effective or version.effective <= today:
        return None
    if entry.reading.personal not in (None, entry.approved, extract.personal):
        return None  # nothing would go on holding it back
    return current if current and (current.effective or today) <= today else previous
