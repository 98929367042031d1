"""Who relied on a document that has gone, and whether another has taken its place. All of these block."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import CompoundSelect, Connection, Row, exists, func, literal, select, union

from bot.hr.notices.comparing import Versions
from bot.hr.notices.sections import words_of
from bot.hr.owners.due import DAY, RECENT_DAYS
from bot.hr.shelf import LATEST
from bot.hr.tables import follows, notices, quotes, topics
from bot.turns.tables import turns
from index.catalog.tables import documents, versions
from index.ingestion.entry import Status
from index.sources.config import CHECKS

WHOLE_DOCUMENT = 0  # as a notice's section
_CANDIDATES = 20


def untold(connection: Connection, since: float) -> Sequence[Row[*tuple[Any, ...]]]:
    """Versions of documents that have gone since then, on which somebody relied who has not heard of it."""
    gone = select(documents.c.id).where(
        documents.c.status == Status.GONE, documents.c.gone_at > since, documents.c.withdrawn_at.is_(None)
    )
    relying = _relying(gone).subquery()
    columns = (*versions.c["document_id", "title", "text_hash", "recorded_at"], versions.c.id.label("version_id"))
    query = select(*columns, documents.c.gone_at).join_from(versions, documents)
    return connection.execute(
        query.where(versions.c.id.in_(select(relying.c.version_id))).order_by(versions.c.id)
    ).all()


def notices_for(connection: Connection, gone: Row[Any]) -> list[dict[str, Any]]:
    """A follower's comes first."""
    rows = sorted(connection.execute(_relying([gone.document_id])), key=lambda row: row.why)
    rest = {"section": WHOLE_DOCUMENT, "at": time.time()}
    return [row._asdict() | rest for row in rows if row.version_id == gone.version_id]


def successor(connection: Connection, history: Versions, gone: Row[Any]) -> Row[Any] | None:
    """The latest version of a copy, or of a document that came as this one went, with most of its sentences.

    One that stood beside it, such as another country's, is no successor however alike it is.
    """
    since, earlier = max(gone.gone_at - DAY, (gone.recorded_at + gone.gone_at) / 2), versions.alias()
    is_old = exists().where(earlier.c.document_id == documents.c.id, earlier.c.recorded_at < since)
    is_copy, is_new = versions.c.text_hash == gone.text_hash, (versions.c.recorded_at >= since) & ~is_old
    likeliest = (is_copy.desc(), versions.c.title != gone.title, func.abs(versions.c.recorded_at - gone.gone_at))
    query = select(*versions.c["id", "document_id", "title", "recorded_at"]).select_from(LATEST)
    query = query.where(documents.c.source_id != CHECKS, is_copy | is_new).order_by(*likeliest).limit(_CANDIDATES)
    said = history.sentences(gone.version_id)
    for row in connection.execute(query).all():
        kept = len(said & history.sentences(row.id))
        if kept == len(said) or (2 * kept > len(said) and _are_namesakes(gone.title, row.title)):
            return row
    return None


def _are_namesakes(*titles: str) -> bool:
    """As "Travel 2026" and "Travel 2027 final" are, and the hotel rates of two cities are not."""
    shorter, longer = sorted(
        ({word for word in words_of(title).split() if word.isalpha()} for title in titles), key=len
    )
    return shorter <= longer


def _relying(document_ids: Any) -> CompoundSelect[Any]:
    def people(table: Any, why: str) -> Any:
        is_told = exists().where(
            notices.c.user == table.c.user,
            notices.c.version_id == topics.c.version_id,
            notices.c.section == WHOLE_DOCUMENT,
        )
        query = select(table.c.user, literal(why).label("why"), *topics.c["version_id", "passage_id"])
        standing = topics.c.document_id.in_(document_ids) & topics.c.passage_id.is_not(None)
        return query.join_from(topics, table).where(standing, ~is_told)

    recent = (quotes.c.at >= time.time() - RECENT_DAYS * DAY) & ~turns.c.forgotten
    return union(people(follows, "follows"), people(quotes, "was_quoted").join(turns).where(recent))
