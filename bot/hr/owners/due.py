"""Which documents need their owner's attention, and why."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, or_, select, true

from bot.hr.shelf import Shelved, shelved
from bot.hr.tables import feedback, quotes, reviews, topics
from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, versions
from index.search.terms import normalise

DAY = 86400
RECENT_DAYS = 30
EXPIRY_WARNING = timedelta(days=30)
COMPLAINERS = 3
_FEW = 1000  # documents

Reason = Literal["review", "expiring", "complaints"]

_UNIT_DAYS = {"day|d|天|日": 1, "week|wk|w|周|星期": 7, "month|mo|m|月": 30.44, "quarter|q|季度|季": 91.3}
_UNIT_DAYS |= {"half.?year|半年": 182.6, "year|yr|y|annual|年": 365.25}
_COUNTS = dict(zip("一两二三四五六", (1, 2, 2, 3, 4, 5, 6), strict=True))


@dataclass(frozen=True)
class Due:
    document: Shelved
    reasons: tuple[Reason, ...]
    review_on: date | None  # when its next review is or was due
    complainers: int  # people, since it was last edited or confirmed
    complaints: dict[str, int]  # by reason, where one was given
    uses: int  # quotes in the last 30 days


def interval(text: str | None) -> timedelta | None:
    """ "90 days", "6m", "yearly" or "每半年". None if it is not understood."""
    for unit, days in _UNIT_DAYS.items():
        pattern = rf"(?:every |每)?([1-9]\d{{0,3}}|[一两二三四五六])? ?个?(?:{unit})(?:s|ly)?(?:一次)?"
        if match := re.fullmatch(pattern, normalise(text or "").strip()):
            return timedelta(round(days * (_COUNTS.get(match[1]) or int(match[1] or 1))))
    return None


def due(connection: Connection, today: date, owner: str | None = None) -> list[Due]:
    """Of all documents, or of one owner's. The most used first."""
    since, theirs = time.time() - RECENT_DAYS * DAY, versions.c.owner == owner if owner else true()
    ids = list(shelved(connection, theirs)) if owner else None
    if ids == []:
        return []
    complaints = _complaints(connection, since, ids)
    complained_of = documents.c.id.in_([id_ for id_, each in complaints.items() if len(each) >= COMPLAINERS])
    intervals = {text: interval(text) for text in _in_use(connection, versions.c.review_every)}
    shelf = shelved(connection, theirs, complained_of | _may_be_due(connection, today, intervals))
    reviewed = {row.document_id: row.at for row in connection.execute(select(reviews))}
    used = uses(connection, since, shelf)
    found = []
    for document in shelf.values():
        reviewed_at, expires = reviewed.get(document.id, 0), document.scope.expires
        reviewed_on, every = date.fromtimestamp(reviewed_at), intervals.get(document.review_every)
        review_on = max(reviewed_on, min(document.modified_on, today)) + every if every else None
        standing = [each for each in complaints[document.id] if each[0] > max(reviewed_at, document.recorded_at)]
        complainers = len({user for _, user, _ in standing})
        holds: dict[Reason, bool] = {
            "review": review_on is not None and review_on <= today,
            "expiring": expires is not None and expires >= today and reviewed_on < expires - EXPIRY_WARNING <= today,
            "complaints": complainers >= COMPLAINERS,
        }
        if any(holds.values()) and not document.scope.has_expired(today):
            reasons = tuple(reason for reason, is_so in holds.items() if is_so)
            given = dict(Counter(reason for _, _, reason in standing if reason))
            found.append(Due(document, reasons, review_on, complainers, given, used.get(document.id, 0)))
    return sorted(found, key=lambda each: (-each.uses, each.document.id))


def _in_use(connection: Connection, column: ColumnElement[Any]) -> Sequence[Any]:
    return connection.scalars(select(column).where(versions.c.live).distinct()).all()


def _may_be_due(connection: Connection, today: date, intervals: dict[str, timedelta | None]) -> ColumnElement[bool]:
    """It only spares looking at the rest, so it may let too many through."""
    old = (
        (versions.c.review_every == text) & (versions.c.modified_on <= today - min(every, today - date.min))
        for text, every in intervals.items()
        if every
    )
    ends = {text: decode_scope(text).expires for text in _in_use(connection, versions.c.scope)}
    expiring = [text for text, day in ends.items() if day and today <= day <= today + EXPIRY_WARNING]
    return or_(*old, versions.c.scope.in_(expiring))


def uses(connection: Connection, since: float, ids: Collection[int] | None) -> dict[int, int]:
    """How often each of these documents, or each of all, was quoted."""
    counted = select(quotes.c.topic_id, func.count().label("times")).where(quotes.c.at >= since, quoting(ids))
    by_topic = counted.group_by(quotes.c.topic_id).subquery()
    query = select(topics.c.document_id, func.sum(by_topic.c.times)).join(by_topic, by_topic.c.topic_id == topics.c.id)
    return {id_: int(times) for id_, times in connection.execute(query.group_by(topics.c.document_id))}


def quoting(ids: Collection[int] | None) -> ColumnElement[bool]:
    """The quotes from these documents. For many, it is quicker to take all."""
    if ids is None or len(ids) > _FEW:
        return true()
    return quotes.c.topic_id.in_(select(topics.c.id).where(topics.c.document_id.in_(list(ids))).correlate(None))


def _complaints(
    connection: Connection, since: float, ids: Collection[int] | None
) -> defaultdict[int, list[tuple[float, str, str | None]]]:
    """For each document: when a badly rated answer quoted it, to whom, and their reason."""
    query = select(topics.c.document_id, quotes.c.at, quotes.c.user, feedback.c.reason).distinct().where(quoting(ids))
    query = query.select_from(feedback.join(quotes, quotes.c.turn_id == feedback.c.turn_id).join(topics))
    found = defaultdict(list)
    for document_id, at, user, reason in connection.execute(query.where(feedback.c.at >= since, feedback.c.rating < 0)):
        found[document_id].append((at, user, reason))
    return found
