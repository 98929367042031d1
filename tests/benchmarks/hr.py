"""Times HR's reports on 500,000 turns and 20,000 documents in SQLite. Run: python -m tests.benchmarks.hr"""

import random
import tempfile
import time
from datetime import date

from bot.hr import insights, tables
from bot.turns.tables import turns
from index.access import EVERYONE, Scope
from index.catalog.database import open_database
from index.catalog.encoding import encode_scope
from index.catalog.tables import documents, sources, versions

TURNS, DOCUMENTS, TOPICS, USERS = 500_000, 20_000, 50_000, 5000
NOW, SPAN = time.time(), 90 * 86400


def fill(connection):
    """One turn in ten is refused, and one answer in ten is rated. Every document is due for review."""
    chance, scope = random.Random(1), encode_scope(Scope())
    connection.execute(sources.insert(), {"id": "docs", "url": "", "memory": {}, "indexed": True, "problems": []})
    document = {"source_id": "docs", "status": "indexed", "readers": scope, "has_problem": False}
    document |= {name: {} for name in ("placement", "reading", "restrictions", "edits")}
    version = {"title": "Policy", "text_hash": "", "declared": {}, "modified_on": date(2020, 1, 1), "recorded_at": 0}
    version |= {"passage_count": 1, "excerpt_count": 1, "live": True, "scope": scope, "review_every": "1 year"}
    ids = range(1, DOCUMENTS + 1)
    connection.execute(documents.insert(), [document | {"id": n, "path": f"{n}.md", "version_id": n} for n in ids])
    connection.execute(versions.insert(), [version | {"id": n, "document_id": n} for n in ids])
    topic = {"version_id": 1, "passage_id": 1}
    connection.execute(
        tables.topics.insert(),
        [topic | {"id": n + 1, "document_id": n % DOCUMENTS + 1, "heading": f"{n}"} for n in range(TOPICS)],
    )
    turn = {"channel": "slack", "rank": 0, "private": True, "message": {}, "allowance": 1}
    gap = {"refused": True, "sensitive": False, "private": True, "question": "Is there a gym?", "nearest_id": 1}
    gap |= {"drew_on": [1, 2], "is_grouped": True, "revision": 1}
    for start in range(1, TURNS, 50_000):
        own = [
            {"turn_id": n, "user": f"slack:U{chance.randrange(USERS)}", "at": NOW - SPAN * (1 - n / TURNS)}
            for n in range(start, start + 50_000)
        ]
        named = ({"id": row["turn_id"], "lane": row["user"], "request_id": str(row["turn_id"])} for row in own)
        connection.execute(turns.insert(), [turn | row | {"received_at": NOW} for row in named])
        refused, answered = own[::10], [row for number, row in enumerate(own) if number % 10]
        connection.execute(
            tables.gaps.insert(), [gap | row | {"group_id": chance.randrange(20_000)} for row in refused]
        )
        quote = {"number": 1, "passage_id": 1, "spans": []}
        connection.execute(
            tables.quotes.insert(), [quote | row | {"topic_id": int(TOPICS ** chance.random())} for row in answered]
        )
        rated = [
            {"turn_id": row["turn_id"], "at": row["at"], "rating": chance.choice((1, 1, -1))} for row in answered[::10]
        ]
        connection.execute(tables.feedback.insert(), rated)


def main():
    with tempfile.TemporaryDirectory() as folder:
        engine = open_database(f"sqlite:///{folder}/footnote.db")
        with engine.begin() as connection:
            fill(connection)
        since = NOW - SPAN
        reports = {
            "satisfaction": lambda: insights.satisfaction(engine, since),
            "top topics": lambda: insights.top_topics(engine, EVERYONE, since),
            "use of every document": lambda: insights.document_use(engine, EVERYONE, since),
            "gaps": lambda: insights.gaps(engine, EVERYONE, since),
            "reviews due": lambda: insights.reviews_due(engine, EVERYONE),
        }
        for name, report in reports.items():
            print(f"{name}: {sorted(timed(report) for _ in range(3))[1]:.2f} s")


def timed(work):
    started = time.process_time()
    work()
    return time.process_time() - started


if __name__ == "__main__":
    main()
