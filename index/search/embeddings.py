"""The vectors of excerpts. Each is computed once and kept in the catalog under its text's hash."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np

from index.catalog.records import StoredPassage
from index.catalog.vector_store import VectorStore
from index.models.calibration import CalibratedEmbedder
from index.models.ports import Vectors
from index.search.model_input import excerpt_in_context

_FINGERPRINT = "A model is known by its vector for this text. 模型以这段文字的向量来识别。"
_SAME_MODEL = 0.995  # leaves room for another processor's rounding


class Embeddings:
    def __init__(self, store: VectorStore, embedder: CalibratedEmbedder, name: str) -> None:
        self.embedder = embedder
        self._store = store
        self.space = self._space_of(name)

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

    def _space_of(self, name: str) -> str:
        """A folder or a server can hold another model under the same name. Each then gets a space of its own."""
        own, key = self.embedder.embed_passages([_FINGERPRINT])[0].astype("<f2"), _hash(_FINGERPRINT)

        def claims(space: str) -> bool:
            self._store.put(space, {key: own.tobytes()})  # the first stays
            first = np.frombuffer(self._store.get(space, [key])[key], "<f2").astype(np.float32)
            return first.shape == own.shape and bool(first @ own > _SAME_MODEL)

        return next(filter(claims, (f"{name}|{number}" if number else name for number in count())))

    def _unpack(self, texts: Iterable[str], packed: Mapping[str, bytes]) -> Vectors:
        halves = np.frombuffer(b"".join(packed[text] for text in texts), "<f2")
        return halves.reshape(-1, self.embedder.dimension).astype(np.float32)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
