"""Keeps each index in step with the catalog. A step that is interrupted is simply taken again."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator, Sequence

from index.breaker import Breaker
from index.catalog.catalog import Catalog
from index.catalog.records import Change
from index.catalog.vector_store import VectorStore
from index.search.embeddings import Embeddings
from index.search.keywords import Entries, KeywordIndex, entries_of
from index.search.vectors import VectorIndex

log = logging.getLogger(__name__)

_DOCUMENTS_PER_STEP, _STEPS_PER_COMMIT = 20, 10  # a question shares the interpreter with at most one step
_DOCUMENTS_PER_UPSERT = 40
_CHECK_SECONDS = 5
_ROUND_SECONDS = 60  # a round ends with one deletion, for which Milvus Lite goes through every entry
MOST_IN_LITE = 50_000  # each search makes Lite go through all its entries in Python, which holds up the whole service
TEXTS_PER_TURN = 16  # a question waits for the model no longer than these take
_LONGEST_PAUSE_SECONDS = 5  # so that a steady stream of questions cannot stop indexing altogether


class RightOfWay:
    """Lets questions go before indexing."""

    def __init__(self) -> None:
        self._questions = 0
        self._clear = asyncio.Event()
        self._clear.set()

    @contextlib.contextmanager
    def question(self) -> Iterator[None]:
        self._questions += 1
        self._clear.clear()
        try:
            yield
        finally:
            self._questions -= 1
            if not self._questions:
                self._clear.set()

    async def give_way(self) -> bool:
        """Whether the way became clear in time."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_PAUSE_SECONDS):  # wait_for can swallow a cancellation
                return await self._clear.wait()
        return False


class KeywordUpkeep:
    def __init__(self, catalog: Catalog, index: KeywordIndex, right_of_way: RightOfWay) -> None:
        self._catalog = catalog
        self._index = index
        self._right_of_way = right_of_way
        self._busy = asyncio.Lock()
        self._swept_at = 0
        self._checked_at = self._advanced_at = time.monotonic()

    async def catch_up(self) -> None:
        async with self._busy:
            state = await asyncio.to_thread(self._catalog.state)
            is_due = state.revision > self._index.position or time.monotonic() > self._checked_at + _CHECK_SECONDS
            if is_due or self._index.is_suspect:
                await asyncio.to_thread(self._index.mend)
                self._checked_at = time.monotonic()
            while await self._commit():
                await self._right_of_way.give_way()
            if state.rebuilt_at > self._swept_at:
                await asyncio.to_thread(self._index.drop_older_than, state.rebuilt_at)
                self._swept_at = state.rebuilt_at

    async def lag(self) -> float:
        is_behind = (await asyncio.to_thread(self._catalog.state)).revision > self._index.position
        return time.monotonic() - self._advanced_at if is_behind else 0.0

    async def _commit(self) -> bool:
        """Whether there was anything to write."""
        entries: Entries = {}
        reached, is_patient = self._index.position, True
        for _ in range(_STEPS_PER_COMMIT):
            if changes := await asyncio.to_thread(self._catalog.changes, reached, _DOCUMENTS_PER_STEP):
                entries |= await asyncio.to_thread(entries_of, changes)
                reached = changes[-1].revision
            if len(changes) < _DOCUMENTS_PER_STEP:
                break
            is_patient = is_patient and await self._right_of_way.give_way()  # questions may never stop
        if entries:
            await asyncio.to_thread(self._index.apply, entries, reached)
        self._advanced_at = time.monotonic()
        return bool(entries)


