"""Tries every configured dependency on its own, so that one that is broken hides no other."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from agent.reasoning.model import ModelError
from bot.coordination.redis_link import RedisLink
from bot.footnote import Footnote
from bot.monitoring import start_up
from bot.monitoring.checks import try_writing
from bot.monitoring.destinations import Alert, DeliveryError
from bot.monitoring.faults import Fault
from bot.monitoring.incidents import new_incident
from bot.network import open_session
from bot.operator_words import cannot_listen
from bot.people.groups import NamedGroups
from bot.settings.fields import Settings, reveal, variable, wrong
from bot.settings.loading import check_slack_settings
from bot.setup_error import SetupError
from bot.slack.channel import SlackChannel
from bot.turns.message import ChannelError, destination
from bot.wiring import feishu, slack
from bot.wiring.agent import build_agent
from bot.wiring.core import open_footnote, open_scratch
from bot.wiring.monitoring import HTTP_SECONDS, destinations_of
from bot.wiring.storage import database_cause, naming, open_engine, sources_of
from index.breaker import cause_of

# Those of deploy/slack-manifest.yaml, which is not installed with the package.
SLACK_SCOPES = frozenset(
    {
        *("app_mentions:read", "chat:write", "commands", "reactions:write", "im:write", "users:read"),
        *("channels:history", "groups:history", "im:history", "mpim:history"),
        *("channels:read", "groups:read", "mpim:read", "usergroups:read"),
    }
)
_PRIVATE_PLACES = ("hr_channel", "confidential_contact")
_POSTING_PLACES = ("alert_channel", "check_channel", *_PRIVATE_PLACES)
_SEARCH_PARTS = ("tantivy", "embedder", "reranker", "milvus", "sources")

Probe = Callable[[], Awaitable[Mapping[str, str | None]]]


@dataclass(frozen=True)
class Finding:
    name: str
    fault: str | None = None  # with the remedy
    note: str = ""  # why it was not tried, or not in full


async def examine(settings: Settings, served: Probe | None, *, send_alert: bool) -> AsyncIterator[Finding]:
    """`served` probes the search of the service that has the data folder. Without it, the caller holds the folder."""
    yield Finding("service") if served else _without_service(settings)
    database = await _tried("database", partial(asyncio.to_thread, _try_database, settings))
    yield database
    files = {"sources": sources_of, "groups": _read_groups, "checks": start_up.own_cases}
    unset: dict[str, object] = dict.fromkeys(("llm_model", "redis_url", "groups"))
    for field, read in files.items():
        if getattr(settings, field):
            yield (found := await _tried(variable(field), partial(asyncio.to_thread, read, settings)))
            unset |= {field: None} if found.fault else {}
    if settings.redis_url:
        yield await _tried("redis", partial(_try_redis, settings))
    async with AsyncExitStack() as stack:
        opening = open_scratch if served or database.fault else open_footnote
        footnote = await stack.enter_async_context(opening(settings.model_copy(update=unset)))
        if settings.llm_model:
            yield await _tried("model", partial(_try_model, footnote, settings, stack))
        async for finding in _chat_services(footnote, settings, stack):
            yield finding
        async for finding in _alerts(footnote, settings, send_alert):
            yield finding
        try:
            findings = await _search(served or footnote.library.probe, settings)
        except SetupError:
            findings = [Finding("search", note="not tried, since the service has not finished starting")]
        for finding in findings:
            is_stand_in = finding.name == "tantivy" and database.fault and not served
            yield Finding("tantivy", note="not tried, since it needs the database") if is_stand_in else finding


def _without_service(settings: Settings) -> Finding:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        return Finding("service", f"It is not running, and could not start. {cannot_listen(settings, error)}")
    return Finding("service", note=f"none is running on {settings.data_dir}")


async def _tried(name: str, attempt: Callable[[], Awaitable[object]]) -> Finding:
    try:
        await attempt()
    except SetupError as error:
        return Finding(name, str(error))
    return Finding(name)


def _try_database(settings: Settings) -> None:
    if fault := start_up.heroku_fault(settings):
        raise SetupError(fault)
    engine = open_engine(settings)
    try:
        with engine.begin() as connection:
            try_writing(connection)
    except SQLAlchemyError as error:
        cause = database_cause(error)
        raise SetupError(f"It takes no writes ({cause}). Check its free space, and that it is not a standby.") from None
    finally:
        engine.dispose()


def _read_groups(settings: Settings) -> None:
    with naming("groups"):
        NamedGroups(settings.groups)


async def _try_redis(settings: Settings) -> None:
    with naming("redis_url"):
        redis = RedisLink(reveal(settings.redis_url), "doctor")
    cause = await redis.probe()
    await redis.close()
    if cause:
        raise SetupError(wrong("redis_url", f"it cannot be used ({cause})"))


async def _try_model(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    """Building the agent also reads its skill and its tools."""
    model, _ = build_agent(settings, footnote.library, footnote.redis, stack)
    assert model
    try:
        await model.probe()
    except ModelError as error:
        raise SetupError(start_up.model_fault(error, settings)) from None


async def _chat_services(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> AsyncIterator[Finding]:
    """No socket is opened: it would take messages away from the service."""
    refused = set()
    for name, attach in (("slack", _attach_slack), ("feishu", feishu.attach)):
        found = await _tried(name, partial(attach, footnote, settings, stack))
        if (channel := footnote.channels.get(name)) and (cause := (await channel.probe())["token"]):
            remedy = "See its status page. Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE."
            found = Finding(name, f"It cannot be reached ({cause}). {remedy}")
        if found.fault:
            refused.add(name)
        if channel or found.fault:
            yield found
        if isinstance(channel, SlackChannel) and not found.fault:
            yield await _scopes(channel)
    for field in _POSTING_PLACES:
        if (place := getattr(settings, field)) and place.partition(":")[0] not in refused:
            fault = start_up.unconnected(field, settings, footnote) or await _place_fault(footnote, field, place)
            yield Finding(variable(field), fault)


async def _attach_slack(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    check_slack_settings(settings)
    await slack.attach(footnote, settings, stack)


async def _scopes(channel: SlackChannel) -> Finding:
    with suppress(ChannelError):
        if (granted := await channel.api.scopes()) is not None:
            remedy = "Add them under OAuth & Permissions > Bot Token Scopes, and reinstall the app."
            missing = ", ".join(sorted(SLACK_SCOPES - granted))
            return Finding("slack scopes", f"The bot token lacks {missing}. {remedy}" if missing else None)
    return Finding("slack scopes", note="not tried, since Slack did not list them")


async def _place_fault(footnote: Footnote, field: str, place: str) -> str | None:
    service, _, own_id = place.partition(":")
    channel = footnote.channels[service]
    user, conversation = destination(place)
    try:
        if field in _PRIVATE_PLACES and not user and await channel.is_public(conversation):
            return f"{place} is public, so it gets no questions and no digest. Make it private."
        if not (isinstance(channel, SlackChannel) and own_id.startswith(("C", "G"))):
            await channel.name_of(place)
        elif (await channel.api.get("conversations.info", channel=own_id))["channel"].get("is_member") is False:
            return f"Footnote is not in {place}. Write /invite @Footnote there."
    except ChannelError as error:
        return wrong(field, f"it cannot be looked up ({error}). To a private channel, invite Footnote first")
    return None


async def _alerts(footnote: Footnote, settings: Settings, send: bool) -> AsyncIterator[Finding]:
    incident = new_incident("trial", Fault("Somebody ran `footnote doctor --send-alert`.", pages=True), time.time())
    async with open_session(HTTP_SECONDS) as session:
        if not (destinations := destinations_of(footnote, settings, session)):
            yield Finding(
                "alerts", note="they only reach the log; set FOOTNOTE_ALERT_WEBHOOK_URL or another destination"
            )
        for each in destinations:
            name = f"alerts by {each.name}"
            try:
                for state in (incident, replace(incident, closed_at=time.time())) if send else ():
                    await each.send(Alert(state, "doctor", settings.language))
            except DeliveryError as error:
                yield Finding(name, wrong(each.setting, f"the trial alert was not taken ({error})"))
            else:
                yield Finding(name, note="" if send else "not tried; --send-alert sends a real one")


async def _search(probe: Probe, settings: Settings) -> list[Finding]:
    faults = dict(await probe())
    while not {"embedder", "reranker"} <= faults.keys():  # they are loading
        await asyncio.sleep(0.5)
        faults = dict(await probe())
    if "milvus" not in faults and (uri := reveal(settings.milvus_uri)):
        try:
            await asyncio.to_thread(start_up.reach_milvus, uri)
            faults["milvus"] = None
        except Exception as error:
            faults["milvus"] = wrong("milvus_uri", f"it cannot be used ({cause_of(error)})")
    while "milvus" not in faults and not faults["embedder"]:  # Milvus Lite is opened last
        await asyncio.sleep(0.2)
        faults = dict(await probe())
    untried = "not tried, since it needs the embedder"
    return [Finding(part, faults.get(part), "" if part in faults else untried) for part in _SEARCH_PARTS]
