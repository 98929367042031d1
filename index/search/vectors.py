"""Nearest excerpts by meaning, in Milvus."""

import hashlib
import json
import logging
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pymilvus import DataType, MilvusClient

from index.breaker import Breaker
from index.catalog.records import Change
from index.models.ports import Vectors

_EXCERPTS_PER_PASSAGE = 4096  # more than a passage can hold; an entry's id is passage id × this + excerpt number
_ROWS_PER_CALL = 200
_LITE_TIMEOUTS = (5, 60)  # seconds for a search, and for a change
_SERVER_TIMEOUTS = (3, 20)  # a call to a server that is down takes all of this
_SERVER_CONNECTION = {"grpc.max_reconnect_backoff_ms": 1000, "grpc.keepalive_time_ms": 600_000}
# Lite is on loopback, and hangs up on a client that pings as often as pymilvus does.
_LITE_CONNECTION = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 2**31 - 1}


class Census(NamedTuple):
    key: str
    entries: int


class VectorIndex:
    def __init__(self, location: Path | str, catalog_id: str, space: str, dimension: int) -> None:
        """A path opens Milvus Lite; a string is a server's URI."""
        self.breaker = Breaker("Milvus")
        self.is_shared = not isinstance(location, Path)
        self._location = location
        self._catalog_id = catalog_id
        self._dimension = dimension
        self._brief, self._long = _timeouts(location)
        self._client = _connect(location)
        self.name = _prefix(catalog_id) + _digest(f"{space}|{dimension}")
        self.key = _key(location, self.name)
        if not self.is_shared:  # on a server that is for the leader to do
            self.prepare()

    def prepare(self) -> None:
        """Creates and loads whatever of the collection is missing, and drops those of other models."""
        names = _collections(self._client, self._catalog_id, self._brief)
        for name in set(names) - {self.name}:
            self._client.drop_collection(name, timeout=self._long)
        if self.name not in names:
            self._create()
        if not self._client.list_indexes(self.name, timeout=self._long):
            # Lite visits every row on each search whatever the index, so a graph would only cost it memory.
            indexes = self._client.prepare_index_params()
            indexes.add_index("vector", index_type="HNSW" if self.is_shared else "FLAT", metric_type="IP")
            # Lite lacks the call that waiting uses.
            self._client.create_index(self.name, indexes, timeout=self._long, sync=False)
        self._client.load_collection(self.name, timeout=self._long)
        self.breaker.allow_trial()

    def exists(self) -> bool:
        return self.name in _collections(self._client, self._catalog_id, self._brief)

    def is_loaded(self) -> bool:
        return self.exists() and self._client.get_load_state(self.name, timeout=self._brief)["state"].name == "Loaded"

    def try_out(self) -> None:
        self.breaker.allow_trial()
        self.search(np.eye(1, self._dimension, dtype=np.float32), [], 1)

    def clear(self) -> None:
        self._client.drop_collection(self.name, timeout=self._long)
        self.prepare()

    def _create(self) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("id", DataType.INT64, is_primary=True)
        # Lite compacts one partition at a time, and holds several copies of it meanwhile.
        schema.add_field("document", DataType.INT64, is_partition_key=True)
        schema.add_field("revision", DataType.INT64)
        schema.add_field("scope", DataType.VARCHAR, max_length=16)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=self._dimension)
        self._client.create_collection(self.name, schema=schema, consistency_level="Session", timeout=self._long)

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
            partial(self._client.upsert, self.name, rows[start : start + _ROWS_PER_CALL], timeout=self._long)
            for start in range(0, len(rows), _ROWS_PER_CALL)
        ]
        if not self.is_shared:  # Lite searches unflushed rows many times slower
            steps.append(partial(self._client.flush, self.name, timeout=self._long))
        return steps

    def drop_replaced(self, document_ids: Collection[int], up_to: int) -> None:
        self._delete(f"document in {sorted(document_ids)} and revision <= {up_to}")

    def drop_newer_than(self, revision: int) -> None:
        self._delete(f"revision > {revision}")

    def drop_older_than(self, revision: int) -> None:
        self._delete(f"revision < {revision}")

    def count(self) -> int:
        with self.breaker:
            return _count(self._client, self.name, self._brief)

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
                timeout=self._brief,
            )
        return [list(dict.fromkeys(hit["id"] // _EXCERPTS_PER_PASSAGE for hit in hits)) for hits in results]

    def close(self) -> None:
        _disconnect(self._client, self._location)

    def _delete(self, condition: str) -> None:
        self._client.delete(self.name, filter=condition, timeout=self._long)


def census(location: Path | str, catalog_id: str) -> Census | None:
    """What the catalog's collection holds, if it has one. This needs no model."""
    client, (brief, long) = _connect(location), _timeouts(location)
    try:
        for name in _collections(client, catalog_id, brief):
            client.load_collection(name, timeout=long)
            return Census(_key(location, name), _count(client, name, brief))
        return None
    finally:
        _disconnect(client, location)


def release(path: Path) -> None:
    """Stops Milvus Lite, which otherwise holds its folder until the process ends."""
    from milvus_lite.server_manager import server_manager_instance  # type: ignore[import-untyped]

    server_manager_instance.release_server(str(path))


def _connect(location: Path | str) -> MilvusClient:
    logging.getLogger("pymilvus").setLevel(logging.CRITICAL)  # it would log a traceback for each call that fails
    if isinstance(location, Path):
        return MilvusClient(str(location), grpc_options=_LITE_CONNECTION)
    return MilvusClient(location, timeout=_SERVER_TIMEOUTS[0], grpc_options=_SERVER_CONNECTION, dedicated=True)


def _timeouts(location: Path | str) -> tuple[int, int]:
    return _LITE_TIMEOUTS if isinstance(location, Path) else _SERVER_TIMEOUTS


def _disconnect(client: MilvusClient, location: Path | str) -> None:
    client.close()
    if isinstance(location, Path):
        release(location)


def _collections(client: MilvusClient, catalog_id: str, timeout: float) -> list[str]:
    return [name for name in client.list_collections(timeout=timeout) if name.startswith(_prefix(catalog_id))]


def _count(client: MilvusClient, name: str, timeout: float) -> int:
    return int(client.query(name, output_fields=["count(*)"], timeout=timeout)[0]["count(*)"])


def _prefix(catalog_id: str) -> str:
    return f"footnote_{_digest(catalog_id)}_"


def _key(location: Path | str, name: str) -> str:
    """What the catalog keeps a collection's position under: a server and each replica's Lite have one of this name."""
    if not isinstance(location, Path):
        return f"{name}@{_digest(location)}"
    identity = location.with_suffix(".id")  # replicas in containers all have the same path
    if not identity.exists():
        identity.write_text(uuid.uuid4().hex)
    return f"{name}@{_digest(identity.read_bytes().hex())}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
