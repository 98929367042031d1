"""Stores and removes the files that are kept in the database. All of these block, and work from any process."""

import re
import unicodedata
from collections.abc import Sequence

from pydantic import ValidationError
from sqlalchemy import Engine

from index.ingestion.parsing.reader import check_before_reading
from index.ingestion.properties import Properties
from index.ingestion.surveying.placement import Placer
from index.ingestion.surveying.survey import place_documents
from index.reading.content import UnreadableError
from index.sources.config import STORED_SOURCES, explain
from index.sources.listing import name_of
from index.sources.stored import StoredSource

_LONGEST_PATH = 500
_UNFIT = re.compile(r"[\x00-\x1f\\\ud800-\udfff]|(^|/)\.{0,2}(/|$)")


def store(engine: Engine, source: str, path: str, data: bytes, readers: Sequence[str] | None, url: str | None) -> None:
    """Raises ValueError for a file that could never be read."""
    files, path = _files_of(engine, source), _checked(path)
    try:
        check_before_reading(name_of(path), len(data))
        given = Properties.model_validate({"readers": readers, "url": url})
    except UnreadableError as error:
        raise ValueError(f"{path}: {error}") from None
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None
    files.put(path, data, given.readers, given.url)
    # At once, as the version that it replaces must stop answering if that had other readers.
    placement = Placer(STORED_SOURCES[source], {}, (), ()).place(path, given.url, given.readers)
    place_documents(engine, source, {path: placement})


def remove(engine: Engine, source: str, path: str) -> None:
    files, path = _files_of(engine, source), _checked(path)
    files.remove(path)
    place_documents(engine, source, {path: None})


def paths(engine: Engine, source: str) -> list[str]:
    return sorted(_files_of(engine, source).list({}).files)


def _files_of(engine: Engine, source: str) -> StoredSource:
    if source not in STORED_SOURCES:
        raise ValueError(f"Files are stored in {' or '.join(STORED_SOURCES)}, not in {source!r}")
    return StoredSource(engine, source)


def _checked(path: str) -> str:
    if len(path) > _LONGEST_PATH:
        raise ValueError(f"A path may have {_LONGEST_PATH} characters at most")
    if _UNFIT.search(path):
        raise ValueError(f"{path!r} must be a file's name, or a relative path with forward slashes")
    return unicodedata.normalize("NFC", path)
