"""A made-up company's database: short documents, and 90 days of turns."""

import random
import time
from datetime import date

import numpy as np

from bot.hr import tables
from bot.turns.tables import turns
from index.access import Scope
from index.catalog.encoding import encode_passage, encode_scope
from index.catalog.tables import catalog_state, documents, passages, sources, versions
from index.reading.content import Block, Kind
from index.splitting.passage import Passage

DAY = 86400
SECTIONS = 3
WORDS = """travel leave parking training overtime bonus laptop visa pension meals hotel phone desk badge shuttle gym
tuition referral uniform relocation audit privacy vendor invoice mileage holiday sabbatical printer canteen
locker""".split()  # noqa: SIM905


class Company:
    """One turn in ten is refused, and one answer in ten rated. A few documents get most of the questions.

    Every document is due for review, one in five is restricted, and one in ten has a file that cannot be read.
    """

    def __init__(self, document_count, turn_count, seed):
        self.documents, self.turns = document_count, turn_count
        self.people, self.owners = max(20, turn_count // 100), max(2, document_count // 40)
        self.chance = random.Random(seed)

    def fill(self, connection):
        connection.execute(sources.insert(), {"id": "docs", "url": "", "memory": {}, "indexed": True, "problems": []})
        ids = range(1, self.documents + 1)
        connection.execute(documents.insert(), [self._document(id_) for id_ in ids])
        self.write_versions(connection, ids, days=5, recorded_at=time.time() - 100 * DAY)
        topics = [
            {"id": n + 1, "passage_id": n + 1, "heading": "Rule"}
            | dict.fromkeys(("document_id", "version_id"), n // SECTIONS + 1)
            for n in range(self.documents * SECTIONS)
        ]
        connection.execute(tables.topics.insert(), topics)
        for start in range(1, self.turns, 50_000):
            self._turns(connection, range(start, min(start + 50_000, self.turns + 1)))
        followed = {(self._person(), self._topic()) for _ in range(self.people * 2)}
        connection.execute(tables.follows.insert(), [{"user": user, "topic_id": id_} for user, id_ in followed])
        self._approved_answers(connection, self.documents // 10)

    def write_versions(self, connection, ids, days, recorded_at):
        """Each section of these documents gets this number of days."""
        revision = connection.execute(catalog_state.select()).one().revision
        connection.execute(versions.update().where(versions.c.document_id.in_(ids)), {"live": False})
        for revision, id_ in enumerate(ids, revision + 1):  # noqa: B020
            version = {"document_id": id_, "title": f"Policy {id_}", "text_hash": f"{id_} {days}", "declared": {}}
            version |= {"modified_on": date(2020, 1, 1), "recorded_at": recorded_at, "live": True, "applies_to": []}
            version |= {"passage_count": SECTIONS, "excerpt_count": SECTIONS, "scope": _scope(id_)}
            version |= {"review_every": "1 year", "owner": f"slack:UO{id_ % self.owners}" if id_ % 3 else None}
            version_id = connection.execute(versions.insert(), version).inserted_primary_key[0]
            bodies = [{"position": at, "body": _passage(id_, at, days)} for at in range(SECTIONS)]
            connection.execute(passages.insert().values(version_id=version_id), bodies)
            latest = {"version_id": version_id, "revision": revision}
            connection.execute(documents.update().where(documents.c.id == id_), latest)
        connection.execute(catalog_state.update(), {"revision": revision})

    def delete(self, connection, ids):
        revision = connection.execute(catalog_state.select()).one().revision
        connection.execute(versions.update().where(versions.c.document_id.in_(ids)), {"live": False})
        gone = {"status": "gone", "gone_at": time.time() - DAY, "revision": documents.c.id + revision}
        connection.execute(documents.update().where(documents.c.id.in_(ids)).values(gone))
        connection.execute(catalog_state.update(), {"revision": revision + max(ids)})

    def question(self):
        return f"How many days for {' '.join(self.chance.sample(WORDS, 3))}?"

    def _document(self, id_):
        row = {"id": id_, "path": f"{id_}.md", "source_id": "docs", "status": "indexed", "readers": _scope(id_)}
        row |= {"has_problem": False, "reason": None if id_ % 10 else "corrupt: it is cut short"}
        return row | {name: {} for name in ("placement", "reading", "restrictions", "edits")}

    def _person(self):
        return f"slack:U{self.chance.randrange(self.people)}"

    def _topic(self):
        return int((self.documents * SECTIONS) ** self.chance.random())

    def _turns(self, connection, ids):
        now, chance = time.time(), self.chance
        own = [{"turn_id": n, "user": self._person(), "at": now - 89 * DAY * (1 - n / self.turns)} for n in ids]
        message = {"request_id": "", "user": None, "place": {"channel": "slack"}, "text": "Is there a gym?"}
        turn = {"channel": "slack", "rank": 0, "private": True, "message": message, "allowance": 9, "language": "en"}
        named = (
            {"id": row["turn_id"], "request_id": str(row["turn_id"]), "lane": row["user"], "user": row["user"]}
            | {"received_at": row["at"], "closed_at": row["at"]}
            for row in own
        )
        connection.execute(turns.insert(), [turn | row for row in named])
        refused, answered = own[::10], [row for number, row in enumerate(own) if number % 10]
        gap = {"refused": True, "sensitive": False, "private": True, "nearest_id": 1, "drew_on": [1, 2]}
        gap |= {"is_grouped": True, "revision": self.documents}
        grouped = (
            {"group_id": int((self.turns / 25) ** chance.random()), "question": self.question()}
            | {"digested_at": row["at"] if row["at"] < now - 14 * DAY else None}
            for row in refused
        )
        connection.execute(tables.gaps.insert(), [gap | row | more for row, more in zip(refused, grouped, strict=True)])
        group = {"embedder": "", "vector": np.zeros(384, np.float16).tobytes()}
        founders = [{"turn_id": row["turn_id"], "words": " ".join(chance.sample(WORDS, 4))} for row in refused[::2]]
        connection.execute(tables.gap_groups.insert(), [group | row for row in founders])
        quoted = (
            {"number": 1, "spans": []} | dict.fromkeys(("topic_id", "passage_id"), self._topic()) for _ in answered
        )
        connection.execute(tables.quotes.insert(), [row | more for row, more in zip(answered, quoted, strict=True)])
        rated = [
            {"turn_id": row["turn_id"], "at": row["at"], "rating": chance.choice((1, 1, -1))} for row in answered[::10]
        ]
        connection.execute(tables.feedback.insert(), rated)

    def _approved_answers(self, connection, count):
        answer = {"question": "Q", "answer": "A", "readers": ["slack:UMAX"], "approved_at": 0, "state": "active"}
        connection.execute(tables.approved.insert(), [answer | {"id": n, "token": f"{n}"} for n in range(1, count + 1)])
        rests_on = ((n, self.documents + 1 - n) for n in range(1, count + 1))
        grounds = [{"answer_id": n, "document_id": id_, "passage_id": id_ * SECTIONS} for n, id_ in rests_on]
        connection.execute(tables.grounds.insert(), grounds)


def _scope(id_):
    return encode_scope(Scope() if id_ % 5 else Scope((("slack:UMAX",),)))


def _passage(id_, position, days):
    chance = random.Random(id_ * SECTIONS + position)
    subject = " ".join(chance.sample(WORDS, 3))
    lines = [f"Staff have {days} days for {subject} under rule {id_}."]
    lines += (f"The {' and '.join(chance.sample(WORDS, 4))} of site {id_} need approval." for _ in range(8))
    text = " ".join(lines)
    return encode_passage(Passage(position, (subject,), (Block(Kind.PARAGRAPH, text),), ((0, len(text)),)))
