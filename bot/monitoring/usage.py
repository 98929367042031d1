"""How much Footnote is used, how fast it answers and what that costs. Synthetic questions are not counted."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import get_args

from sqlalchemy import Connection, func, select

from agent.reply import Action
from agent.trace import Trace
from bot.monitoring.tables import usage
from bot.turns.message import Result
from index.catalog.database import upsert

Prices = tuple[float, float]  # of a million input tokens and of a million output tokens

_CLASS_RATIO = 1.05
_SUMS = ("turns", "model_calls", "tokens", "cost")


@dataclass(frozen=True)
class Latency:
    """Milliseconds from a message's arrival to its reply, within 2.5%, of the turns that the agent answered."""

    median: float
    p95: float
    p99: float


@dataclass(frozen=True)
class Day:
    day: date
    outcomes: Mapping[str, int]
    channels: Mapping[str, int]
    latency: Latency | None
    model_calls: int
    tokens: int
    cost: float  # 0 without FOOTNOTE_LLM_PRICES

    @property
    def turns(self) -> int:
        return sum(self.outcomes.values())


def cost_of(trace: Trace, prices: Prices | None) -> float:
    if prices is None:
        return 0.0
    return sum(call.prompt_tokens * prices[0] + call.completion_tokens * prices[1] for call in trace.calls) / 1e6


def note(connection: Connection, day: date, channel: str, result: Result, milliseconds: float, cost: float) -> None:
    duration = round(math.log(max(milliseconds, 1), _CLASS_RATIO))
    key = {"day": day, "channel": channel, "outcome": result.outcome, "duration": duration}
    amounts = dict(zip(_SUMS, (1, result.reply.llm_calls, result.reply.llm_tokens, cost), strict=True))
    added = {name: usage.c[name] + amount for name, amount in amounts.items()}
    insert = upsert(connection.engine, usage).values(key | amounts)
    connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=added))


def days(connection: Connection, since: date) -> list[Day]:
    """Oldest first. A day without turns is left out."""
    outcomes: defaultdict[date, Counter[str]] = defaultdict(Counter)
    channels: defaultdict[date, Counter[str]] = defaultdict(Counter)
    spent: defaultdict[date, Counter[str]] = defaultdict(Counter)
    groups = usage.c["day", "channel", "outcome"]
    query = select(*groups, *(func.sum(usage.c[name]).label(name) for name in _SUMS)).where(usage.c.day >= since)
    for row in connection.execute(query.group_by(*groups)):
        outcomes[row.day][row.outcome] += row.turns
        channels[row.day][row.channel] += row.turns
        spent[row.day].update(model_calls=row.model_calls, tokens=int(row.tokens), cost=row.cost)
    durations = _durations(connection, since)
    return [
        Day(day, dict(outcomes[day]), dict(channels[day]), _percentiles(durations[day]), **spent[day])
        for day in sorted(outcomes)
    ]


def latency(connection: Connection, since: date) -> Latency | None:
    """Over all those days together."""
    return _percentiles(sum(_durations(connection, since).values(), Counter()))


def _durations(connection: Connection, since: date) -> defaultdict[date, Counter[int]]:
    groups = usage.c["day", "duration"]
    query = select(*groups, func.sum(usage.c.turns).label("turns")).where(
        usage.c.day >= since, usage.c.outcome.in_(get_args(Action))
    )
    durations: defaultdict[date, Counter[int]] = defaultdict(Counter)
    for row in connection.execute(query.group_by(*groups)):
        durations[row.day][row.duration] = row.turns
    return durations


def _percentiles(durations: Counter[int]) -> Latency | None:
    def reaching(share: float) -> float:
        left = share * durations.total()
        return next(
            _CLASS_RATIO**duration for duration in sorted(durations) if (left := left - durations[duration]) <= 0
        )

    return Latency(reaching(0.5), reaching(0.95), reaching(0.99)) if durations else None
