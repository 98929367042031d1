"""The made-up documents, questions and vectors that the benchmarks share. They are kept in the temporary folder."""

import itertools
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

GENERATED = "department-"  # how the path of each generated document begins


def corpus(count=None):
    """A folder whose `docs` holds that many documents, or as many as the command line says. A tenth is restricted."""
    count = count or (int(sys.argv[1]) if sys.argv[1:] else 2000)
    home = Path(tempfile.gettempdir(), "footnote-benchmarks", str(count))
    if not (home / "docs").exists():
        write_mixed_documents(home / "unfinished", count, seed=1)
        for number, folder in enumerate(sorted((home / "unfinished").iterdir())):
            rules = f'department = "D{number % 20}"\nowner = "slack:U{number % 50}"\nreview_every = "1 year"\n'
            readers = f'readers = ["slack-group:S{number}"]\n' if number % 10 == 9 else ""
            (folder / "_footnote.toml").write_text(rules + readers)
        (home / "unfinished").rename(home / "docs")
    return home


def questions(seed):
    """Without end, and hardly two alike, so that no cache answers them. A third are in Chinese."""
    chance = random.Random(seed)
    forms = (
        ("How many days do {} have to submit a {} request of {} dollars?", "managers interns", "travel leave parking"),
        ("Can I claim a {} in {} that costs {} dollars?", "hotel taxi dinner", "London Denver Toronto"),
        ("{}的{}申请超过{}元，几天内要提交？", "实习生 新员工 部门经理", "差旅 休假 停车 培训"),
        ("Does the company pay for my {} {} after {} days here?", "dog's aunt's", "wedding dentist kayak"),
        ("How much {} do I get in {} after {} days?", "vacation sick-leave parental-leave", "Canada Colorado"),
        ("去{}出差，{}花了{}元能报销吗？", "上海 北京 成都", "住宿 打车 吃饭"),
    )
    for form, *blanks in itertools.cycle(forms):
        yield form.format(*(chance.choice(words.split()) for words in blanks), chance.randint(20, 900))


def random_vectors(count, dimension=384):
    return unit_length(np.random.default_rng().standard_normal((count, dimension), np.float32))


def store_stand_in_vectors(engine):
    """Random vectors for the generated documents, stored as the default model's. Embedding them would take hours."""
    choice, catalog = ModelChoice(), Catalog(engine)
    embeddings = Embeddings(VectorStore(engine), load_embedder(choice), choice.vector_space)
    dimension = embeddings.embedder.dimension
    embeddings.embedder = SimpleNamespace(
        dimension=dimension, embed_passages=lambda texts: random_vectors(len(texts), dimension)
    )
    position = 0
    while changes := catalog.changes(position, 1000):
        passages = (stored for change in changes for stored in change.passages)
        embeddings.embed(embeddings.known(each for each in passages if each.document.path.startswith(GENERATED))[1])
        position = changes[-1].revision


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return f"p50 {1000 * cuts[9]:.0f} ms, p95 {1000 * cuts[18]:.0f} ms (n={len(seconds)})"


def peak_megabytes(whose=resource.RUSAGE_SELF):
    return resource.getrusage(whose).ru_maxrss // 1024
