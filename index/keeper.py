"""Keeps the catalog and both indexes in step, and knows how far they are.

One replica at a time ingests and writes to a Milvus server. Each follows the catalog with the indexes on its own disk.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Engine

from index.breaker import Breaker
from index.catalog.catalog import Catalog
from index.ingestion.intake import Intake
from index.search.keywords import KeywordIndex
from index.search.model_start import ModelStart
from index.search.upkeep import KeywordUpkeep, RightOfWay
from index.sources.config import CHECKS, SourceConfig

Work = Callable[[], Awaitable[None]]
# Runs the work whenever this process holds the ingestion lease, cancels it when that is lost, and never returns.
Lead = Callable[[Work], Awaitable[None]]

_POLL_SECONDS = 1  # for changes that another process made
_RETRY_SECONDS = 3


@dataclass(frozen=True)
class Progress:
    ready: bool
    indexing: int  # documents not yet in both indexes, or in the keyword index if vectors cannot be had
    reading: bool  # some files, or changes to them, are not searchable yet
    loading: bool = False  # all that is left to wait for now is the models; until then no vector counts as indexed


class Keeper:
    def __init__(
        self,
        engine: Engine,
        sources: Sequence[SourceConfig],
        keywords: KeywordIndex,
        models: ModelStart,
        right_of_way: RightOfWay,
    ) -> None:
        self.intake = Intake(engine, sources, self.wake)
        self.keyword_upkeep = KeywordUpkeep(Catalog(engine), keywords, right_of_way)
        self._catalog = Catalog(engine)
        self._keywords = keywords
        self._models = models
        self._followers: set[asyncio.Event] = set()
        self._watching = False
        self._is_leading = False
        self._all_searchable = self._was_all_searchable = False
        self._changes_made = self._changes_searchable = 0

    async def catch_up(self, *, with_server: bool) -> None:
        """This process's own indexes; and a Milvus server too, if asked to or if this is the leader."""
        self._models.begin()
        await self._catch_up_keywords()
        writes = with_server or self._is_leading or not self._models.shares_milvus
        with contextlib.suppress(Exception):  # keyword search goes on, and the status has the cause
            await (self._catch_up_vectors if writes else self._observe_vectors)()

    async def run(self, lead: Lead | None) -> None:
        self._watching, self.intake.is_mine = True, lead is None
        self._models.begin()
        vectors = self._observe_vectors if self._models.shares_milvus else self._catch_up_vectors
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._models.retry())
            tasks.create_task(self._follow(self._catch_up_keywords, Breaker("Updating the keyword index", seconds=0)))
            tasks.create_task(self._follow(vectors))
            await (lead(self._lead) if lead else self._lead())

    def wake(self) -> None:
        self._changes_made += 1
        for changed in self._followers:
            changed.set()

    @property
    def is_reading(self) -> bool:
        is_current = self._changes_searchable == self._changes_made and self._keywords.is_built
        return not (self._all_searchable and is_current) or self.intake.unread_here > 0

    async def progress(self) -> Progress:
        headway = await self.intake.headway()  # files leave this count by entering the catalog, so it is taken first
        unread = headway.unread or int(self._watching and not headway.first_pass_done)
        behind = await asyncio.to_thread(self._documents_behind)
        indexing = unread + behind or int(self._models.is_starting and self._watching)
        ready = self._keywords.is_built and (self._was_all_searchable or await asyncio.to_thread(self._has_passages))
        return Progress(ready, indexing, self.is_reading, self._models.is_starting and not unread)

    async def _lead(self) -> None:
        self._is_leading = True
        try:
            async with asyncio.TaskGroup() as tasks:
                if self._models.shares_milvus:
                    if self._models.vector_upkeep:
                        self._models.vector_upkeep.unsettle()  # another leader may have broken off in mid-round
                    tasks.create_task(self._follow(self._catch_up_vectors))
                await self.intake.watch()
        finally:
            self._is_leading = False

    async def _follow(self, catch_up: Work, breaker: Breaker | None = None) -> None:
        """`breaker` logs the failures of work that does not do so itself."""
        changed = asyncio.Event()
        self._followers.add(changed)
        try:
            while True:
                changed.clear()
                try:
                    with breaker or contextlib.nullcontext():
                        await catch_up()
                except Exception:
                    await asyncio.sleep(_RETRY_SECONDS)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await changed.wait()
        finally:
            self._followers.discard(changed)

    async def _catch_up_keywords(self) -> None:
        made = self._changes_made
        headway = await self.intake.headway()
        unread_elsewhere = headway.unread > 0 and not self.intake.is_mine
        await self.keyword_upkeep.catch_up()
        self._all_searchable, self._changes_searchable = headway.first_pass_done and not unread_elsewhere, made
        self._was_all_searchable |= self._all_searchable

    async def _catch_up_vectors(self) -> None:
        await self._models.wait()
        if self._models.vector_upkeep:
            await self._models.vector_upkeep.catch_up()

    async def _observe_vectors(self) -> None:
        await self._models.wait()
        if self._models.vector_upkeep and not self._is_leading:
            await self._models.vector_upkeep.observe()

    def _has_passages(self) -> bool:
        return self._keywords.count() > self._catalog.totals(CHECKS).passages

    def _documents_behind(self) -> int:
        position = self._keywords.position
        if upkeep := self._models.vector_upkeep:
            position = min(position, upkeep.position)
        elif self._models.is_starting:
            position = 0
        return self._catalog.count_changes(position)
