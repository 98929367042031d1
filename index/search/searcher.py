"""Finds the passages that an audience may read: both indexes at once, checked against the catalog, then reranked."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from index.access import Scope
from index.catalog.catalog import Catalog
from index.catalog.records import StoredPassage
from index.models.calibration import CalibratedReranker
from index.models.ports import Scores, Vectors
from index.search import ranking
from index.search.duplicates import distinct
from index.search.embeddings import Embeddings
from index.search.keywords import KeywordIndex
from index.search.model_input import excerpt_in_brief
from index.search.results import Hit, Query, Results, Word
from index.splitting.sentences import size

if TYPE_CHECKING:
    from index.search.vectors import VectorIndex

log = logging.getLogger(__name__)

_KEYWORD_HITS = 200  # deep, so that what the vectors found has its keyword score too
_VECTOR_HITS = 60
_CANDIDATES = 24
RERANK_TOKENS = 700
RERANK_REACH = 6.0  # an excerpt further behind than this hardly ever wins
_FEWEST_RERANKED = 2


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

    async def gather(self, query: Query) -> Results:
        """The candidates, in the best order that can be had without the reranker."""
        barred = await asyncio.to_thread(self._barred_scopes, query)
        (scores, rankings, words), nearest = await asyncio.gather(
            asyncio.to_thread(self._by_keywords, query, barred), asyncio.to_thread(self._by_meaning, query, barred)
        )
        if nearest and not query.must:
            rankings += nearest.rankings
        return await asyncio.to_thread(self._appraise, query, ranking.fuse(rankings), scores, words, nearest)

    async def rerank(self, results: Results, share: float = 1.0) -> Results:
        """Lets the reranker read the most promising excerpts, with this share of a question's tokens."""
        if not (self.reranker and results.hits):
            return results
        question = f"{results.query.continues} {results.query.text}".strip()
        chosen = _worth_reading(results.hits, size(question), share * RERANK_TOKENS)
        try:
            scores = await asyncio.to_thread(self.reranker.score, [(question, text) for text in chosen.values()])
        except Exception:
            log.exception("The reranker failed, so this question keeps the fused order")
            return results
        verdicts = dict(zip(chosen, map(float, scores), strict=True))
        hits = (
            ranking.with_verdicts(hit, {number: verdict for (at, number), verdict in verdicts.items() if at == place})
            for place, hit in enumerate(results.hits)
        )
        tokens = round(sum(size(question) + size(text) for text in chosen.values()))
        return replace(results, hits=tuple(ranking.in_order(hits)), reranked_tokens=tokens)

    def _barred_scopes(self, query: Query) -> list[str]:
        revision = self._catalog.state().revision
        if revision != self._scopes[0]:
            self._scopes = (revision, self._catalog.scopes())
        return [scope.key for scope in self._scopes[1] if not _is_open(scope, query)]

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
        except Exception:
            log.exception("Vector search failed, so this question is searched by keywords")
            return None

    def _appraise(
        self, query: Query, ids: list[int], scores: dict[int, float], words: tuple[Word, ...], nearest: _Nearest | None
    ) -> Results:
        ids = ids if query.must else ids[:_CANDIDATES]
        # An index may be behind: only the catalog says what exists and who may read it.
        found = self._catalog.passages(ids)
        passages = [found[id_] for id_ in ids if id_ in found and _is_open(found[id_].document.scope, query)]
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
        day = query.filters.on or date.today()
        current = distinct(hit for hit in hits if not hit.document.scope.is_upcoming(day))
        return Results(query, tuple(current), words, tuple(hit for hit in hits if hit.document.scope.is_upcoming(day)))

    def _closeness(self, passages: Sequence[StoredPassage], nearest: _Nearest | None) -> dict[int, Scores]:
        if not (self.semantics and nearest):
            return {}
        embeddings = self.semantics.embeddings
        vectors, _ = embeddings.known(passages)
        return {id_: embeddings.embedder.closeness(nearest.queries.T, rows) for id_, rows in vectors.items()}


def _is_open(scope: Scope, query: Query) -> bool:
    day = query.filters.on or date.today()
    return scope.admits(query.audience) and scope.matches(query.filters) and not scope.has_expired(day)


def _worth_reading(hits: Sequence[Hit], question_size: float, budget: float) -> dict[tuple[int, int], str]:
    """Texts by the hit's place and the excerpt's number: the best that the budget pays for, while they have a chance."""
    excerpts = [(place, number) for place, hit in enumerate(hits) for number in range(len(hit.matches))]
    chosen: dict[tuple[int, int], str] = {}
    for place, number in sorted(excerpts, key=lambda at: hits[at[0]].matches[at[1]].fit, reverse=True):
        match = hits[place].matches[number]
        text = excerpt_in_brief(hits[place].stored, match.span)
        budget -= question_size + size(text)
        if len(chosen) >= _FEWEST_RERANKED and (budget < 0 or match.fit < hits[0].best.fit - RERANK_REACH):
            break
        chosen[place, number] = text
    return chosen
