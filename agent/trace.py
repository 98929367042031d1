"""How a reply came about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Candidate:
    document_id: int
    passage_id: int
    path: str
    heading: str
    keywords: float
    closeness: float | None  # None without vectors
    fit: float  # before reranking
    verdict: float | None  # the reranker's, if it read the passage
    score: float


@dataclass(frozen=True)
class Search:
    query: str
    candidates: tuple[Candidate, ...] = ()  # best first


@dataclass(frozen=True)
class ModelCall:
    purpose: str  # "answer", "repair" or "check"
    prompt: str
    reply: str  # without the model's reasoning; or why there was none
    prompt_tokens: int = 0
    completion_tokens: int = 0
    milliseconds: float = 0


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: dict[str, Any]
    result: str | None = None  # JSON
    error: str | None = None


@dataclass(frozen=True)
class ClaimCheck:
    text: str
    verdict: str  # "proved" by code, "supported" by the model's check, or "failed"
    reason: str = ""
    dropped: bool = False  # it failed, and no repair took its place


@dataclass(frozen=True)
class Trace:
    # By stage: "search", "rerank", "model", "tools", "verify".
    milliseconds: Mapping[str, float] = field(default_factory=dict)
    candidates: tuple[str, ...] = ()  # the texts of all passages that search had before reranking
    model_tokens: int = 0  # an estimate of what the embedder and the reranker read
    intent: str = ""  # "fact", "procedure", "multi", "chat" or "out_of_scope"; empty if no model routed it
    searches: tuple[Search, ...] = ()
    calls: tuple[ModelCall, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    claims: tuple[ClaimCheck, ...] = ()
    fallbacks: tuple[str, ...] = ()  # what it had to do without: "reranker", "vectors", "model"
    cache_hits: tuple[str, ...] = ()  # "search", "rewrite", "answer"
    suspicious: tuple[str, ...] = ()  # the paths of passages that were cut for carrying instructions
    document_ids: tuple[int, ...] = ()  # every document whose text or title is anywhere in the trace
