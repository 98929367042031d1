"""The way into the index package: searches the documents, and keeps the catalog and both indexes in step."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from sqlalchemy import Engine

from index.access import NO_FILTERS, Audience, Filters
from index.catalog.catalog import Catalog
from index.catalog.records import Document, StoredPassage
from index.ingestion import uploads
from index.ingestion.report import Report, report
from index.keeper import Keeper, Lead, Progress
from index.models.choice import ModelChoice
from index.models.ports import Vectors
from index.probing import Prober
from index.search import lookup
from index.search.keywords import KeywordIndex
from index.search.model_start import ModelStart
from index.search.results import Query, Results
from index.search.searcher import Searcher
from index.search.upkeep import TEXTS_PER_TURN, RightOfWay
from index.search.view import View
from index.sources.config import CHECKS, SourceConfig

__all__ = ["Lead", "Library", "Progress", "Status"]


@dataclass(frozen=True)
class Status:
    report: Report
    indexing: int
    passages: int
    keyword_passages: int
    excerpts: int
    vector_excerpts: int | None  # None while vector search is off
    problems: tuple[str, ...]
    loading: bool  # the models, and so the vector index, are not there yet

    @property
    def agree(self) -> bool:
        return self.keyword_passages == self.passages and self.vector_excerpts == self.excerpts


class Library:
    """Only one process may have a folder open. Replicas share the engine's database, and each passes `lead`."""

    def __init__(
        self,
        engine: Engine,
        folder: Path,
        sources: Sequence[SourceConfig],
        models: ModelChoice,
        milvus_uri: str | None = None,
        lead: Lead | None = None,
    ) -> None:
        self.catalog = Catalog(engine)
        self._engine = engine
        self._folder = folder
        self._choice = models
        self._milvus = milvus_uri or folder / "milvus.db"
        self._right_of_way = RightOfWay()
        self._sources = sources
        self._lead = lead

    async def __aenter__(self) -> Self:
        state = await asyncio.to_thread(self.catalog.state)
        self._keywords = await asyncio.to_thread(KeywordIndex, self._folder / "tantivy", state)
        self._searcher = Searcher(self.catalog, self._keywords)
        self._models = ModelStart(self._engine, self._choice, self._milvus, self._searcher, self._right_of_way)
        self._keeper = Keeper(self._engine, self._sources, self._keywords, self._models, self._right_of_way)
        self._prober = Prober(self._engine, self._sources, self._keywords, self._models)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._keeper.intake.close()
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

    async def embed(self, questions: Sequence[str]) -> Vectors | None:
        """A vector of length 1 for each, or None while the embedder cannot be had. People's questions go first."""
        if not (semantics := self._searcher.semantics):
            return None
        batches = []
        for start in range(0, len(questions), TEXTS_PER_TURN):
            await self._right_of_way.give_way()
            batch = questions[start : start + TEXTS_PER_TURN]
            try:
                batches.append(await asyncio.to_thread(semantics.embeddings.embedder.embed_queries, batch))
            except Exception:  # its breaker has logged it
                return None
        return np.concatenate(batches)

    async def view(self, audience: Audience, filters: Filters = NO_FILTERS) -> View:
        revision, barred = await asyncio.to_thread(self._searcher.barred_scopes, audience, filters)
        upkeep, has_reranker = self._models.vector_upkeep, self._searcher.reranker is not None
        positions = (self._keywords.position, upkeep.position if upkeep else None)
        return View(frozenset(barred), revision, *positions, has_reranker, filters.day)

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

    async def store_file(
        self, source: str, path: str, data: bytes, *, readers: Sequence[str] | None = None, url: str | None = None
    ) -> None:
        """Adds or replaces a file in "console" or "checks", to be read shortly. Raises ValueError for an unfit one."""
        await asyncio.to_thread(uploads.store, self._engine, source, path, data, readers, url)
        self._keeper.intake.notice(source)

    async def remove_file(self, source: str, path: str) -> None:
        await asyncio.to_thread(uploads.remove, self._engine, source, path)
        self._keeper.intake.notice(source)

    async def stored_files(self, source: str) -> list[str]:
        return await asyncio.to_thread(uploads.paths, self._engine, source)

    async def refresh(self, ingest: bool = True) -> None:
        """One full pass, after which both indexes are current, unless `status` says why not.

        Without `ingest`, only this process's own indexes catch up with the catalog.
        """
        self._models.begin()
        if ingest:
            await self._keeper.intake.scan()
        await self._keeper.catch_up(with_server=ingest)

    async def keep_in_step(self) -> None:
        """Runs until cancelled."""
        await self._keeper.run(self._lead)

    async def reindex(self) -> None:
        """Replaces every entry of both indexes from the catalog, document by document, so answers go on."""
        await asyncio.to_thread(self.catalog.touch_all)
        await self._keeper.catch_up(with_server=self._lead is None)

    @property
    def is_reading(self) -> bool:
        return self._keeper.is_reading

    async def progress(self) -> Progress:
        return await self._keeper.progress()

    async def probe(self) -> dict[str, str | None]:
        """Each part's fault with its remedy, or None. A part that cannot be tried yet is left out."""
        return await self._prober.probe()

    async def lag(self) -> float:
        """The seconds for which the keyword index has been behind the catalog without advancing."""
        return await self._keeper.keyword_upkeep.lag()

    async def status(self) -> Status:
        """Loads no model, and waits for none."""
        loading, indexing = self._models.is_starting, (await self.progress()).indexing

        def count() -> Status:
            totals, canaries = self.catalog.totals(), self.catalog.totals(CHECKS)
            position, vectors = self._models.vector_state() or (None, None)
            behind = 0 if position is None else self.catalog.count_changes(position)
            return Status(
                report=report(self._engine),
                indexing=max(indexing, behind),
                passages=totals.passages - canaries.passages,
                keyword_passages=max(0, self._keywords.count() - canaries.passages),
                excerpts=totals.excerpts - canaries.excerpts,
                vector_excerpts=None if vectors is None else max(0, vectors - canaries.excerpts),
                problems=self._models.problems,
                loading=loading,
            )

        return await asyncio.to_thread(count)
