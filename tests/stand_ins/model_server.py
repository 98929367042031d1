"""A loopback server with OpenAI's embeddings API and both rerank dialects. Its models only count shared words."""

import base64
import zlib

import numpy as np

from index.models.choice import ModelChoice
from index.search import terms
from tests.stand_ins.loopback import Raw, ThreadedServer

KEY = "model-server-key"


class ModelServer(ThreadedServer):
    def __init__(self):
        super().__init__()
        self.weights, self.dimension = "first", 256  # change either, and it serves another model
        self.most_texts = 32  # in a call; TEI's default
        self.on_embedding = lambda texts: None
        self.embedded = []
        self.url = self.origin

    def choice(self, **changes):
        urls = {"embedder_url": f"{self.url}/v1", "reranker_url": f"{self.url}/v1/rerank"}
        return ModelChoice(**{"embedder": "words", "reranker": "words", "api_key": KEY, **urls, **changes})

    def vector(self, text):
        vector = np.zeros(self.dimension, np.float32)
        vector[0] = 0.1
        for term in terms.words(text) + terms.characters(text):
            vector[zlib.crc32(f"{term} {self.weights}".encode()) % self.dimension] += 1
        return vector

    def reply(self, path, key, body):
        """Rows come out of order, as only their `index` is promised."""
        if key != KEY:
            return Raw(401, {"error": "wrong key"})
        if (count := len(body.get("input") or body.get("texts") or ())) > self.most_texts:
            return Raw(413, {"error": f"batch size {count} > maximum allowed batch size {self.most_texts}"})
        if path == "/v1/embeddings" and "model" in body and body.get("input"):
            return Raw(200, self._embeddings(body["input"], body.get("encoding_format", "float")))
        if path == "/rerank" and body.keys() >= {"query", "texts"}:
            return Raw(200, [{"index": at, "score": score} for score, at in self._ranked(body["query"], body["texts"])])
        if path == "/v1/rerank" and body.keys() >= {"model", "query", "documents"}:
            ranked = self._ranked(body["query"], body["documents"])[: body.get("top_n")]
            return Raw(200, {"results": [{"index": at, "relevance_score": score} for score, at in ranked]})
        return Raw(422 if path in ("/v1/embeddings", "/rerank", "/v1/rerank") else 404, {"error": "not understood"})

    def _embeddings(self, texts, encoding):
        self.on_embedding(texts)
        self.embedded += texts
        rows = [
            {"index": at, "embedding": row.tolist() if encoding == "float" else base64.b64encode(row).decode()}
            for at, row in enumerate(map(self.vector, texts))
        ]
        return {"data": rows[::-1]}

    def _ranked(self, query, texts):
        shared = (float(self.vector(query) @ self.vector(text)) for text in texts)
        return sorted((((count + 0.1) / (count + 2), at) for at, count in enumerate(shared)), reverse=True)
