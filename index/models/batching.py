"""Embeds the questions that arrive together in one call."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from index.models.ports import Vectors


class Batcher:
    """Whoever gets the model takes along all who wait, so a lone question waits for nobody."""

    def __init__(self, embed: Callable[[Sequence[str]], Vectors]) -> None:
        self._embed = embed
        self._waiting: deque[tuple[Sequence[str], Future[Vectors]]] = deque()
        self._turn = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        mine: Future[Vectors] = Future()
        self._waiting.append((texts, mine))
        with self._turn:
            if not mine.done():
                self._serve_all()
        return mine.result()

    def _serve_all(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            vectors = self._embed([text for texts, _ in batch for text in texts])
        except Exception as error:
            for _, result in batch:
                result.set_exception(error)
            return
        start = 0
        for texts, result in batch:
            result.set_result(vectors[start : start + len(texts)])
            start += len(texts)
