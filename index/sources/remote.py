"""Any file system that fsspec can reach, such as S3."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from functools import cached_property
from typing import Any

import fsspec  # type: ignore[import-untyped]

from index.sources.config import SourceConfig
from index.sources.listing import File, Listing, Selection, describe, name_of
from index.sources.tree import Child, Folder, walk

# Each file system has its own names for these.
_VERSION_KEYS = ("ETag", "etag", "md5Hash", "generation", "sha", "CRC")
_TIME_KEYS = ("LastModified", "last_modified", "mtime", "updated", "modify", "created")


class RemoteSource:
    def __init__(self, config: SourceConfig) -> None:
        self._config = config

    def list(self, known: Mapping[str, str | None]) -> Listing:
        with _as_os_error():
            file_system, root = self._opened
            file_system.invalidate_cache()
        return walk(root, self._children, Selection(self._config))

    def read(self, file: File, limit: int) -> bytes:
        with _as_os_error(), self._opened[0].open(file.location, "rb") as stream:
            return bytes(stream.read(limit))

    def has(self, file: File) -> bool:
        return bool(self._opened[0].exists(file.location))

    def is_current(self, file: File) -> bool:
        return True  # object stores show only finished uploads; elsewhere the next poll sees a new stamp

    def reach(self) -> None:
        with _as_os_error():
            file_system, root = self._opened
            file_system.ls(root, detail=False)

    def close(self) -> None:
        """fsspec closes its own connections."""

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        options = {"use_listings_cache": False, **self._config.options}
        file_system, root = fsspec.url_to_fs(self._config.url, **options)
        return file_system, root

    def _children(self, folder: str) -> Iterator[Child]:
        with _as_os_error():
            entries = self._opened[0].ls(folder, detail=True)
        for entry in entries:
            location = entry["name"].rstrip("/")
            if location == folder.rstrip("/"):  # the empty object that stands for a folder
                continue
            if entry.get("islink") or entry["type"] == "link":
                yield name_of(location), "a link, which is not followed"
            elif entry["type"] == "directory":
                yield name_of(location), Folder(location)
            else:
                yield name_of(location), _file(entry)


def _file(entry: Mapping[str, Any]) -> File:
    marks = [entry[key] for key in (*_VERSION_KEYS, *_TIME_KEYS) if entry.get(key)]
    modified = next((mark.date() for mark in marks if isinstance(mark, datetime)), date.today())
    stamp = ":".join(map(str, [entry["size"], *(marks or [datetime.now()])]))
    return File(entry["name"], stamp, entry["size"] or 0, modified)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Every file system raises its own vendor's errors."""
    try:
        yield
    except Exception as error:
        raise OSError(0, describe(error)) from error
