"""The files waiting to be read, in the order that serves people best."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

from index.ingestion.parsing.outcome import Job

LARGE_BYTES = 512 * 1024  # larger files have their own readers, so that a long scan does not hold up an edit

_Key = tuple[str, str]
_Ranked = tuple[tuple[bool, int, int], int, Job]


class Backlog:
    def __init__(self) -> None:
        self.drained = asyncio.Event()
        self.drained.set()
        self._jobs: dict[_Key, Job] = {}
        self._queues: dict[bool, asyncio.PriorityQueue[_Ranked]] = defaultdict(asyncio.PriorityQueue)
        self._tickets = count()
        self._restricted_sizes: Counter[int] = Counter()
        self._parked: dict[int, list[_Ranked]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, jobs: Iterable[Job]) -> None:
        """Edits come first, then the latest arrivals, small ones before large ones."""
        recency = -next(self._tickets)
        for job in jobs:
            if earlier := self._jobs.get(_key(job)):
                if earlier.file == job.file:
                    continue
                self.finish(earlier)
            self._jobs[_key(job)] = job
            self._restricted_sizes[job.file.size] += job.restricted
            self._enqueue(((job.is_new, recency, job.file.size), next(self._tickets), job))
            self.drained.clear()

    async def take(self, *, large: bool) -> Job:
        while True:
            ranked = await self._queues[large].get()
            job = ranked[-1]
            if not self.holds(job):
                continue
            if job.restricted or not self._restricted_sizes[job.file.size]:
                return job
            # It may be a copy of a restricted file, which must be known first.
            self._parked[job.file.size].append(ranked)

    def holds(self, job: Job) -> bool:
        """False once a newer state of the file has taken its place."""
        return self._jobs.get(_key(job)) is job

    def finish(self, job: Job) -> None:
        if not self.holds(job):
            return
        del self._jobs[_key(job)]
        self._restricted_sizes[job.file.size] -= job.restricted
        if not self._restricted_sizes[job.file.size]:
            for ranked in self._parked.pop(job.file.size, ()):
                self._enqueue(ranked)
        if not self._jobs:
            self.drained.set()

    def _enqueue(self, ranked: _Ranked) -> None:
        self._queues[ranked[-1].file.size > LARGE_BYTES].put_nowait(ranked)


def _key(job: Job) -> _Key:
    return job.source_id, job.path
