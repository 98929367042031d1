"""What a check can find, which findings share a cause, and which are worth waking someone for."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

# Every kind of check, causes before their symptoms. Each has an entry in docs/runbook.md.
KINDS = (
    *("leak", "database", "tantivy", "embedder", "reranker", "milvus", "model", "redis", "sources", "indexing"),
    *("token", "socket", "posting", "backlog", "answer", "refusal", "slow", "questions"),
)
CHAT_KINDS = ("token", "socket", "posting")  # each chat service has its own, such as "slack-token"
PAGING = ("leak", "database", "tantivy", "token", "socket", "answer")
LINGER_SECONDS = 120  # a socket reconnects, or an index catches up, some time after the cause is mended

_SEARCH = ("tantivy", "embedder", "reranker", "milvus", "model")
_CAUSES = {
    "indexing": ("tantivy", "sources"),
    "socket": ("token",),
    "posting": ("token",),
    "backlog": (*_SEARCH, "token"),
    "answer": (*_SEARCH, "backlog"),
    "refusal": ("leak", *_SEARCH, "backlog", "answer"),
    "slow": (*_SEARCH, "backlog", "answer"),
    "questions": (*_SEARCH, "backlog", "answer"),
}


@dataclass(frozen=True)
class Fault:
    detail: str  # never a person's or a document's words
    request_id: str | None = None  # of a synthetic turn that shows it
    pages: bool = False  # people cannot get answers, or something leaks
    symptoms: tuple[str, ...] = ()


Results = dict[str, Fault | None]  # by check; one that could not be tried is left out


def kind_of(check: str) -> str:
    return check.rpartition("-")[2]


class Grouping:
    def __init__(self, servers: Mapping[str, str]) -> None:
        """`servers` says where each model runs. Those that share a place fail together."""
        self._servers = servers
        self._mended_at: dict[str, float | None] = {}  # of recent causes; None while they fail

    def group(self, results: Results) -> Results:
        """Only causes, each with its symptoms. A mended cause is left out while a symptom of it may be lingering."""
        grouped: Results = {check: None for check, fault in results.items() if fault is None}
        self._note_mended(results)
        causes: dict[str, Fault] = {}
        for check in sorted(results, key=lambda check: KINDS.index(kind_of(check))):
            if not (fault := results[check]):
                continue
            pages = fault.pages or kind_of(check) in PAGING
            if cause := next((cause for cause in causes if self._explains(cause, check)), None):
                known = causes[cause]
                causes[cause] = replace(known, pages=known.pages or pages, symptoms=(*known.symptoms, check))
            elif cause := next((cause for cause in self._mended() if self._lingers(cause, check)), None):
                grouped.pop(cause, None)
            else:
                causes[check] = replace(fault, pages=pages)
        return grouped | causes

    def note_confirmed(self, grouped: Results) -> None:
        self._mended_at |= {check: None for check, fault in grouped.items() if fault}
        for check in [check for check in self._mended_at if check in grouped and not grouped[check]]:
            del self._mended_at[check]

    def _note_mended(self, results: Results) -> None:
        for check, mended_at in self._mended_at.items():
            if check in results:
                self._mended_at[check] = None if results[check] else mended_at or time.monotonic()

    def _mended(self) -> list[str]:
        return [check for check, at in self._mended_at.items() if at and time.monotonic() - at < LINGER_SECONDS]

    def _lingers(self, cause: str, check: str) -> bool:
        """Search falls back for a moment after its embedder is back, and that reads as a fault of Milvus."""
        return self._explains(cause, check) or (cause, check) == ("embedder", "milvus")

    def _explains(self, cause: str, check: str) -> bool:
        if check == "leak":
            return False
        if cause == "database":
            return True
        if cause in self._servers and check in self._servers:
            return self._servers[cause] == self._servers[check]
        is_other_service = "-" in cause and "-" in check and cause.partition("-")[0] != check.partition("-")[0]
        return kind_of(cause) in _CAUSES.get(kind_of(check), ()) and not is_other_service
