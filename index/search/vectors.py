"""Nearest excerpts by meaning, in Milvus."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pymilvus import DataType, MilvusClient

from index.breaker import Breaker
from index.catalog.records import Change
from index.models.ports import Vectors

_EXCERPTS_PER_PASSAGE = 4096  # more than a passage can hold; an entry's id is passage id × this + excerpt number
_ROWS_PER_CALL = 200
_TIMEOUT_SECONDS = 60
_SEARCH_TIMEOUT_SECONDS = 5
# Lite is on loopback, and hangs up on a client that pings as often as pymilvus does.
_LITE_CONNECTION = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 2**31 - 1}


class Census(NamedTuple):
    key: str
    entries: int


class VectorIndex:
    def __init__(self, location: Path | str, catalog_id: str, space: str, dimension: int) -> None:
        """A path opens Milvus Lite; a string is a server's URI."""
        self.breaker = Breaker("Milvus")
        self._location = location
        self._dimension = dimension
        self._client = _connect(location)
        self.name = _prefix(catalog_id) + _digest(f"{space}|{dimension}")
        self.key = _key(location, self.name)
        for name in set(_collections(self._client, catalog_id)) - {self.name}:
            self._client.drop_collection(name)
        self.prepare()

    def prepare(self) -> None:
        """Creates and loads whatever of the collection is missing."""
        if not self._client.has_collection(self.name, timeout=_SEARCH_TIMEOUT_SECONDS):
            self._create()
        if not self._client.list_indexes(self.name):
            # Lite visits every row on each search whatever the index, so a graph would only cost it memory.
            kind = "FLAT" if isinstance(self._location, Path) else "HNSW"
            indexes = self._client.prepare_index_params()
            indexes.add_index("vector", index_type=kind, metric_type="IP")
            self._client.create_index(self.name, indexes, sync=False)  # Lite lacks the call that waiting uses
        self._client.load_collection(self.name)

    def clear(self) -> None:
        self._client.drop_collection(self.name, timeout=_TIMEOUT_SECONDS)
        self.prepare()

    def _create(self) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("id", DataType.INT64, is_primary=True)
        # Lite compacts one partition at a time, and holds several copies of it meanwhile.
        schema.add_field("document", DataType.INT64, is_partition_key=True)
        schema.add_field("revision", DataType.INT64)
        schema.add_field("scope", DataType.VARCHAR, max_length=16)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=self._dimension)
        self._client.create_collection(self.name, schema=schema, consistency_level="Session")

    def steps_to_add(self, changes: Sequence[Change], vectors: Mapping[int, Vectors]) -> list[Callable[[], object]]:
        """Short ones, as Lite runs in this interpreter and slows every question down while it works."""
        rows = [
            {
                "id": stored.id * _EXCERPTS_PER_PASSAGE + number,
                "document": change.document_id,
                "revision": change.revision,
                "scope": stored.document.scope.key,
                "vector": vector,
            }
            for change in changes
            for stored in change.passages
            for number, vector in enumerate(vectors[stored.id])
        ]
        steps: list[Callable[[], object]] = [
            partial(self._client.upsert, self.name, rows[start : start + _ROWS_PER_CALL], timeout=_TIMEOUT_SECONDS)
            for start in range(0, len(rows), _ROWS_PER_CALL)
        ]
        if isinstance(self._location, Path):  # Lite searches unflushed rows many times slower
            steps.append(partial(self._client.flush, self.name, timeout=_TIMEOUT_SECONDS))
        return steps

    def drop_replaced(self, document_ids: Collection[int], up_to: int) -> None:
        self._delete(f"document in {sorted(document_ids)} and revision <= {up_to}")

    def drop_newer_than(self, revision: int) -> None:
        self._delete(f"revision > {revision}")

    def drop_older_than(self, revision: int) -> None:
        self._delete(f"revision < {revision}")

    def count(self) -> int:
        with self.breaker:
            return _count(self._client, self.name)

    def search(self, queries: Vectors, barred_scopes: Collection[str], limit: int) -> list[list[int]]:
        """For each query, the passages that its nearest `limit` excerpts belong to, best first."""
        condition = f"scope not in {json.dumps(sorted(barred_scopes))}" if barred_scopes else ""
        with self.breaker:
            results = self._client.search(
                self.name,
                list(queries),
                filter=condition,
                limit=limit,
                output_fields=["id"],
                timeout=_SEARCH_TIMEOUT_SECONDS,
            )
        return [list(dict.fromkeys(hit["id"] // _EXCERPTS_PER_PASSAGE for hit in hits)) for hits in results]

    def close(self) -> None:
        _disconnect(self._client, self._location)

    def _delete(self, condition: str) -> None:
        self._client.delete(self.name, filter=condition, timeout=_TIMEOUT_SECONDS)


def census(location: Path | str, catalog_id: str) -> Census | None:
    """What the catalog's collection holds, if it has one. This needs no model."""
    client = _connect(location)
    try:
        for name in _collections(client, catalog_id):
            client.load_collection(name)
            return Census(_key(location, name), _count(client, name))
        return None
    finally:
        _disconnect(client, location)


def release(path: Path) -> None:
    """Stops Milvus Lite, which otherwise holds its folder until the process ends."""
    from milvus_lite.server_manager import server_manager_instance  # type: ignore[import-untyped]

    server_manager_instance.release_server(str(path))


def _connect(location: Path | str) -> MilvusClient:
    if isinstance(location, Path):
        return MilvusClient(str(location), grpc_options=_LITE_CONNECTION)
    return MilvusClient(location, timeout=_SEARCH_TIMEOUT_SECONDS)


def _disconnect(client: MilvusClient, location: Path | str) -> None:
    client.close()
    if isinstance(location, Path):
        release(location)


def _collections(client: MilvusClient, catalog_id: str) -> list[str]:
    return [name for name in client.list_collections() if name.startswith(_prefix(catalog_id))]


def _count(client: MilvusClient, name: str) -> int:
    return int(client.query(name, output_fields=["count(*)"], timeout=_SEARCH_TIMEOUT_SECONDS)[0]["count(*)"])


def _prefix(catalog_id: str) -> str:
    return f"footnote_{_digest(catalog_id)}_"


def _key(location: Path | str, name: str) -> str:
    """What the catalog keeps a collection's position under: Lite and a server can each have one of this name."""
    return name if isinstance(location, Path) else f"{name}@{_digest(location)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
