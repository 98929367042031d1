"""Models on a server: OpenAI-compatible embeddings, and the rerank APIs of TEI, vLLM, Cohere and Jina."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import httpx2
import numpy as np

from index.models.ports import Scores, Vectors, unit_length

T = TypeVar("T")


class _Server:
    def __init__(self, url: str, api_key: str | None) -> None:
        self._url = url
        self._most_texts = 32  # in a call. That is TEI's default; DashScope takes 10
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {api_key}"} if api_key else {}, timeout=20)

    def post(self, body: dict[str, object]) -> Any:
        return self._client.post(self._url, json=body).raise_for_status().json()

    def in_batches(self, texts: Sequence[str], call: Callable[[Sequence[str]], dict[int, T]]) -> list[T]:
        """`call` gives a result for each place in its batch. A batch that is refused as too large is halved."""
        results: list[T] = []
        while batch := texts[len(results) : len(results) + self._most_texts]:
            try:
                by_place = call(batch)
            except httpx2.HTTPStatusError as error:
                if len(batch) == 1 or not (error.response.is_client_error and "batch size" in error.response.text):
                    raise
                self._most_texts = len(batch) // 2
            else:
                results += (by_place[place] for place in range(len(batch)))
        return results


class RemoteEmbedder:
    def __init__(
        self, base_url: str, name: str, api_key: str | None, query_prompt: str | None, passage_prompt: str | None
    ) -> None:
        self._server = _Server(f"{base_url.rstrip('/')}/embeddings", api_key)
        self._name = name
        self._query_prompt = query_prompt or ""
        self._passage_prompt = passage_prompt or ""

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._query_prompt + text for text in texts])

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._passage_prompt + text for text in texts])

    def _embed(self, texts: list[str]) -> Vectors:
        return unit_length(np.array(self._server.in_batches(texts, self._vectors), np.float32).reshape(len(texts), -1))

    def _vectors(self, texts: Sequence[str]) -> dict[int, list[float]]:
        reply = self._server.post({"model": self._name, "input": texts, "encoding_format": "float"})
        return {row["index"]: row["embedding"] for row in reply["data"]}


class RemoteReranker:
    def __init__(self, url: str, name: str, api_key: str | None) -> None:
        self._server = _Server(url, api_key)
        self._name = name
        # The URL does not tell the two dialects apart, so the first call finds out.
        self._is_tei = False
        try:
            self._rank("Which API is this?", ["A rerank API."])
        except httpx2.HTTPStatusError as error:
            if error.response.status_code not in (400, 422):
                raise
            self._is_tei = True

    def score(self, pairs: Sequence[tuple[str, str]]) -> Scores:
        places: dict[str, list[int]] = defaultdict(list)
        for place, (question, _) in enumerate(pairs):
            places[question].append(place)
        scores = np.zeros(len(pairs))
        for question, group in places.items():
            scores[group] = self._server.in_batches([pairs[place][1] for place in group], partial(self._rank, question))
        return scores.astype(np.float32)

    def _rank(self, question: str, texts: Sequence[str]) -> dict[int, float]:
        if self._is_tei:
            rows = self._server.post({"query": question, "texts": texts, "truncate": False})
            return {row["index"]: row["score"] for row in rows}
        reply = self._server.post({"model": self._name, "query": question, "documents": texts, "top_n": len(texts)})
        return {row["index"]: row["relevance_score"] for row in reply["results"]}
