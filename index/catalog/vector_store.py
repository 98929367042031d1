"""Vectors by model and text hash, so that no text is embedded twice and Milvus can be refilled without a model."""

from collections.abc import Collection, Mapping

from sqlalchemy import Engine, select

from index.catalog.database import upsert
from index.catalog.tables import vector_positions
from index.catalog.tables import vectors as stored

_HASHES_PER_QUERY = 10_000  # databases limit a statement's parameters


class VectorStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get(self, model: str, hashes: Collection[str]) -> dict[str, bytes]:
        wanted = list(hashes)
        query = select(stored.c.text_hash, stored.c.vector).where(stored.c.model == model)
        with self._engine.connect() as connection:
            return {
                row.text_hash: row.vector
                for start in range(0, len(wanted), _HASHES_PER_QUERY)
                for row in connection.execute(
                    query.where(stored.c.text_hash.in_(wanted[start : start + _HASHES_PER_QUERY]))
                )
            }

    def put(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [{"model": model, "text_hash": text_hash, "vector": vector} for text_hash, vector in vectors.items()]
        if rows:
            with self._engine.begin() as connection:
                connection.execute(upsert(self._engine, stored).on_conflict_do_nothing(), rows)

    def position(self, collection: str) -> int:
        """The revision up to which the collection follows the catalog."""
        query = select(vector_positions.c.revision).where(vector_positions.c.collection == collection)
        with self._engine.connect() as connection:
            return connection.scalar(query) or 0

    def set_position(self, collection: str, revision: int) -> None:
        insert = upsert(self._engine, vector_positions).values(collection=collection, revision=revision)
        with self._engine.begin() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["collection"], set_={"revision": revision}))
