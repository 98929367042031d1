"""Jobs that run once across replicas. SQL holds each one's due time, so a restart neither repeats nor skips it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from apscheduler.triggers.base import BaseTrigger
from sqlalchemy import Column, Connection, Double, String, Table, select
from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.leases import LeaseLostError, Leases, lease_columns
from bot.coordination.store import Store
from index.catalog.database import metadata, upsert

log = logging.getLogger(__name__)

Work = Callable[[], Awaitable[None]]

POLL_SECONDS = 1.0
RETRY_SECONDS = 60

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("due_at", Double, nullable=False),
    *lease_columns(),
)


class Schedule:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._leases = Leases(store, jobs)
        self._jobs: dict[str, tuple[BaseTrigger, Work]] = {}
        self._held: set[str] = set()

    def add(self, name: str, trigger: BaseTrigger, work: Work) -> None:
        """Work that is cut off runs again, so it must be safe to repeat. Runs that were missed are made up once."""
        self._jobs[name] = (trigger, work)

    @asynccontextmanager
    async def keeping_leases(self) -> AsyncIterator[None]:
        if not self._store.is_shared:
            await self._store.run(self._leases.free_all)
        keeping = asyncio.create_task(self._leases.keep())
        try:
            yield
        finally:
            keeping.cancel()
            with suppress(SQLAlchemyError, TimeoutError):
                async with asyncio.timeout(1):
                    await self._store.run(self._leases.give_up)

    async def run(self) -> None:
        """Runs until cancelled. One job does not wait for another."""
        async with asyncio.TaskGroup() as running:
            while True:
                with suppress(SQLAlchemyError):
                    for name in await self._store.run(self._due):
                        running.create_task(self._run(name))
                await asyncio.sleep(POLL_SECONDS)

    async def run_due(self) -> None:
        """What is due now, in the order in which it was added."""
        for name in await self._store.run(self._due):
            await self._run(name)

    async def lead(self, name: str, work: Work) -> None:
        """Runs until cancelled, doing the work whenever this process is the one that holds the name."""
        if not self._store.is_shared:
            return await work()
        while True:
            with suppress(LeaseLostError, SQLAlchemyError):
                async with self.alone(name) as is_leader:
                    if is_leader:
                        log.info("This replica now does the %s.", name)
                        await work()
            await asyncio.sleep(POLL_SECONDS)

    @asynccontextmanager
    async def alone(self, name: str) -> AsyncIterator[bool]:
        """Whether this process got the name. If it loses it meanwhile, LeaseLostError ends the block."""
        if name in self._held:
            yield False
            return
        self._held.add(name)
        try:
            since = asyncio.get_running_loop().time()
            if not await self._store.run(self._take, name):
                yield False
                return
            try:
                async with self._leases.holding(name, since):
                    yield True
            finally:
                with suppress(LeaseLostError, SQLAlchemyError):
                    await self._store.run(self._leases.release, name)
        finally:
            self._held.remove(name)

    async def _run(self, name: str) -> None:
        with suppress(LeaseLostError, SQLAlchemyError):
            async with self.alone(name) as is_mine:
                if is_mine:
                    try:
                        await self._jobs[name][1]()
                        due_at = self._next_time(name)
                    except Exception:
                        log.exception("The job %r failed, and runs again in %d seconds.", name, RETRY_SECONDS)
                        due_at = time.time() + RETRY_SECONDS
                    await self._store.insist(self._leases.release, name, due_at=due_at)

    def _due(self, connection: Connection) -> list[str]:
        due = {row.id: row.due_at for row in connection.execute(select(jobs.c.id, jobs.c.due_at))}
        for name in self._jobs:
            if due.get(name, float("inf")) > (at := self._next_time(name)) + POLL_SECONDS:  # new, or moved forward
                insert = upsert(connection.engine, jobs).values(id=name, due_at=at)
                connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"due_at": at}))
                due[name] = at
        return [name for name in self._jobs if due[name] <= time.time() and name not in self._held]

    def _take(self, connection: Connection, name: str) -> bool:
        now = time.time()
        connection.execute(upsert(connection.engine, jobs).values(id=name, due_at=0).on_conflict_do_nothing())
        may_take = (jobs.c.id == name) & (jobs.c.due_at <= now) & (self._leases.is_free | self._leases.is_mine)
        return bool(connection.execute(jobs.update().where(may_take), {"now": now, **self._leases.taken()}).rowcount)

    def _next_time(self, name: str) -> float:
        now = datetime.now(UTC)
        return float(self._jobs[name][0].get_next_fire_time(now, now + timedelta(seconds=1)).timestamp())
