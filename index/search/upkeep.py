"""Keeps each index in step with the catalog. A step that is interrupted is simply taken again."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from index.catalog.catalog import Catalog
from index.catalog.vector_store import VectorStore
from index.search.embeddings import Embeddings
from index.search.keywords import KeywordIndex

if TYPE_CHECKING:
    from index.search.vectors import VectorIndex

_DOCUMENTS_PER_COMMIT = 200
_DOCUMENTS_PER_UPSERT = 40
_TEXTS_PER_TURN = 16  # a question waits for the model no longer than these take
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

    async def give_way(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._clear.wait(), _LONGEST_PAUSE_SECONDS)


class KeywordUpkeep:
    def __init__(self, catalog: Catalog, index: KeywordIndex, right_of_way: RightOfWay) -> None:
        self._catalog = catalog
        self._index = index
        self._right_of_way = right_of_way
        self._busy = asyncio.Lock()
        self._swept_at = 0

    async def catch_up(self) -> None:
        async with self._busy:
            rebuilt_at = (await asyncio.to_thread(self._catalog.state)).rebuilt_at
            while await asyncio.to_thread(self._step):
                await self._right_of_way.give_way()
            if rebuilt_at > self._swept_at:
                await asyncio.to_thread(self._index.drop_older_than, rebuilt_at)
                self._swept_at = rebuilt_at

    def _step(self) -> bool:
        if changes := self._catalog.changes(self._index.position, _DOCUMENTS_PER_COMMIT):
            self._index.apply(changes)
        return bool(changes)


class VectorUpkeep:
    def __init__(
        self,
        catalog: Catalog,
        store: VectorStore,
        embeddings: Embeddings,
        index: "VectorIndex",
        right_of_way: RightOfWay,
    ) -> None:
        self._catalog = catalog
        self._store = store
        self._embeddings = embeddings
        self._index = index
        self._right_of_way = right_of_way
        self._busy = asyncio.Lock()
        self._swept_at = 0
        self.position = store.position(index.name)
        lost_entries = not catalog.count_changes(self.position) and index.count() < catalog.totals().excerpts
        if index.is_new or lost_entries:
            self._reach(0)

    async def catch_up(self) -> None:
        async with self._busy:
            rebuilt_at = (await asyncio.to_thread(self._catalog.state)).rebuilt_at
            while changes := await asyncio.to_thread(self._catalog.changes, self.position, _DOCUMENTS_PER_UPSERT):
                passages = [stored for change in changes for stored in change.passages]
                vectors, missing = await asyncio.to_thread(self._embeddings.known, passages)
                missing.sort(key=len)  # like lengths waste the least on padding
                for start in range(0, len(missing), _TEXTS_PER_TURN):
                    await self._right_of_way.give_way()
                    await asyncio.to_thread(self._embeddings.embed, missing[start : start + _TEXTS_PER_TURN])
                if missing:
                    vectors, _ = await asyncio.to_thread(self._embeddings.known, passages)
                await self._right_of_way.give_way()
                await asyncio.to_thread(self._index.apply, changes, vectors)
                await asyncio.to_thread(self._reach, changes[-1].revision)
            if rebuilt_at > self._swept_at:
                await asyncio.to_thread(self._index.drop_older_than, rebuilt_at)
                self._swept_at = rebuilt_at

    def _reach(self, revision: int) -> None:
        self._store.set_position(self._index.name, revision)
        self.position = revision
