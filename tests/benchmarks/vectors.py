"""Milvus Lite beside packed files, on random vectors: python -m tests.benchmarks.vectors [ENTRIES...]

Given a deployment's SQLite file instead, it tells how many of its real vectors' nearest neighbours packing loses.
"""

import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from index.access import Scope
from index.search.milvus import MilvusEntries
from index.search.packed import PackedEntries
from tests.benchmarks.corpus import peak_megabytes, random_vectors, spread

ENTRIES_PER_DOCUMENT, DOCUMENTS_PER_CALL, HITS = 50, 40, 60
OPEN, RESTRICTED = Scope(), Scope((("slack:U1",),))


def add(entries, vectors):
    """Each is a document of one passage, under its number. One in ten is restricted."""
    changes = []
    for number in vectors:
        stored = SimpleNamespace(id=number, document=SimpleNamespace(scope=OPEN if number % 10 else RESTRICTED))
        changes.append(SimpleNamespace(document_id=number, revision=number, passages=[stored]))
    for step in entries.steps_to_add(changes, vectors):
        step()


def until_idle():
    """Lite compacts in the background."""
    before = -1.0
    while (used := time.process_time()) - before > 0.05:
        before = used
        time.sleep(0.5)


def time_searches(kind, count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "milvus.db")
        entries = PackedEntries(folder) if kind == "packed" else MilvusEntries(folder, "entries", "entries", 384)
        entries.prepare()
        for first in range(0, count // ENTRIES_PER_DOCUMENT, DOCUMENTS_PER_CALL):
            add(entries, {n: random_vectors(ENTRIES_PER_DOCUMENT) for n in range(first, first + DOCUMENTS_PER_CALL)})
        until_idle()
        seconds = []
        for query in random_vectors(20):
            started = time.perf_counter()
            entries.nearest(query, [RESTRICTED.key], HITS)
            seconds.append(time.perf_counter() - started)
        print(f"{kind}, {entries.count()} entries: {spread(seconds)}; peak {peak_megabytes()} MB", flush=True)
        entries.close()


def compare_with_exact(file):
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT vector FROM vectors WHERE model = (SELECT max(model) FROM vectors)")
        vectors = np.array([np.frombuffer(vector, "<f2") for (vector,) in rows], np.float32)
    queries, vectors = np.split(np.random.default_rng(1).permutation(vectors), [200])
    add(entries := PackedEntries(Path("unsaved")), dict(enumerate(vectors[:, None])))
    pairs = [(np.argsort(-(vectors @ query)), entries.nearest(query, [], HITS)) for query in queries]
    for best in (10, HITS):
        share = np.mean([np.isin(exact[:best], found) for exact, found in pairs])
        print(f"Among {len(vectors)} vectors, the {HITS} that it finds hold {share:.1%} of the nearest {best}.")


if __name__ == "__main__":
    if sys.argv[1:] and not sys.argv[1].isdigit():
        compare_with_exact(sys.argv[1])
    else:
        for size in map(int, sys.argv[1:] or [50_000, 200_000]):
            for name in ("Lite", "packed"):
                with ProcessPoolExecutor(1) as process:  # so that each has a peak of its own
                    process.submit(time_searches, name, size).result()
