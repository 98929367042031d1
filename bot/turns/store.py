"""Runs the bot's transactions off the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import OperationalError

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")


class Store:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A thread of its own: messages are stored in order of arrival, and never wait for one that runs a model.
        self._thread = ThreadPoolExecutor(1, "turns")

    async def run(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def transaction() -> T:
            with self._engine.begin() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._thread, transaction)

    async def insist(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait out a locked, full or absent database: once a message is acknowledged, nobody sends it again."""
        while True:
            try:
                return await self.run(work, *args, **kwargs)
            except OperationalError as error:
                log.error("The database is not available (%s); trying again.", error.orig)
                await asyncio.sleep(2)

    def close(self) -> None:
        self._thread.shutdown()


def to_json(value: object) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")


def from_json(kind: type[T], data: object) -> T:
    value: T = _adapter(kind).validate_python(data)
    return value


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
