"""Times HR's jobs, buttons and reports, and how far each job holds up answers. SQLite, and search by keywords.

Run: python -m tests.benchmarks.hr [DOCUMENTS TURNS [SEED]]
"""

import asyncio
import logging
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import AsyncExitStack
from datetime import date
from pathlib import Path

from sqlalchemy import select

from agent.question import Question
from bot.hr import insights, tables
from bot.hr.pace import Pace
from bot.turns.interactions import Click
from bot.turns.message import Message, Place
from bot.wiring import hr
from bot.wiring.core import open_footnote
from index.access import EVERYONE
from tests.benchmarks.hr_company import DAY, Company
from tests.deployment import KEYWORDS_ONLY, settings_in

ASKER, OWNER, HR = "slack:U1", "slack:UO1", "slack:UHAL"
PAUSE_SECONDS = 0.1  # between the questions that are asked beside a job


class InstantChat:
    """Knows everybody and answers at once, so that only Footnote's own time counts. Letters stay in the outbox."""

    async def is_employee(self, user):
        return True

    async def groups_of(self, user):
        return frozenset()

    async def name_of(self, name):
        return name

    async def directory(self):
        return {}


class Bench:
    def __init__(self, footnote, company):
        self.footnote, self.company = footnote, company

    async def ask(self, text=None):
        message = Message(uuid.uuid4().hex, ASKER, Place("web", uuid.uuid4().hex), text or self.company.question())
        return await self.footnote.turns.ask(message)

    async def beside_answers(self, label, work):
        """While it runs, somebody asks questions, and something waits for the database as a new message would."""

        async def again_and_again(step, pause):
            times = [await timed(step())]
            while not job.done():
                await asyncio.sleep(pause)
                times.append(await timed(step()))
            return times

        job = asyncio.create_task(timed(work))
        storing = again_and_again(lambda: self.footnote.store.in_order(lambda _: None), 0.01)
        waits, answers = await asyncio.gather(storing, again_and_again(self.ask, PAUSE_SECONDS))
        print(
            f"{label:36} {job.result():6.2f} s; longest wait for the database {max(waits):.2f} s; "
            f"answers: median {statistics.median(answers):.2f} s, slowest {max(answers):.2f} s (n={len(answers)})"
        )

    async def job(self, name, label):
        await self.beside_answers(f"{name}, {label}", self.footnote.schedule._jobs[f"hr {name}"][1]())

    async def change(self, work, *args):
        await self.footnote.store.run(work, *args)
        await self.footnote.library.refresh(ingest=False)

    async def jobs(self):
        count = self.company.documents
        await self.job("hand-overs", "a new day")
        await self.beside_answers("no job", asyncio.sleep(3))
        for label in ("first", "again"):
            for name in ("reminders", "troubles", "digest", "notices"):
                await self.job(name, label)
        await self.change(self.company.write_versions, [1, 2, 3], 6, time.time() - DAY)
        await self.job("notices", "3 busiest edited")
        await self.change(self.company.write_versions, range(11, 11 + count // 20), 6, time.time() - DAY)
        await self.job("notices", f"{count // 20} edited")
        await self.change(self.company.delete, range(4, 4 + max(2, count // 200)))
        await self.job("notices", f"{max(2, count // 200)} deleted")
        await self.job("gaps", "after edits")

    async def buttons(self):
        async def click(user, action, value="", **fields):
            seconds = await timed(self.footnote.interactions.click(Click(user, Place("slack"), action, value, fields)))
            print(f"{action} {' '.join(fields)}: {seconds:.3f} s")

        while (result := await self.ask()).outcome != "answer":
            pass
        turn, passage = result.buttons[0].value.split()[0], str(result.reply.citations[0].passage_id)
        await click(ASKER, "rate", f"{turn} down")
        await click(ASKER, "ask_hr", turn, to=HR)
        token = await self.footnote.store.run(lambda connection: connection.scalar(select(tables.handovers.c.token)))
        await click(HR, "hr_reply", token)
        await click(HR, "hr_reply", token, reply="Five days.")
        await click(HR, "approve", token)
        await click(HR, "approve", token, question="How long?", answer="Five days.", readers="everyone")
        await click(OWNER, "still_right", "1")
        for action in ("section", "follow", "following", "unfollow", "memory", "erase_memory"):
            await click(ASKER, action, passage)
        await click("slack:U2", "forget", "confirmed")
        for user in (ASKER, OWNER):
            print(f"home of {user}: {await timed(self.footnote.interactions.home(user, Place('slack'))):.3f} s")

    async def reports(self):
        since = time.time() - 90 * DAY
        for report, *arguments in (
            (insights.satisfaction, since),
            (insights.top_topics, EVERYONE, since),
            (insights.gaps, EVERYONE, since),
            (insights.document_use, EVERYONE, since),
            (insights.reviews_due, EVERYONE),
            (insights.approved_answers, EVERYONE),
        ):
            print(
                f"{report.__name__}: {await timed(asyncio.to_thread(report, self.footnote.engine, *arguments)):.2f} s"
            )


async def timed(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def build(folder, company):
    async with open_footnote(settings_in(folder, **KEYWORDS_ONLY)) as footnote:
        await Bench(footnote, company).change(company.fill)


def main(scratch, documents=20_000, turns=500_000, seed=1):
    """The database is kept in the temporary folder, for the day's further runs."""
    sys.setswitchinterval(0.001)  # as in the service
    Pace.wait = lambda _: asyncio.sleep(0)  # reminders would take over an hour, nearly all of it asleep
    logging.disable(logging.WARNING)
    kept = Path(tempfile.gettempdir(), "footnote-benchmarks", f"hr-{documents}-{turns}-{seed}-{date.today()}")
    if not kept.exists():
        asyncio.run(build(scratch / "new", Company(documents, turns, seed)))
        shutil.move(scratch / "new", kept)
    asyncio.run(measure(shutil.copytree(kept, scratch / "copy"), Company(documents, turns, seed)))


async def measure(folder, company):
    settings = settings_in(folder, hr_channel=HR, notice_delay_seconds=0, **KEYWORDS_ONLY)
    async with open_footnote(settings) as footnote, AsyncExitStack() as stack:
        footnote.channels["slack"] = InstantChat()
        await hr.attach(footnote, settings, stack)
        footnote.turns.can_answer.set()
        bench = Bench(footnote, company)
        await footnote.agent.answer(Question(bench.company.question()))  # the first one loads dictionaries
        for part in (bench.jobs, bench.buttons, bench.reports):
            await part()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *map(int, sys.argv[1:]))
