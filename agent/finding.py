"""Searches for one question, in its conversation if it needs that."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from agent.answering.confidence import is_answer
from agent.caching import Key, Shelf
from agent.clarifying.countries import countries
from agent.clarifying.variants import for_countries
from agent.question import Question, Said
from agent.recording import Recorder
from agent.understanding.follow_up import (
    after_a_refusal,
    as_follow_up,
    for_another_country,
    in_conversation,
    leans_on_context,
    may_lack_a_subject,
)
from agent.understanding.references import clauses_asked_for, names_only_a_clause, required_term
from index.access import EVERYONE, Filters
from index.catalog.records import StoredPassage
from index.library import Library
from index.search import terms
from index.search.results import Query, Results
from index.splitting.instructions import carries_instructions
from index.splitting.sentences import size

_carries_instructions = lru_cache(4096)(carries_instructions)


@dataclass(frozen=True)
class Finding:
    results: Results
    is_lookup: bool = False  # the hits are the very clause that was asked for


class Finder:
    """Serves one turn."""

    def __init__(self, library: Library, question: Question, recorder: Recorder, shelf: Shelf[Results]) -> None:
        self._library = library
        self._question = question
        self._recorder = recorder
        self._shelf = shelf

    async def find(self, parts: Sequence[str]) -> list[Finding]:
        """A later part may lean on the earlier ones as a follow-up does."""
        findings = []
        for number, part in enumerate(parts):
            history = (*self._question.history, *(Said("user", earlier) for earlier in parts[:number]))
            findings.append(await self._find(part, history, self._question.filters, share=1 / len(parts)))
            self._recorder.searched(findings[-1].results)
        return findings

    async def search(self, text: str, filters: Filters) -> Results:
        """For the model, whose queries stand alone."""
        results = (await self._find(text, (), filters, share=1)).results
        self._recorder.searched(results)
        return results

    async def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        return list(filter(self._is_clean, await self._library.passages(ids, self._question.audience)))

    async def section(self, passage_id: int) -> list[StoredPassage]:
        return list(filter(self._is_clean, await self._library.section(passage_id, self._question.audience)))

    async def _find(self, text: str, history: Sequence[Said], filters: Filters, share: float) -> Finding:
        text = for_another_country(text, history) or text
        if afresh := after_a_refusal(text, history):
            text, history = afresh, ()
        query = Query(text, self._question.audience, filters, must=required_term(text))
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
        results = for_countries(results, wanted)
        with self._recorder.timed("rerank"):
            key = (*(hit.stored.id for hit in results.hits), share)
            return await self._once(query, key, lambda: self._library.rerank(results, share))

    async def _gather(self, query: Query) -> Results:
        with self._recorder.timed("search"):
            results = await self._once(query, (), lambda: self._library.gather(query))
            hits, upcoming = (
                tuple(hit for hit in group if self._is_clean(hit.stored)) for group in (results.hits, results.upcoming)
            )
        self._recorder.candidates += (hit.passage.text for hit in hits)
        self._recorder.document_ids.update(hit.document.id for hit in hits)
        return replace(results, hits=hits, upcoming=upcoming)

    async def _once(self, query: Query, stage: Key, search: Callable[[], Awaitable[Results]]) -> Results:
        """People who may read the same share their searches. `stage` is empty for the first stage."""
        key = (replace(query, audience=EVERYONE), *stage)
        if known := self._shelf.get(key):
            return replace(known, query=query)
        results = await search()
        embedded = size(query.text) + (size(query.context + query.text) if query.context else 0)
        self._recorder.model_tokens += results.reranked_tokens if stage else embedded
        self._recorder.fallbacks.update(results.fallbacks)
        self._shelf.put(key, results)
        return results

    def _is_clean(self, stored: StoredPassage) -> bool:
        document, passage = stored.document, stored.passage
        if is_tainted := _carries_instructions("\n".join((document.title, *passage.headings, passage.text))):
            self._recorder.cut(document.path, document.id)
        return not is_tainted
