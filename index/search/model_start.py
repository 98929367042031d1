"""Brings up the models and Milvus behind keyword search, and says how to mend whichever cannot be had."""

import asyncio
import contextlib
import logging
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from index.catalog.catalog import Catalog
from index.catalog.vector_store import VectorStore
from index.models.calibration import CalibratedEmbedder
from index.models.choice import ModelChoice
from index.models.loading import load_embedder, load_reranker
from index.search.embeddings import Embeddings
from index.search.searcher import Searcher, Semantics
from index.search.upkeep import RightOfWay, VectorUpkeep

if TYPE_CHECKING:
    from index.search.vectors import VectorIndex

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 30  # long enough to load models from disk; a download is not waited for
_RETRY_SECONDS = 300


class ModelStart:
    def __init__(
        self, engine: Engine, choice: ModelChoice, milvus: Path | str, searcher: Searcher, right_of_way: RightOfWay
    ) -> None:
        self.problems: dict[str, str] = {}
        self.vector_upkeep: VectorUpkeep | None = None
        self._catalog, self._store = Catalog(engine), VectorStore(engine)
        self._choice = choice
        self._milvus = milvus
        self._searcher = searcher
        self._right_of_way = right_of_way
        self._embedder: CalibratedEmbedder | None = None
        self._impatient_at = time.monotonic() + _PATIENCE_SECONDS
        self._first_attempt = self._attempt()

    @property
    def is_starting(self) -> bool:
        return not self._first_attempt.done()

    async def wait(self) -> None:
        await asyncio.wait([self._first_attempt])

    async def wait_briefly(self) -> None:
        if self.is_starting:
            await asyncio.wait([self._first_attempt], timeout=max(0, self._impatient_at - time.monotonic()))

    async def retry(self) -> None:
        await self.wait()
        while self.problems:
            await asyncio.sleep(_RETRY_SECONDS)
            await self._attempt()

    async def close(self) -> None:
        await self.wait_briefly()  # ending the process in the middle of an import can crash it
        if self._searcher.semantics:
            await asyncio.to_thread(self._searcher.semantics.index.close)

    def _attempt(self) -> asyncio.Future[None]:
        """In a daemon thread, so that a download that hangs cannot keep the process from ending."""
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()
        threading.Thread(target=lambda: done.set_result(self._start()), name="models", daemon=True).start()  # type: ignore[func-returns-value]
        return asyncio.wrap_future(done)

    def _start(self) -> None:
        choice = self._choice
        if not self._embedder:
            with self._reporting("The embedding model", _remedy("EMBEDDER", choice.embedder_url)):
                self._embedder = load_embedder(choice)
        if not self._searcher.reranker:
            with self._reporting("The reranking model", _remedy("RERANKER", choice.reranker_url)):
                self._searcher.reranker = load_reranker(choice)
        if self._embedder and not self._searcher.semantics:
            with self._reporting("Milvus", "Check FOOTNOTE_MILVUS_URI, or unset it to use the built-in Milvus Lite."):
                embeddings = Embeddings(self._store, self._embedder, choice.vector_space)
                index = self._open_milvus(self._embedder.dimension)
                self.vector_upkeep = VectorUpkeep(self._catalog, self._store, embeddings, index, self._right_of_way)
                self._searcher.semantics = Semantics(embeddings, index)

    def _open_milvus(self, dimension: int) -> "VectorIndex":
        from index.search.vectors import VectorIndex, release

        arguments = (self._milvus, self._catalog.state().id, self._choice.vector_space, dimension)
        try:
            return VectorIndex(*arguments)
        except Exception:
            if not isinstance(self._milvus, Path):
                raise
            log.warning("The vector index is damaged, and is built anew from the catalog")
            release(self._milvus)
            shutil.rmtree(self._milvus)
            return VectorIndex(*arguments)

    @contextlib.contextmanager
    def _reporting(self, part: str, remedy: str) -> Iterator[None]:
        try:
            yield
            self.problems.pop(part, None)
        except Exception as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            self.problems[part] = (
                f"{part} could not be loaded ({cause}). Keyword search goes on without it, and finds less. {remedy}"
            )
            log.warning("%s", self.problems[part])


def _remedy(setting: str, url: str | None) -> str:
    if url:
        return f"Check FOOTNOTE_{setting}_URL and the server behind it."
    return (
        "Allow access to huggingface.co (HTTPS_PROXY and SSL_CERT_FILE are honoured), set HF_ENDPOINT to a mirror, "
        f"or set FOOTNOTE_{setting} to a folder that holds the model."
    )
