"""What a source holds at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

from pathspec import GitIgnoreSpec

from index.sources.config import SourceConfig


@dataclass(frozen=True, slots=True)
class File:
    location: str  # how its source finds it
    stamp: str  # changes whenever the content may have
    size: int
    modified: date
    changed_at: float = 0  # on this machine's clock, for sources in which a file can be seen half-saved
    url: str | None = None
    readers: tuple[str, ...] | None = None  # for sources that keep them with the file


@dataclass
class Listing:
    """Paths are relative to the source, with forward slashes; "" is the source itself."""

    files: dict[str, File] = field(default_factory=dict)
    rule_files: dict[str, File] = field(default_factory=dict)
    unreachable: dict[str, str] = field(default_factory=dict)  # why nothing is known at and below a path
    notes: list[str] = field(default_factory=list)
    identity: str | None = None  # of the folder itself; differs once the drive is unmounted
    mounts: set[str] = field(default_factory=set)  # folders that are on another drive than their parent
    empty_folders: set[str] = field(default_factory=set)
    is_certain: bool = False  # no outage could make it look empty
    looks_unmounted: bool = False

    def reaches(self, path: str) -> bool:
        return self.unreachable.keys().isdisjoint([*folders_above(path), path])


class Source(Protocol):
    """All methods block. `read` and `reach` raise OSError."""

    def list(self, known: Mapping[str, str | None]) -> Listing:
        """`known` has the paths that were there last time, with their URLs."""

    def read(self, file: File, limit: int) -> bytes: ...

    def has(self, file: File) -> bool: ...

    def is_current(self, file: File) -> bool:
        """Whether the file is still as it was listed."""

    def reach(self) -> None:
        """The least request that shows whether it can be listed."""

    def close(self) -> None: ...


class Selection:
    """A source's include and exclude patterns. Case is ignored, as on the drives that people keep documents on."""

    def __init__(self, config: SourceConfig) -> None:
        self._include = GitIgnoreSpec.from_lines(map(str.casefold, config.include))
        self._exclude = GitIgnoreSpec.from_lines(map(str.casefold, config.exclude))

    def excludes(self, path: str) -> bool:
        return bool(self._exclude) and self._exclude.match_file(path.casefold())

    def takes(self, path: str) -> bool:
        return not self.excludes(path) and (not self._include or self._include.match_file(path.casefold()))


def folders_above(path: str) -> list[str]:
    """From the top: "", "a" and "a/b" for "a/b/c.md"."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts))]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def describe(error: Exception) -> str:
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
