"""Models on a server: OpenAI-compatible embeddings, and the rerank APIs of TEI, vLLM, Cohere and Jina."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np

from index.models.ports import Scores, Vectors, unit_length

_TEXTS_PER_CALL = 32  # TEI's default limit


class _Server:
    def __init__(self, url: str, api_key: str | None) -> None:
        self._url = url
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {api_key}"} if api_key else {}, timeout=20)

    def post(self, body: dict[str, object]) -> Any:
        return self._client.post(self._url, json=body).raise_for_status().json()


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
        rows = []
        for start in range(0, len(texts), _TEXTS_PER_CALL):
            body = {"model": self._name, "input": texts[start : start + _TEXTS_PER_CALL], "encoding_format": "float"}
            rows += sorted(self._server.post(dict(body))["data"], key=lambda row: row["index"])
        return unit_length(np.array([row["embedding"] for row in rows], np.float32).reshape(len(texts), -1))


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
            for start in range(0, len(group), _TEXTS_PER_CALL):
                batch = group[start : start + _TEXTS_PER_CALL]
                scores[batch] = self._rank(question, [pairs[place][1] for place in batch])
        return scores.astype(np.float32)

    def _rank(self, question: str, texts: list[str]) -> list[float]:
        if self._is_tei:
            rows = self._server.post({"query": question, "texts": texts, "truncate": False})
            scores = {row["index"]: row["score"] for row in rows}
        else:
            reply = self._server.post({"model": self._name, "query": question, "documents": texts, "top_n": len(texts)})
            scores = {row["index"]: row["relevance_score"] for row in reply["results"]}
        return [scores[number] for number in range(len(texts))]
