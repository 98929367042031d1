"""What people decide about a document, kept in the catalog. It takes effect at once and follows a moved file.

All of these block, work from any process, and raise LookupError for a document that is not known.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Engine

from index.catalog.tables import documents
from index.ingestion.entry import Entry, Status
from index.ingestion.finding import named_by, require_one_source
from index.ingestion.properties import Properties
from index.ingestion.recording.restrictions import Restrictions
from index.ingestion.recording.writer import writing


@dataclass(frozen=True)
class Approval:
    source: str
    path: str
    detail: str  # what was done, and who may read it now


def find(engine: Engine, path: str) -> list[int]:
    """The documents at or under a path, written as for `approve`; if none is there now, those that once were."""
    named = named_by(engine, path, documents.c.gone_at.is_(None))
    named = named or named_by(engine, path, documents.c.content_hash.is_not(None))
    if not named:
        raise LookupError(f"No document is at or under {path}")
    require_one_source(path, named)
    return [document.id for document in named]


def set_properties(engine: Engine, document_id: int, properties: Properties) -> None:
    """Replaces all that was set here before. These are the nearest properties, and `readers` is one more rule."""
    with _editing(engine, document_id) as entry:
        entry.edits = properties


def withdraw(engine: Engine, document_id: int) -> None:
    with _editing(engine, document_id) as entry:
        entry.withdrawn_at = entry.withdrawn_at or time.time()


def restore(engine: Engine, document_id: int) -> Approval:
    with _editing(engine, document_id) as entry:
        entry.withdrawn_at = None
    return _approval(entry, "restored")


def approve_document(engine: Engine, document_id: int) -> Approval:
    """Releases a held document, or confirms wider access. Raises LookupError if it waits for neither."""
    with _editing(engine, document_id) as entry:
        if not entry.awaits_approval:
            raise LookupError(f"{entry.path} is not waiting for approval")
        if entry.state()[0] is Status.HELD:
            done, entry.approved = "released", entry.reading.personal
        else:
            done, entry.restrictions = "wider access confirmed", Restrictions(present=entry.restrictions.present)
    return _approval(entry, done)


@contextmanager
def _editing(engine: Engine, document_id: int) -> Iterator[Entry]:
    with writing(engine) as writer:
        if not (entries := Entry.load(writer.connection, documents.c.id == document_id)):
            raise LookupError(f"There is no document {document_id}")
        yield entries[0]
        writer.save(entries[0])


def _approval(entry: Entry, done: str) -> Approval:
    status, reason = entry.state()
    rules = [", ".join(rule.readers) or "nobody" for rule in entry.restrictions.rules]
    if status is not Status.INDEXED:
        standing = f"now {status}" + (f": {reason}" if reason else "")
    else:
        standing = f"limited to {' and to '.join(rules)}" if rules else "open to everyone"
    return Approval(entry.source_id, entry.path, f"{done}; {standing}")
