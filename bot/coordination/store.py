"""Runs the bot's transactions off the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError, OperationalError

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = 2.0


class Store:
    """Its threads are its own, so that no transaction waits behind a model. Slow reports belong on other threads."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_shared = engine.dialect.name != "sqlite"  # other replicas may be at work on it
        self._arrivals = ThreadPoolExecutor(1, "arrivals")
        self._others = ThreadPoolExecutor(2, "store") if self.is_shared else self._arrivals  # SQLite has one writer
        self._kept: Connection | None = None

    async def run(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        bound = partial(self._transaction, lambda connection: work(connection, *args, **kwargs))
        return await asyncio.get_running_loop().run_in_executor(self._others, bound)

    async def in_order(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For storing messages in the order of their arrival. The work must be safe to repeat."""
        run = self._on_own_connection if self.is_shared else self._transaction
        bound = partial(run, lambda connection: work(connection, *args, **kwargs))
        return await asyncio.get_running_loop().run_in_executor(self._arrivals, bound)

    async def insist(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait out a locked, full or absent database: once a message is acknowledged, nobody sends it again."""
        while True:
            try:
                return await self.run(work, *args, **kwargs)
            except OperationalError as error:
                log.error("The database is not available (%s); trying again.", error.orig)
                await asyncio.sleep(RETRY_SECONDS)

    def close(self) -> None:
        for threads in (self._arrivals, self._others):
            threads.shutdown(cancel_futures=True)
        if self._kept:
            self._kept.close()

    def _on_own_connection(self, work: Callable[[Connection], T]) -> T:
        """The pool would first test its connection, and the acknowledgement waits for each trip to the server."""
        if self._kept:
            try:
                with self._kept.begin():
                    return work(self._kept)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            self._kept.close()
            self._kept = None
        self._kept = self.engine.connect()
        with self._kept.begin():
            return work(self._kept)

    def _transaction(self, work: Callable[[Connection], T]) -> T:
        with self.engine.begin() as connection:
            return work(connection)


def lock(connection: Connection, name: str) -> None:
    """Other transactions that lock this name wait for this one. On SQLite, the store's one thread sees to that."""
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def to_json(value: object) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")


def from_json(kind: type[T], data: object) -> T:
    value: T = _adapter(kind).validate_python(data)
    return value


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
