"""A dependency that is set up wrongly stops the start. One that is merely down does not: the checks report that."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from urllib.parse import urlsplit

from agent.evaluation.cases import Case, EvaluationError, load_cases
from agent.reasoning.model import LanguageModel, ModelError
from bot.coordination.redis_link import RedisLink
from bot.footnote import Footnote
from bot.monitoring.own_questions import MOST_QUESTIONS
from bot.settings.fields import Settings, reveal, wrong
from bot.setup_error import SetupError
from index.breaker import cause_of
from index.models.choice import ModelChoice
from index.search.model_start import in_daemon_thread

PATIENCE_SECONDS = 5

_REDIS_REFUSALS = re.compile(r"Authentication|NoPermission|InvalidResponse|ResponseError: (DB index|unknown command)")
_MILVUS_REFUSALS = re.compile(r"is illegal|UNAUTHENTICATED|PERMISSION_DENIED|auth check|database not found")
_PASSING_STATUSES = (408, 409, 425, 429)


async def refuse_misconfigured(footnote: Footnote, settings: Settings) -> None:
    if settings.milvus_uri:  # on a busy machine, this alone would use up the patience
        await asyncio.to_thread(import_module, "index.search.milvus")
    tries = [_redis(footnote.redis), _model(footnote.model, settings), _milvus(reveal(settings.milvus_uri))]
    if settings.embedder_url:
        tries.append(_model_server("embedder", partial(_embed, settings.models)))
    if settings.reranker_url:
        tries.append(_model_server("reranker", partial(_rerank, settings.models)))
    faults = [
        heroku_fault(settings),
        *(unconnected(field, settings, footnote) for field in ("alert_channel", "check_channel")),
        *await asyncio.gather(*map(_briefly, tries)),
    ]
    if any(faults):
        raise SetupError("\n".join(filter(None, faults)))


def heroku_fault(settings: Settings) -> str | None:
    if os.environ.get("DYNO") and (reveal(settings.database_url) or "sqlite").startswith("sqlite"):
        return wrong("database_url", "Heroku wipes the disk at every restart, and SQLite with it. Add Heroku Postgres")
    return None


def unconnected(field: str, settings: Settings, footnote: Footnote) -> str | None:
    service = (getattr(settings, field) or "").partition(":")[0]
    return wrong(field, f"{service.title()} is not set up") if service and service not in footnote.channels else None


def model_fault(error: ModelError, settings: Settings) -> str:
    server = urlsplit(settings.llm_url or "").netloc.rpartition("@")[2] or "OpenAI"
    suspects = "FOOTNOTE_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY"
    suspects = suspects if error.misconfigured else "that server, and OPENAI_BASE_URL"
    return f"The language model at {server} cannot be used ({error}). Check {suspects}."


def own_cases(settings: Settings) -> list[Case]:
    try:
        cases = load_cases(settings.checks) if settings.checks else []
    except EvaluationError as error:
        raise SetupError(wrong("checks", str(error))) from None
    if len(cases) > MOST_QUESTIONS:
        raise SetupError(wrong("checks", f"it has {len(cases)} questions, and a check asks {MOST_QUESTIONS} at most"))
    return cases


async def _briefly(attempt: Awaitable[str | None]) -> str | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await attempt
    return None


async def _redis(redis: RedisLink) -> str | None:
    cause = await redis.probe()
    return wrong("redis_url", f"the server refuses it ({cause})") if cause and _REDIS_REFUSALS.match(cause) else None


async def _model(model: LanguageModel | None, settings: Settings) -> str | None:
    try:
        if model:
            await model.probe()
    except ModelError as error:
        return model_fault(error, settings) if error.misconfigured else None
    return None


async def _milvus(uri: str | None) -> str | None:
    try:
        if uri:
            await in_daemon_thread(partial(reach_milvus, uri))
    except Exception as error:
        if _MILVUS_REFUSALS.search(f"{error} {error.__cause__}"):
            return wrong("milvus_uri", f"it cannot be used ({cause_of(error)})")
    return None


def reach_milvus(uri: str) -> None:
    from index.search.vectors import census

    census(uri, "none")


async def _model_server(part: str, call: Callable[[], object]) -> str | None:
    try:
        await in_daemon_thread(call)
    except (ValueError, LookupError, TypeError):
        return wrong(f"{part}_url", "the server there speaks another API")
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", 500)
        if status in (401, 403):
            return wrong("model_api_key", f"the {part}'s server refuses it (HTTP {status})")
        if status < 500 and status not in _PASSING_STATUSES:
            return wrong(
                f"{part}_url",
                f"the server has no such API, or no model named in FOOTNOTE_{part.upper()} (HTTP {status})",
            )
    return None


def _embed(models: ModelChoice) -> None:
    from index.models.remote import RemoteEmbedder

    RemoteEmbedder(models.embedder_url or "", models.embedder, models.api_key, None, None).embed_queries(["Hello"])


def _rerank(models: ModelChoice) -> None:
    from index.models.remote import RemoteReranker

    RemoteReranker(models.reranker_url or "", models.reranker, models.api_key).score([("Hello", "Hello")])
