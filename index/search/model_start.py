"""Brings up the models and Milvus behind keyword search, and says how to mend whichever cannot be had."""

import asyncio
import contextlib
import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Engine

from index.breaker import cause_of
from index.catalog.catalog import Catalog
from index.catalog.vector_store import VectorStore
from index.models.choice import LOADING_THREAD, ModelChoice
from index.models.loading import load_embedder, load_reranker
from index.search.embeddings import Embeddings
from index.search.searcher import Searcher, Semantics
from index.search.upkeep import RightOfWay, VectorUpkeep

if TYPE_CHECKING:
    from index.search.vectors import VectorIndex

log = logging.getLogger(__name__)
_T = TypeVar("_T")

_PATIENCE_SECONDS = 30  # long enough to load models from disk; a download is not waited for
_FIRST_RETRY_SECONDS = 5  # a server that is started together with this one is soon up
_LONGEST_RETRY_SECONDS = 60
_EMBEDDER, _RERANKER, _MILVUS = "embedder", "reranker", "milvus"
_NAMES = {_EMBEDDER: "The embedding model", _RERANKER: "The reranking model", _MILVUS: "Milvus"}
_MEANWHILE = "Keyword search goes on without it, and finds less."


class UntestableError(Exception):
    """The part is still starting, or waits for another."""


