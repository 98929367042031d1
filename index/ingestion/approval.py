"""An operator releases held documents and confirms wider access. Works while the service runs."""

import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath

from sqlalchemy import Engine, select

from index.catalog.tables import documents, sources
from index.ingestion.entry import Entry, Status
from index.ingestion.restrictions import Restrictions
from index.ingestion.writer import writing


@dataclass(frozen=True)
class Approval:
    source: str
    path: str
    detail: str  # what was done, and who may read it now


def approve(engine: Engine, path: str) -> list[Approval]:
    """`path` is a file or folder: relative to its source, as "source:path", or in full. "." is everything."""
    query = select(documents.c.id, documents.c.path, documents.c.source_id, documents.c.status, sources.c.url)
    query = query.add_columns(documents.c.restrictions).join(sources).where(documents.c.gone_at.is_(None))
    with engine.connect() as connection:
        named = [row for row in connection.execute(query) if _covers(path, row.source_id, row.url, row.path)]
    if not named:
        raise LookupError(f"No document is at or under {path}")
    waiting = [row for row in named if row.status == Status.HELD or row.restrictions["kept"]]
    if not waiting:
        raise LookupError(f"Nothing at or under {path} is waiting for approval")
    if len(among := sorted({row.source_id for row in waiting})) > 1 and path != ".":
        raise LookupError(f"{path} is in several sources; write {' or '.join(f'{source}:{path}' for source in among)}")
    approvals = []
    for row in sorted(waiting, key=lambda row: row.path):
        with writing(engine) as writer:
            [entry] = Entry.load(writer.connection, documents.c.id == row.id)
            if entry.state()[0] is Status.HELD:
                done, entry.approved = "released", entry.reading.personal
            else:
                done, entry.restrictions = "wider access confirmed", Restrictions(present=entry.restrictions.present)
            writer.save(entry)
        approvals.append(Approval(entry.source_id, entry.path, f"{done}; {_standing(entry)}"))
    return approvals


def _covers(wanted: str, source: str, source_url: str, path: str) -> bool:
    wanted = unicodedata.normalize("NFC", wanted)
    if wanted.startswith(f"{source_url}/") or wanted == source_url:
        wanted = "./" + wanted.removeprefix(source_url)
    return bool(wanted) and PurePosixPath(path).is_relative_to(wanted.removeprefix(f"{source}:"))


def _standing(entry: Entry) -> str:
    status, reason = entry.state()
    if status is not Status.INDEXED:
        return f"now {status}" + (f": {reason}" if reason else "")
    rules = [", ".join(rule.readers) or "nobody" for rule in entry.restrictions.rules]
    return f"limited to {' and to '.join(rules)}" if rules else "open to everyone"
