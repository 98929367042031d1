"""Vectors in a Milvus collection: in Milvus Lite for a path, on a server for a URI."""

import json
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from pymilvus import DataType, MilvusClient

from index.catalog.records import Change
from index.models.ports import Vectors

_EXCERPTS_PER_PASSAGE = 4096  # more than a passage can hold; an entry's id is passage id × this + excerpt number
_ROWS_PER_CALL = 200
_LITE_TIMEOUTS = (5, 60)  # seconds for a search, and for a change
_SERVER_TIMEOUTS = (3, 20)  # a call to a server that is down takes all of this
_SERVER_CONNECTION = {"grpc.max_reconnect_backoff_ms": 1000, "grpc.keepalive_time_ms": 600_000}
# Lite is on loopback, and hangs up on a client that pings as often as pymilvus does.
_LITE_CONNECTION = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 2**31 - 1}


class MilvusEntries:
    def __init__(self, location: Path | str, prefix: str, name: str, dimension: int) -> None:
        """The names of all the catalog's collections begin with the prefix."""
        self._location = location
        self._is_lite = isinstance(location, Path)
        self._prefix = prefix
        self._name = name
        self._dimension = dimension
        self._brief, self._long = _timeouts(location)
        self._client = _connect(location)

    def prepare(self) -> None:
        """Creates and loads whatever of the collection is missing, and drops those of other models."""
        names = _collections(self._client, self._prefix, self._brief)
        for name in set(names) - {self._name}:
            self._client.drop_collection(name, timeout=self._long)
        if self._name not in names:
            self._create()
        if not self._client.list_indexes(self._name, timeout=self._long):
            # Lite visits every row on each search whatever the index, so a graph would only cost it memory.
            indexes = self._client.prepare_index_params()
            indexes.add_index("vector", index_type="FLAT" if self._is_lite else "HNSW", metric_type="IP")
            # Lite lacks the call that waiting uses.
            self._client.create_index(self._name, indexes, timeout=self._long, sync=False)
        self._client.load_collection(self._name, timeout=self._long)

    def exists(self) -> bool:
        return self._name in _collections(self._client, self._prefix, self._brief)

    def is_loaded(self) -> bool:
        return self.exists() and self._client.get_load_state(self._name, timeout=self._brief)["state"].name == "Loaded"

    def clear(self) -> None:
        self._client.drop_collection(self._name, timeout=self._long)
        self.prepare()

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
            partial(self._client.upsert, self._name, rows[start : start + _ROWS_PER_CALL], timeout=self._long)
            for start in range(0, len(rows), _ROWS_PER_CALL)
        ]
        if self._is_lite:  # it searches unflushed rows many times slower
            steps.append(partial(self._client.flush, self._name, timeout=self._long))
        return steps

    def drop_replaced(self, document_ids: Collection[int], up_to: int) -> None:
        self._delete(f"document in {sorted(document_ids)} and revision <= {up_to}")

    def drop_newer_than(self, revision: int) -> None:
        self._delete(f"revision > {revision}")

    def drop_older_than(self, revision: int) -> None:
        self._delete(f"revision < {revision}")

    def count(self) -> int:
        return _count(self._client, self._name, self._brief)

    def nearest(self, query: Vectors, barred_scopes: Collection[str], limit: int) -> list[int]:
        """The passage of each of the nearest entries, best first."""
        condition = f"scope not in {json.dumps(sorted(barred_scopes))}" if barred_scopes else ""
        [hits] = self._client.search(
            self._name,
            [query],
            filter=condition,
            limit=limit,
            output_fields=["id"],
            timeout=self._brief,
        )
        return [hit["id"] // _EXCERPTS_PER_PASSAGE for hit in hits]

    def close(self) -> None:
        _disconnect(self._client, self._location)

    def _create(self) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("id", DataType.INT64, is_primary=True)
        # Lite compacts one partition at a time, and holds several copies of it meanwhile.
        schema.add_field("document", DataType.INT64, is_partition_key=True)
        schema.add_field("revision", DataType.INT64)
        schema.add_field("scope", DataType.VARCHAR, max_length=16)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=self._dimension)
        self._client.create_collection(self._name, schema=schema, consistency_level="Session", timeout=self._long)

    def _delete(self, condition: str) -> None:
        self._client.delete(self._name, filter=condition, timeout=self._long)


def census(location: Path | str, prefix: str) -> tuple[str, int] | None:
    """The name of the catalog's collection and its number of entries, if it has one."""
    client, (brief, long) = _connect(location), _timeouts(location)
    try:
        for name in _collections(client, prefix, brief):
            client.load_collection(name, timeout=long)
            return name, _count(client, name, brief)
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


def _collections(client: MilvusClient, prefix: str, timeout: float) -> list[str]:
    return [name for name in client.list_collections(timeout=timeout) if name.startswith(prefix)]


def _count(client: MilvusClient, name: str, timeout: float) -> int:
    """Strong, as the collection's own level waits only for this process's writes, and not for another leader's."""
    [row] = client.query(name, output_fields=["count(*)"], timeout=timeout, consistency_level="Strong")
    return int(row["count(*)"])
