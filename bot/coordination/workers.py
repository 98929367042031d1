"""Works off a queue in SQL: each lane's rows one after another, on whichever replica has room."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Column, Connection, Double, Index, Integer, Row, String, Table, bindparam, func, select, text
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.schema import SchemaItem

from bot.coordination.leases import LeaseLostError, Leases, lease_columns
from bot.coordination.redis_link import RedisLink
from bot.coordination.store import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
FAILURE_PAUSE_SECONDS = 2.0
_GATHER_SECONDS = 0.02


def queue_columns(table: str) -> list[SchemaItem]:
    is_open = text("closed_at IS NULL")
    return [
        Column("id", Integer, primary_key=True),  # the order within a lane
        Column("lane", String, nullable=False),
        Column("channel", String, nullable=False),  # only a process that serves it takes the row
        Column("rank", Double, nullable=False),  # among the lanes, the lowest goes first
        Column("attempts", Integer, nullable=False, default=0),  # counted before the work starts
        Column("closed_at", Double),
        *lease_columns(),
        Index(f"ix_{table}_open", "lane", "id", sqlite_where=is_open, postgresql_where=is_open),
    ]


class Workers:
    """`work` ends by releasing its row. A row stored with `leases.taken()` is kept for this process while it lives."""

    def __init__(
        self, store: Store, redis: RedisLink, table: Table, work: Callable[[Row[Any]], Awaitable[None]], count: int
    ) -> None:
        self.leases = Leases(store, table)
        self._store = store
        self._redis = redis
        self._table = table
        self._work = work
        self._count = count
        self._channels: list[str] = []
        self._woken = asyncio.Event()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._loops: list[asyncio.Task[None]] = []
        redis.on_wake(table.name, self._woken.set)

        self._is_ours = self.leases.is_mine | table.c.channel.in_(bindparam("channels", expanding=True))
        heads = select(func.min(table.c.id)).where(table.c.closed_at.is_(None)).group_by(table.c.lane).correlate(None)
        may_take = (self.leases.is_mine | self.leases.is_free) & self._is_ours & table.c.closed_at.is_(None)
        chosen = (
            select(table.c.id)
            .where(table.c.id.in_(heads), table.c.id.not_in(bindparam("running", expanding=True)), may_take)
            .order_by(table.c.rank, table.c.id)
            .limit(bindparam("room"))
            .with_for_update(skip_locked=True)
            .correlate(None)
        )
        claim = table.update().where(table.c.id.in_(chosen)).values(attempts=table.c.attempts + 1)
        self._claim = claim.returning(table)

    async def start(self, channels: Collection[str], when: asyncio.Event | None = None) -> None:
        self._channels = list(channels)
        if not self._store.is_shared:
            await self._store.run(self.leases.free_all)
        self._loops = [asyncio.create_task(self._take_rows(when)), asyncio.create_task(self.leases.keep())]

    def wake(self) -> None:
        """Call it once a new row is committed."""
        self._woken.set()
        if len(self._running) >= self._count:
            self._redis.wake_others(self._table.name)

    async def drain(self) -> None:
        """Returns once nothing is left that this process could take."""
        waiting = select(self._table.c.id).where(self._table.c.closed_at.is_(None), self._is_ours).limit(1)
        while self._running or await self._store.insist(Connection.scalar, waiting, {"channels": self._channels}):
            self._woken.set()
            await asyncio.sleep(0.02)

    async def close(self, seconds: float = 0) -> None:
        """Takes no more rows, and hands back those that are not finished in that time."""
        if not self._loops:
            return
        loops, self._loops = self._loops, []
        loops[0].cancel()
        if self._running and seconds:
            await asyncio.wait(self._running.values(), timeout=seconds)
        cut_short = list(self._running.values())
        for task in (*loops, *cut_short):
            task.cancel()
        await asyncio.wait([*loops, *cut_short])
        with suppress(SQLAlchemyError, TimeoutError):  # the leases then run out
            async with asyncio.timeout(1):
                # What was cut short may have a request in flight, which should land before another process looks.
                await self._store.run(self.leases.give_up, FAILURE_PAUSE_SECONDS if cut_short else 0)

    async def _take_rows(self, when: asyncio.Event | None) -> None:
        if when:
            await when.wait()
        was_failing = False
        while True:
            self._woken.clear()
            if room := max(0, self._count - len(self._running)):
                since = asyncio.get_running_loop().time()
                try:
                    for row in await self._store.run(self._take, room, list(self._running)):
                        self._running[row.id] = asyncio.create_task(self._run(row, since))
                    was_failing = False
                except SQLAlchemyError as error:
                    if not was_failing:
                        log.error("The %s queue cannot be read (%s).", self._table.name, getattr(error, "orig", error))
                    was_failing = True
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._woken.wait()
            if self._running:  # under load, one statement takes the rows of several wake-ups
                await asyncio.sleep(_GATHER_SECONDS)

    def _take(self, connection: Connection, room: int, running: list[int]) -> Sequence[Row[Any]]:
        wanted = {"now": time.time(), "room": room, "running": running, "channels": self._channels}
        return connection.execute(self._claim, wanted | self.leases.taken()).all()

    async def _run(self, row: Row[Any], since: float) -> None:
        try:
            async with self.leases.holding(row.id, since):
                await self._work(row)
        except LeaseLostError:
            log.warning("The lease on %s row %d ran out, and it is taken up afresh.", self._table.name, row.id)
        except Exception:
            log.exception("Work on %s row %d failed, and is tried again.", self._table.name, row.id)
            await asyncio.sleep(FAILURE_PAUSE_SECONDS)
        finally:
            del self._running[row.id]
            self._woken.set()
