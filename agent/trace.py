"""How a reply came about, for evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Trace:
    milliseconds: Mapping[str, float] = field(default_factory=dict)  # by stage: "search", "rerank"
    candidates: tuple[str, ...] = ()  # the texts of all passages that search had before reranking
    model_tokens: int = 0  # an estimate of what the embedder and the reranker read
