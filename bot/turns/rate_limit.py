"""A token bucket for each user."""

import time


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}  # tokens left, and when; least recently used first

    def allows(self, user: str) -> bool:
        now = time.monotonic()
        tokens, then = self._buckets.pop(user, (self._per_minute, now))
        tokens = min(self._per_minute, tokens + (now - then) * self._per_minute / 60)
        allowed = tokens >= 1
        self._buckets[user] = (tokens - allowed, now)
        while now - self._buckets[oldest := next(iter(self._buckets))][1] > 60:  # full again, so as good as new
            del self._buckets[oldest]
        return allowed
