"""Times each command, page, route and job of a real `footnote serve`, on Linux. docs/timings.md has the method.

python -m tests.benchmarks.everything small|large [PART...]
"""

import asyncio
import shutil
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import aiohttp

from tests.benchmarks.everything import commands, jobs, routes
from tests.benchmarks.everything.deployment import SIZES, built, connect, serving
from tests.benchmarks.everything.stopwatch import Stopwatch, megabytes, report

WHILE_SERVING = {
    "api": routes.api,
    "pages": routes.pages,
    "commands": commands.everyday,
    "jobs": jobs.each,
    "forms": routes.forms,
    "removal": commands.removal,
    "rebuilding": commands.rebuilding,
}
WHEN_STOPPED = {"stopped": commands.without_service, "restoring": commands.restoring, "moving": commands.moving}
SLOW = ("rebuilding", "restoring", "moving")  # only if they are named


async def start_up(watch):
    service = watch.service
    for label, path, has_come in (
        ("the port is open", "/healthz", lambda _: True),
        ("ready", "/readyz", lambda progress: progress["ready"]),
    ):
        while not await _is_so(service, path, has_come):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        report(f"start: {label}", time.perf_counter() - service.started_at)
    await watch.ask()
    report("start: first answer", time.perf_counter() - service.started_at)
    await service.wait_until_indexed()
    report("start: indexes checked", time.perf_counter() - service.started_at, megabytes(service))


async def _is_so(service, path, has_come):
    assert service.process.returncode is None, service.log.read_text()
    with suppress(aiohttp.ClientConnectionError):
        async with aiohttp.request("GET", service.url + path) as response:
            return has_come(await response.json())


async def measure(size, parts, data):
    docs, original = await built(size)
    await asyncio.to_thread(shutil.copytree, original, data, ignore=shutil.ignore_patterns("serve.log"))
    with closing(connect(data)) as database:
        jobs.hold_all(database)
        async with serving(docs, data) as (service, slack):
            await start_up(watch := Stopwatch(service, slack, database, docs))
            for part in (part for part in WHILE_SERVING if part in parts):
                await WHILE_SERVING[part](watch)
            memory, started = megabytes(service), time.perf_counter()
        report("stop", time.perf_counter() - started, f"before it: {memory}")
        for part in (part for part in WHEN_STOPPED if part in parts):
            await WHEN_STOPPED[part](watch)
    for line in service.log.read_text().splitlines():
        if '"level": "ERROR"' in line:
            print(line[:200], "…", line[-200:])


if __name__ == "__main__":
    known, (size, *named) = [*WHILE_SERVING, *WHEN_STOPPED], sys.argv[1:] or [None]
    if size not in SIZES or not set(named) <= set(known):
        sys.exit(f"{__doc__}\nThe parts: {', '.join(known)}")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(size, named or set(known) - set(SLOW), Path(scratch, "data")))
