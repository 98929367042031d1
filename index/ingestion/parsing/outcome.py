"""Gets one file's extract, from the catalog if the same bytes were read before."""

import hashlib
from dataclasses import dataclass
from pathlib import PurePosixPath

from sqlalchemy import Connection, Engine, select

from index.catalog.tables import documents, passages, versions
from index.ingestion.entry import Entry
from index.ingestion.parsing.extract import READER_FORMAT, Extract
from index.ingestion.parsing.reader import Reader, check_before_reading
from index.ingestion.properties import Properties
from index.reading.content import Content, UnreadableError
from index.reading.formats import MAX_FILE_BYTES
from index.sources.listing import File, Source, name_of
from index.splitting.split import split


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    source_id: str
    path: str
    file: File
    is_new: bool
    restricted: bool  # by where it lies


@dataclass(frozen=True)
class Outcome:
    job: Job
    result: Extract | UnreadableError | OSError
    content_hash: str = ""


def attempt(job: Job, source: Source, reader: Reader, engine: Engine) -> Outcome:
    name = name_of(job.path)
    try:
        check_before_reading(name, job.file.size)
        data = source.read(job.file, MAX_FILE_BYTES + 1)
        content_hash = hashlib.sha256(data).hexdigest()
        with engine.connect() as connection:
            earlier = _read_before(connection, name, content_hash)
        return Outcome(job, earlier or reader.read(name, data), content_hash)
    except (UnreadableError, OSError) as error:
        return Outcome(job, error.with_traceback(None))


def _read_before(connection: Connection, name: str, content_hash: str) -> Extract | None:
    """Spares a touched, renamed or copied scan its minutes of OCR."""
    twin = connection.scalar(select(documents.c.id).where(documents.c.content_hash == content_hash).limit(1))
    if twin is None:
        return None
    [entry] = Entry.load(connection, documents.c.id == twin)
    reading = entry.reading
    same_format = PurePosixPath(entry.path).suffix.lower() == PurePosixPath(name).suffix.lower()
    if not (reading.current and same_format and (entry.content_hash, reading.format) == (content_hash, READER_FORMAT)):
        return None
    version = connection.execute(select(versions).where(versions.c.id == reading.current.id)).one()
    bodies = select(passages.c.body).where(passages.c.version_id == version.id).order_by(passages.c.position)
    named_after_file = version.title == _title_from(name_of(entry.path))
    return Extract(
        title=_title_from(name) if named_after_file else version.title,
        passages=tuple(connection.scalars(bodies)),
        excerpt_count=version.excerpt_count,
        declared=Properties.model_validate(version.declared).model_copy(update={"readers": reading.readers}),
        warnings=reading.warnings,
        personal=reading.personal,
        sketch=reading.sketch,
    )


def _title_from(name: str) -> str:
    return split(Content(()), name).title
