"""Health checks, alerts, traces and metrics."""

import asyncio
import hashlib
import logging
import os
import socket
from contextlib import AsyncExitStack, suppress
from functools import partial
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from sqlalchemy.exc import SQLAlchemyError

from bot.coordination.redis_link import RedisLink
from bot.coordination.store import to_json
from bot.data_folder import DataFolder
from bot.feishu import cards as feishu_cards
from bot.footnote import Footnote
from bot.monitoring import destinations, start_up
from bot.monitoring.alerts import Alerts
from bot.monitoring.asking import Formatter
from bot.monitoring.canary import Canary
from bot.monitoring.checks import Checks
from bot.monitoring.destinations import Alert, DeliveryError, Destination
from bot.monitoring.faults import Grouping
from bot.monitoring.history import Round
from bot.monitoring.metrics import Metrics
from bot.monitoring.outage import Outage
from bot.monitoring.own_questions import OwnQuestions
from bot.monitoring.recording import Recording
from bot.monitoring.replaying import replay
from bot.monitoring.rounds import Rounds
from bot.network import open_session
from bot.settings.fields import Settings, reveal
from bot.slack import formatting as slack_formatting
from bot.web.contract import reply_json
from bot.wiring.storage import database_cause

log = logging.getLogger(__name__)

HTTP_SECONDS = 10


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    cases = start_up.own_cases(settings)
    await start_up.refuse_misconfigured(footnote, settings)
    deployment = (await asyncio.to_thread(footnote.library.catalog.state)).id
    alerts = await build_alerts(footnote, settings, footnote.redis, deployment, stack)
    if alerts.outage.marker:
        with suppress(SQLAlchemyError):  # if it takes no writes yet, the outage goes on
            await alerts.outage.end()
    await alerts.look()  # a pause outlasts a restart
    metrics = Metrics(footnote, alerts)
    own = OwnQuestions(footnote, cases, settings.hr_channel, settings.language) if cases else None
    checks = Checks(footnote, settings, Canary(footnote, deployment), own, _formatters(footnote))
    grouping = Grouping(_model_servers(settings))
    rounds = Rounds(footnote.store, checks, grouping, alerts, _replica_name(settings), settings.health_interval_seconds)
    rounds.listeners.append(metrics.note_round)
    if heartbeat_url := reveal(settings.heartbeat_url):
        session = await stack.enter_async_context(open_session(HTTP_SECONDS))
        rounds.listeners.append(partial(_beat, session, heartbeat_url))

    footnote.turns.extensions.insert(0, Recording(footnote.access, metrics, settings))  # the pause comes first
    footnote.loops.extend((rounds.keep_checking, alerts.keep_looking, alerts.keep_delivering))
    footnote.handlers["/metrics"] = metrics.handle
    _serve_commands(footnote, rounds, alerts)


async def build_alerts(
    footnote: Footnote, settings: Settings, redis: RedisLink, deployment: str, stack: AsyncExitStack
) -> Alerts:
    places = destinations_of(footnote, settings, await stack.enter_async_context(open_session(HTTP_SECONDS)))
    marker, names = DataFolder(settings.data_dir).outage, [place.name for place in places]
    outage = Outage(footnote.store, redis, marker, _replica_name(settings), names)
    alerts = Alerts(footnote, places, outage, partial(Alert, deployment=deployment[:8], language=settings.language))
    stack.push_async_callback(alerts.close)
    return alerts


def destinations_of(footnote: Footnote, settings: Settings, session: aiohttp.ClientSession) -> list[Destination]:
    found: list[Destination] = []
    if settings.alert_channel and not start_up.unconnected("alert_channel", settings, footnote):
        found.append(destinations.Chat(footnote.channels, settings.alert_channel))
    if url := reveal(settings.alert_webhook_url):
        found.append(destinations.Webhook(session, url))
    if key := reveal(settings.pagerduty_routing_key):
        found.append(destinations.PagerDuty(session, str(settings.pagerduty_url), key))
    if url := reveal(settings.alertmanager_url):
        found.append(destinations.Alertmanager(session, url))
    return found


def _serve_commands(footnote: Footnote, rounds: Rounds, alerts: Alerts) -> None:
    async def status(_: web.Request) -> web.Response:
        try:
            found = await footnote.status()
        except SQLAlchemyError as error:
            cause = f"The service runs, but cannot reach its database ({database_cause(error)})."
            return web.json_response({"error": cause}, status=503)
        incidents = [to_json(each) | {"effect": each.effect(), "runbook": each.runbook} for each in alerts.open]
        return web.json_response(found | {"incidents": incidents})

    async def check(_: web.Request) -> web.Response:
        return web.json_response(to_json(await rounds.run()))

    async def probe(_: web.Request) -> web.Response:
        return web.json_response(await footnote.library.probe())

    async def replay_turn(request: web.Request) -> web.Response:
        asked = await request.json()
        found = await replay(footnote, asked["request_id"], None, revealed_by=asked["revealed_by"])
        return web.json_response(to_json(found) or {})

    commands = {"status": status, "check": check, "probe": probe, "replay": replay_turn}
    footnote.handlers.update({f"/local/{name}": handler for name, handler in commands.items()})


def _replica_name(settings: Settings) -> str:
    """The same after a restart, and different for two on one machine."""
    folder = hashlib.sha256(bytes(settings.data_dir)).hexdigest()[:4]
    return os.environ.get("DYNO") or f"{socket.gethostname()}/{folder}"


def _model_servers(settings: Settings) -> dict[str, str]:
    urls = {"embedder": settings.embedder_url, "reranker": settings.reranker_url, "model": settings.llm_url}
    return {part: urlsplit(str(url or "")).netloc for part, url in urls.items() if url or part != "model"}


def _formatters(footnote: Footnote) -> list[Formatter]:
    chats: dict[str, Formatter] = {"slack": slack_formatting.render, "feishu": feishu_cards.render}
    return [lambda reply, request_id: reply_json(request_id, reply), *(chats[name] for name in footnote.channels)]


async def _beat(session: aiohttp.ClientSession, url: str, _: Round) -> None:
    try:
        await destinations.call(session, url)
    except DeliveryError as error:
        log.warning("The heartbeat could not be sent (%s).", error)
