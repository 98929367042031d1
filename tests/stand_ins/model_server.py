"""A loopback server with OpenAI's embeddings API and both rerank dialects. Its models only count shared words."""

import base64
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from index.models.choice import ModelChoice
from index.search import terms

KEY = "model-server-key"
MOST_TEXTS = 32


class ModelServer:
    def __init__(self):
        self.weights, self.dimension = "first", 256  # change either, and it serves another model
        self.is_down = False
        self.on_embedding = lambda texts: None
        self.embedded = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.models = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def choice(self, **changes):
        urls = {"embedder_url": f"{self.url}/v1", "reranker_url": f"{self.url}/v1/rerank"}
        return ModelChoice(**{"embedder": "words", "reranker": "words", "api_key": KEY, **urls, **changes})

    def vector(self, text):
        vector = np.zeros(self.dimension, np.float32)
        vector[0] = 0.1
        for term in terms.words(text) + terms.characters(text):
            vector[zlib.crc32(f"{term} {self.weights}".encode()) % self.dimension] += 1
        return vector

    def reply(self, path, body):
        """The status and the JSON. Rows come out of order, as only their `index` is promised."""
        if path == "/v1/embeddings" and body.keys() >= {"model", "input"}:
            return self._embeddings(body["input"], body.get("encoding_format", "float"))
        if path == "/rerank" and body.keys() >= {"query", "texts"}:
            if len(body["texts"]) > MOST_TEXTS:
                return 413, {"error": "batch size too large"}
            return 200, [{"index": at, "score": score} for score, at in self._ranked(body["query"], body["texts"])]
        if path == "/v1/rerank" and body.keys() >= {"model", "query", "documents"}:
            ranked = self._ranked(body["query"], body["documents"])[: body.get("top_n")]
            return 200, {"results": [{"index": at, "relevance_score": score} for score, at in ranked]}
        return (422 if path in ("/v1/embeddings", "/rerank", "/v1/rerank") else 404), {"error": "not understood"}

    def _embeddings(self, texts, encoding):
        if not 0 < len(texts) <= MOST_TEXTS:
            return 413, {"error": "wrong batch size"}
        self.on_embedding(texts)
        self.embedded += texts
        rows = [
            {"index": at, "embedding": row.tolist() if encoding == "float" else base64.b64encode(row).decode()}
            for at, row in enumerate(map(self.vector, texts))
        ]
        return 200, {"data": rows[::-1]}

    def _ranked(self, query, texts):
        shared = (float(self.vector(query) @ self.vector(text)) for text in texts)
        return sorted((((count + 0.1) / (count + 2), at) for at, count in enumerate(shared)), reverse=True)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.models.is_down:
            return  # the connection closes without a reply
        is_known = self.headers["Authorization"] == f"Bearer {KEY}"
        status, reply = self.server.models.reply(self.path, body) if is_known else (401, {"error": "wrong key"})
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
