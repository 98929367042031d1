"""Times work as its user waits for it, and the answers that others get meanwhile."""

import asyncio
import itertools
import re
import statistics
import time
from pathlib import Path

from tests.benchmarks.corpus import questions

_PAUSE_SECONDS = 0.3  # between one answer and the next question


class Stopwatch:
    def __init__(self, service, slack, database, docs):
        self.service, self.slack, self.database, self.docs = service, slack, database, docs
        self.questions = questions(time.time())
        self._asked = itertools.count()

    def one(self, query):
        return self.database.execute(query).fetchone()[0]

    async def ask(self):
        """Every fifth question is another person's, whom Slack has to be asked about. All have a history."""
        await self.service.ask(next(self.questions), user=f"slack:U{1000 + next(self._asked) // 5}")

    async def time(self, label, work, runs=3):
        """The median, and the slowest."""
        seconds = [await seconds_for(work()) for _ in range(runs)]
        report(label, statistics.median(seconds), f"slowest of {runs}: {max(seconds):.2f} s" if runs > 1 else "")

    async def beside_answers(self, label, work):
        """The work may return its own measure of the seconds that it took."""
        started, working, answers, ends = time.perf_counter(), asyncio.ensure_future(work), [], []
        working.add_done_callback(lambda _: ends.append(time.perf_counter()))
        while not ends:
            answers.append(await seconds_for(self.ask()))
            await asyncio.wait([working], timeout=_PAUSE_SECONDS)
        seconds = working.result() if isinstance(working.result(), float) else ends[0] - started
        middle, slowest = statistics.median(answers), max(answers)
        report(label, seconds, f"{len(answers)} answers meanwhile: median {middle:.2f} s, slowest {slowest:.2f} s")


async def seconds_for(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def report(label, seconds, remark=""):
    print(f"{seconds:7.2f} s  {label:52}{remark}".rstrip(), flush=True)


def megabytes(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    now, peak = (int(re.search(rf"{figure}:\s+(\d+)", status)[1]) // 1024 for figure in ("VmRSS", "VmHWM"))
    return f"{now} MB resident, peak {peak} MB"


def processor_seconds(service):
    user, system = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / 100
