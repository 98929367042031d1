"""Times reading mixed files into the catalog: python -m tests.benchmarks.ingestion [COUNT]"""

import asyncio
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from index.catalog.catalog import Catalog
from index.catalog.database import open_database
from index.ingestion.ingester import Ingester
from index.ingestion.report import report
from index.sources.config import SourceConfig
from tests.sample_files import write_mixed_documents


async def timed(label, work):
    started = time.perf_counter()
    await work
    print(f"{label}: {time.perf_counter() - started:.2f} s")


async def until_changed(catalog, revision):
    while catalog.state().revision < revision:  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def measure(folder, database):
    engine = open_database(f"sqlite:///{database}")
    catalog = Catalog(engine)
    ingester = Ingester(engine, [SourceConfig(id="docs", url=str(folder))], lambda: None)
    await timed("first scan", ingester.scan())
    await timed("idle scan", ingester.scan())
    found, totals = report(engine), catalog.totals()
    print(f"{found.indexed} indexed, {len(found.problems)} problems, {totals.passages} passages")

    watching = asyncio.create_task(ingester.watch())
    await asyncio.sleep(3)
    file = folder / "edited.md"
    for label, change, revisions in (
        ("new file", lambda: file.write_text("Leave is 15 days."), 1),
        ("edit", lambda: file.write_text("Leave is 20 days."), 1),
        ("rename", lambda: file.rename(folder / "renamed.md"), 2),
        ("deletion", (folder / "renamed.md").unlink, 1),
    ):
        revision = catalog.state().revision + revisions
        change()
        await timed(label, until_changed(catalog, revision))
    watching.cancel()
    await asyncio.gather(watching, return_exceptions=True)
    await ingester.close()

    lookups = []
    for _ in range(200):
        ids = random.sample(range(1, totals.passages), 60)
        started = time.perf_counter()
        catalog.passages(ids)
        lookups.append(time.perf_counter() - started)
    print(f"60 passages by id: {statistics.median(lookups) * 1000:.1f} ms")
    print(f"peak memory without the readers: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        documents = Path(scratch, "docs")
        documents.mkdir()
        write_mixed_documents(documents, int(sys.argv[1]) if sys.argv[1:] else 2000, seed=1)
        asyncio.run(measure(documents, Path(scratch, "catalog.db")))
