"""The files and pages that editors add. They are kept in the database, in the source "console"."""

import asyncio
import re
import secrets
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine, Row, select

from index.access import Audience
from index.catalog.listing import DocumentInfo, list_documents
from index.catalog.tables import stored_files
from index.ingestion.entry import Status
from index.ingestion.properties import Readers
from index.sources.config import CONSOLE
from index.sources.listing import name_of

PATIENCE_SECONDS = 10
_FOLDER = "uploads/"


@dataclass(frozen=True)
class Upload:
    readers: Readers | None  # stored with its bytes, so that it is never without them
    url: str | None  # of a saved page


def new_path(file_name: str) -> str:
    """In a folder of its own, so that it can neither replace nor betray a file that the editor may not read."""
    name = unicodedata.normalize("NFC", re.split(r"[\\/]", file_name)[-1].strip())
    return f"{_FOLDER}{secrets.token_hex(4)}/{name}"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def without_folder(path: str) -> str:
    """As people are shown it."""
    return re.sub(f"^{_FOLDER}[0-9a-f]{{8}}/", "", path)


def is_upload(document: DocumentInfo) -> bool:
    return document.source == CONSOLE and document.path.startswith(_FOLDER)


def namesake(engine: Engine, path: str, audience: Audience) -> DocumentInfo | None:
    """Blocks. An earlier upload of that name which the audience may read."""
    found = list_documents(engine, search=f"/{name_of(path)}", audience=audience)
    return next((each for each in found if is_upload(each) and name_of(each.path) == name_of(path)), None)


async def describe(engine: Engine, document: DocumentInfo) -> Upload | None:
    """None for a document that came from elsewhere."""
    if not is_upload(document):
        return None
    row = await asyncio.to_thread(_stored, engine, document.path, "readers", "url")
    return Upload(None if row.readers is None else tuple(row.readers), row.url)


def content_of(engine: Engine, path: str) -> bytes:
    """Blocks."""
    return bytes(_stored(engine, path, "data").data)


def is_read(document: DocumentInfo) -> bool:
    return document.status is not Status.PENDING


async def once(engine: Engine, path: str, has_come: Callable[[DocumentInfo], bool]) -> DocumentInfo | None:
    """The document, once ingestion has got that far with it. None if that takes longer than a page should."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        await asyncio.sleep(0.25)
        for document in await asyncio.to_thread(list_documents, engine, search=f"{folder_of(path)}/"):
            if is_upload(document) and document.path == path and has_come(document):
                return document
    return None


def _stored(engine: Engine, path: str, *columns: str) -> Row[Any]:
    query = select(*stored_files.c[columns]).where(stored_files.c.source_id == CONSOLE, stored_files.c.path == path)
    with engine.connect() as connection:
        return connection.execute(query).one()
