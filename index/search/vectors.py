"""Nearest excerpts by meaning: on a Milvus server, in Milvus Lite, or packed once they are too many for Lite."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from index.breaker import Breaker
from index.models.ports import Vectors
from index.search import packed
from index.search.packed import PackedEntries

if TYPE_CHECKING:
    from index.search.milvus import MilvusEntries  # slow to import

_PACKED = "packed"  # within Lite's folder, so that there is one thing to delete


class Census(NamedTuple):
    key: str
    entries: int


class VectorIndex:
    def __init__(self, location: Path | str, catalog_id: str, space: str, dimension: int) -> None:
        """A path is a folder of this process's own; a string is a server's URI."""
        self.breaker = Breaker("Milvus")
        self.is_shared = not isinstance(location, Path)
        self.name = _prefix(catalog_id) + _digest(f"{space}|{dimension}")
        self._location = location
        self._dimension = dimension
        self.entries: MilvusEntries | PackedEntries
        if folder := _packed_in(location):
            self.entries = PackedEntries(folder / self.name)
        else:
            from index.search import milvus

            self.entries = milvus.MilvusEntries(location, _prefix(catalog_id), self.name, dimension)
        self.key = _key(location, self.name)
        if not self.is_shared:  # on a server that is for the leader to do
            self.entries.prepare()

    @property
    def is_lite(self) -> bool:
        return not self.is_shared and not isinstance(self.entries, PackedEntries)

    def leave_lite(self) -> None:
        """For good. The index is then empty."""
        folder = Path(self._location)
        lite, self.entries = self.entries, PackedEntries(folder / _PACKED / self.name)
        lite.close()
        shutil.rmtree(folder)
        self.entries.prepare()

    def exists(self) -> bool:
        return self.entries.exists()

    def try_out(self) -> None:
        self.breaker.allow_trial()
        self.search(np.eye(1, self._dimension, dtype=np.float32), [], 1)

    def count(self) -> int:
        with self.breaker:
            return self.entries.count()

    def search(self, queries: Vectors, barred_scopes: Collection[str], limit: int) -> list[list[int]]:
        """For each query, the passages that its nearest `limit` excerpts belong to, best first."""
        with self.breaker:
            return [list(dict.fromkeys(self.entries.nearest(query, barred_scopes, limit))) for query in queries]

    def close(self) -> None:
        self.entries.close()


def census(location: Path | str, catalog_id: str) -> Census | None:
    """What the catalog's vector index holds, if it has one. This needs no model."""
    if folder := _packed_in(location):
        found = packed.census(folder, _prefix(catalog_id))
    else:
        from index.search import milvus

        found = milvus.census(location, _prefix(catalog_id))
    return Census(_key(location, found[0]), found[1]) if found else None


def release(path: Path) -> None:
    """Lets go of a folder that could not be opened."""
    from index.search import milvus

    milvus.release(path)


def _packed_in(location: Path | str) -> Path | None:
    return location / _PACKED if isinstance(location, Path) and (location / _PACKED).is_dir() else None


def _prefix(catalog_id: str) -> str:
    return f"footnote_{_digest(catalog_id)}_"


def _key(location: Path | str, name: str) -> str:
    """What the catalog keeps an index's position under: a server and each replica's folder have one of this name."""
    if not isinstance(location, Path):
        return f"{name}@{_digest(re.sub('//[^/]*@', '//', location, count=1))}"  # a new password is no new server
    identity = location.with_suffix(".id")  # replicas in containers all have the same path
    if not identity.exists():
        identity.write_text(uuid.uuid4().hex)
    return f"{name}@{_digest(identity.read_bytes().hex())}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
