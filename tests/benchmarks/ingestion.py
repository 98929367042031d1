"""Times reading and keyword indexing, then single changes: python -m tests.benchmarks.ingestion [COUNT]"""

import asyncio
import shutil
import time

from index.search.results import Query
from tests.benchmarks.corpus import corpus, peak_megabytes
from tests.libraries import NO_MODELS, open_library


async def timed(label, work):
    started = time.perf_counter()
    await work
    print(f"{label}: {time.perf_counter() - started:.2f} s")


async def until_found(library, expected):
    while [(hit.document.path, hit.passage.text) for hit in (await library.gather(Query("zither"))).hits] != expected:  # noqa: ASYNC110
        await asyncio.sleep(0.05)


async def measure(home):
    started = time.perf_counter()
    async with open_library(home / "data", docs=home / "docs", models=NO_MODELS) as library:
        print(f"reading and keyword indexing: {time.perf_counter() - started:.1f} s")
        print(f"peak memory without the reading processes: {peak_megabytes()} MB")
        status = await library.status()
        print(f"{status.report.indexed} indexed, {len(status.report.problems)} problems")
        print(f"{status.keyword_passages} of {status.passages} passages, {status.excerpts} excerpts")
        await timed("a pass that finds nothing new", library.refresh())

        watching = asyncio.create_task(library.keep_in_step())
        await asyncio.sleep(3)
        file, renamed = home / "docs" / "a.md", home / "docs" / "b.md"
        for label, change, expected in (
            ("new file", lambda: file.write_text("One zither."), [("a.md", "One zither.")]),
            ("edit", lambda: file.write_text("No zither."), [("a.md", "No zither.")]),
            ("rename", lambda: file.rename(renamed), [("b.md", "No zither.")]),
            ("deletion", renamed.unlink, []),
        ):
            change()
            await timed(f"{label}, until search shows it", until_found(library, expected))
        watching.cancel()
        await asyncio.wait([watching])


if __name__ == "__main__":
    folder = corpus()
    shutil.rmtree(folder / "data", ignore_errors=True)
    asyncio.run(measure(folder))
