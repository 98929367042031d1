"""What `GET /metrics` tells Prometheus. No label holds a person, a document or any text."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from bot.footnote import Footnote
from bot.hr.tables import feedback
from bot.monitoring.alerts import Alerts
from bot.monitoring.history import Round
from bot.turns import inbox
from bot.turns.message import Result, Turn
from bot.turns.tables import outbox

_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120)
_READING_SECONDS = 3  # Prometheus waits ten
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    def __init__(self, footnote: Footnote, alerts: Alerts) -> None:
        self._footnote = footnote
        self._alerts = alerts
        self._registry = registry = CollectorRegistry()
        self._stored: list[Metric] = []

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="footnote", registry=registry)

        self._turns = counter("turns", "Messages that were dealt with.", "channel", "outcome")
        self._cache_hits = counter("cache_hits", "Turns that a cache served.", "cache")
        self._calls = counter("model_calls", "Calls to the language model.", "purpose")
        self._tokens = counter("model_tokens", "The language model's tokens.", "direction")
        self._cost = counter("model_cost", "What those cost, by FOOTNOTE_LLM_PRICES.")
        self._claims = counter("claims", "The model's claims, by how they were verified.", "verdict")
        self._dropped = counter("dropped_claims", "Claims that failed verification and were left out.")
        self._fallbacks = counter("fallbacks", "Turns that had to do without a part.", "part")
        self._results = counter("check_results", "Health checks that were made.", "check", "result")
        self._seconds = Histogram(
            "footnote_stage_seconds", "Time by stage; total is from arrival to reply.", ["stage"],
            buckets=_BUCKETS, registry=registry,
        )  # fmt: skip
        self._passing = Gauge("footnote_check_passing", "1 if its latest try passed.", ["check"], registry=registry)
        self._checked_at = Gauge("footnote_last_check_timestamp_seconds", "Or else the start.", registry=registry)
        self._checked_at.set_to_current_time()
        for part in ("vectors", "reranker", "model"):  # a rate needs a zero before the first event
            self._fallbacks.labels(part)
        for channel in ("api", "web", *footnote.channels):
            self._turns.labels(channel, "failed")
        ProcessCollector(registry=registry)
        registry.register(self)

    def note_turn(self, turn: Turn, result: Result, cost: float) -> None:
        trace = result.reply.trace
        self._turns.labels(turn.message.place.channel, result.outcome).inc()
        self._seconds.labels("total").observe(time.time() - turn.received_at)
        for stage, milliseconds in trace.milliseconds.items():
            self._seconds.labels(stage).observe(milliseconds / 1000)
        for cache in set(trace.cache_hits):
            self._cache_hits.labels(cache).inc()
        for part in set(trace.fallbacks):
            self._fallbacks.labels(part).inc()
        for call in trace.calls:
            self._calls.labels(call.purpose).inc()
            self._tokens.labels("input").inc(call.prompt_tokens)
            self._tokens.labels("output").inc(call.completion_tokens)
        for claim in trace.claims:
            self._claims.labels(claim.verdict).inc()
            self._dropped.inc(claim.dropped)
        self._cost.inc(cost)

    async def note_round(self, done: Round) -> None:
        self._checked_at.set_to_current_time()
        for check, fault in done.results.items():
            self._passing.labels(check).set(fault is None)
            self._results.labels(check, "failed" if fault else "passed").inc()

    async def handle(self, _: web.Request) -> web.Response:
        """While the database is down, what is read from it is left out, and the rest is still served."""
        stored = []
        with suppress(SQLAlchemyError, TimeoutError):
            async with asyncio.timeout(_READING_SECONDS):
                lag, progress = await self._footnote.library.lag(), await self._footnote.library.progress()
                stored = await asyncio.to_thread(self._read_stored, lag, progress.indexing)
        self._stored = stored
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": _CONTENT_TYPE})

    def collect(self) -> Iterator[Metric]:
        yield from self._stored
        incidents = GaugeMetricFamily("footnote_incident_open", "1 for each one.", labels=["check", "severity"])
        for incident in self._alerts.open:
            incidents.add_metric([incident.check, "critical" if incident.pages else "warning"], 1)
        yield incidents
        failures = CounterMetricFamily("footnote_alert_failures", "Tries that failed.", labels=["destination"])
        for destination, count in self._alerts.failures.items():
            failures.add_metric([destination], count)
        yield failures

    def _read_stored(self, lag: float, indexing: int) -> list[Metric]:
        with self._footnote.engine.connect() as connection:
            backlog = inbox.backlog(connection)
            unposted = connection.execute(select(func.count()).where(outbox.c.closed_at.is_(None))).scalar_one()
            rated = select(feedback.c.rating, func.count()).group_by(feedback.c.rating)
            ratings = {row[0]: row[1] for row in connection.execute(rated)}
        depth = GaugeMetricFamily("footnote_queue_depth", "Waiting, on all replicas.", labels=["queue"])
        depth.add_metric(["inbox"], backlog.waiting)
        depth.add_metric(["outbox"], unposted)
        thumbs = GaugeMetricFamily("footnote_feedback", "Ratings of the turns that are kept.", labels=["rating"])
        thumbs.add_metric(["up"], ratings.get(1, 0))
        thumbs.add_metric(["down"], ratings.get(-1, 0))
        return [
            depth,
            thumbs,
            GaugeMetricFamily(
                "footnote_queue_oldest_seconds", "The longest wait in the inbox.", backlog.oldest_seconds
            ),
            GaugeMetricFamily("footnote_index_lag_seconds", "For how long the keyword index has been stuck.", lag),
            GaugeMetricFamily("footnote_documents_indexing", "Documents not yet in both indexes.", indexing),
        ]
