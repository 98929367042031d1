"""Asks a question whose answer is known, along the road that people's questions take, and logs the result."""

import asyncio
import logging
import random
import time
import uuid
from datetime import date

from bot.turns.message import Message, Place, Result
from bot.wiring import Footnote
from index.access import EVERYONE
from index.catalog.catalog import Catalog
from index.catalog.records import StoredPassage

log = logging.getLogger(__name__)

SHORTEST_QUESTION, LONGEST_QUESTION = 20, 300  # characters


class HealthCheck:
    def __init__(self, footnote: Footnote) -> None:
        self._footnote = footnote
        self._last_run = time.time()

    async def run(self) -> None:
        since, self._last_run = self._last_run, time.time()
        faults = [f"replies cannot be posted ({why})" for why in await self._footnote.turns.outbox.failures(since)]
        if self._footnote.socket and not self._footnote.socket.connected:
            faults.append("there is no connection to Slack")
        for fault in faults:
            log.error("Health check FAILED: %s.", fault)
        progress = await self._footnote.library.progress()
        if progress.reading or not progress.ready:
            log.info("Health check: no question asked, as documents are being read.")
        elif known := await asyncio.to_thread(_any_open_passage, Catalog(self._footnote.engine)):
            await self._ask_about(known, is_otherwise_well=not faults)
        else:
            log.warning("Health check: no question asked, as no document is open to everyone.")

    async def _ask_about(self, known: StoredPassage, is_otherwise_well: bool) -> None:
        request_id, start = uuid.uuid4().hex, time.monotonic()
        result = await self._footnote.turns.ask(Message(request_id, None, Place("check"), _question(known)))
        detail = f"{known.document.path}, {1000 * (time.monotonic() - start):.0f} ms, request {request_id}"
        if fault := _fault(result, known):
            log.error("Health check FAILED: %s (%s).", fault, detail)
        elif is_otherwise_well:
            log.info("Health check passed (%s).", detail)


def _any_open_passage(catalog: Catalog) -> StoredPassage | None:
    for after in (random.randint(0, catalog.state().revision), 0):
        while changes := catalog.changes(after, limit=10):
            if usable := [stored for change in changes for stored in change.passages if _is_usable(stored)]:
                return random.choice(usable)
            after = changes[-1].revision
    return None


def _is_usable(stored: StoredPassage) -> bool:
    scope, today = stored.document.scope, date.today()
    is_current = not scope.has_expired(today) and not scope.is_upcoming(today)
    return scope.admits(EVERYONE) and is_current and len(_question(stored)) >= SHORTEST_QUESTION


def _question(stored: StoredPassage) -> str:
    """The passage's own words, which a working search cannot miss."""
    return max((block.text for block in stored.passage.blocks), key=len, default="")[:LONGEST_QUESTION]


def _fault(result: Result, known: StoredPassage) -> str | None:
    if result.outcome not in ("answer", "clarify"):
        return f"a question that a document answers ended in '{result.outcome}'"
    # A copy in another document is as good: search keeps only one of them.
    if not any(found.doc == known.document.path or _question(known) in found.text for found in result.reply.passages):
        return "search missed the passage that the question was taken from"
    return None
