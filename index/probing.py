"""Really tries each part of search, side by side, so that one fault hides no other and feigns none."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

from sqlalchemy import Engine, select
from sqlalchemy.exc import SQLAlchemyError

from index.breaker import cause_of, without_secrets
from index.catalog.tables import sources
from index.ingestion.surveying.sighting import Memory
from index.search.keywords import KeywordIndex
from index.search.model_start import ModelStart, UntestableError, in_daemon_thread
from index.sources.config import SourceConfig
from index.sources.listing import describe
from index.sources.opening import open_source

_SECONDS = 15  # a model may have many questions to answer first
_TANTIVY_REMEDY = (
    "It is built anew from the catalog. If that fails, check the data folder's free space and permissions."
)
_SOURCE_REMEDY = "Its documents still answer, but changes are not seen. Check its mount, address and credentials."


class Prober:
    def __init__(
        self, engine: Engine, configs: Sequence[SourceConfig], keywords: KeywordIndex, models: ModelStart
    ) -> None:
        self._engine = engine
        self._configs = configs
        self._keywords = keywords
        self._models = models
        self._under_way: dict[str, asyncio.Future[str | None]] = {}

    async def probe(self) -> dict[str, str | None]:
        self._models.begin()
        parts = {"tantivy": self._tantivy(), "sources": self._sources()}
        parts |= {part: self._model_or_milvus(part) for part in ("embedder", "reranker", "milvus")}
        faults: dict[str, str | None] = {}
        for part, outcome in zip(parts, await asyncio.gather(*parts.values(), return_exceptions=True), strict=True):
            if not isinstance(outcome, BaseException):
                faults[part] = outcome
            elif not isinstance(outcome, UntestableError):
                raise outcome
        return faults

    async def _tantivy(self) -> str | None:
        cause = await self._attempt("tantivy", self._keywords.check) or self._keywords.breaker.cause
        return cause and f"The keyword index failed ({cause}). {_TANTIVY_REMEDY}"

    async def _model_or_milvus(self, part: str) -> str | None:
        if problem := self._models.not_loaded.get(part):
            return problem
        cause = await self._attempt(part, partial(self._models.try_out, part))
        return cause and self._models.failure(part, cause)

    async def _sources(self) -> str | None:
        attempts = (self._attempt(f"source {each.id}", partial(self._reach, each)) for each in self._configs)
        causes = zip(self._configs, await asyncio.gather(*attempts), strict=True)
        faults = [f"The source {_named(source)} cannot be reached ({cause})." for source, cause in causes if cause]
        return " ".join([*faults, _SOURCE_REMEDY]) if faults else None

    def _reach(self, config: SourceConfig) -> None:
        try:
            with closing(open_source(self._engine, config)) as source:
                source.reach()
        except OSError as error:
            raise OSError(describe(error)) from error
        with suppress(SQLAlchemyError), self._engine.connect() as connection:  # the database has its own check
            memory = connection.scalar(select(sources.c.memory).where(sources.c.id == config.id))
            if config.kind != "web" and Memory.model_validate(memory or {}).looks_unmounted:
                raise OSError("it, or a drive mounted in it, is suddenly empty")

    async def _attempt(self, name: str, call: Callable[[], object]) -> str | None:
        """The cause of its failure. A call that still hangs is waited for again, so that none pile up."""
        if name not in self._under_way or self._under_way[name].done():
            self._under_way[name] = in_daemon_thread(partial(_cause_of_failure, call))
        try:
            async with asyncio.timeout(_SECONDS):
                return await asyncio.shield(self._under_way[name])
        except TimeoutError:
            return f"no answer within {_SECONDS} seconds"


def _named(source: SourceConfig) -> str:
    return f"{source.id} at {without_secrets(source.url)}"


def _cause_of_failure(call: Callable[[], object]) -> str | None:
    try:
        call()
    except UntestableError:
        raise
    except Exception as error:
        return cause_of(error)
    return None
