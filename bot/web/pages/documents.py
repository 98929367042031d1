"""The documents with their state, warnings and use, as far as the editor may read them."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from aiohttp import web

from bot.hr.insights import Use, document_use, last_review
from bot.web.editing import property_form, stewardship, uploaded
from bot.web.visit import Visit
from index.catalog.listing import DocumentInfo, count_documents, list_documents

PER_PAGE = 50
USE_DAYS = 30


async def show_list(visit: Visit) -> web.Response:
    engine, page = visit.footnote.engine, max(1, visit.number("page"))
    search, only_problems = visit.text("search")[: property_form.MOST_CHARACTERS], bool(visit.text("problems"))
    listed = partial(list_documents, engine, search=search, only_problems=only_problems, audience=visit.audience)
    documents = await asyncio.to_thread(listed, offset=(page - 1) * PER_PAGE, limit=PER_PAGE + 1)
    readable = await asyncio.to_thread(count_documents, engine, audience=visit.audience)
    return await visit.page(
        "documents.html",
        documents=documents[:PER_PAGE],
        page=page,
        has_more=len(documents) > PER_PAGE,
        filters={"search": search, "problems": "1" * only_problems},
        readable=readable,
        unlisted=await asyncio.to_thread(count_documents, engine) - readable,
        problems=await asyncio.to_thread(count_documents, engine, only_problems=True, audience=visit.audience),
        use=await _use(visit, documents),
        people=await visit.names.directory(),
    )


async def show_one(visit: Visit, fault: str = "", notice: str = "") -> web.Response:
    document, people = await stewardship.find(visit), await visit.names.directory()
    upload = await uploaded.describe(visit.footnote.engine, document)
    values, readers = property_form.values_of(document.properties, people), (upload or document.properties).readers
    other_rules = list(document.scope.readers)  # the form sets one; the source, folders and front matter add theirs
    if readers in other_rules:
        other_rules.remove(readers)
    is_resent = "access" in visit.form  # the form had a fault, and keeps what was typed
    return await visit.page(
        "document.html",
        400 if fault else 200,
        document=document,
        upload=upload,
        values={name: visit.text(name) for name in values} if is_resent else values,
        readers=readers,
        other_rules=other_rules,
        review_months=property_form.REVIEW_MONTHS,
        may_let_out=await stewardship.may_let_out(visit, document),
        may_restore=document.withdrawn and await stewardship.may_restore(visit, document),
        use=(await _use(visit, [document])).get(document.id),
        review=await asyncio.to_thread(last_review, visit.footnote.engine, document.id, visit.audience),
        people=people,
        fault=fault,
        notice=notice,
    )


async def _use(visit: Visit, documents: Sequence[DocumentInfo]) -> dict[int, Use]:
    since, ids = time.time() - USE_DAYS * 86400, [document.id for document in documents]
    found = await asyncio.to_thread(document_use, visit.footnote.engine, visit.audience, since, ids)
    return {use.document.id: use for use in found}
