"""Keeps the catalog in step with the sources.

Surveying, reading and committing run side by side, so a deletion or a new rule never waits for a file being read.
"""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from sqlalchemy import Engine, update

from index.catalog.tables import catalog_state
from index.ingestion.backlog import Backlog
from index.ingestion.loops import from_thread, persist, running
from index.ingestion.parsing.extract import Extract
from index.ingestion.parsing.outcome import Job, Outcome, attempt
from index.ingestion.parsing.reader import Reader
from index.ingestion.recording.lineage import restricted_namesakes
from index.ingestion.recording.record import record
from index.ingestion.recording.writer import BATCH_SIZE
from index.ingestion.surveying.sighting import time_to_settle
from index.ingestion.surveying.survey import Surveyor, adopt
from index.sources.config import STORED_SOURCES, SourceConfig
from index.sources.folder import FolderSource
from index.sources.opening import POLL_SECONDS, open_source
from index.sources.stored import stored_changes

_T = TypeVar("_T")

_PAUSE_SECONDS = 5
_IDLE_SECONDS = 60
_STORED_POLL_SECONDS = 0.5
_GATHER_SECONDS = 0.05
_PAUSE_PER_COST = 30  # listing a large source slows the answers that meet it; a restriction must not wait long either
_ROUNDS = 3  # a pass comes back this often to files that changed while they were read


