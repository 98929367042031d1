"""What the agent keeps for five minutes."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from agent.reasoning.moves import ToolCall
from agent.recording import Recorder
from agent.reply import Reply
from index.cache import Cache
from index.search.results import Results

V = TypeVar("V")
Key = tuple[Hashable, ...]


@dataclass(frozen=True)
class Caches:
    searches: Cache[Key, Results] = field(default_factory=lambda: Cache(size=500))
    rewrites: Cache[Key, tuple[ToolCall, ...]] = field(default_factory=Cache)
    answers: Cache[Key, Reply] = field(default_factory=Cache)

    def forget(self, user: str) -> None:
        for cache in (self.rewrites, self.answers):
            cache.discard_where(lambda key: key[1] == user)


@dataclass(frozen=True)
class Shelf(Generic[V]):
    """One turn's way into a cache. Every key holds its view: what its audience may read, and the index's state."""

    name: str
    cache: Cache[Key, V]
    view: Hashable | None  # None keeps the turn out of the cache
    recorder: Recorder

    def get(self, key: Key) -> V | None:
        value = None if self.view is None else self.cache.get((self.view, *key))
        if value is not None:
            self.recorder.cache_hits.add(self.name)
        return value

    def put(self, key: Key, value: V) -> None:
        if self.view is not None and not self.recorder.fallbacks:
            self.cache.put((self.view, *key), value)
