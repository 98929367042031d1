"""A deployment to time: the sample handbook, generated documents and a history. It is built once and then copied."""

import asyncio
import logging
import shutil
import sqlite3
import time
from contextlib import asynccontextmanager, closing
from itertools import islice
from pathlib import Path

import aiohttp

import bot
from index.catalog.database import open_database
from tests.benchmarks.corpus import corpus, questions, store_stand_in_vectors
from tests.benchmarks.everything import history
from tests.bot.web.visitor import Visitor
from tests.end_to_end.service import Service
from tests.libraries import NO_MODELS, open_library
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Slack
from tests.waiting import until

SIZES = {"small": (80, 2000), "large": (20_000, 500_000)}  # generated documents, and turns
SAMPLE = Path(bot.__file__).with_name("sample")
CHAT = "/chat/" + "c" * 16  # the operator's, with 50 turns
_REAL_QUESTIONS = ("What is the hotel cap in London?", "How do I reset my password?", "Is my dog insured?")


async def built(size):
    """Its folders of documents and of data. One that an earlier version built is brought up to date."""
    home = corpus(SIZES[size][0])
    docs, data, indexed = home / "docs", home / "built", home / "built" / "indexed.txt"
    if not (docs / "handbook").exists():
        shutil.copytree(SAMPLE / "docs", docs / "handbook")
    logging.getLogger("index").setLevel(logging.ERROR)  # it would say that the models are missing
    url = f"sqlite:///{data}/footnote.db"
    async with open_library(data, docs=docs, models=NO_MODELS, database_url=url) as library:
        print(f"{(await library.status()).report.indexed} documents, {library.catalog.totals()}", flush=True)
    if not indexed.exists() or indexed.read_text() != _newest_passage(data):
        store_stand_in_vectors(engine := open_database(url))
        engine.dispose()
        async with serving(docs, data, FOOTNOTE_NOTICE_DELAY_SECONDS="4") as (service, slack):
            await service.wait_until_indexed(3600)
            if not _one(data, "SELECT count(*) FROM feedback"):
                await _talk(service, slack, data)
        indexed.write_text(_newest_passage(data))
    if not _one(data, "SELECT count(*) FROM feedback"):
        with closing(connect(data)) as database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000")
            history.fill(database, SIZES[size][1])
    return docs, data


@asynccontextmanager
async def serving(docs, data, **settings):
    """A `footnote serve` that has just been started, beside a stand-in Slack."""
    async with Slack() as slack:
        slack.channels["CHR"]["is_private"] = True
        service = Service(
            data,
            FOOTNOTE_DOCS=str(docs),
            FOOTNOTE_DATA_DIR=str(data),
            FOOTNOTE_USER_TURNS_PER_MINUTE="1000",
            FOOTNOTE_HR_CHANNEL="slack:CHR",
            FOOTNOTE_SLACK_API_URL=slack.url,
            SLACK_BOT_TOKEN=BOT_TOKEN,
            SLACK_APP_TOKEN=APP_TOKEN,
            SLACK_SIGNING_SECRET=SIGNING_SECRET,
            **settings,
        )
        service.started_at = time.perf_counter()
        await service.start()
        try:
            yield service, slack
        finally:
            await service.stop()


@asynccontextmanager
async def operator_at(service):
    async with aiohttp.ClientSession(service.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        await (operator := Visitor(session)).sign_in((await service.command("sign-in"))[1])
        yield operator


def connect(data):
    return sqlite3.connect(data / "footnote.db", timeout=60, check_same_thread=False)


async def _talk(service, slack, data):
    for question in (*_REAL_QUESTIONS, *islice(questions("templates"), 18)):
        await slack.replies(await slack.write(history.FIRST_USER, "D" + history.FIRST_USER[1:], question), seconds=120)
        await asyncio.sleep(1)  # Slack's limit
    async with operator_at(service) as operator:
        for question in islice(questions("chat"), 50):
            await operator.post(CHAT, question=question, form_id="1")
    await service.command("check")
    await until(lambda: _one(data, "SELECT count(vector) FROM gap_groups"), 120)


def _newest_passage(data):
    return str(_one(data, "SELECT max(id) FROM passages"))


def _one(data, query):
    with closing(connect(data)) as database:
        return database.execute(query).fetchone()[0]