class ModelStart:
    """Loads nothing until it is begun, or waited for."""

    def __init__(
        self, engine: Engine, choice: ModelChoice, milvus: Path | str, searcher: Searcher, right_of_way: RightOfWay
    ) -> None:
        self.vector_upkeep: VectorUpkeep | None = None
        self.shares_milvus = not isinstance(milvus, Path)
        self.not_loaded: dict[str, str] = {}  # the problem, by part
        self._catalog, self._store = Catalog(engine), VectorStore(engine)
        self._choice = choice
        self._milvus = milvus
        self._searcher = searcher
        self._right_of_way = right_of_way
        self._embeddings: Embeddings | None = None
        self._first_attempt: asyncio.Future[None] | None = None
        self._impatient_at = 0.0
        self._remedies = {
            _EMBEDDER: _remedy("EMBEDDER", choice.embedder_url),
            _RERANKER: _remedy("RERANKER", choice.reranker_url),
            _MILVUS: _milvus_remedy(milvus),
        }

    @property
    def is_starting(self) -> bool:
        return self._first_attempt is not None and not self._first_attempt.done()

    @property
    def problems(self) -> tuple[str, ...]:
        searcher, upkeep = self._searcher, self.vector_upkeep
        parts = {
            _EMBEDDER: self._embeddings and self._embeddings.embedder,
            _RERANKER: searcher.reranker,
            _MILVUS: searcher.semantics and searcher.semantics.index,
        }
        failing = [self.failure(name, cause) for name, part in parts.items() if part and (cause := part.breaker.cause)]
        if upkeep and upkeep.breaker.cause:
            failing.append(f"The vector index could not be updated ({upkeep.breaker.cause}). It is tried again.")
        return (*self.not_loaded.values(), *failing)

    def failure(self, part: str, cause: str) -> str:
        return f"{_NAMES[part]} failed when it was last used ({cause}). {_MEANWHILE} {self._remedies[part]}"

    def try_out(self, part: str) -> None:
        """Makes a real call to that part alone, and raises what it raises. This blocks."""
        embeddings, reranker, semantics = self._embeddings, self._searcher.reranker, self._searcher.semantics
        if part == _EMBEDDER and embeddings:
            embeddings.embedder.breaker.allow_trial()
            embeddings.embedder.embed_queries(["Is it working?"])
        elif part == _RERANKER and reranker:
            reranker.breaker.allow_trial()
            reranker.score([("Is it working?", "It is.")])
        elif part == _MILVUS and semantics and self.vector_upkeep:
            if not (self.vector_upkeep.position or semantics.index.exists()):
                raise UntestableError  # the leader has yet to create the collection
            semantics.index.try_out()
        else:
            raise UntestableError

    def begin(self) -> asyncio.Future[None]:
        if self._first_attempt is None:
            self._impatient_at = time.monotonic() + _PATIENCE_SECONDS
            self._first_attempt = in_daemon_thread(self._start)
        return self._first_attempt

    async def wait(self) -> None:
        await asyncio.wait([self.begin()])

    async def wait_briefly(self) -> None:
        if self.is_starting:
            await asyncio.wait([self.begin()], timeout=max(0, self._impatient_at - time.monotonic()))

    async def retry(self) -> None:
        await self.wait()
        pause = _FIRST_RETRY_SECONDS
        while self.not_loaded:
            await asyncio.sleep(pause)
            await in_daemon_thread(self._start)
            pause = min(2 * pause, _LONGEST_RETRY_SECONDS)

    def vector_state(self) -> tuple[int, int] | None:
        """The vector index's position and its number of entries, if it can be had. This blocks, but loads no model."""
        if self.vector_upkeep and self._searcher.semantics:
            with contextlib.suppress(Exception):  # the index remembers it, for `problems`
                return self.vector_upkeep.position, self._searcher.semantics.index.count()
        elif self._first_attempt is None:
            from index.search.vectors import census

            with self._reporting(_MILVUS):
                if found := census(self._milvus, self._catalog.state().id):
                    return self._store.position(found.key), found.entries
        return None

    async def close(self) -> None:
        await self.wait_briefly()  # ending the process in the middle of an import can crash it
        if self._searcher.semantics:
            await asyncio.to_thread(self._searcher.semantics.index.close)

    def _start(self) -> None:
        if not self._embeddings:
            with self._reporting(_EMBEDDER):
                self._embeddings = Embeddings(self._store, load_embedder(self._choice), self._choice.vector_space)
        if not self._searcher.reranker:
            with self._reporting(_RERANKER):
                self._searcher.reranker = load_reranker(self._choice)
        if (embeddings := self._embeddings) and not self._searcher.semantics:
            with self._reporting(_MILVUS):
                index = self._open_milvus(embeddings)
                self.vector_upkeep = VectorUpkeep(self._catalog, self._store, embeddings, index, self._right_of_way)
                self._searcher.semantics = Semantics(embeddings, index)

    def _open_milvus(self, embeddings: Embeddings) -> "VectorIndex":
        from index.search.vectors import VectorIndex, release

        arguments = (self._milvus, self._catalog.state().id, embeddings.space, embeddings.embedder.dimension)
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
    def _reporting(self, part: str) -> Iterator[None]:
        try:
            yield
            self.not_loaded.pop(part, None)
        except Exception as error:
            problem = f"{_NAMES[part]} could not be loaded ({cause_of(error)}). {_MEANWHILE} {self._remedies[part]}"
            if problem != self.not_loaded.get(part):
                log.warning("%s", problem)
            self.not_loaded[part] = problem


def in_daemon_thread(call: Callable[[], _T]) -> asyncio.Future[_T]:
    """So that a download or a drive that hangs cannot keep the process from ending."""
    done: Future[_T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(call())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, name=LOADING_THREAD, daemon=True).start()
    return asyncio.wrap_future(done)


def _milvus_remedy(location: Path | str) -> str:
    if isinstance(location, Path):
        return f"If it goes on, stop Footnote and delete {location}: it is built anew from the catalog."
    return "Check FOOTNOTE_MILVUS_URI and the server behind it, or unset it to use the built-in Milvus Lite."


def _remedy(setting: str, url: str | None) -> str:
    if url:
        return f"Check FOOTNOTE_{setting}_URL and the server behind it."
    return (
        "Allow access to huggingface.co (HTTPS_PROXY and SSL_CERT_FILE are honoured), set HF_ENDPOINT to a mirror, "
        f"or set FOOTNOTE_{setting} to a folder that holds the model."
    )
