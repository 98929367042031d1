"""What HR wants to know, for the console and the digest. All of these block. Times are seconds since the epoch.

Nothing here names an asker, or a document that the audience may not read.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from sqlalchemy import Connection, Engine, Row, func, select

from bot.hr import tables
from bot.hr.approved.records import answer_path
from bot.hr.owners import due
from bot.hr.owners.due import Due
from bot.hr.shelf import Shelved, barred, readable
from bot.hr.tables import approved, feedback, grounds, quotes, reviews, topics
from bot.people.audit import note
from index.access import Audience
from index.catalog.tables import stored_files
from index.ingestion import uploads
from index.sources.config import CONSOLE

_EXAMPLES, _LONGEST_EXAMPLE, _LOOKED_AT = 2, 200, 30
_IDENTIFYING = re.compile(r"[\w.+-]+@[\w.-]+|https?://\S+|\d[\d -]{5,}\d", re.ASCII)
_OPEN_GAPS = tables.gaps.c.closed_at.is_(None)


@dataclass(frozen=True)
class Satisfaction:
    up: int
    down: int
    complaints: dict[str | None, int]  # thumbs-down by reason; None where none was given

    @property
    def share(self) -> float | None:
        return self.up / (self.up + self.down) if self.up or self.down else None


@dataclass(frozen=True)
class Topic:
    document: Shelved
    heading: str  # empty for the text before the first heading
    quoted: int


@dataclass(frozen=True)
class Use:
    document: Shelved
    quoted: int
    up: int
    down: int


@dataclass(frozen=True)
class Gap:
    id: int
    people: int
    questions: int
    last_at: float
    examples: tuple[str, ...]  # none if it may not be quoted
    nearest: Shelved | None


@dataclass(frozen=True)
class Review:
    at: float
    user: str | None


@dataclass(frozen=True)
class ApprovedAnswer:
    id: int
    path: str  # in the console's source
    question: str
    answer: str
    readers: tuple[str, ...]  # none for everyone
    approver: str | None
    approved_at: float
    state: Literal["active", "suspended"]


def satisfaction(engine: Engine, since: float, until: float | None = None) -> Satisfaction:
    kinds = (feedback.c.rating, feedback.c.reason)
    query = select(*kinds, func.count()).where(feedback.c.at.between(since, until or time.time())).group_by(*kinds)
    with engine.connect() as connection:
        counts = connection.execute(query).all()
    complaints = {reason: count for rating, reason, count in counts if rating < 0}
    return Satisfaction(sum(count for rating, _, count in counts if rating > 0), sum(complaints.values()), complaints)


def top_topics(engine: Engine, audience: Audience, since: float, limit: int = 20) -> list[Topic]:
    """The sections that were quoted most."""
    counted = select(quotes.c.topic_id, func.count().label("times")).where(quotes.c.at >= since)
    by_topic = counted.group_by(quotes.c.topic_id).subquery()
    section, times = (topics.c.document_id, topics.c.heading), func.sum(by_topic.c.times)
    query = select(*section, times).join(by_topic, by_topic.c.topic_id == topics.c.id)
    query = query.where(topics.c.passage_id.is_not(None)).group_by(*section).order_by(times.desc(), *section)
    found: list[Topic] = []
    with engine.connect() as connection:
        for rows in connection.execute(query).partitions(500):
            shelf = readable(connection, {row.document_id for row in rows}, audience)
            found += (Topic(shelf[id_], heading, int(count)) for id_, heading, count in rows if id_ in shelf)
            if len(found) >= limit:
                break
    return found[:limit]


def document_use(engine: Engine, audience: Audience, since: float, ids: list[int] | None = None) -> list[Use]:
    """The most quoted first, down to those that never were."""
    kinds = (topics.c.document_id, feedback.c.rating)
    rated = select(*kinds, func.count(feedback.c.turn_id.distinct())).where(feedback.c.at >= since).group_by(*kinds)
    rated = rated.select_from(feedback.join(quotes, quotes.c.turn_id == feedback.c.turn_id).join(topics))
    rated = rated.where(due.quoting(ids))
    with engine.connect() as connection:
        shelf, used = readable(connection, ids, audience), Counter(due.uses(connection, since, ids))
        ratings = Counter({(id_, rating): count for id_, rating, count in connection.execute(rated)})
    found = (Use(document, used[id_], ratings[id_, 1], ratings[id_, -1]) for id_, document in shelf.items())
    return sorted(found, key=lambda use: (-use.quoted, use.document.id))


def gaps(engine: Engine, audience: Audience, since: float = 0, limit: int = 20, only_new: bool = False) -> list[Gap]:
    """Open groups that were asked about since then, or with `only_new` since the last digest; the largest first."""
    asked = tables.gaps.c
    people, last_at = func.count(asked.user.distinct()), func.max(asked.at)
    query = select(asked.group_id, people, func.count(), last_at).where(_OPEN_GAPS, asked.sensitive == False)  # noqa: E712
    query = query.group_by(asked.group_id).having(last_at >= since).order_by(people.desc(), last_at.desc())
    if only_new:
        query = query.having(func.count(asked.digested_at) < func.count())
    with engine.connect() as connection:
        groups = connection.execute(query.limit(limit)).all()
        rows = _latest_in(connection, [group.group_id for group in groups])
        every = [row for each in rows.values() for row in each]
        closed = barred(connection, {id_ for row in every for id_ in row.drew_on}, audience)
        shelf = readable(connection, {row.nearest_id for row in every if row.nearest_id}, audience)
    return [Gap(*group, _examples(rows[group[0]], closed), _nearest(rows[group[0]], shelf)) for group in groups]


def sensitive_gaps(engine: Engine, since: float = 0) -> int:
    """All that is ever told of them is their number."""
    query = select(func.count()).where(_OPEN_GAPS, tables.gaps.c.sensitive, tables.gaps.c.at >= since)
    with engine.connect() as connection:
        return connection.execute(query).scalar_one()


def reviews_due(engine: Engine, audience: Audience, today: date | None = None) -> list[Due]:
    """The most used first."""
    with engine.connect() as connection:
        return [each for each in due.due(connection, today or date.today()) if each.document.scope.admits(audience)]


def last_review(engine: Engine, document_id: int, audience: Audience) -> Review | None:
    with engine.connect() as connection:
        row = connection.execute(select(reviews).where(reviews.c.document_id == document_id)).first()
        return Review(row.at, row.user) if row and not barred(connection, [document_id], audience) else None


def approved_answers(engine: Engine, audience: Audience) -> list[ApprovedAnswer]:
    """Newest first. One whose file was removed in another way counts as retired."""
    with engine.connect() as connection:
        rests_on = connection.execute(select(*grounds.c["answer_id", "document_id"])).all()
        closed = barred(connection, {row.document_id for row in rests_on}, audience)
        hidden = {row.answer_id for row in rests_on if row.document_id in closed}
        stored = set(connection.scalars(select(stored_files.c.path).where(stored_files.c.source_id == CONSOLE)))
        rows = connection.execute(select(approved).order_by(approved.c.id.desc())).all()
    return [
        ApprovedAnswer(
            *(row.id, answer_path(row.id), row.question, row.answer, tuple(row.readers)),
            *(row.approver, row.approved_at, row.state),
        )
        for row in rows
        if row.state == "suspended" or (row.state == "active" and answer_path(row.id) in stored)
        if row.id not in hidden and not (row.readers and audience.isdisjoint(row.readers))
    ]


def retire_answer(engine: Engine, answer_id: int, audience: Audience, by: str | None) -> None:
    """It stops answering at once. Raises LookupError unless `approved_answers` lists it for this audience."""
    if answer_id not in {answer.id for answer in approved_answers(engine, audience)}:
        raise LookupError(f"There is no approved answer {answer_id}")
    uploads.remove(engine, CONSOLE, answer_path(answer_id))
    with engine.begin() as connection:
        ended = {"state": "retired", "ended_at": time.time()}
        connection.execute(approved.update().where(approved.c.id == answer_id), ended)
        note(connection, by, "retired an answer", answer_path(answer_id))


def _latest_in(connection: Connection, groups: Sequence[int]) -> defaultdict[int, list[Row[Any]]]:
    asked = tables.gaps.c
    age = func.row_number().over(partition_by=asked.group_id, order_by=asked.at.desc()).label("age")
    in_groups = _OPEN_GAPS & (asked.sensitive == False) & asked.group_id.in_(groups)  # noqa: E712
    ranked = select(asked.turn_id, age).where(in_groups).subquery()
    query = select(*asked["group_id", "user", "private", "question", "drew_on", "nearest_id"])
    query = query.join(ranked, ranked.c.turn_id == asked.turn_id).where(ranked.c.age <= _LOOKED_AT)
    found = defaultdict(list)
    for row in connection.execute(query.order_by(ranked.c.age)):
        found[row.group_id].append(row)
    return found


def _examples(rows: Sequence[Row[Any]], closed: set[int]) -> tuple[str, ...]:
    """A private question that only one person asked could give them away, so it is not quoted."""
    is_shared = len({row.user for row in rows}) > 1
    quotable = (row.question for row in rows if closed.isdisjoint(row.drew_on) and (is_shared or not row.private))
    texts = {text.casefold(): text for text in (" ".join(question.split()) for question in quotable)}
    short = sorted((text for text in texts.values() if len(text) <= _LONGEST_EXAMPLE), key=len)
    return tuple(_IDENTIFYING.sub("…", text) for text in short[:_EXAMPLES])


def _nearest(rows: Sequence[Row[Any]], shelf: dict[int, Shelved]) -> Shelved | None:
    near = Counter(row.nearest_id for row in rows if row.nearest_id in shelf).most_common(1)
    return shelf[near[0][0]] if near else None
