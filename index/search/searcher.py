"""Finds the passages that an audience may read: both indexes at once, checked against the catalog, then reranked."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from index.access import Audience, Filters, Scope
from index.catalog.catalog import Catalog
from index.catalog.records import StoredPassage
from index.models.calibration import CalibratedReranker
from index.models.ports import Scores, Vectors
from index.search import ranking
from index.search.duplicates import distinct
from index.search.embeddings import Embeddings
from index.search.keywords import KeywordIndex
from index.search.reading_list import worth_reading
from index.search.results import Query, Results, Word
from index.splitting.sentences import size

if TYPE_CHECKING:
    from index.search.vectors import VectorIndex

_KEYWORD_HITS = 200  # deep, so that what the vectors found has its keyword score too
_VECTOR_HITS = _DISCUSSED_HITS = 60
_CANDIDATES = 24
_MODEL_THREADS = 32
_SAME_SUBJECT = 0.3  # how well the best hit's document must fit the conversation for that to count


@dataclass(frozen=True)
class Semantics:
    embeddings: Embeddings
    index: "VectorIndex"


@dataclass(frozen=True)
class _Nearest:
    queries: Vectors  # the question's; and, if it has a context, that of both together
    rankings: list[list[int]]


class Searcher:
    def __init__(self, catalog: Catalog, keywords: KeywordIndex) -> None:
        self.semantics: Semantics | None = None  # each is set once its model has loaded
        self.reranker: CalibratedReranker | None = None
        self._catalog = catalog
        self._keywords = keywords
        self._scopes: tuple[int, list[Scope]] = (-1, [])
        # Threads of its own: those that wait for a model must not use up the ones that receive messages.
        self._threads = ThreadPoolExecutor(_MODEL_THREADS, "search")
        # Scoring is pure Python: more threads would finish no sooner, and each takes the interpreter from the others.
        self._scoring = ThreadPoolExecutor(1, "scoring")

    async def gather(self, query: Query) -> Results:
        """The candidates, in the best order that can be had without the reranker."""
        _, barred = await asyncio.to_thread(self.barred_scopes, query.audience, query.filters)
        (scores, rankings, words), nearest = await asyncio.gather(
            asyncio.to_thread(self._by_keywords, query, barred),
            asyncio.wrap_future(self._threads.submit(self._by_meaning, query, barred)),
        )
        if nearest and not query.must:
            rankings += nearest.rankings
        scoring = self._scoring.submit(self._appraise, query, ranking.fuse(rankings), scores, words, nearest)
        results = await asyncio.wrap_future(scoring)
        if not nearest:
            results = replace(results, fallbacks=("vectors",))
        return await asyncio.to_thread(self._mark_discussed, results, barred) if query.conversation else results

    async def rerank(self, results: Results, share: float = 1.0) -> Results:
        """Lets the reranker read the most promising excerpts, with this share of a question's tokens."""
        in_fused_order = replace(results, fallbacks=tuple(dict.fromkeys((*results.fallbacks, "reranker"))))
        if not self.reranker:
            return in_fused_order
        if not results.hits:
            return results
        question = f"{results.query.continues} {results.query.text}".strip()
        readings = worth_reading(results.hits, size(question), share)
        pairs = [(question, reading.text) for reading in readings]
        try:
            scores = await asyncio.wrap_future(self._threads.submit(self.reranker.score, pairs))
        except Exception:  # its breaker has logged it
            return in_fused_order
        verdicts = {
            (reading.place, number): float(score)
            for reading, score in zip(readings, scores, strict=True)
            for number in reading.excerpts
        }
        hits = ranking.with_verdicts(results.hits, verdicts)
        tokens = round(sum(size(question) + size(reading.text) for reading in readings))
        return replace(results, hits=tuple(hits), reranked_tokens=tokens)

    def barred_scopes(self, audience: Audience, filters: Filters) -> tuple[int, list[str]]:
        """The catalog's revision, and their keys. This blocks."""
        revision, known = self._catalog.state().revision, self._scopes
        if revision != known[0]:
            self._scopes = known = (revision, self._catalog.scopes())
        return revision, [scope.key for scope in known[1] if not scope.is_open(audience, filters)]

    def close(self) -> None:
        for threads in (self._threads, self._scoring):
            threads.shutdown(wait=False, cancel_futures=True)

    def _by_keywords(
        self, query: Query, barred: list[str]
    ) -> tuple[dict[int, float], list[list[int]], tuple[Word, ...]]:
        scores = self._keywords.search(query.text, barred, _KEYWORD_HITS, query.must)
        if query.context:
            for passage_id, score in self._keywords.search(query.context, barred, _KEYWORD_HITS, query.must).items():
                scores[passage_id] = scores.get(passage_id, 0) + ranking.CONTEXT_KEYWORDS * score
        order = sorted(scores, key=scores.__getitem__, reverse=True)
        return scores, [order], self._keywords.weigh(query.text, barred)

    def _by_meaning(self, query: Query, barred: list[str]) -> _Nearest | None:
        if not self.semantics:
            return None
        texts = [query.text, f"{query.context} {query.text}"] if query.context else [query.text]
        try:
            queries = self.semantics.embeddings.embedder.embed_queries(texts)
            return _Nearest(queries, self.semantics.index.search(queries.mean(0, keepdims=True), barred, _VECTOR_HITS))
        except Exception:  # the part's breaker has logged it
            return None

    def _appraise(
        self, query: Query, ids: list[int], scores: dict[int, float], words: tuple[Word, ...], nearest: _Nearest | None
    ) -> Results:
        ids = ids if query.must else ids[:_CANDIDATES]
        # An index may be behind: only the catalog says what exists and who may read it.
        found = self._catalog.passages(ids)
        passages = [found[id_] for id_ in ids if id_ in found]
        passages = [stored for stored in passages if stored.document.scope.is_open(query.audience, query.filters)]
        closeness = self._closeness(passages, nearest)
        meaning = {id_: columns.mean(axis=1) for id_, columns in closeness.items()}
        # A passage whose vectors are still to come competes on its words, as if its meaning were typical.
        typical = float(np.median([row.max() for row in meaning.values()])) if meaning else 0.0
        hits = ranking.in_order(
            ranking.appraise(
                stored,
                words,
                scores.get(stored.id, 0.0),
                closeness[stored.id][:, 0] if stored.id in closeness else None,
                meaning[stored.id].tolist() if stored.id in meaning else [typical] * len(stored.passage.excerpts),
            )
            for stored in passages
        )
        if closeness:
            hits = ranking.across_languages(hits, query.text)
        day = query.filters.day
        current = distinct(hit for hit in hits if not hit.document.scope.is_upcoming(day))
        return Results(query, tuple(current), words, tuple(hit for hit in hits if hit.document.scope.is_upcoming(day)))

    def _mark_discussed(self, results: Results, barred: list[str]) -> Results:
        scores = self._keywords.search(results.query.conversation, barred, _DISCUSSED_HITS)
        shares: dict[int, float] = {}
        for id_, stored in self._catalog.passages(scores).items():
            shares[stored.document.id] = max(shares.get(stored.document.id, 0), scores[id_] / max(scores.values()))
        if not results.hits or shares.get(results.hits[0].document.id, 0) < _SAME_SUBJECT:
            return results  # the subject has changed
        return replace(results, hits=tuple(replace(h, discussed=shares.get(h.document.id, 0)) for h in results.hits))

    def _closeness(self, passages: Sequence[StoredPassage], nearest: _Nearest | None) -> dict[int, Scores]:
        if not (self.semantics and nearest):
            return {}
        embeddings = self.semantics.embeddings
        vectors, _ = embeddings.known(passages)
        return {id_: embeddings.embedder.closeness(nearest.queries.T, rows) for id_, rows in vectors.items()}
