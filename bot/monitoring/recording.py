"""Monitoring's part in every turn: the pause after a leak, the trace, the usage figures and the metrics."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from bot.monitoring import traces, usage
from bot.monitoring.metrics import Metrics
from bot.settings.fields import Settings
from bot.turns.access import Access
from bot.turns.answering import own_words
from bot.turns.extension import Extension
from bot.turns.message import CHECK, Result, Turn


class Recording(Extension):
    def __init__(self, access: Access, metrics: Metrics, settings: Settings) -> None:
        self._access = access
        self._metrics = metrics
        self._prices = settings.llm_prices
        self._zone = ZoneInfo(settings.time_zone)

    async def instead(self, turn: Turn) -> Result | None:
        """The checks go on, since they are what ends the pause."""
        if turn.message.place.channel != CHECK and self._access.is_paused:
            return own_words("busy", "answering_paused", turn.message)
        return None

    def record(self, connection: Connection, turn: Turn, result: Result) -> None:
        channel, trace = turn.message.place.channel, result.reply.trace
        traces.store(connection, turn, trace)
        if channel != CHECK:
            day, milliseconds = datetime.now(self._zone).date(), 1000 * (time.time() - turn.received_at)
            usage.note(connection, day, channel, result, milliseconds, usage.cost_of(trace, self._prices))

    def observe(self, turn: Turn, result: Result) -> None:
        if turn.message.place.channel != CHECK:
            self._metrics.note_turn(turn, result, usage.cost_of(result.reply.trace, self._prices))
