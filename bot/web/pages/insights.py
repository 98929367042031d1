"""What people ask, how well it goes and what it costs. It names no asker, and no document closed to its reader."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from aiohttp import web

from agent.reply import Action
from bot.hr import insights
from bot.monitoring import usage
from bot.web.display.charts import Chart
from bot.web.display.spreadsheet import as_csv
from bot.web.visit import PageError, Visit, see_other

PERIODS = (7, 30, 90)
SHOWN_ROWS, EXPORTED_ROWS = 10, 1000
_OUTCOMES = (*get_args(Action), "other")
_PERCENTILES = ("median", "p95", "p99")
Rows = Iterator[Sequence[object]]


class Report:
    """Of the period that the visit asks for. Its methods block."""

    def __init__(self, visit: Visit) -> None:
        length, zone = visit.number("days"), ZoneInfo(visit.settings.time_zone)
        today = datetime.now(zone).date()
        self.days = [today - timedelta(back) for back in reversed(range(length if length in PERIODS else PERIODS[1]))]
        self._since = datetime.combine(self.days[0], time(), zone).timestamp()
        self._engine, self._audience, self._say = visit.footnote.engine, visit.audience, visit.say

    def page_values(self) -> dict[str, object]:
        engine, audience, since = self._engine, self._audience, self._since
        with engine.connect() as connection:
            latency = usage.latency(connection, self.days[0])
        charts = self._charts()
        return {
            "charts": charts,
            "totals": {
                key: sum(filter(None, values)) for chart in charts.values() for key, values in chart.series.items()
            },
            "latency": latency,
            "satisfaction": insights.satisfaction(engine, since),
            "topics": insights.top_topics(engine, audience, since, SHOWN_ROWS),
            "gaps": insights.gaps(engine, audience, since, SHOWN_ROWS),
            "sensitive_gaps": insights.sensitive_gaps(engine, since),
            "reviews": insights.reviews_due(engine, audience, self.days[-1]),
            "answers": insights.approved_answers(engine, audience),
        }

    def usage_rows(self) -> Rows:
        series = {key: values for chart in self._charts().values() for key, values in chart.series.items()}
        yield self._head("day", *series)
        yield from zip(self.days, *series.values(), strict=True)

    def topic_rows(self) -> Rows:
        yield self._head("document", "path", "section", "quoted")
        for topic in insights.top_topics(self._engine, self._audience, self._since, EXPORTED_ROWS):
            yield topic.document.title, topic.document.path, topic.heading, topic.quoted

    def document_rows(self) -> Rows:
        yield self._head("document", "path", "owner", "quoted", "helpful", "unhelpful")
        for use in insights.document_use(self._engine, self._audience, self._since):
            yield use.document.title, use.document.path, use.document.owner, use.quoted, use.up, use.down

    def gap_rows(self) -> Rows:
        yield self._head("asked", "people", "questions", "nearest")
        for gap in insights.gaps(self._engine, self._audience, self._since, EXPORTED_ROWS):
            yield "\n".join(gap.examples), gap.people, gap.questions, gap.nearest and gap.nearest.title

    def review_rows(self) -> Rows:
        yield self._head("document", "path", "owner", "why", "review_on", "quoted")
        for due in insights.reviews_due(self._engine, self._audience, self.days[-1]):
            why = self._say("separator").join(self._say(f"due_{reason}") for reason in due.reasons)
            yield due.document.title, due.document.path, due.document.owner, why, due.review_on, due.uses

    def answer_rows(self) -> Rows:
        yield self._head("question", "approved_answer", "approver", "state")
        for answer in insights.approved_answers(self._engine, self._audience):
            yield answer.question, answer.answer, answer.approver, self._say(f"answer_{answer.state}")

    def _charts(self) -> dict[str, Chart]:
        with self._engine.connect() as connection:
            by_day = {each.day: each for each in usage.days(connection, self.days[0])}
        used = [by_day.get(day) or usage.Day(day, {}, {}, None, 0, 0, 0.0) for day in self.days]
        counts = [_grouped(day) for day in used]
        seconds = {
            name: [round(getattr(day.latency, name) / 1000, 2) if day.latency else None for day in used]
            for name in _PERCENTILES
        }
        return {
            "outcomes": Chart(self.days, {f"outcome_{name}": [day[name] for day in counts] for name in _OUTCOMES}),
            "latency": Chart(self.days, seconds, is_stacked=False, decimals=2),
            "tokens": Chart(self.days, {"tokens": [day.tokens for day in used]}),
            "cost": Chart(self.days, {"cost": [round(day.cost, 4) for day in used]}, decimals=2),
        }

    def _head(self, *keys: str) -> list[str]:
        return [self._say(key) for key in keys]


_EXPORTS: dict[str, Callable[[Report], Rows]] = {
    "usage": Report.usage_rows,
    "topics": Report.topic_rows,
    "documents": Report.document_rows,
    "gaps": Report.gap_rows,
    "reviews": Report.review_rows,
    "answers": Report.answer_rows,
}


async def show(visit: Visit) -> web.Response:
    report = Report(visit)
    values, people = await asyncio.to_thread(report.page_values), await visit.names.directory()
    shape = {"periods": PERIODS, "days": len(report.days), "most_rows": SHOWN_ROWS}
    return await visit.page("insights.html", people=people, **shape, **values)


async def export(visit: Visit) -> web.Response:
    table, report = visit.route["table"], Report(visit)
    if table not in _EXPORTS:
        raise PageError(404, "not_found")
    body = await asyncio.to_thread(as_csv, _EXPORTS[table](report))
    download = {"Content-Disposition": f'attachment; filename="footnote-{table}-{report.days[-1]}.csv"'}
    return web.Response(body=body, content_type="text/csv", charset="utf-8", headers=download)


async def retire(visit: Visit) -> web.Response:
    engine, wanted = visit.footnote.engine, int(visit.route["id"])
    for answer in await asyncio.to_thread(insights.approved_answers, engine, visit.audience):
        if answer.id == wanted:
            if question := await visit.ask_first("retire", "/insights", question=answer.question):
                return question
            await asyncio.to_thread(insights.retire_answer, engine, wanted, visit.audience, visit.user)
            return see_other("/insights?done=retired")
    raise PageError(404, "not_found")


def _grouped(day: usage.Day) -> Counter[str]:
    """Without the messages that were overheard and let pass: nobody put those to the bot."""
    counts: Counter[str] = Counter()
    for outcome, turns in day.outcomes.items():
        if outcome != "silent":
            counts[outcome if outcome in _OUTCOMES else "other"] += turns
    return counts
