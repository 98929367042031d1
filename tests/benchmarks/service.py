"""Memory and latency of `footnote serve` while it embeds, on Linux: python -m tests.benchmarks.service [COUNT]

All but the last documents start with random vectors. The service fills Milvus with those, then embeds the rest.
"""

import asyncio
import re
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import aiohttp

from index.catalog.database import open_database
from tests.benchmarks.corpus import corpus, questions, spread, store_stand_in_vectors
from tests.end_to_end.service import Service
from tests.libraries import NO_MODELS, open_library

REALLY_EMBEDDED = 80


def megabytes(pid, figure):
    return int(re.search(rf"{figure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


async def prepare(docs, data):
    async with open_library(data, docs=docs, models=NO_MODELS) as library:
        documents = (await library.status()).report.indexed
    engine = open_database(f"sqlite:///{data}/catalog.db")
    store_stand_in_vectors(engine, documents - REALLY_EMBEDDED)
    engine.dispose()
    shutil.move(data / "catalog.db", data / "footnote.db")


async def documents_to_go(service):
    with suppress(aiohttp.ClientConnectionError):
        async with aiohttp.request("GET", f"{service.url}/readyz") as response:
            progress = await response.json()
            return progress["indexing"] if progress["ready"] and not progress["loading"] else None


async def ask_while(label, service, goes_on, pause):
    seconds, started = [], time.perf_counter()
    for question in questions(300):
        asked = time.perf_counter()
        await service.ask(question)
        seconds.append(time.perf_counter() - asked)
        await asyncio.sleep(pause)
        if len(seconds) > 1 and not goes_on(await documents_to_go(service), len(seconds)):
            break
    now, peak = (megabytes(service.process.pid, figure) for figure in ("VmRSS", "VmHWM"))
    print(f"{label}, {time.perf_counter() - started:.0f} s: {spread(seconds)}; resident {now} MB, peak {peak} MB")


async def measure(docs, home):
    await prepare(docs, home / ".footnote")
    service = Service(home, FOOTNOTE_USER_TURNS_PER_MINUTE="1000")
    await service.start("--docs", docs)
    try:
        async with asyncio.timeout(120):
            while await documents_to_go(service) is None:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        await ask_while("filling Milvus", service, lambda to_go, _: to_go > REALLY_EMBEDDED, pause=3)
        await ask_while("embedding", service, lambda to_go, asked: to_go and asked < 20, pause=2)
        await service.wait_until_indexed()
        await ask_while("idle", service, lambda _, asked: asked < 20, pause=0)
    finally:
        await service.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(corpus() / "docs", Path(scratch)))
