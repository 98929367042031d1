"""The source view: a document as the index holds it, with the quoted words marked."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from aiohttp import web
from sqlalchemy import Connection, func, select

from bot.hr.insights import last_review
from bot.people.audit import SHOWN, note
from bot.web.display import layout
from bot.web.visit import PageError, Visit
from index.access import Audience
from index.catalog.records import Document
from index.catalog.tables import versions
from index.library import Library
from index.splitting.passage import Passage, Span

_SPAN = re.compile("([0-9]{1,9})-([0-9]{1,9})")
_MOST_SPANS = 50


@dataclass(frozen=True)
class Reading:
    document: Document
    passages: Sequence[Passage]
    quoted: Passage | None = None
    has_changed: bool = False  # the link was made from another version


async def show(visit: Visit) -> web.Response:
    footnote = visit.footnote
    if not (found := await _open(footnote.library, int(visit.route["id"]), visit.number("passage"), visit.audience)):
        raise PageError(404, "no_such_document")
    document, quoted = found.document, found.quoted
    pages = await asyncio.to_thread(layout.paginate, found.passages)
    with_quote = next((number for number, page in enumerate(pages, 1) if quoted in page), 1)
    page = min(visit.number("page") or with_quote, len(pages))
    await footnote.store.run(note, visit.user, SHOWN, "web, source view", document.id)
    return await visit.page(
        "source.html",
        document=document,
        layout=await asyncio.to_thread(layout.lay_out, pages[page - 1], quoted, _spans(visit.text("quote"), quoted)),
        change=found.has_changed and ("changed_elsewhere" if quoted else "changed"),
        version=await footnote.store.run(_version_number, document),
        owner=document.owner and await visit.names.of(document.owner),
        review=await asyncio.to_thread(last_review, footnote.engine, document.id, visit.audience),
        # Notices go by chat, so only someone who has one can follow a section.
        followable=visit.user.partition(":")[0] in footnote.channels and not found.has_changed and quoted,
        page=page,
        has_more=page < len(pages),
        filters={name: visit.text(name) for name in ("passage", "quote")},
    )


async def _open(library: Library, document_id: int, passage_id: int, audience: Audience) -> Reading | None:
    for live in await library.passages([passage_id], audience):
        if live.document.id == document_id:
            passages = await asyncio.to_thread(library.catalog.version_passages, live.document.version_id)
            return Reading(live.document, passages, live.passage)
    if not (current := await library.contents(document_id, audience)):
        return None
    passages = [stored.passage for stored in current]
    located = await asyncio.to_thread(library.catalog.locate, passage_id)
    if not located or located[0] != document_id:
        return Reading(current[0].document, passages)
    earlier = located[2]  # never shown: it may be what the edit was meant to take out
    same = next((each for each in passages if (each.headings, each.text) == (earlier.headings, earlier.text)), None)
    return Reading(current[0].document, passages, same, has_changed=True)


def _spans(text: str, quoted: Passage | None) -> list[Span]:
    spans = [(int(start), int(end)) for start, end in _SPAN.findall(text)[:_MOST_SPANS]]
    return spans or [(0, len(quoted.text) if quoted else 0)]


def _version_number(connection: Connection, document: Document) -> int:
    so_far = (versions.c.document_id == document.id) & (versions.c.id <= document.version_id)
    return connection.execute(select(func.count()).where(so_far)).scalar_one()
