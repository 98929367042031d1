"""Times Milvus Lite alone as it grows, on random vectors: python -m tests.benchmarks.milvus [ENTRIES [HNSW]]"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from index.access import Scope
from index.search.vectors import VectorIndex
from tests.benchmarks.corpus import peak_megabytes, random_vectors, spread

ENTRIES_PER_DOCUMENT, DOCUMENTS_PER_CALL, CALLS_PER_STEP = 50, 40, 25
DOCUMENT = SimpleNamespace(scope=Scope())


def change(number):
    return SimpleNamespace(
        document_id=number, revision=number, passages=[SimpleNamespace(id=number, document=DOCUMENT)]
    )


def use_index(index, kind):
    client = index._client
    client.release_collection(index.name)
    client.drop_index(index.name, client.list_indexes(index.name)[0])
    indexes = client.prepare_index_params()
    indexes.add_index("vector", index_type=kind, metric_type="IP")
    client.create_index(index.name, indexes, sync=False)
    client.load_collection(index.name)


def until_idle():
    """Lite compacts and builds its index in the background."""
    before = -1.0
    while (used := resource.getrusage(resource.RUSAGE_SELF).ru_utime) - before > 0.05:
        before = used
        time.sleep(0.5)


def search_times(index, barred_scopes):
    for query in random_vectors(20):
        started = time.perf_counter()
        index.search(query[None], barred_scopes, 60)
        yield time.perf_counter() - started


def measure(index, entries):
    for first in range(1, entries // ENTRIES_PER_DOCUMENT // DOCUMENTS_PER_CALL, CALLS_PER_STEP):
        started = time.perf_counter()
        for number in range(first, first + CALLS_PER_STEP):
            numbers = range(number * DOCUMENTS_PER_CALL, (number + 1) * DOCUMENTS_PER_CALL)
            vectors = {n: random_vectors(ENTRIES_PER_DOCUMENT) for n in numbers}
            for step in index.steps_to_add([change(n) for n in numbers], vectors):
                step()
        adding = time.perf_counter() - started
        until_idle()
        plain, filtered = (spread(list(search_times(index, barred))) for barred in ([], ["another scope"]))
        print(f"{index.count()} entries: added in {adding:.1f} s; peak {peak_megabytes()} MB")
        print(f"  search {plain}; with a barred scope {filtered}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        vectors = VectorIndex(Path(scratch, "milvus.db"), "benchmark", "random", 384)
        if sys.argv[2:]:
            use_index(vectors, sys.argv[2])
        measure(vectors, int(sys.argv[1]) if sys.argv[1:] else 300_000)
        vectors.close()
