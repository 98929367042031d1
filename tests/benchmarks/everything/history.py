"""Makes 90 days of history out of a few real turns in Slack, with all the rows that a turn leaves behind."""

import json
import random
import time
from collections import defaultdict
from datetime import date, timedelta

from tests.benchmarks.corpus import questions, random_vectors

FIRST_USER = "UFIRST"  # who asked the real ones, by direct message
DAYS, USERS, FIRST_ID, TURNS_PER_BATCH = 90, 5000, 1000, 10_000


def fill(database, turn_count):
    """One turn in ten is refused, one answer in ten is rated, and the oldest two hours have expired."""
    chance, now = random.Random(1), time.time()
    real = _rows(database, "SELECT * FROM turns WHERE user = ?", f"slack:{FIRST_USER}")
    answered, refused = ([turn for turn in real if turn["outcome"] == outcome] for outcome in ("answer", "refuse"))
    traces = {row["turn_id"]: row for row in _rows(database, "SELECT * FROM traces")}
    quoted = {row["turn_id"]: row for row in _rows(database, "SELECT * FROM quotes JOIN topics ON topic_id = id")}
    letter, shown, gap, group, checked = (
        _rows(database, f"SELECT * FROM {table} LIMIT 1")[0]
        for table in ("outbox WHERE error IS NULL", "audit WHERE letter_id", "gaps", "gap_groups", "check_rounds")
    )
    topics, texts, groups = _add_topics(database, turn_count // 10), questions("gaps"), []
    for start in range(0, turn_count, TURNS_PER_BATCH):
        rows = defaultdict(list)
        for number in range(start, min(start + TURNS_PER_BATCH, turn_count)):
            id_, name = FIRST_ID + number, f"{chance.randrange(USERS)}"
            at, user = now - (DAYS * 86400 + 7200) * (1 - number / turn_count), f"slack:U{name}"
            turn = chance.choice(answered if number % 10 else refused)
            message = json.loads(turn["message"].replace(FIRST_USER[1:], name)) | {"request_id": f"r{number}"}
            own, closed = {"id": id_, "user": user, "lane": user}, {"rank": at, "closed_at": at + 0.4}
            asked = {"request_id": f"r{number}", "conversation": f"D{name}", "message": json.dumps(message)}
            rows["turns"].append(turn | own | closed | asked | {"received_at": at, "follows": None})
            rows["traces"].append(traces[turn["id"]] | {"turn_id": id_})
            receipts = letter["receipts"].replace(FIRST_USER[1:], name)
            rows["outbox"].append(letter | own | closed | {"key": f"k{id_}", "created_at": at, "receipts": receipts})
            of_turn = {"turn_id": id_, "user": user, "at": at}
            if number % 10:
                topic = quoted[turn["id"]] if number % 20 == 1 else topics[int(len(topics) ** chance.random()) - 1]
                quote = {"topic_id": topic["id"], "passage_id": topic["passage_id"], "spans": topic["spans"]}
                rows["quotes"].append(of_turn | quote | {"number": 1})
                seen = {"id": id_, "user": user, "at": at, "document_id": topic["document_id"], "letter_id": id_}
                rows["audit"].append(shown | seen)
                if chance.random() < 0.1:
                    rows["feedback"].append({"turn_id": id_, "at": at, "rating": chance.choice((1, 1, 1, 1, -1))})
                continue
            if not groups or chance.random() < 0.2:
                groups.append(id_)
                vector = random_vectors(1).astype(f"<f{len(group['vector']) // 384}").tobytes()
                rows["gap_groups"].append(group | {"turn_id": id_, "vector": vector})
            joins = groups[-1] if groups[-1] == id_ else chance.choice(groups)
            rows["gaps"].append(gap | of_turn | {"question": next(texts), "group_id": joins})
        for table, batch in rows.items():
            _put(database, table, batch)
        database.commit()
    _put(database, "check_rounds", [checked | {"id": None, "at": now - 300 * n} for n in range(DAYS * 288, 0, -1)])
    _put(database, "usage", list(_usage(turn_count)))
    database.execute("UPDATE versions SET modified_on = date('now', '-400 days') WHERE id % 10 = 0")  # due for review
    database.commit()


def _add_topics(database, count):
    query = "SELECT passages.id, version_id, document_id, body FROM passages JOIN versions ON version_id = versions.id"
    topics = [
        {"id": FIRST_ID + number, "passage_id": row["id"], "heading": " > ".join(json.loads(row["body"])[0])}
        | {"version_id": row["version_id"], "document_id": row["document_id"]}
        for number, row in enumerate(_rows(database, f"{query} ORDER BY passages.id * 7919 % 100003 LIMIT ?", count))
    ]
    _put(database, "topics", topics)
    return [topic | {"spans": "[[0, 20]]"} for topic in topics]


def _usage(turn_count):
    kinds = [(channel, outcome) for channel in ("slack", "api") for outcome in ("answer", "refuse", "clarify")]
    durations = range(100, 100 + min(90, turn_count // DAYS // len(kinds)))
    sums = {"turns": turn_count // DAYS // len(kinds) // len(durations), "model_calls": 0, "tokens": 0, "cost": 0}
    for back in range(1, DAYS):
        day = sums | {"day": str(date.today() - timedelta(back))}
        yield from (day | {"channel": c, "outcome": o, "duration": d} for c, o in kinds for d in durations)


def _rows(database, query, *parameters):
    cursor = database.execute(query, parameters)
    return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]


def _put(database, table, rows):
    names = list(rows[0])
    columns, values = ", ".join(f'"{name}"' for name in names), ", ".join(f":{name}" for name in names)
    database.executemany(f"INSERT INTO {table} ({columns}) VALUES ({values})", rows)
