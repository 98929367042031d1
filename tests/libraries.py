"""A real library on a scratch folder."""

from contextlib import asynccontextmanager

from index.catalog.database import open_database
from index.library import Library
from index.models.choice import ModelChoice
from index.sources.config import SourceConfig

NO_MODELS = ModelChoice(embedder="/no/such/embedder", reranker="/no/such/reranker")


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


@asynccontextmanager
async def open_library(folder, files=None, models=None, docs=None, milvus_uri=None, database_url=None):
    """Writes the files into folder/docs, and indexes them into folder/catalog.db and folder/indexes."""
    docs = docs or folder / "docs"
    for path in (docs, folder / "indexes"):
        path.mkdir(parents=True, exist_ok=True)
    write_files(docs, files or {})
    engine = open_database(database_url or f"sqlite:///{folder / 'catalog.db'}")
    sources = [SourceConfig(id="docs", url=str(docs))]
    try:
        async with Library(engine, folder / "indexes", sources, models or ModelChoice(), milvus_uri) as library:
            await library.refresh()
            yield library
    finally:
        engine.dispose()
