"""Jobs of one key run one after another; other keys do not wait."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")


class Lanes:
    def __init__(self) -> None:
        self._last: dict[Hashable, asyncio.Task[Any]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def add(self, key: Hashable, job: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        task = asyncio.create_task(_after(self._last.get(key), job))
        self._last[key] = task
        self._tasks.add(task)
        task.add_done_callback(lambda _: self._forget(key, task))
        return task

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.drain()

    def _forget(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        self._tasks.remove(task)
        if self._last.get(key) is task:
            del self._last[key]
        if not task.cancelled() and task.exception():
            log.error("A queued job failed.", exc_info=task.exception())


async def _after(previous: asyncio.Task[Any] | None, job: Callable[[], Awaitable[T]]) -> T:
    if previous:
        await asyncio.wait([previous])
        del previous  # or each task would keep its whole lane's past alive
    return await job()
