"""Uploading a file, saving a web page, and replacing or deleting either."""

import asyncio
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin

from aiohttp import web

from bot.web.editing import property_form, stewardship, uploaded
from bot.web.editing.property_form import FormError
from bot.web.pages import documents
from bot.web.visit import PageError, Visit, see_other
from bot.wiring.storage import sources_of
from index.catalog.listing import DocumentInfo
from index.ingestion.properties import Readers
from index.sources.config import CONSOLE
from index.sources.web import fetch_page

MOST_BYTES = 25 << 20


async def show(visit: Visit, fault: str = "", namesake: DocumentInfo | None = None) -> web.Response:
    return await visit.page(
        "upload.html",
        400 if fault else 200,
        people=await visit.names.directory(),
        sites=await _allowed_sites(visit),
        megabytes=MOST_BYTES >> 20,
        fault=fault,
        namesake=namesake,
    )


async def add(visit: Visit) -> web.Response:
    engine, url = visit.footnote.engine, visit.text("url") or None
    try:
        readers = property_form.read_readers(visit, await visit.names.directory())
        if url and isinstance(visit.form.get("file"), web.FileField):
            raise FormError(visit.say("no_file"))
        name, data = await (_page_at(visit, url) if url else _file_sent(visit))
        path = uploaded.new_path(name)
        if namesake := await asyncio.to_thread(uploaded.namesake, engine, path, visit.audience):
            return await show(visit, visit.say("name_taken"), namesake)
        await _store(visit, path, data, readers, url)
    except FormError as error:
        return await show(visit, str(error))
    document = await uploaded.once(engine, path, uploaded.is_read)
    await stewardship.record(visit, stewardship.UPLOADED, document, uploaded.folder_of(path))
    if document and document.scope.admits(visit.audience):
        return see_other(f"/documents/{document.id}?done=added")
    return see_other("/documents?done=added_unseen" if document else "/documents?done=being_read")


async def replace(visit: Visit) -> web.Response:
    (document, upload), engine = await _upload(visit), visit.footnote.engine
    earlier = await asyncio.to_thread(uploaded.content_of, engine, document.path)
    try:
        name, data = await (_page_at(visit, upload.url) if upload.url else _file_sent(visit))
        if PurePosixPath(name).suffix.lower() != (suffix := PurePosixPath(document.path).suffix.lower()):
            raise FormError(visit.say("other_format", suffix=suffix))
        await _store(visit, document.path, data, upload.readers, upload.url)
    except FormError as error:
        return await documents.show_one(visit, str(error))
    await stewardship.record(visit, "replaced", document)
    is_read = data == earlier or await uploaded.once(engine, document.path, lambda now: now != document)
    return see_other(f"/documents/{document.id}?done={'saved' if is_read else 'being_read'}")


async def delete(visit: Visit) -> web.Response:
    document, _ = await _upload(visit)
    if question := await visit.ask_first("delete", f"/documents/{document.id}", title=document.title):
        return question
    await visit.footnote.library.remove_file(CONSOLE, document.path)
    await stewardship.record(visit, "deleted", document)
    return see_other("/documents?done=deleted")


async def _upload(visit: Visit) -> tuple[DocumentInfo, uploaded.Upload]:
    document = await stewardship.find(visit)
    if not (upload := await uploaded.describe(visit.footnote.engine, document)):
        raise PageError(400, "not_an_upload")
    return document, upload


async def _store(visit: Visit, path: str, data: bytes, readers: Readers | None, url: str | None) -> None:
    try:
        await visit.footnote.library.store_file(CONSOLE, path, data, readers=readers, url=url)
    except ValueError as error:
        raise FormError(visit.say("not_added", cause=str(error).replace(f"{uploaded.folder_of(path)}/", ""))) from None


async def _file_sent(visit: Visit) -> tuple[str, bytes]:
    if not isinstance(sent := visit.form.get("file"), web.FileField):
        raise FormError(visit.say("no_file"))
    with sent.file:
        data = await asyncio.to_thread(sent.file.read)
    if not data or len(data) > MOST_BYTES:
        raise FormError(visit.say("too_large", megabytes=MOST_BYTES >> 20) if data else visit.say("empty_file"))
    return sent.filename, data


async def _page_at(visit: Visit, url: str) -> tuple[str, bytes]:
    try:
        markdown = await asyncio.to_thread(fetch_page, url, await _allowed_sites(visit))
    except ValueError as error:
        raise FormError(visit.say("page_not_saved", cause=error)) from None
    name = re.sub(r"[^\w.-]+", "-", unquote(url.partition("://")[2].partition("#")[0])).strip("-.")
    return f"{name[-150:]}.md", markdown.encode()


async def _allowed_sites(visit: Visit) -> list[str]:
    """The server can reach addresses that the editor cannot, so it fetches only where an operator has sent it.

    A source with `readers` is left out: a page saved from it would not have them.
    """
    sources = await asyncio.to_thread(sources_of, visit.settings)
    open_sites = (source for source in sources if source.kind == "web" and source.readers is None)
    return [root for source in open_sites for root in source.allow or [urljoin(source.url, ".")]]
