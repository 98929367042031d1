"""Where alerts go, and what they say there."""

import html
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar, Literal

import aiohttp

from agent.reply import Reply
from agent.wording import Language, say
from bot.monitoring.faults import kind_of
from bot.monitoring.history import Incident
from bot.network import describe, proxy_for
from bot.operator_words import clock
from bot.turns.message import Channel, ChannelError, Letter, destination

State = Literal["warning", "page", "recovered"]

_ALERTMANAGER_SECONDS = 600  # it takes an alert that is not sent again in this time for resolved


class DeliveryError(Exception):
    """The message is the cause, without the address."""


@dataclass(frozen=True)
class Alert:
    incident: Incident
    deployment: str
    language: Language

    @property
    def state(self) -> State:
        return "recovered" if self.incident.closed_at else "page" if self.incident.pages else "warning"

    @property
    def title(self) -> str:
        return say(f"alert_{self.state}", self.language, stage=self._stage(self.incident.check))

    @property
    def text(self) -> str:
        incident = self.incident
        if incident.closed_at:
            lines = {"lasted": f"{clock(incident.opened_at)} – {clock(incident.closed_at)}"}
        else:
            lines = {
                "effect": incident.effect(self.language),
                "since": clock(incident.opened_at),
                "cause": incident.detail,
                "symptoms": ", ".join(map(self._stage, incident.symptoms)),
                "replicas": ", ".join(incident.replicas),
                "trace": f"footnote trace {incident.request_id}" if incident.request_id else "",
                "runbook": incident.runbook,
            }
        said = (say(f"alert_{name}", self.language, value=value) for name, value in lines.items() if value)
        return "\n".join((self.title, *said))

    def _stage(self, check: str) -> str:
        return say(f"stage_{kind_of(check)}", self.language, service=check.partition("-")[0].title())


class Destination:
    name: ClassVar[str]
    setting: ClassVar[str]
    takes_warnings = True
    needs_reminding = False  # of each open alert, about once a minute

    async def send(self, alert: Alert) -> None:
        """Raises DeliveryError."""
        raise NotImplementedError


class Chat(Destination):
    """Posts straight through the channel: the outbox needs the database."""

    name, setting = "chat", "alert_channel"

    def __init__(self, channels: Mapping[str, Channel], place: str) -> None:
        self._user, self._place = destination(place)
        self._channel = channels[self._place.channel]

    async def send(self, alert: Alert) -> None:
        reply = Reply("chat", alert.language, alert.text)
        letter = Letter(f"alert-{alert.incident.id}-{alert.state}", self._user, self._place, reply, is_notice=True)
        try:
            await self._channel.post(letter, maybe_posted=True)
        except ChannelError as error:
            raise DeliveryError(str(error)) from None


class Webhook(Destination):
    name, setting = "webhook", "alert_webhook_url"

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session = session
        self._url = url

    async def send(self, alert: Alert) -> None:
        await call(self._session, self._url, self._body(alert))

    def _body(self, alert: Alert) -> object:
        text = html.escape(alert.text, quote=False)  # as Slack wants it, so that a cause cannot notify anyone
        return {"text": text, "state": alert.state, "check": alert.incident.check, "incident": alert.incident.id}


class PagerDuty(Webhook):
    name, setting = "pagerduty", "pagerduty_routing_key"
    takes_warnings = False

    def __init__(self, session: aiohttp.ClientSession, url: str, routing_key: str) -> None:
        super().__init__(session, url)
        self._routing_key = routing_key

    def _body(self, alert: Alert) -> object:
        incident = alert.incident
        event = {"routing_key": self._routing_key, "dedup_key": f"footnote-{alert.deployment}-{incident.check}"}
        if incident.closed_at:
            return event | {"event_action": "resolve"}
        payload = {
            "summary": f"{alert.title} {incident.effect(alert.language)}",
            "source": ", ".join(incident.replicas) or "footnote",
            "severity": "critical",
            "timestamp": _iso(incident.opened_at),
            "component": incident.check,
            "custom_details": {"text": alert.text},
        }
        return {**event, "event_action": "trigger", "payload": payload}


class Alertmanager(Webhook):
    name, setting = "alertmanager", "alertmanager_url"
    needs_reminding = True

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        super().__init__(session, url.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts")

    def _body(self, alert: Alert) -> object:
        """Labels are an alert's identity, so a warning that has become a page is left to run out."""
        incident = alert.incident
        labels = {"alertname": "FootnoteCheckFailing", "check": incident.check, "deployment": alert.deployment}
        return [
            {
                "labels": labels | {"severity": "critical" if incident.pages else "warning"},
                "annotations": {"summary": alert.title, "description": alert.text, "runbook": incident.runbook},
                "startsAt": _iso(incident.opened_at),
                "endsAt": _iso(incident.closed_at or time.time() + _ALERTMANAGER_SECONDS),
            }
        ]


async def call(session: aiohttp.ClientSession, url: str, body: object = None) -> None:
    """A POST of the body, or else a GET. Raises DeliveryError."""
    is_get = body is None  # a redirected POST would become a GET, and seem to have arrived
    try:
        async with session.request(
            "GET" if is_get else "POST", url, json=body, proxy=proxy_for(url), allow_redirects=is_get
        ) as response:
            if response.status >= 300:
                raise DeliveryError(f"HTTP {response.status}")
    except (aiohttp.ClientError, TimeoutError) as error:
        raise DeliveryError(describe(error)) from None


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat()
