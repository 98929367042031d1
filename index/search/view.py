"""All that a search's result depends on, apart from its words."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class View:
    """Equal views get equal results, so it can be part of a cache's key."""

    barred: frozenset[str]  # the keys of the scopes that the audience and the filters exclude
    revision: int
    keyword_position: int
    vector_position: int | None  # None while the embedder or Milvus is not loaded
    has_reranker: bool
    day: date
