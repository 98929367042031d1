"""Picks the kind of source. The libraries for remote ones are loaded only where they are used."""

from index.sources.config import SourceConfig
from index.sources.folder import FolderSource
from index.sources.listing import Source

POLL_SECONDS = {"folder": 5, "fsspec": 60, "web": 3600}


def open_source(config: SourceConfig) -> Source:
    if config.kind == "web":
        from index.sources.web import WebSource

        return WebSource(config)
    if config.kind == "fsspec":
        from index.sources.remote import RemoteSource

        return RemoteSource(config)
    return FolderSource(config)
