"""What the search tests ask of a library."""

import asyncio
from contextlib import asynccontextmanager

from index.catalog.database import open_database
from index.library import Library
from index.search.results import Query
from index.sources.config import SourceConfig
from tests.libraries import write_files

HANDBOOK = {
    "leave.md": "# Leave\n\n## Vacation\n\nVacation is 15 days.\n\n## Illness\n\nIllness needs a doctor's note.",
    "travel.md": "# Travel\n\nThe hotel cap is 150 euros.",
    "parking.md": "# Parking\n\nThe garage opens at seven.",
}


@asynccontextmanager
async def library_as_left(folder, models, files=None):
    """As `open_library`, but nothing is indexed or loaded yet."""
    write_files(folder / "docs", files or {})
    engine = open_database(f"sqlite:///{folder / 'catalog.db'}")
    async with Library(
        engine, folder / "indexes", [SourceConfig(id="docs", url=str(folder / "docs"))], models
    ) as library:
        yield library
    engine.dispose()


async def paths(library, text, **details):
    return [hit.document.path for hit in (await library.gather(Query(text, **details))).hits]


async def by_keywords(library, text):
    return [hit.document.path for hit in (await library.gather(Query(text))).hits if hit.keywords]


def by_vectors(library, text):
    """The texts of the passages that Milvus itself gives, nearest first; None for one that the catalog lacks."""
    semantics = library._searcher.semantics
    [ids] = semantics.index.search(semantics.embeddings.embedder.embed_queries([text]), [], 1000)
    found = library.catalog.passages(ids)
    return [found[id_].passage.text if id_ in found else None for id_ in ids]


async def assert_in_step(library):
    """Both indexes hold each of the catalog's passages, and nothing else."""
    status = await library.status()
    assert status.agree and not status.problems and not status.indexing, status
    passages = [stored for change in library.catalog.changes(0, 10_000) for stored in change.passages]
    assert sorted(by_vectors(library, "any"), key=str) == sorted(stored.passage.text for stored in passages)
    assert all(stored.id in library._keywords.search(stored.passage.text, [], 1000) for stored in passages)


@asynccontextmanager
async def keeping_in_step(library):
    task = asyncio.create_task(library.keep_in_step())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
