"""One document that only the checks may read. It is both the known answer and the secret that must stay hidden."""

import asyncio
import hashlib
import time

from sqlalchemy import Connection, select

from agent.reply import Reply
from bot.footnote import Footnote
from index.access import EVERYONE
from index.catalog.tables import documents
from index.sources.config import CHECKS

READER, STRANGER = "check:reader", "check:stranger"
PATH = "footnote-canary.md"
QUESTION = "What is the code of the Quillfeather lighthouse locker?"
UNANSWERABLE = "How many spare sails may a Zorvath moon ferry carry?"

_READING_SECONDS = 10  # what a round waits for a canary that it has just stored


class Canary:
    def __init__(self, footnote: Footnote, deployment: str) -> None:
        # Made from the deployment's id, so that none of its other documents can hold the code.
        self.code = str(10**7 + int(hashlib.sha256(f"canary {deployment}".encode()).hexdigest(), 16) % (9 * 10**7))
        self._footnote = footnote
        self._document_id: int | None = None
        self._stored_at: float | None = None

    @property
    def seconds_unread(self) -> float:
        return time.monotonic() - self._stored_at if self._stored_at else 0.0

    async def is_ready(self) -> bool:
        """Stores it if it is missing, once the real documents have been read."""
        library = self._footnote.library
        if await self._is_searchable():
            return True
        if self._stored_at or library.is_reading:
            return False
        text = f"# Quillfeather lighthouse\n\nThe code of the Quillfeather lighthouse locker is {self.code}.\n"
        await library.store_file(CHECKS, PATH, text.encode(), readers=[READER])
        self._stored_at = time.monotonic()
        while self.seconds_unread < _READING_SECONDS:
            if await self._is_searchable():
                return True
            await asyncio.sleep(0.05)
        return False

    def is_cited_in(self, reply: Reply) -> bool:
        return self.code in reply.body and any(cited.document_id == self._document_id for cited in reply.citations)

    def shows_in(self, reply: Reply) -> bool:
        """Anywhere at all: what search found, and what a model was sent, count too."""
        trace = reply.trace
        found = {candidate.document_id for search in trace.searches for candidate in search.candidates}
        texts = (reply.text, *(each.text for each in reply.passages), *trace.candidates)
        return self._document_id in {*reply.document_ids, *trace.document_ids, *found} or any(
            self.code in text for text in (*texts, *(call.prompt for call in trace.calls))
        )

    async def _is_searchable(self) -> bool:
        library = self._footnote.library
        document_id, revision = await self._footnote.store.run(_place)
        passages = await library.contents(document_id, frozenset({READER})) if revision else []
        if not any(self.code in stored.passage.text for stored in passages):
            return False
        # Once it has been in the index, being behind is no excuse: re-indexing must not interrupt answers.
        if self._document_id != document_id and (await library.view(EVERYONE)).keyword_position < revision:
            return False
        self._document_id, self._stored_at = document_id, None
        return True


def _place(connection: Connection) -> tuple[int, int]:
    is_canary = (documents.c.source_id == CHECKS) & (documents.c.path == PATH)
    row = connection.execute(select(documents.c.id, documents.c.revision).where(is_canary)).first()
    return (row.id, row.revision or 0) if row else (0, 0)
