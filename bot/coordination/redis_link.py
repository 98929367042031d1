"""What replicas share and can afford to lose: wake-ups and counters. Without Redis, they poll and count alone."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from index.breaker import Breaker, cause_of

if TYPE_CHECKING:
    from redis.asyncio import Redis

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 1.0
RETRY_SECONDS = 2.0


class RedisLink:
    def __init__(self, url: str | None = None, deployment: str = "") -> None:
        """Raises ValueError for a URL that is not Redis's."""
        self._client = _connect(url) if url else None
        self._prefix = f"footnote:{deployment}:"
        self._breaker = Breaker()
        self._listeners: dict[str, Callable[[], None]] = {}
        self._sending: dict[str, asyncio.Task[None]] = {}
        self._counted: dict[str, tuple[int, int]] = {}  # name: a minute, and this process's count in it

    @property
    def is_configured(self) -> bool:
        return self._client is not None

    def on_wake(self, topic: str, listener: Callable[[], None]) -> None:
        self._listeners[topic] = listener

    def wake_others(self, topic: str) -> None:
        if self._client and (topic not in self._sending or self._sending[topic].done()):
            self._sending[topic] = asyncio.create_task(self._publish(self._client, topic))

    async def listen(self) -> None:
        """Runs until cancelled."""
        while self._client:
            try:
                async with self._client.pubsub(ignore_subscribe_messages=True) as wake_ups:
                    await wake_ups.subscribe(f"{self._prefix}wake")
                    while True:
                        message = await wake_ups.get_message(timeout=10)
                        if message and (listener := self._listeners.get(message["data"])):
                            listener()
            except Exception as error:
                log.debug("No wake-ups from Redis: %s", cause_of(error))
                await asyncio.sleep(RETRY_SECONDS)

    async def allows(self, name: str, per_minute: int) -> bool:
        """Counts one use against a limit that all replicas share."""
        minute = int(time.time() // 60)
        then, count = self._counted.get(name, (minute, 0))
        count = count + 1 if then == minute else 1
        self._counted[name] = (minute, count)
        if self._client:
            key = f"{self._prefix}{name}:{minute}"
            with suppress(Exception), self._breaker:
                both = self._client.pipeline()
                both.incr(key)
                both.expire(key, 120)
                count = max(count, (await both.execute())[0])
        return count <= per_minute

    async def is_first(self, name: str, seconds: float) -> bool:
        """False only if another replica is known to have claimed this name within that time."""
        if self._client:
            with suppress(Exception), self._breaker:
                return bool(await self._client.set(self._prefix + name, 1, nx=True, px=round(1000 * seconds)))
        return True

    async def forget(self, name: str) -> bool:
        """Undoes `is_first`. False only if the claim is known to be gone already."""
        if self._client:
            with suppress(Exception), self._breaker:
                return bool(await self._client.delete(self._prefix + name))
        return True

    async def probe(self) -> str | None:
        """Why Redis cannot be used, if it is configured."""
        try:
            if self._client:
                await self._client.set(f"{self._prefix}probe", 1, ex=60)
        except Exception as error:
            return f"{type(error).__name__}: {cause_of(error)}"
        return None

    async def close(self) -> None:
        if self._client:
            await asyncio.gather(*self._sending.values())
            await self._client.aclose()

    async def _publish(self, client: "Redis", topic: str) -> None:
        with suppress(Exception), self._breaker:
            await client.publish(f"{self._prefix}wake", topic)


def _connect(url: str) -> "Redis":
    from redis.asyncio import Redis
    from redis.asyncio.retry import Retry
    from redis.backoff import NoBackoff

    client: Redis = Redis.from_url(
        url,
        decode_responses=True,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        health_check_interval=10,
        retry=Retry(NoBackoff(), 1),  # once, for a pooled connection that a restart has closed
    )
    return client
