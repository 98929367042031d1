"""Collects one turn's trace as it happens."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from agent.trace import Candidate, ClaimCheck, ModelCall, Search, ToolUse, Trace
from index.search.results import Hit, Results

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self) -> None:
        self.intent = ""
        self.candidates: list[str] = []
        self.model_tokens = 0.0
        self.calls: list[ModelCall] = []
        self.tools: list[ToolUse] = []
        self.claims: list[ClaimCheck] = []
        self.fallbacks: set[str] = set()
        self.cache_hits: set[str] = set()
        self.document_ids: set[int] = set()
        self._milliseconds: Counter[str] = Counter()
        self._searches: list[Search] = []
        self._suspicious: set[str] = set()

    @property
    def llm_tokens(self) -> int:
        return sum(call.prompt_tokens + call.completion_tokens for call in self.calls)

    @property
    def trace(self) -> Trace:
        return Trace(
            milliseconds=dict(self._milliseconds),
            candidates=tuple(self.candidates),
            model_tokens=round(self.model_tokens),
            intent=self.intent,
            searches=tuple(self._searches),
            calls=tuple(self.calls),
            tools=tuple(self.tools),
            claims=tuple(self.claims),
            fallbacks=tuple(sorted(self.fallbacks)),
            cache_hits=tuple(sorted(self.cache_hits)),
            suspicious=tuple(sorted(self._suspicious)),
            document_ids=tuple(sorted(self.document_ids)),
        )

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._milliseconds[stage] += round(1000 * (time.perf_counter() - started))

    def searched(self, results: Results) -> None:
        self._searches.append(Search(results.query.text, tuple(map(_candidate, results.hits))))
        self.document_ids.update(hit.document.id for hit in results.hits)

    def cut(self, name: str, document_id: int | None = None) -> None:
        """Reports text that was left out for carrying instructions. A document's path stays out of the log."""
        if name not in self._suspicious:
            where = name if document_id is None else f"document {document_id}"
            log.warning("Text in %s carries instructions for an AI, and was left out", where)
        self._suspicious.add(name)
        if document_id is not None:
            self.document_ids.add(document_id)


def _candidate(hit: Hit) -> Candidate:
    best, heading = hit.best, " > ".join(hit.passage.headings)
    scores = (hit.keywords, best.closeness, best.fit, best.verdict, best.score)
    return Candidate(hit.document.id, hit.stored.id, hit.document.path, heading, *scores)
