"""The documents that an operator means by a path."""

import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, select

from index.catalog.tables import documents, sources
from index.sources.config import CHECKS


class Named(NamedTuple):
    id: int
    source: str
    path: str
    exactly: bool  # and not by a folder above it


def named_by(engine: Engine, path: str, condition: ColumnElement[bool]) -> list[Named]:
    """`path` is a file or folder: relative to its source, as "source:path", or in full. "." is everything."""
    query = select(*documents.c["id", "source_id", "path"], sources.c.url).join(sources)
    query = query.where(condition, sources.c.id != CHECKS).order_by(documents.c.path)
    with engine.connect() as connection:
        rows = connection.execute(query).all()
    within = {source: _within(path, source, url) for source, url in {(row.source_id, row.url) for row in rows}}
    return [
        Named(row.id, row.source_id, row.path, PurePosixPath(row.path) == within[row.source_id])
        for row in rows
        if path and PurePosixPath(row.path).is_relative_to(within[row.source_id])
    ]


def require_one_source(path: str, named: Sequence[Named]) -> None:
    if len(among := sorted({document.source for document in named})) > 1 and path != ".":
        raise LookupError(f"{path} is in several sources; write {' or '.join(f'{source}:{path}' for source in among)}")


def _within(wanted: str, source: str, source_url: str) -> PurePosixPath:
    wanted = unicodedata.normalize("NFC", wanted)
    if wanted.startswith(f"{source_url}/") or wanted == source_url:
        wanted = "./" + wanted.removeprefix(source_url)
    return PurePosixPath(wanted.removeprefix(f"{source}:"))
