"""Picks the kind of source. The libraries for remote ones are loaded only where they are used."""

from sqlalchemy import Engine

from index.sources.config import SourceConfig
from index.sources.folder import FolderSource
from index.sources.listing import Source
from index.sources.stored import StoredSource

POLL_SECONDS = {"folder": 5, "fsspec": 60, "web": 3600, "stored": 300}


def open_source(engine: Engine, config: SourceConfig) -> Source:
    if config.kind == "stored":
        return StoredSource(engine, config.id)
    if config.kind == "web":
        from index.sources.web import WebSource

        return WebSource(config)
    if config.kind == "fsspec":
        from index.sources.remote import RemoteSource

        return RemoteSource(config)
    return FolderSource(config)
