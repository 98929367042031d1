"""A local folder or a mounted drive."""

import logging
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from pathlib import Path
from threading import Event

from watchfiles import watch

from index.sources.config import SourceConfig
from index.sources.listing import File, Listing, Selection, name_of
from index.sources.tree import RULE_FILE, Child, Folder, is_clutter, walk

_LAST_TIMESTAMP = 2**33


class FolderSource:
    def __init__(self, config: SourceConfig) -> None:
        self._root = config.location
        self._selection = Selection(config)

    def list(self, known: Mapping[str, str | None]) -> Listing:
        listing = walk(self._root, _children, self._selection)
        if listing.reaches(""):
            status = Path(self._root).stat()
            listing.identity = f"{status.st_dev}:{status.st_ino}"
        return listing

    def read(self, file: File, limit: int) -> bytes:
        # It may have been replaced with a link or a pipe since it was listed.
        with os.fdopen(os.open(file.location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            return stream.read(min(file.size + 1, limit))

    def has(self, file: File) -> bool:
        return os.path.lexists(file.location)

    def is_current(self, file: File) -> bool:
        try:
            return _stamp(Path(file.location).lstat()) == file.stamp
        except OSError:
            return False

    def reach(self) -> None:
        with os.scandir(self._root) as entries:
            next(entries, None)

    def close(self) -> None:
        """Nothing is held open."""

    def watch(self, on_event: Callable[[], object], stop: Event) -> None:
        """Blocks until stopped. Network drives send no events."""
        logging.getLogger("watchfiles").setLevel(logging.WARNING)  # it would log the names of restricted files
        for _ in watch(
            self._root,
            watch_filter=lambda _, path: not is_clutter(name_of(path)),
            debounce=1000,
            step=200,
            stop_event=stop,
            force_polling=False,
            ignore_permission_denied=True,
        ):
            on_event()


def _children(folder: str) -> Iterator[Child]:
    device = Path(folder).stat().st_dev
    with os.scandir(folder) as entries:
        for entry in entries:
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode):
                yield entry.name, Folder(entry.path, is_mount=status.st_dev != device)
            elif stat.S_ISREG(status.st_mode) or entry.name == RULE_FILE:  # a linked one fails to open, and withholds
                modified = date.fromtimestamp(min(max(status.st_mtime, 0), _LAST_TIMESTAMP))
                yield entry.name, File(entry.path, _stamp(status), status.st_size, modified, status.st_ctime)
            elif stat.S_ISLNK(status.st_mode):
                yield entry.name, "a link, which is not followed"


def _stamp(status: os.stat_result) -> str:
    # Copying tools preserve the modification time, but cannot preserve the change time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
