"""Who relied on a document that has gone, and whether another has taken its place. All of these block."""

import re
import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import CompoundSelect, Connection, Row, exists, func, literal, select, union

from bot.hr.desk import Desk
from bot.hr.notices.sections import words_of
from bot.hr.owners.due import DAY, RECENT_DAYS
from bot.hr.shelf import LATEST
from bot.hr.tables import follows, notices, quotes, topics
from bot.turns.tables import turns
from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, versions
from index.ingestion.entry import Status
from index.sources.config import CHECKS

WHOLE_DOCUMENT = 0  # as a notice's section
_CANDIDATES = 20
_READING_SECONDS = 600  # that a file which came with the deletion may take, however short the rest
_EDITION = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-./]\d\d?){0,2}(?!\d)(?:年度?)?|(?:最终|最新|修订|新)?版本?|修订|副本"
    r"|(?<![a-z])(?:(?:v|version|rev) ?\d+(?:\.\d+)*|final|new|revised|updated|copy|fy)(?![a-z])"
)
_COMPARED = (*versions.c["document_id", "title", "text_hash", "recorded_at", "scope", "applies_to"], documents.c.path)


def untold(connection: Connection, since: float) -> Sequence[Row[*tuple[Any, ...]]]:
    """Versions of documents that have gone since then, on which somebody relied who has not heard of it."""
    gone = select(documents.c.id).where(
        documents.c.status == Status.GONE, documents.c.gone_at > since, documents.c.withdrawn_at.is_(None)
    )
    relying = _relying(gone).subquery()
    query = select(*_COMPARED, versions.c.id.label("version_id"), documents.c.gone_at).join_from(versions, documents)
    return connection.execute(
        query.where(versions.c.id.in_(select(relying.c.version_id))).order_by(versions.c.id)
    ).all()


def notices_for(connection: Connection, gone: Row[Any]) -> list[dict[str, Any]]:
    """A follower's comes first."""
    rows = sorted(connection.execute(_relying([gone.document_id])), key=lambda row: row.why)
    rest = {"section": WHOLE_DOCUMENT, "at": time.time()}
    return [row._asdict() | rest for row in rows if row.version_id == gone.version_id]


def successor(connection: Connection, desk: Desk, gone: Row[Any]) -> Row[Any] | None:
    """The latest version of the one document that came as this one went, with its name and most of its sentences.

    One that stood beside it, such as another country's, is no successor however alike it is. In doubt there is none.
    """
    since, own = max(gone.gone_at - DAY, (gone.recorded_at + gone.gone_at) / 2), versions.alias()
    until = gone.gone_at + max(desk.settings.notice_delay_seconds, _READING_SECONDS)
    came_at = select(func.min(own.c.recorded_at)).where(own.c.document_id == documents.c.id).scalar_subquery()
    is_new = (versions.c.recorded_at >= since) & came_at.between(since, until)
    is_copy = versions.c.text_hash == gone.text_hash
    likeliest = (is_copy.desc(), versions.c.title != gone.title, func.abs(versions.c.recorded_at - gone.gone_at))
    query = select(*_COMPARED, versions.c.id).select_from(LATEST).where(documents.c.source_id != CHECKS, is_new)
    said = desk.versions.sentences(gone.version_id)
    candidates: Sequence[Any] = connection.execute(query.order_by(*likeliest).limit(_CANDIDATES)).all()
    found: list[Row[Any]] = [
        row
        for row in candidates
        if _are_namesakes(gone, row) and _is_for(gone) == _is_for(row)
        if not decode_scope(row.scope).has_expired(desk.day())
        if 2 * len(said & desk.versions.sentences(row.id)) > len(said)
    ]
    return found[0] if len(found) == 1 else None


def _is_for(version: Row[Any]) -> tuple[object, ...]:
    scope = decode_scope(version.scope)
    return scope.readers, scope.department, {name.casefold() for name in version.applies_to}


def _are_namesakes(old: Row[Any], new: Row[Any]) -> bool:
    """As "Travel 2026" and "Travel 2027 final" are, and "Leave" and "Leave Canada", or us/leave and ca/leave, not."""
    title = _without_edition(old.title)
    if title != _without_edition(new.title) or not any(map(str.isalpha, title)):
        return False
    paths = {_without_edition(row.path.removesuffix(PurePosixPath(row.path).suffix)) for row in (old, new)}
    return len(paths) == 1 or bool(old.text_hash == new.text_hash)


def _without_edition(name: str) -> str:
    return words_of(_EDITION.sub(" ", name.casefold()))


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