class Ingester:
    def __init__(self, engine: Engine, sources: Sequence[SourceConfig], on_change: Callable[[], None]) -> None:
        sources = [*sources, *STORED_SOURCES.values()]
        if len({source.id for source in sources}) < len(sources):
            raise ValueError("two sources have the same id")
        self.first_pass_done = False
        self._engine = engine
        self._on_change = on_change
        self._surveyors = {config.id: Surveyor(engine, config, open_source(engine, config)) for config in sources}
        self._due = {config.id: asyncio.Event() for config in sources}
        self._surveyed = {config.id: asyncio.Event() for config in sources}  # all its changes are in the backlog
        self._surveying = {source: asyncio.Lock() for source in self._surveyors}
        self._is_watching = False
        self._backlog = Backlog()
        self._outcomes: asyncio.Queue[Outcome] = asyncio.Queue(BATCH_SIZE)
        cores = min(os.cpu_count() or 1, 4)
        self._readers = {Reader(): large for large in [False] * cores + [True] * max(1, cores // 2)}
        # Threads of its own: they wait on files for minutes, which must not use up those that serve questions.
        self._threads = ThreadPoolExecutor(len(self._readers) + 2 * len(sources) + 2, "ingestion")

    @property
    def pending(self) -> int:
        """Files seen but not yet read."""
        return len(self._backlog)

    async def scan(self) -> None:
        """One full pass over all sources. While `watch` runs, that does the reading."""
        await self._adopt()
        due = list(self._surveyors)
        for _ in range(_ROUNDS):
            await asyncio.gather(*map(self._survey, due))
            reading = [] if self._is_watching else self._reading_loops()
            async with running(reading) as loops, running([self._backlog.drained.wait]) as drained:
                done, _ = await asyncio.wait(loops + drained, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)  # raises what ended a loop
            due = [source for source, surveyed in self._surveyed.items() if not surveyed.is_set()]
        await self._note_drained()

    async def watch(self) -> None:
        """Runs until cancelled."""
        self._is_watching = True
        await persist(self._adopt)
        following = [partial(loop, source) for source in self._surveyors for loop in (self._poll, self._listen)]
        following.append(partial(self._listen_for_stored))
        async with running([partial(persist, loop) for loop in following]):
            with suppress(TimeoutError):  # what is restricted anywhere should be known before anything is read
                async with asyncio.timeout(_PAUSE_SECONDS):
                    await self._all_surveyed()
            async with running([partial(persist, loop) for loop in self._reading_loops()]):
                while True:
                    for _ in range(_ROUNDS):
                        await self._all_surveyed()
                        await self._backlog.drained.wait()
                    await persist(self._note_drained)
                    await asyncio.sleep(_PAUSE_SECONDS)

    def notice(self, source: str) -> None:
        """Something in the source has changed."""
        self._due[source].set()

    async def close(self) -> None:
        """Cancel `watch` first."""
        for reader in self._readers:
            await asyncio.to_thread(reader.close)
        for surveyor in self._surveyors.values():
            await asyncio.to_thread(surveyor.source.close)
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def _adopt(self) -> None:
        configs = [surveyor.config for surveyor in self._surveyors.values()]
        await self._in_thread(adopt, self._engine, configs, from_thread(self._on_change))

    async def _survey(self, source: str) -> None:
        async with self._surveying[source]:
            self._due[source].clear()
            self._backlog.add(await self._in_thread(self._surveyors[source].survey, from_thread(self._on_change)))
            self._surveyed[source].set()

    async def _all_surveyed(self) -> None:
        for surveyed in self._surveyed.values():
            await surveyed.wait()

    async def _poll(self, source: str) -> None:
        surveyor = self._surveyors[source]
        while True:
            started = time.monotonic()
            await self._survey(source)
            interval = surveyor.config.poll_seconds or POLL_SECONDS[surveyor.config.kind]
            pause = max(interval, 4 * (time.monotonic() - started), _PAUSE_PER_COST * surveyor.idle_seconds)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._due[source].wait()

    async def _listen(self, source: str) -> None:
        folder = self._surveyors[source].source
        stop = threading.Event()
        try:
            while isinstance(folder, FolderSource):
                with suppress(OSError, RuntimeError):  # polling covers a folder that cannot be watched
                    await self._in_thread(folder.watch, from_thread(self._due[source].set), stop)
                await asyncio.sleep(_IDLE_SECONDS)
        finally:
            stop.set()

    async def _listen_for_stored(self) -> None:
        """Any replica may store a file."""
        seen = None
        while True:
            if (changes := await self._in_thread(stored_changes, self._engine)) != seen:
                seen = changes
                for source in STORED_SOURCES:
                    self.notice(source)
            await asyncio.sleep(_STORED_POLL_SECONDS)

    def _reading_loops(self) -> list[Callable[[], Awaitable[None]]]:
        return [self._commit, *(partial(self._read, reader, large) for reader, large in self._readers.items())]

    async def _read(self, reader: Reader, large: bool) -> None:
        while True:
            try:
                async with asyncio.timeout(_IDLE_SECONDS):
                    job = await self._backlog.take(large=large)
            except TimeoutError:
                await self._in_thread(reader.rest)
                continue
            handed_on = False
            try:
                if outcome := await self._in_thread(self._attempt, job, reader):
                    await self._outcomes.put(outcome)
                    handed_on = True
            finally:
                if not handed_on:
                    self._give_back(job)

    def _give_back(self, job: Job) -> None:
        """The next survey finds the file again."""
        self._backlog.finish(job)
        self._surveyed[job.source_id].clear()
        self._due[job.source_id].set()

    def _attempt(self, job: Job, reader: Reader) -> Outcome | None:
        """None if the file was caught while it was being saved."""
        source = self._surveyors[job.source_id].source
        time.sleep(time_to_settle(job.file))
        outcome = attempt(job, source, reader, self._engine)
        if not job.is_new and not isinstance(outcome.result, Extract):
            time.sleep(time_to_settle(job.file, patience=3))
        return outcome if source.is_current(job.file) else None

    async def _commit(self) -> None:
        while True:
            batch = [await self._outcomes.get()]
            try:
                await asyncio.sleep(_GATHER_SECONDS)
                batch += [self._outcomes.get_nowait() for _ in range(self._outcomes.qsize())]
                await self._in_thread(self._record, [outcome for outcome in batch if self._backlog.holds(outcome.job)])
            except BaseException:
                for outcome in batch:
                    self._give_back(outcome.job)
                raise
            for outcome in batch:
                self._backlog.finish(outcome.job)
            self._on_change()

    def _record(self, outcomes: Sequence[Outcome]) -> None:
        # A file may have been moved here from a source that has not been surveyed since.
        with self._engine.connect() as connection:
            namesakes = restricted_namesakes(connection, [outcome.job.path for outcome in outcomes])
        departed = [document for document, source, path in namesakes if self._surveyors[source].has_lost(path)]
        record(self._engine, outcomes, departed)

    async def _note_drained(self) -> None:
        for surveyor in self._surveyors.values():
            await self._in_thread(surveyor.note_indexed)
        if not self.first_pass_done:
            await self._in_thread(self._tell_followers)
            self.first_pass_done = True
            self._on_change()

    def _tell_followers(self) -> None:
        with self._engine.begin() as connection:
            connection.execute(update(catalog_state).values(first_pass_done=True))

    async def _in_thread(self, function: Callable[..., _T], *arguments: object) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
