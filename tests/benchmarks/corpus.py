"""The made-up documents and stand-in vectors that the benchmarks share. They are kept in the temporary folder."""

import random
import resource
import statistics
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from index.catalog.catalog import Catalog
from index.catalog.vector_store import VectorStore
from index.models.choice import ModelChoice
from index.models.loading import load_embedder
from index.models.ports import unit_length
from index.search.embeddings import Embeddings
from tests.sample_files import write_mixed_documents


def corpus():
    """A folder whose `docs` holds as many documents as the command line says."""
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    home = Path(tempfile.gettempdir(), "footnote-benchmarks", str(count))
    if not (home / "docs").exists():
        write_mixed_documents(home / "unfinished", count, seed=1)
        (home / "unfinished").rename(home / "docs")
    return home


def questions(count):
    chance = random.Random(1)
    english = "How many days do {} have to submit a {} request?"
    people, topics = ("managers", "interns", "new hires"), ("travel", "leave", "parking", "training", "overtime")
    return [
        english.format(chance.choice(people), chance.choice(topics))
        if number % 3
        else f"实习生的{chance.choice(('差旅', '休假', '停车', '培训'))}申请几天内要提交？"
        for number in range(count)
    ]


def random_vectors(count, dimension=384):
    return unit_length(np.random.default_rng().standard_normal((count, dimension), np.float32))


def store_stand_in_vectors(engine, documents):
    """Random vectors for the first documents, stored as the default model's. Embedding them would take an hour."""
    choice, catalog = ModelChoice(), Catalog(engine)
    embeddings = Embeddings(VectorStore(engine), load_embedder(choice), choice.vector_space)
    dimension = embeddings.embedder.dimension
    embeddings.embedder = SimpleNamespace(
        dimension=dimension, embed_passages=lambda texts: random_vectors(len(texts), dimension)
    )
    position = 0
    while documents > 0 and (changes := catalog.changes(position, min(documents, 100))):
        _, missing = embeddings.known(stored for change in changes for stored in change.passages)
        embeddings.embed(missing)
        position, documents = changes[-1].revision, documents - len(changes)


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return f"p50 {1000 * cuts[9]:.0f} ms, p95 {1000 * cuts[18]:.0f} ms (n={len(seconds)})"


def peak_megabytes(whose=resource.RUSAGE_SELF):
    return resource.getrusage(whose).ru_maxrss // 1024
