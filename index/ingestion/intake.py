"""Ingestion as one replica sees it: its own while it leads, and another's, through the catalog, while it follows."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import Engine, func, select

from index.catalog.tables import catalog_state, documents
from index.ingestion.entry import Status
from index.ingestion.ingester import Ingester
from index.sources.config import SourceConfig

_UNREAD = select(func.count()).where(documents.c.status == Status.PENDING.value).scalar_subquery()


class Headway(NamedTuple):
    first_pass_done: bool
    unread: int


class Intake:
    def __init__(self, engine: Engine, sources: Sequence[SourceConfig], on_change: Callable[[], None]) -> None:
        self._engine = engine
        self._new_ingester = partial(Ingester, engine, sources, on_change)
        self._ingester = self._new_ingester()
        self.is_mine = False
        self._closing: set[asyncio.Task[None]] = set()

    @property
    def unread_here(self) -> int:
        return self._ingester.pending

    async def headway(self) -> Headway:
        if self.is_mine:
            return Headway(self._ingester.first_pass_done, self._ingester.pending)
        return await asyncio.to_thread(self._leaders_headway)

    async def scan(self) -> None:
        self.is_mine = True
        await self._ingester.scan()

    async def watch(self) -> None:
        """One term as the leader. Runs until cancelled."""
        self.is_mine = True
        try:
            await self._ingester.watch()
        finally:
            # What it remembers is out of date once another has led. Closing can be slow, so nobody waits for it.
            former, self._ingester, self.is_mine = self._ingester, self._new_ingester(), False
            closing = asyncio.create_task(former.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)

    def notice(self, source: str) -> None:
        self._ingester.notice(source)

    async def close(self) -> None:
        await asyncio.gather(self._ingester.close(), *self._closing)

    def _leaders_headway(self) -> Headway:
        with self._engine.connect() as connection:
            return Headway(*connection.execute(select(catalog_state.c.first_pass_done, _UNREAD)).one())
