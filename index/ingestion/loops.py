"""Runs ingestion's loops side by side, and again after they fail."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from sqlalchemy.exc import OperationalError

from index.breaker import cause_of

log = logging.getLogger(__name__)

RETRY_SECONDS = 5


@asynccontextmanager
async def running(loops: Sequence[Callable[[], Awaitable[Any]]]) -> AsyncIterator[list[asyncio.Future[Any]]]:
    tasks = [asyncio.ensure_future(loop()) for loop in loops]
    try:
        yield list(tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def from_thread(callback: Callable[[], None]) -> Callable[[], object]:
    return partial(asyncio.get_running_loop().call_soon_threadsafe, callback)


async def persist(work: Callable[[], Awaitable[None]]) -> None:
    logged = None
    while True:
        try:
            return await work()
        except Exception as error:
            if logged != (logged := cause_of(error)):
                is_outage = isinstance(error, OperationalError)
                log.error("Ingestion failed (%s), and is tried again", logged, exc_info=not is_outage)
            await asyncio.sleep(RETRY_SECONDS)
