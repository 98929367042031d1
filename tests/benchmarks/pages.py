"""Times the web pages over a large database: python -m tests.benchmarks.pages [DOCUMENTS] [TURNS]

The rows are copies of one real document and one real turn, spread over 90 days. No job runs meanwhile.
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from contextlib import aclosing
from datetime import date, timedelta
from pathlib import Path

import aiohttp
from sqlalchemy import select

from bot.hr.tables import feedback, gaps, quotes, topics
from bot.monitoring.tables import check_rounds, usage
from bot.turns.tables import turns
from bot.web.links import operator_link
from bot.web.roles import LOCAL_OPERATOR
from bot.web.server import WebServer
from bot.wiring.core import open_footnote
from index.catalog.tables import documents, versions
from tests.bot.web.visitor import Visitor, served
from tests.deployment import KEYWORDS_ONLY, settings_in
from tests.servers import free_port

DAYS, USERS, RUNS, FIRST_ID, BATCH = 90, 2000, 5, 1000, 10_000
CONVERSATION = "c" * 16


def fill(connection, document_count, turn_count):
    def first(table):
        return connection.execute(select(table).order_by(*table.primary_key)).first()._asdict()

    def put(table, rows):
        if rows := list(rows):
            connection.execute(table.insert(), rows)

    document, version, turn, topic, quote, gap = map(first, (documents, versions, turns, topics, quotes, gaps))
    chance, now, ids = random.Random(1), time.time(), range(FIRST_ID, FIRST_ID + document_count)
    put(documents, (document | {"id": n, "path": f"policies/{n}.md", "revision": None, "version_id": n} for n in ids))
    overdue = {"review_every": "6 months", "modified_on": date.today() - timedelta(400)}
    put(versions, (version | {"id": n, "document_id": n} | (overdue if n % 10 == 0 else {}) for n in ids))
    put(topics, (topic | {"id": n, "document_id": n, "version_id": n} for n in ids))
    for start in range(0, turn_count, BATCH):
        numbers = range(FIRST_ID + start, FIRST_ID + min(start + BATCH, turn_count))
        at = {n: now - DAYS * 86400 * (1 - (n - FIRST_ID) / turn_count) for n in numbers}
        user = {n: f"web:{n % USERS}" if n % USERS else LOCAL_OPERATOR for n in numbers}
        own = {n: {"user": user[n], "lane": user[n], "conversation": CONVERSATION} for n in numbers}
        put(turns, (turn | own[n] | {"id": n, "request_id": f"r{n}", "received_at": at[n]} for n in numbers))
        of_turn = {n: {"turn_id": n, "user": user[n], "at": at[n]} for n in numbers}
        put(quotes, (quote | of_turn[n] | {"topic_id": ids[int(chance.random() ** 3 * len(ids))]} for n in numbers))
        put(feedback, ({"turn_id": n, "rating": 1 if n % 50 else -1, "at": at[n]} for n in numbers[::10]))
        put(gaps, (gap | of_turn[n] | {"group_id": chance.randrange(5000)} for n in numbers[::10]))
    sums = {"turns": 10, "model_calls": 10, "tokens": 20_000, "cost": 0.01}
    kinds = [(channel, outcome) for channel in ("slack", "api") for outcome in ("answer", "refuse", "clarify")]
    for back in range(DAYS):
        day = {"day": date.today() - timedelta(back)} | sums
        put(usage, (day | {"channel": c, "outcome": o, "duration": d} for c, o in kinds for d in range(100, 190)))
    checked = {"replica": "web.1", "milliseconds": 900, "results": {f"check{n}": None for n in range(15)}}
    put(check_rounds, (checked | {"at": now - 300 * n} for n in range(DAYS * 288)))
    return document["id"]


async def measure(folder, document_count, turn_count):
    async with served(folder, {"travel.md": "# Travel\n\n## Hotels\n\nThe hotel cap is $340 per night.\n"}) as site:
        asker = await site.visitor("web:first", "employee")
        for question in ("What is the hotel cap?", "Is my dog insured?"):
            await asker.ask(question)
    port = free_port()
    async with (
        open_footnote(settings_in(folder, **KEYWORDS_ONLY), serving=True) as footnote,
        aclosing(WebServer(None, "unused")) as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}", cookie_jar=aiohttp.CookieJar(unsafe=True)) as session,
    ):
        real = await footnote.store.run(fill, document_count, turn_count)
        await server.start("127.0.0.1", port)
        server.hand_requests_to(footnote)
        await (operator := Visitor(session)).sign_in(await footnote.store.run(operator_link, ""))
        paths = f"/chat/{CONVERSATION} /me /source/{real} /documents /documents?search=9999 /documents?page=300"
        paths += f" /documents/{FIRST_ID} /insights /insights?days=90 /insights/documents.csv /health"
        for path in (*paths.split(), f"/health/trace?request_id=r{FIRST_ID}"):
            seconds = []
            for _ in range(RUNS):
                start = time.perf_counter()
                assert (await operator.get(path)).status == 200, path
                seconds.append(time.perf_counter() - start)
            print(f"{statistics.median(seconds):6.2f} s  {path}")


if __name__ == "__main__":
    counts = [*map(int, sys.argv[1:3]), *(20_000, 500_000)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch), *counts))
