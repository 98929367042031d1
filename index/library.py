"""The way into the index package: searches the documents, and keeps the catalog and both indexes in step."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import Engine

from index.access import NO_FILTERS, Audience, Filters
from index.breaker import cause_of
from index.catalog.catalog import Catalog
from index.catalog.records import Document, StoredPassage
from index.ingestion.ingester import Ingester
from index.ingestion.report import Report, report
from index.models.choice import ModelChoice
from index.search import lookup
from index.search.keywords import KeywordIndex
from index.search.model_start import ModelStart
from index.search.results import Query, Results
from index.search.searcher import Searcher
from index.search.upkeep import KeywordUpkeep, RightOfWay
from index.search.view import View
from index.sources.config import SourceConfig

log = logging.getLogger(__name__)

_POLL_SECONDS = 2  # for changes that another process made, such as an approval
_RETRY_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    ready: bool
    indexing: int  # documents not yet in both indexes, or in the keyword index if vectors cannot be had
    reading: bool  # some files, or changes to them, are not searchable yet
    loading: bool = False  # all that is left to wait for now is the models; until then no vector counts as indexed


@dataclass(frozen=True)
class Status:
    report: Report
    indexing: int
    passages: int
    keyword_passages: int
    excerpts: int
    vector_excerpts: int | None  # None while vector search is off
    problems: tuple[str, ...]

    @property
    def agree(self) -> bool:
        return self.keyword_passages == self.passages and self.vector_excerpts == self.excerpts


class Library:
    """Only one process may have a folder open."""

    def __init__(
        self,
        engine: Engine,
        folder: Path,
        sources: Sequence[SourceConfig],
        models: ModelChoice,
        milvus_uri: str | None = None,
    ) -> None:
        self.catalog = Catalog(engine)
        self._engine = engine
        self._folder = folder
        self._choice = models
        self._milvus = milvus_uri or folder / "milvus.db"
        self._right_of_way = RightOfWay()
        self._changed = (asyncio.Event(), asyncio.Event())
        self._ingester = Ingester(engine, sources, self._wake)
        self._watching = False
        self._all_searchable = False
        self._changes_made = self._changes_searchable = 0

    async def __aenter__(self) -> Self:
        state = await asyncio.to_thread(self.catalog.state)
        self._keywords = await asyncio.to_thread(KeywordIndex, self._folder / "tantivy", state)
        self._keyword_upkeep = KeywordUpkeep(self.catalog, self._keywords, self._right_of_way)
        self._searcher = Searcher(self.catalog, self._keywords)
        self._models = ModelStart(self._engine, self._choice, self._milvus, self._searcher, self._right_of_way)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._ingester.close()
        await self._models.close()
        self._searcher.close()

    async def gather(self, query: Query) -> Results:
        self._models.begin()
        await self._models.wait_briefly()
        with self._right_of_way.question():
            return await self._searcher.gather(query)

    async def rerank(self, results: Results, share: float = 1.0) -> Results:
        with self._right_of_way.question():
            return await self._searcher.rerank(results, share)

    async def view(self, audience: Audience, filters: Filters = NO_FILTERS) -> View:
        revision, barred = await asyncio.to_thread(self._searcher.barred_scopes, audience, filters)
        upkeep, has_reranker = self._models.vector_upkeep, self._searcher.reranker is not None
        positions = (self._keywords.position, upkeep.position if upkeep else None)
        return View(frozenset(scope.key for scope in barred), revision, *positions, has_reranker, filters.day)

    async def passages(self, ids: Collection[int], audience: Audience) -> list[StoredPassage]:
        """Those that are live, unexpired and permitted, in the order given."""
        return await asyncio.to_thread(lookup.passages, self.catalog, ids, audience)

    async def section(self, passage_id: int, audience: Audience) -> list[StoredPassage]:
        """All that stands under this passage's heading, if the audience may read it."""
        return await asyncio.to_thread(lookup.section, self.catalog, passage_id, audience)

    async def contents(self, document_id: int, audience: Audience) -> list[StoredPassage]:
        """The document's current version, if the audience may read it."""
        return await asyncio.to_thread(lookup.contents, self.catalog, document_id, audience)

    async def versions(self, document_ids: Collection[int], audience: Audience) -> list[Document]:
        """The documents' current and coming versions, as far as the audience may read them."""
        documents = await asyncio.to_thread(self.catalog.documents, document_ids)
        return [document for document in documents if document.scope.admits(audience)]

    async def may_read(self, document_ids: Collection[int], audience: Audience) -> bool:
        return {document.id for document in await self.versions(document_ids, audience)} == set(document_ids)

    async def refresh(self) -> None:
        """One full pass, after which both indexes are current, unless `status` says why not."""
        self._models.begin()
        await self._ingester.scan()
        await self._catch_up_once()

    async def keep_in_step(self) -> None:
        """Runs until cancelled."""
        self._watching = True
        self._models.begin()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._ingester.watch())
            tasks.create_task(self._models.retry())
            for catch_up, changed in zip((self._catch_up_keywords, self._catch_up_vectors), self._changed, strict=True):
                tasks.create_task(_follow(catch_up, changed))

    async def reindex(self) -> None:
        """Replaces every entry of both indexes from the catalog, document by document, so answers go on."""
        await asyncio.to_thread(self.catalog.touch_all)
        await self._catch_up_once()

    @property
    def is_reading(self) -> bool:
        return not self._all_searchable or self._ingester.pending > 0 or self._changes_searchable < self._changes_made

    async def progress(self) -> Progress:
        # Files leave this count by entering the catalog, so it is taken first.
        unread = self._ingester.pending or int(self._watching and not self._ingester.first_pass_done)
        behind = await asyncio.to_thread(self._documents_behind)
        indexing = unread + behind or int(self._models.is_starting and self._watching)
        ready = self._all_searchable or self._keywords.count() > 0
        return Progress(ready, indexing, self.is_reading, self._models.is_starting and not unread)

    async def status(self) -> Status:
        """Loads no model."""
        await self._models.wait_briefly()
        indexing = (await self.progress()).indexing

        def count() -> Status:
            totals = self.catalog.totals()
            position, vectors = self._models.vector_state() or (None, None)
            behind = 0 if position is None else self.catalog.count_changes(position)
            counts = (totals.passages, self._keywords.count(), totals.excerpts, vectors)
            return Status(report(self._engine), max(indexing, behind), *counts, self._models.problems)

        return await asyncio.to_thread(count)

    def _documents_behind(self) -> int:
        position = self._keywords.position
        if upkeep := self._models.vector_upkeep:
            position = min(position, upkeep.position)
        elif self._models.is_starting:
            position = 0
        return self.catalog.count_changes(position)

    async def _catch_up_once(self) -> None:
        await self._catch_up_keywords()
        try:
            await self._catch_up_vectors()
        except Exception as error:
            log.warning("The vector index could not be updated (%s). Keyword search goes on.", cause_of(error))

    async def _catch_up_keywords(self) -> None:
        all_read, made = self._ingester.first_pass_done, self._changes_made
        await self._keyword_upkeep.catch_up()
        self._all_searchable, self._changes_searchable = all_read, made

    async def _catch_up_vectors(self) -> None:
        await self._models.wait()
        if self._models.vector_upkeep:
            await self._models.vector_upkeep.catch_up()

    def _wake(self) -> None:
        self._changes_made += 1
        for changed in self._changed:
            changed.set()


async def _follow(catch_up: Callable[[], Awaitable[None]], changed: asyncio.Event) -> None:
    while True:
        changed.clear()
        try:
            await catch_up()
        except Exception:
            log.exception("An index could not be updated; trying again in %s seconds", _RETRY_SECONDS)
            await asyncio.sleep(_RETRY_SECONDS)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _POLL_SECONDS)
