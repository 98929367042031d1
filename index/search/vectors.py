"""Nearest excerpts by meaning, in Milvus."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from pymilvus import DataType, MilvusClient

from index.catalog.records import Change
from index.models.ports import Vectors

_EXCERPTS_PER_PASSAGE = 4096  # more than a passage can hold; an entry's id is passage id × this + excerpt number
_ROWS_PER_CALL = 2000
_TIMEOUT_SECONDS = 60
_SEARCH_TIMEOUT_SECONDS = 5


class VectorIndex:
    def __init__(self, location: Path | str, catalog_id: str, space: str, dimension: int) -> None:
        """A path opens Milvus Lite; a string is a server's URI."""
        self._location = location
        if isinstance(location, Path):
            self._client = MilvusClient(str(location), grpc_options={"grpc.enable_http_proxy": 0})
        else:
            self._client = MilvusClient(location, timeout=_SEARCH_TIMEOUT_SECONDS)
        prefix = f"footnote_{_digest(catalog_id)}_"
        self.name = prefix + _digest(f"{space}|{dimension}")
        existing = [name for name in self._client.list_collections() if name.startswith(prefix)]
        self.is_new = self.name not in existing
        for name in set(existing) - {self.name}:
            self._client.drop_collection(name)
        if self.is_new:
            self._create(dimension)
        if not self._client.list_indexes(self.name):
            # Lite visits every row on each search whatever the index, so a graph would only cost it memory.
            indexes = self._client.prepare_index_params()
            indexes.add_index("vector", index_type="FLAT" if isinstance(location, Path) else "HNSW", metric_type="IP")
            self._client.create_index(self.name, indexes, sync=False)  # Lite lacks the call that waiting uses
        self._client.load_collection(self.name)

    def _create(self, dimension: int) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("id", DataType.INT64, is_primary=True)
        schema.add_field("document", DataType.INT64)
        schema.add_field("revision", DataType.INT64)
        schema.add_field("scope", DataType.VARCHAR, max_length=16)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=dimension)
        self._client.create_collection(self.name, schema=schema, consistency_level="Session")

    def apply(self, changes: Sequence[Change], vectors: Mapping[int, Vectors]) -> None:
        """New entries go in before the old ones go out, so that a document is never missing."""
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
        for start in range(0, len(rows), _ROWS_PER_CALL):
            self._client.upsert(self.name, rows[start : start + _ROWS_PER_CALL], timeout=_TIMEOUT_SECONDS)
        self._delete(" or ".join(f"(document == {c.document_id} and revision < {c.revision})" for c in changes))
        if isinstance(self._location, Path):  # Lite searches unflushed rows many times slower
            self._client.flush(self.name, timeout=_TIMEOUT_SECONDS)

    def drop_older_than(self, revision: int) -> None:
        self._delete(f"revision < {revision}")

    def count(self) -> int:
        return int(self._client.query(self.name, output_fields=["count(*)"], timeout=_TIMEOUT_SECONDS)[0]["count(*)"])

    def search(self, queries: Vectors, barred_scopes: Collection[str], limit: int) -> list[list[int]]:
        """For each query, the passages that its nearest `limit` excerpts belong to, best first."""
        condition = f"scope not in {json.dumps(sorted(barred_scopes))}" if barred_scopes else ""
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
        self._client.close()
        if isinstance(self._location, Path):
            release(self._location)

    def _delete(self, condition: str) -> None:
        self._client.delete(self.name, filter=condition, timeout=_TIMEOUT_SECONDS)


def release(path: Path) -> None:
    """Stops Milvus Lite, which otherwise holds its folder until the process ends."""
    from milvus_lite.server_manager import server_manager_instance  # type: ignore[import-untyped]

    server_manager_instance.release_server(str(path))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
