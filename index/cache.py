"""The one kind of cache: in this process, bounded in size and in age."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """When it is full, the entry that was used longest ago goes. Any thread may use it."""

    def __init__(self, seconds: float = 300, size: int = 1000) -> None:
        self._entries: TTLCache[K, V] = TTLCache(size, seconds)
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: K, value: V) -> None:
        with self._lock:
            self._entries[key] = value

    def discard_where(self, predicate: Callable[[K], bool]) -> None:
        with self._lock:
            for key in list(filter(predicate, self._entries)):
                self._entries.pop(key, None)  # it may have expired meanwhile
