"""One pass over everything that this replica needs in order to answer."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Coroutine, Sequence
from dataclasses import replace

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from agent.reasoning.model import ModelError
from bot.footnote import Footnote
from bot.logs import redact
from bot.monitoring import posting, start_up
from bot.monitoring.asking import Asked, Formatter, ask_about
from bot.monitoring.canary import Canary
from bot.monitoring.faults import CHAT_KINDS, KINDS, Fault, Results
from bot.monitoring.own_questions import OwnQuestions
from bot.monitoring.tables import check_rounds
from bot.settings.fields import Settings
from bot.turns import inbox
from bot.wiring.storage import database_cause
from index.breaker import cause_of

log = logging.getLogger(__name__)

DATABASE_SECONDS, PROBE_SECONDS = 10, 40
CONNECTING_SECONDS = 15  # after the start, for a socket
LONGEST_LAG_SECONDS = 600
LONG_WAIT_SECONDS, HOPELESS_WAIT_SECONDS, LONG_QUEUE = 120, 600, 100


class Checks:
    def __init__(
        self,
        footnote: Footnote,
        settings: Settings,
        canary: Canary,
        own: OwnQuestions | None,
        formatters: Sequence[Formatter],
    ) -> None:
        self._footnote = footnote
        self._settings = settings
        self._canary = canary
        self._own = own
        self._formatters = formatters
        self._started_at = time.monotonic()
        self._has_connected: set[str] = set()
        self._socketless: set[str] = set()
        self._waiting = 0

    @property
    def names(self) -> set[str]:
        """The checks that this deployment has."""
        footnote = self._footnote
        optional = {"model": footnote.model, "redis": footnote.redis.is_configured, "questions": self._own}
        chats = {f"{name}-{kind}" for name in footnote.channels for kind in CHAT_KINDS} - self._socketless
        return {kind for kind in KINDS if kind not in CHAT_KINDS and optional.get(kind, True)} | chats

    async def run(self) -> Results:
        results = await self._dependencies()
        if not results["database"]:
            try:
                await self._while_database_answers(self._add_work(results), results)
            except SQLAlchemyError as error:
                results["database"] = Fault(database_cause(error))
            except Exception as error:  # a check that cannot run must not pass in silence
                log.exception("A health check broke off.")
                results["answer"] = Fault(f"The check itself broke off with {type(error).__name__}. See the log.")
        return {check: fault and replace(fault, detail=redact(fault.detail)) for check, fault in results.items()}

    async def _while_database_answers(self, work: Coroutine[None, None, None], results: Results) -> None:
        """One that freezes in mid-pass would hold the work up for ever, and the alert with it."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=DATABASE_SECONDS))[0]:
                if fault := (await self._database())["database"]:
                    results["database"] = fault
                    return
            task.result()
        finally:
            task.cancel()

    async def _dependencies(self) -> Results:
        footnote = self._footnote
        probes = {"database": self._database(), "tantivy": self._library()}
        probes |= {f"{name}-token": self._chat(name) for name in footnote.channels}
        if footnote.model:
            probes["model"] = self._model()
        if footnote.redis.is_configured:
            probes["redis"] = self._redis()
        found = await asyncio.gather(*(_guarded(check, probe) for check, probe in probes.items()))
        return {check: fault for results in found for check, fault in results.items()}

    async def _add_work(self, results: Results) -> None:
        footnote = self._footnote
        for name in footnote.channels:
            results[f"{name}-posting"] = await self._posting(name)
        lag = max(await footnote.library.lag(), self._canary.seconds_unread)
        stalled = Fault(f"A change has waited {lag / 60:.0f} minutes to be indexed, without any progress.")
        results["indexing"] = stalled if lag > LONGEST_LAG_SECONDS else None
        results["backlog"] = self._backlog(await footnote.store.run(inbox.backlog))
        if not (footnote.turns.can_answer.is_set() and await self._canary.is_ready()):
            return
        has_models = {"embedder", "reranker"} <= results.keys()
        asked, known = await ask_about(footnote, self._canary, self._formatters)
        if not has_models:
            del asked["slow"]  # questions wait for models that are loading
        results |= asked | _fallbacks(known, results)
        if self._own and has_models and not (footnote.library.is_reading or results.get("leak")):
            results["questions"] = await self._own.check()
        for check, fault in results.items():
            results[check] = fault and replace(fault, request_id=fault.request_id or known.request_id)

    async def _database(self) -> Results:
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                await self._footnote.store.run(try_writing)
        except TimeoutError:
            return {"database": Fault(f"A write got no answer within {DATABASE_SECONDS} seconds.")}
        except SQLAlchemyError as error:
            return {"database": Fault(database_cause(error))}
        return {"database": None}

    async def _library(self) -> Results:
        return {part: _fault(cause) for part, cause in (await self._footnote.library.probe()).items()}

    async def _redis(self) -> Results:
        return {"redis": _fault(await self._footnote.redis.probe())}

    async def _model(self) -> Results:
        assert self._footnote.model
        try:
            await self._footnote.model.probe()
        except ModelError as error:
            return {"model": Fault(start_up.model_fault(error, self._settings))}
        return {"model": None}

    async def _chat(self, name: str) -> Results:
        causes = dict(await self._footnote.channels[name].probe())
        if "socket" not in causes:
            self._socketless.add(f"{name}-socket")
        elif not causes["socket"]:
            self._has_connected.add(name)
        elif name not in self._has_connected and time.monotonic() - self._started_at < CONNECTING_SECONDS:
            del causes["socket"]
        return {f"{name}-{kind}": _fault(cause) for kind, cause in causes.items()}

    async def _posting(self, name: str) -> Fault | None:
        fault, place = await self._footnote.store.run(posting.failures, name), self._settings.check_channel
        if not fault and place and place.startswith(f"{name}:"):
            return await posting.try_post(self._footnote.channels[name], place, self._settings.language)
        return fault

    def _backlog(self, backlog: inbox.Backlog) -> Fault | None:
        """A burst that is being worked off is no fault, nor are messages that waited for this process to start."""
        is_growing, self._waiting = backlog.waiting > max(self._waiting, LONG_QUEUE), backlog.waiting
        waited = min(backlog.oldest_seconds, time.monotonic() - self._started_at)
        if not is_growing and waited < LONG_WAIT_SECONDS:
            return None
        detail = f"{backlog.waiting} messages are waiting, the oldest for {backlog.oldest_seconds:.0f} seconds."
        return Fault(detail, pages=waited > HOPELESS_WAIT_SECONDS)


async def _guarded(check: str, probe: Awaitable[Results]) -> Results:
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            return await probe
    except TimeoutError:
        return {check: Fault(f"There was no answer within {PROBE_SECONDS} seconds.")}
    except Exception as error:
        log.exception("The check %r broke off.", check)
        return {check: Fault(f"{type(error).__name__}: {cause_of(error)}")}


def _fallbacks(known: Asked, results: Results) -> Results:
    """A part that passed its probe, and yet was of no use to a question."""
    parts = {"reranker": "reranker", "model": "model"}
    if not results.get("embedder"):
        parts["vectors"] = "milvus"
    return {
        check: Fault(f"It answers a probe, but a question had to do without the {fallback}.", known.request_id)
        for fallback in known.reply.trace.fallbacks
        if (check := parts.get(fallback, "")) in results and not results[check]
    }


def try_writing(connection: Connection) -> None:
    """Reading would miss a full disk, a lock and a read-only standby."""
    connection.execute(check_rounds.insert(), {"at": 0, "replica": "", "milliseconds": 0, "results": {}})
    connection.execute(check_rounds.delete().where(check_rounds.c.at == 0))


def _fault(cause: str | None) -> Fault | None:
    return Fault(cause) if cause else None