class VectorUpkeep:
    def __init__(
        self,
        catalog: Catalog,
        store: VectorStore,
        embeddings: Embeddings,
        index: VectorIndex,
        right_of_way: RightOfWay,
    ) -> None:
        self._catalog = catalog
        self._store = store
        self._embeddings = embeddings
        self._index = index
        self._right_of_way = right_of_way
        self._busy = asyncio.Lock()
        self._swept_at = 0
        self._is_settled = False  # the collection is known to hold just what its position says
        self.breaker = Breaker("Updating the vector index", seconds=0)
        self.position = store.position(index.key)
        if not index.is_shared and not index.count():
            self._reach(0)

    def unsettle(self) -> None:
        self._is_settled = False

    async def observe(self) -> None:
        """Learns how far another replica has brought the collection."""
        async with self._busy:
            self._is_settled, self.breaker.cause = False, None
            self.position = await asyncio.to_thread(self._store.position, self._index.key)

    async def catch_up(self) -> None:
        async with self._busy:
            with self.breaker:
                was_settled, self._is_settled = self._is_settled, False
                rebuilt_at = (await asyncio.to_thread(self._catalog.state)).rebuilt_at
                if was_settled and self._index.is_shared:  # a server may have been restarted, or wiped
                    was_settled = await asyncio.to_thread(self._index.entries.is_loaded)
                if not was_settled:
                    await asyncio.to_thread(self._rewind)
                await self._rounds()
                if rebuilt_at > self._swept_at:
                    await asyncio.to_thread(self._index.entries.drop_older_than, rebuilt_at)
                    self._swept_at = rebuilt_at
                if not was_settled:
                    await self._verify()
                self._is_settled = True

    def _rewind(self) -> None:
        """Entries past the stored position are from a round that broke off, or the database is an older backup."""
        self.position = self._store.position(self._index.key)
        self._index.entries.prepare()
        self._index.breaker.allow_trial()
        if not self._index.count():
            self._reach(0)
        self._index.entries.drop_newer_than(self.position)

    async def _verify(self) -> None:
        while True:
            expected = (await asyncio.to_thread(self._catalog.totals)).excerpts
            if not await self._round():  # so nothing has changed since the catalog was counted
                break
        if await asyncio.to_thread(self._index.count) != expected:
            log.warning("The vector index differs from the catalog, and is built anew from it")
            await asyncio.to_thread(self._reach, 0)
            await asyncio.to_thread(self._index.entries.clear)
            await self._rounds()

    async def _rounds(self) -> None:
        while await self._round():
            pass

    async def _round(self) -> bool:
        """New entries go in before the old ones go out, so that a document is never missing."""
        await asyncio.to_thread(self._make_room)
        start = reached = self.position
        replaced: set[int] = set()
        ends_at = time.monotonic() + _ROUND_SECONDS
        while changes := await asyncio.to_thread(self._catalog.changes, reached, _DOCUMENTS_PER_UPSERT):
            documents = {change.document_id for change in changes}
            if replaced and (documents & replaced or time.monotonic() > ends_at):
                break
            self.position = reached
            await self._add(changes)
            replaced |= documents
            reached = changes[-1].revision
        if replaced:
            await asyncio.to_thread(self._index.entries.drop_replaced, replaced, start)
            await asyncio.to_thread(self._reach, reached)
        return bool(replaced)

    async def _add(self, changes: Sequence[Change]) -> None:
        passages = [stored for change in changes for stored in change.passages]
        vectors, missing = await asyncio.to_thread(self._embeddings.known, passages)
        missing.sort(key=len)  # like lengths waste the least on padding
        for start in range(0, len(missing), TEXTS_PER_TURN):
            await self._right_of_way.give_way()
            await asyncio.to_thread(self._embeddings.embed, missing[start : start + TEXTS_PER_TURN])
        if missing:
            vectors, _ = await asyncio.to_thread(self._embeddings.known, passages)
        for step in await asyncio.to_thread(self._index.entries.steps_to_add, changes, vectors):
            await self._right_of_way.give_way()
            await asyncio.to_thread(step)

    def _make_room(self) -> None:
        if self._index.is_lite and self._catalog.totals().excerpts > MOST_IN_LITE:
            log.info("Above %d excerpts, the vectors move from Milvus Lite into packed files.", MOST_IN_LITE)
            self._reach(0)
            self._index.leave_lite()

    def _reach(self, revision: int) -> None:
        self._store.set_position(self._index.key, revision)
        self.position = revision
