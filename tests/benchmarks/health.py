"""Runs 200 health checks on the sample with the real models, and counts the alerts. Then charts 500,000 turns' usage.

python -m tests.benchmarks.health
"""

import asyncio
import logging
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from agent.evaluation.cases import load_cases
from agent.reply import Reply
from bot.monitoring import usage
from bot.turns.message import Result
from index.catalog.database import open_database
from tests.bot.monitoring.driving import ask, run_round
from tests.deployment import deployed
from tests.stand_ins.alert_receiver import AlertReceiver
from tests.stand_ins.slack import Slack

SAMPLE = Path(__file__).parents[2] / "bot/sample"
ROUNDS = {"idle": 100, "under load": 50, "re-indexing": 50}
ASKERS = 8


class Retries(logging.Handler):
    count = 0

    def emit(self, record):
        self.count += record.getMessage().startswith("Checking again")


async def keep_asking(footnote, number, outcomes):
    questions, pick = [case.question for case in load_cases(SAMPLE / "questions.jsonl")], random.Random(number)
    while True:  # the number keeps the caches from answering
        _, result = await ask(footnote, f"{pick.choice(questions)} ({pick.randrange(10**6)})", f"slack:U{number}")
        outcomes[result.outcome] += 1


async def keep_reindexing(footnote, docs, outcomes):
    while True:
        outcomes["re-indexings"] += 1
        (docs / "news.md").write_text(f"# News\n\nThis is bulletin number {outcomes['re-indexings']}.\n")
        await footnote.library.reindex()


async def run_rounds(folder):
    shutil.copytree(SAMPLE / "docs", folder / "docs")
    logging.getLogger("bot.monitoring").addHandler(retries := Retries())
    async with (
        Slack() as slack,
        AlertReceiver() as receiver,
        deployed(folder, slack=slack, health_interval_seconds=86400, **receiver.settings) as footnote,
    ):
        for phase, count in ROUNDS.items():
            done, seconds, failed = Counter(), [], 0
            work = [keep_asking(footnote, number, done) for number in range(ASKERS * (phase == "under load"))]
            work += [keep_reindexing(footnote, folder / "docs", done)] if phase == "re-indexing" else []
            tasks = list(map(asyncio.create_task, work))
            for _ in range(count):
                start, results = time.perf_counter(), await run_round(footnote)
                seconds.append(time.perf_counter() - start)
                failed += any(results.values()) or "leak" not in results
            for task in tasks:
                task.cancel()
            times = f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s"
            print(f"{phase}: {count} rounds, {failed} failed, {times}; meanwhile {dict(done)}", flush=True)
        print(f"{retries.count} retries, {len(receiver.posts)} alerts")
    await asyncio.to_thread(chart_usage, open_database(f"sqlite:///{folder / 'usage.db'}"))


def chart_usage(engine, turns=500_000, days=90):
    """One turn of each kind and duration is stored as the service stores it, and stands for all that are like it."""
    pick, first = random.Random(0), date.today() - timedelta(days)
    kinds = {
        (
            first + timedelta(pick.randrange(days)),
            pick.choice(("slack", "feishu", "web")),
            pick.choice(("answer", "answer", "refuse", "clarify", "chat")),
            1.05 ** round(pick.gauss(140, 16)),
        )
        for _ in range(turns)
    }
    with engine.begin() as connection:
        for day, channel, outcome, milliseconds in kinds:
            usage.note(connection, day, channel, Result(outcome, Reply(outcome, "en", "")), milliseconds, 0)
    with engine.connect() as connection:
        start = time.perf_counter()
        usage.days(connection, first)
        print(
            f"usage of {turns:,} turns in {days} days: {len(kinds):,} rows, read in {time.perf_counter() - start:.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(run_rounds(Path(scratch)))
