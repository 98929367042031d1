"""Puts any model's scores on one scale, so that the same refusal rule serves whichever models are chosen.

Each model scores a few fixed questions when it loads. 1 is how it rates their answers on average,
and 0 how it rates text on the same subject that does not answer.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from index.breaker import Breaker
from index.models.batching import Batcher
from index.models.ports import Embedder, Reranker, Scores, Vectors


@dataclass(frozen=True)
class _Scale:
    miss: float
    hit: float

    @classmethod
    def of(cls, hits: Scores, misses: Scores) -> "_Scale":
        if not hits.mean() > misses.mean():
            raise ValueError("it does not rate answers above other text, so it is not a retrieval model")
        return cls(float(misses.mean()), float(hits.mean()))

    def __call__(self, scores: Scores) -> Scores:
        return (scores - self.miss) / (self.hit - self.miss)


class CalibratedEmbedder:
    def __init__(self, model: Embedder) -> None:
        self.breaker = Breaker("The embedding model")
        self._queries = Batcher(model.embed_queries)
        self._model = model
        questions, answers, others = _probes()
        asked = model.embed_queries(questions)
        self.dimension = asked.shape[1]
        self._scale = _Scale.of(*((asked * model.embed_passages(texts)).sum(axis=1) for texts in (answers, others)))

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        with self.breaker:
            return self._queries.embed(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        with self.breaker:
            return self._model.embed_passages(texts)

    def closeness(self, query: Vectors, passages: Vectors) -> Scores:
        return self._scale(passages @ query)


class CalibratedReranker:
    def __init__(self, model: Reranker) -> None:
        self.breaker = Breaker("The reranking model")
        self._model = model
        questions, answers, others = _probes()
        raw = model.score(list(zip(questions * 2, answers + others, strict=True)))
        self._gives_probabilities = bool(((raw >= 0) & (raw <= 1)).all())
        self._scale = _Scale.of(*np.split(self._linear(raw), 2))

    def score(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        with self.breaker:
            return self._scale(self._linear(self._model.score(pairs)))

    def _linear(self, scores: Scores) -> Scores:
        if not self._gives_probabilities:
            return scores
        bounded = scores.clip(1e-6, 1 - 1e-6)
        return np.asarray(np.log(bounded / (1 - bounded)), np.float32)


def _probes() -> tuple[list[str], list[str], list[str]]:
    probes = tomllib.loads(files(__package__).joinpath("probes.toml").read_text("utf-8"))["probe"]
    return [p["question"] for p in probes], [p["answer"] for p in probes], [p["other"] for p in probes]
