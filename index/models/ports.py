"""What search needs of a model, local or remote. Calls block, and may come from several threads."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Scores = NDArray[np.float32]


class Embedder(Protocol):
    """Gives one vector of length 1 for each text."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors: ...

    def embed_passages(self, texts: Sequence[str]) -> Vectors: ...


class Reranker(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        """How well each text answers its question."""


def unit_length(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
