"""What an editor may do to a document. The role must never be a way to read one.

A restricted document does not exist for an editor who is not among its readers. One that is not answering (held,
withdrawn, or not read yet) may hold anything, so only someone who knows its content anyway may let it out.
"""

import asyncio

from sqlalchemy import Connection, select

from bot.people.audit import audit, note
from bot.web.editing import uploaded
from bot.web.roles import LOCAL_OPERATOR
from bot.web.visit import PageError, Visit
from index.catalog.listing import DocumentInfo, list_documents
from index.ingestion.entry import Status

UPLOADED, _WITHDREW = "uploaded", "withdrew"


async def find(visit: Visit) -> DocumentInfo:
    """The one that the address names."""
    ids = [int(visit.route["id"])]
    found = await asyncio.to_thread(list_documents, visit.footnote.engine, ids=ids, audience=visit.audience)
    if not found or found[0].status is Status.GONE:
        raise PageError(404, "no_such_document")
    return found[0]


async def may_let_out(visit: Visit, document: DocumentInfo) -> bool:
    """Whether they may approve it, change its readers, or make themselves its owner."""
    if document.status is Status.INDEXED or visit.user == LOCAL_OPERATOR or document.owner in visit.audience:
        return True
    is_theirs = (audit.c.action == UPLOADED) & (audit.c.detail == uploaded.folder_of(document.path))
    query = select(audit.c.id).where(audit.c.user == visit.user, is_theirs).limit(1)
    return uploaded.is_upload(document) and await visit.footnote.store.run(lambda sql: sql.scalar(query) is not None)


async def may_restore(visit: Visit, document: DocumentInfo) -> bool:
    """Also whoever withdrew it: that only brings back what they found."""
    return await may_let_out(visit, document) or await visit.footnote.store.run(_withdrawer, document) == visit.user


async def record(visit: Visit, action: str, document: DocumentInfo | None, detail: str = "") -> None:
    await visit.footnote.store.run(note, visit.user, action, detail, document.id if document else None)


def _withdrawer(connection: Connection, document: DocumentInfo) -> str | None:
    query = select(audit.c.user).where(audit.c.document_id == document.id, audit.c.action == _WITHDREW)
    user: str | None = connection.scalar(query.order_by(audit.c.id.desc()).limit(1))
    return user
