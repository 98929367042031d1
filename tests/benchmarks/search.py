"""Times `Library.gather` and its parts: python -m tests.benchmarks.search [COUNT [--keywords-only]]

Questions are embedded by the default model; the documents' vectors are random.
"""

import asyncio
import sys
import time
from collections import defaultdict

from index.catalog.database import open_database
from index.models.calibration import CalibratedEmbedder
from index.search.results import Query
from index.search.searcher import Searcher
from index.search.vectors import VectorIndex
from tests.benchmarks.corpus import corpus, peak_megabytes, questions, spread, store_stand_in_vectors
from tests.libraries import NO_MODELS, open_library

PARTS = {
    "keywords": (Searcher, "_by_keywords"),
    "embedding the question": (CalibratedEmbedder, "embed_queries"),
    "Milvus": (VectorIndex, "search"),
    "catalog and scoring": (Searcher, "_appraise"),
}
seconds = defaultdict(list)


def time_calls(label, owner, name):
    function = getattr(owner, name)

    def timed(*arguments):
        started = time.perf_counter()
        result = function(*arguments)
        seconds[label].append(time.perf_counter() - started)
        return result

    setattr(owner, name, timed)


async def ask(library):
    status = await library.status()
    print(f"{status.report.indexed} documents, {status.passages} passages, {status.excerpts} excerpts")
    print(f"in Milvus: {status.vector_excerpts}")
    for label, part in PARTS.items():
        time_calls(label, *part)
    for question in questions(60):
        started = time.perf_counter()
        await library.gather(Query(question))
        seconds["gather"].append(time.perf_counter() - started)
    for label, times in seconds.items():
        print(f"{label}: {spread(times)}")
    print(f"peak memory: {peak_megabytes()} MB")


async def measure(home):
    async with open_library(home / "data", docs=home / "docs", models=NO_MODELS) as library:
        if "--keywords-only" in sys.argv:
            await ask(library)
            return
    store_stand_in_vectors(open_database(f"sqlite:///{home}/data/catalog.db"), sys.maxsize)
    started = time.perf_counter()
    async with open_library(home / "data", docs=home / "docs") as library:
        print(f"loading the models and filling Milvus: {time.perf_counter() - started:.1f} s")
        await asyncio.sleep(10)  # Milvus Lite compacts in the background
        await ask(library)


if __name__ == "__main__":
    asyncio.run(measure(corpus()))
