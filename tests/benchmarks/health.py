"""Runs health checks on the sample with the real models: counts the alerts, and times rounds and people's answers.

python -m tests.benchmarks.health [ROUNDS]
"""

import asyncio
import logging
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from agent.evaluation.cases import load_cases
from tests.bot.monitoring.driving import ask, run_round
from tests.deployment import deployed
from tests.stand_ins.alert_receiver import AlertReceiver
from tests.stand_ins.slack import Slack

SAMPLE = Path(__file__).parents[2] / "bot/sample"
QUESTIONS = [case.question for case in load_cases(SAMPLE / "questions.jsonl")]
SHARES = {"idle": 0.6, "under load": 0.1, "re-indexing": 0.3}
ASKERS = 8


class Retries(logging.Handler):
    count = 0

    def emit(self, record):
        self.count += record.getMessage().startswith("Checking again")


async def keep_asking(footnote, number, outcomes):
    pick = random.Random(number)
    while True:  # the number keeps the caches from answering
        _, result = await ask(footnote, f"{pick.choice(QUESTIONS)} ({pick.randrange(10**6)})", f"slack:U{number}")
        outcomes[result.outcome] += 1


async def keep_reindexing(footnote, docs, outcomes):
    while True:
        outcomes["re-indexings"] += 1
        (docs / "news.md").write_text(f"# News\n\nThis is bulletin number {outcomes['re-indexings']}.\n")
        await footnote.library.reindex()


async def run_rounds(folder, rounds):
    shutil.copytree(SAMPLE / "docs", folder / "docs")
    logging.getLogger("bot.monitoring").addHandler(retries := Retries())
    async with (
        Slack() as slack,
        AlertReceiver() as receiver,
        deployed(folder, slack=slack, health_interval_seconds=86400, **receiver.settings) as footnote,
    ):
        for phase, share in SHARES.items():
            count, done, seconds, failed = round(share * rounds), Counter(), [], 0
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
        await time_answers(footnote)


async def time_answers(footnote, count=30):
    """The same questions with no round under way, and each at a random moment of one."""
    pick = random.Random(0)
    seconds = {"alone": [], "during a round": []}
    for number, question in enumerate(pick.sample(QUESTIONS, count)):
        for when, times in seconds.items():
            checking = asyncio.create_task(asyncio.sleep(0) if when == "alone" else run_round(footnote))
            await asyncio.sleep(0 if when == "alone" else pick.uniform(0, 0.6))
            start = time.perf_counter()
            await ask(footnote, f"{question} ({pick.randrange(10**6)})", f"slack:U{number}{len(when)}")
            times.append(time.perf_counter() - start)
            await checking
    for when, times in seconds.items():
        print(f"an answer {when}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(run_rounds(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200))
