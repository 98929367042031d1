"""Searches for one question, in its conversation if it needs that."""

import time
from collections import Counter
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace

from agent.answering.confidence import is_answer
from agent.clarifying.countries import countries
from agent.clarifying.variants import for_countries
from agent.question import Question, Said
from agent.trace import Trace
from agent.understanding.follow_up import (
    as_follow_up,
    for_another_country,
    in_conversation,
    leans_on_context,
    may_lack_a_subject,
)
from agent.understanding.references import clauses_asked_for, names_only_a_clause, required_term
from index.library import Library
from index.search import terms
from index.search.results import Query, Results
from index.splitting.sentences import size


@dataclass(frozen=True)
class Finding:
    results: Results
    is_lookup: bool = False  # the hits are the very clause that was asked for


class Finder:
    """Serves one turn, and keeps its trace."""

    def __init__(self, library: Library, question: Question) -> None:
        self._library = library
        self._question = question
        self._milliseconds: Counter[str] = Counter()
        self._candidates: list[str] = []
        self._tokens = 0.0

    @property
    def trace(self) -> Trace:
        return Trace(dict(self._milliseconds), tuple(self._candidates), round(self._tokens))

    async def find(self, parts: Sequence[str]) -> list[Finding]:
        """A later part may lean on the earlier ones as a follow-up does."""
        findings = []
        for number, part in enumerate(parts):
            history = (*self._question.history, *(Said("user", earlier) for earlier in parts[:number]))
            findings.append(await self._find(part, history, share=1 / len(parts)))
        return findings

    async def _find(self, text: str, history: Sequence[Said], share: float) -> Finding:
        text = for_another_country(text, history) or text
        query = Query(text, self._question.audience, self._question.filters, must=required_term(text))
        query = in_conversation(query, history)
        if query.conversation and leans_on_context(text):
            query = as_follow_up(query, history)
        results = await self._gather(query)
        if clauses := clauses_asked_for(results):
            return Finding(clauses, is_lookup=True)
        if query.must in terms.clause_numbers(text):  # it is only part of the story, or there is no such clause
            query = replace(query, must=None)
            results = await self._gather(query)
            if names_only_a_clause(text, results.hits):
                return Finding(replace(results, hits=()))
        if query.conversation and not query.context and may_lack_a_subject(results):
            alone = await self._rerank(results, share / 2)
            if alone.hits and is_answer(alone):
                return Finding(alone)
            results = await self._gather(as_follow_up(query, history))
        return Finding(await self._rerank(results, share))

    async def _rerank(self, results: Results, share: float) -> Results:
        query = results.query
        wanted = countries(query.text) or countries(self._question.text) or countries(query.continues)
        results = await self._timed("rerank", self._library.rerank(for_countries(results, wanted), share))
        self._tokens += results.reranked_tokens
        return results

    async def _gather(self, query: Query) -> Results:
        results = await self._timed("search", self._library.gather(query))
        self._candidates += (hit.passage.text for hit in results.hits)
        self._tokens += size(query.text) + (size(query.context + query.text) if query.context else 0)
        return results

    async def _timed(self, stage: str, work: Awaitable[Results]) -> Results:
        started = time.perf_counter()
        results = await work
        self._milliseconds[stage] += round(1000 * (time.perf_counter() - started))
        return results
