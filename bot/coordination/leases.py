"""A process holds a row for as long as it keeps renewing its lease. Turns, letters and jobs all work this way."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Double, String, Table, bindparam
from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.store import Store

log = logging.getLogger(__name__)

LEASE_SECONDS = 15.0
_RENEWALS = 5  # in one lease's time
_TRUSTED_SHARE = 0.8  # work stops before the lease ends, which leaves room for clocks that differ


class LeaseLostError(Exception):
    """Another process may have the row now."""


def lease_columns() -> list[Column[Any]]:
    """Without a holder, `held_until` is the time before which nobody should take the row."""
    return [Column("holder", String, index=True), Column("held_until", Double, nullable=False, default=0)]


class Leases:
    def __init__(self, store: Store, table: Table) -> None:
        self.holder = uuid.uuid4().hex
        self.is_mine = table.c.holder == self.holder
        self.is_free: ColumnElement[bool] = table.c.held_until <= bindparam("now")
        self._store = store
        self._table = table
        self._release = table.update().where(table.c.id == bindparam("row"), self.is_mine)
        self._deadlines: dict[object, asyncio.Timeout] = {}

    def taken(self) -> dict[str, Any]:
        """The values that make a row this process's."""
        return {"holder": self.holder, "held_until": time.time() + LEASE_SECONDS}

    def release(self, connection: Connection, row_id: object, /, *, pause: float = 0, **values: object) -> None:
        """Writes the values only if the row is still this process's. If not, the transaction is undone."""
        freed = {"row": row_id, "holder": None, "held_until": time.time() + pause, **values}
        if not connection.execute(self._release, freed).rowcount:
            raise LeaseLostError

    @asynccontextmanager
    async def holding(self, row_id: object, since: float) -> AsyncIterator[None]:
        """Cancels the work once the lease can no longer be trusted. `since` is the loop's time before it was taken."""
        deadline = self._deadlines[row_id] = asyncio.timeout_at(since + _TRUSTED_SHARE * LEASE_SECONDS)
        try:
            async with deadline:
                yield
        except TimeoutError:
            if deadline.expired():
                raise LeaseLostError from None
            raise
        finally:
            del self._deadlines[row_id]

    def check(self, row_id: object) -> None:
        """Call it just before a step that cannot be undone."""
        if asyncio.get_running_loop().time() >= (self._deadlines[row_id].when() or 0):
            raise LeaseLostError

    async def keep(self) -> None:
        """Runs until cancelled."""
        while True:
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS)
            since = asyncio.get_running_loop().time()
            try:
                renewed = await self._store.run(self._renew)
            except SQLAlchemyError as error:
                log.debug("Leases could not be renewed: %s", error)
                continue
            for row_id in renewed:
                if (deadline := self._deadlines.get(row_id)) and not deadline.expired():
                    deadline.reschedule(since + _TRUSTED_SHARE * LEASE_SECONDS)

    def free_all(self, connection: Connection) -> None:
        """For a database that no other process uses: whoever held its rows is dead."""
        held = self._table.c.holder.is_not(None) & ~self.is_mine
        connection.execute(self._table.update().where(held), {"holder": None, "held_until": 0})

    def give_up(self, connection: Connection, pause: float = 0) -> None:
        freed = {"holder": None, "held_until": time.time() + pause}
        connection.execute(self._table.update().where(self.is_mine), freed)

    def _renew(self, connection: Connection) -> list[object]:
        renewal = self._table.update().where(self.is_mine).returning(self._table.c.id)
        return list(connection.scalars(renewal, self.taken()))
