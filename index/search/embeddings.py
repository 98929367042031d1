"""The vectors of excerpts. Each is computed once and kept in the catalog under its text's hash."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from index.catalog.records import StoredPassage
from index.catalog.vector_store import VectorStore
from index.models.calibration import CalibratedEmbedder
from index.models.ports import Vectors
from index.search.model_input import excerpt_in_context


class Embeddings:
    def __init__(self, store: VectorStore, embedder: CalibratedEmbedder, space: str) -> None:
        self.embedder = embedder
        self.space = space
        self._store = store

    def known(self, passages: Iterable[StoredPassage]) -> tuple[dict[int, Vectors], list[str]]:
        """The vectors of passages that have all of theirs, by passage id; and the texts still to embed."""
        texts = {
            stored.id: {span: excerpt_in_context(stored, span) for span in stored.passage.excerpts}
            for stored in passages
        }
        hashes = {text: _hash(text) for excerpts in texts.values() for text in excerpts.values()}
        found = self._store.get(self.space, set(hashes.values()))
        packed = {text: found[digest] for text, digest in hashes.items() if digest in found}
        complete = {
            passage_id: self._unpack(excerpts.values(), packed)
            for passage_id, excerpts in texts.items()
            if all(text in packed for text in excerpts.values())
        }
        return complete, [text for text in hashes if text not in packed]

    def embed(self, texts: Sequence[str]) -> None:
        vectors = self.embedder.embed_passages(texts).astype("<f2")
        self._store.put(self.space, {_hash(text): row.tobytes() for text, row in zip(texts, vectors, strict=True)})

    def _unpack(self, texts: Iterable[str], packed: Mapping[str, bytes]) -> Vectors:
        halves = np.frombuffer(b"".join(packed[text] for text in texts), "<f2")
        return halves.reshape(-1, self.embedder.dimension).astype(np.float32)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
