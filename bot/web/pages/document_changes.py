"""What an editor decides about a document. Whatever widens access or takes it away asks first."""

import asyncio

from aiohttp import web

from bot.people import withdrawal
from bot.web.directory import Directory
from bot.web.editing import property_form, stewardship, uploaded
from bot.web.editing.property_form import FormError
from bot.web.pages import documents
from bot.web.visit import PageError, Visit, see_other
from index.catalog.listing import DocumentInfo
from index.ingestion import editing
from index.ingestion.entry import Status
from index.ingestion.properties import Readers
from index.sources.config import CONSOLE


async def save(visit: Visit) -> web.Response:
    document, people = await stewardship.find(visit), await visit.names.directory()
    upload = await uploaded.describe(visit.footnote.engine, document)
    earlier = (upload or document.properties).readers
    try:
        properties = property_form.read(visit, document.properties, people)
        readers = property_form.read_readers(visit, people)
    except FormError as error:
        return await documents.show_one(visit, str(error))
    takes_over = properties.owner != document.properties.owner and properties.owner in visit.audience
    if (readers != earlier or takes_over) and not await stewardship.may_let_out(visit, document):
        return await documents.show_one(visit, visit.say("not_yours_to_release"))
    if readers != earlier and (question := await _ask_about_readers(visit, document, earlier, readers, people)):
        return question

    if not upload:
        properties = properties.model_copy(update={"readers": readers})
    await asyncio.to_thread(editing.set_properties, visit.footnote.engine, document.id, properties)
    changed = [name for name, value in properties if value != getattr(document.properties, name) and name != "readers"]
    if changed:
        await stewardship.record(visit, "edited", document, ", ".join(changed))
    if readers != earlier:
        await stewardship.record(visit, "changed readers", document, "to named ones" if readers else "to everyone")
        if upload:
            await _store_again(visit, document, readers, upload.url)
    return see_other(f"/documents/{document.id}?done=saved" if _admits(visit, readers) else "/documents?done=saved")


async def approve(visit: Visit) -> web.Response:
    document = await stewardship.find(visit)
    if not await stewardship.may_let_out(visit, document):
        raise PageError(403, "not_yours_to_release")
    if document.awaits_approval:
        key = "release" if document.status is Status.HELD else "lift"
        if question := await visit.ask_first(key, f"/documents/{document.id}", title=document.title):
            return question
        await asyncio.to_thread(editing.approve_document, visit.footnote.engine, document.id)
        await stewardship.record(visit, "approved", document, "held records" if key == "release" else "wider access")
    return see_other(f"/documents/{document.id}?done=approved")


async def withdraw(visit: Visit) -> web.Response:
    document = await stewardship.find(visit)
    if document.withdrawn:
        return see_other(f"/documents/{document.id}")
    if question := await visit.ask_first("withdraw", f"/documents/{document.id}", title=document.title):
        return question
    viewers = await asyncio.to_thread(withdrawal.withdraw, visit.footnote.engine, document.id, visit.user)
    visit.footnote.turns.outbox.workers.wake()
    # Who was shown it tells what they asked about, so the names are left to `footnote audit`.
    seen = {"people": len({viewer.user for viewer in viewers}), "times": sum(viewer.times for viewer in viewers)}
    return await documents.show_one(visit, notice=visit.say("withdrawn_now", **seen))


async def restore(visit: Visit) -> web.Response:
    document = await stewardship.find(visit)
    if not await stewardship.may_restore(visit, document):
        raise PageError(403, "not_yours_to_release")
    if question := await visit.ask_first("restore", f"/documents/{document.id}", title=document.title):
        return question
    await asyncio.to_thread(editing.restore, visit.footnote.engine, document.id)
    await stewardship.record(visit, "restored", document)
    return see_other(f"/documents/{document.id}?done=restored")


async def _ask_about_readers(
    visit: Visit, document: DocumentInfo, earlier: Readers | None, readers: Readers | None, people: Directory
) -> web.Response | None:
    back, title = f"/documents/{document.id}", document.title
    if readers is None:
        return await visit.ask_first("open", back, title=title)
    # Giving readers to a document that does not answer can release it.
    had = (readers if earlier is None else earlier) if document.status is Status.INDEXED else ()
    if newcomers := [people.called(name) for name in readers if name not in had]:
        return await visit.ask_first("widen", back, title=title, names=visit.say("separator").join(newcomers))
    return None if _admits(visit, readers) else await visit.ask_first("lock_out", back, title=title)


async def _store_again(visit: Visit, document: DocumentInfo, readers: Readers | None, url: str | None) -> None:
    engine = visit.footnote.engine
    data = await asyncio.to_thread(uploaded.content_of, engine, document.path)
    await visit.footnote.library.store_file(CONSOLE, document.path, data, readers=readers, url=url)
    now = await uploaded.once(engine, document.path, uploaded.is_read)
    # Ingestion keeps a restriction that vanishes. If this was the only one, the editor has just confirmed its end.
    is_kept = now and now.awaits_approval and now.scope.readers == document.scope.readers
    if readers is None and is_kept and len(document.scope.readers) == 1:
        await asyncio.to_thread(editing.approve_document, engine, document.id)


def _admits(visit: Visit, readers: Readers | None) -> bool:
    return readers is None or not visit.audience.isdisjoint(readers)
