"""Finds out whom an edit concerns, once it has rested. It compares only documents that someone has asked about."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from bot.hr.desk import Desk
from bot.hr.notices import deletions
from bot.hr.notices.comparing import Fate, Versions
from bot.hr.notices.sections import quoted
from bot.hr.owners.due import DAY, RECENT_DAYS
from bot.hr.shelf import LATEST, is_reading
from bot.hr.tables import follows, notices, quotes, topics
from bot.turns.tables import turns
from index.catalog.database import upsert
from index.catalog.tables import catalog_state, documents, versions
from index.splitting.passage import Span

OFTEN = 3
_DELETION_DAYS, _DELETIONS_AT_ONCE = 14, 100

_MOVE = topics.update().where(topics.c.id == bindparam("topic"))


@dataclass(frozen=True)
class _Findings:
    notices: list[dict[str, Any]]
    moves: list[dict[str, Any]]


class Noticing:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._idle_at: tuple[int, int] | None = None

    async def run(self) -> None:
        desk = self._desk
        if (state := await desk.read(_state)) == self._idle_at:
            return
        behind = await desk.read(_behind)
        for edit in behind:
            if edit.recorded_at <= desk.rested_before:
                await self._carry_over(edit, edit.new_id, edit.document_id)
        # No further back than notices are kept, since they are the record of who has heard.
        days = min(_DELETION_DAYS, desk.settings.retention_days)
        deleted = await desk.read(deletions.untold, desk.rested_before - days * DAY)
        if deleted and not await desk.read(is_reading):
            for gone in [gone for gone in deleted if gone.gone_at <= desk.rested_before][:_DELETIONS_AT_ONCE]:
                await self._note_deletion(gone)
        self._idle_at = None if behind or deleted else state

    async def _note_deletion(self, gone: Row[Any]) -> None:
        desk = self._desk
        if not (new := await desk.read(deletions.successor, desk, gone)):
            await desk.write_in_steps(_note_notices, await desk.read(deletions.notices_for, gone))
        elif new.recorded_at <= desk.rested_before:
            await self._carry_over(gone, new.id, new.document_id)

    async def _carry_over(self, old: Row[Any], version_id: int, document_id: int) -> None:
        """Notes whom the differences concern, and moves the old version's topics to the new one."""
        desk = self._desk
        findings = await desk.read(_findings, desk.versions, old, version_id)
        await desk.write_in_steps(_note_notices, findings.notices)
        await desk.write_in_steps(_move_topics, [move | {"document_id": document_id} for move in findings.moves])


def _state(connection: Connection) -> tuple[int, int]:
    newest = select(topics.c.id).order_by(topics.c.id.desc()).limit(1)
    return connection.scalar(select(catalog_state.c.revision)) or 0, connection.scalar(newest) or 0


def _behind(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    """Oldest version first, so that whoever knew several is told the whole change."""
    query = select(*topics.c["document_id", "version_id"], versions.c.id.label("new_id"), versions.c.recorded_at)
    query = query.select_from(LATEST.join(topics, topics.c.document_id == documents.c.id)).distinct()
    behind = (topics.c.version_id != versions.c.id) & topics.c.passage_id.is_not(None)
    return connection.execute(query.where(behind).order_by(topics.c.version_id)).all()


def _findings(connection: Connection, history: Versions, old: Row[Any], new_id: int) -> _Findings:
    of_version = (topics.c.document_id == old.document_id) & (topics.c.version_id == old.version_id)
    by_passage = history.fates(old.version_id, new_id)
    rows = connection.execute(select(topics).where(of_version, topics.c.passage_id.is_not(None)))
    fates = {row.id: by_passage[row.passage_id] for row in rows}
    changes = list({fate.old.id: fate for fate in by_passage.values() if fate.is_change}.values())
    concerned = (*_followers(connection, fates, changes), *_askers(connection, history, fates, changes))
    first = {(user, (fate.new or fate.old).id): (user, why, fate) for user, why, fate in reversed(concerned)}
    now = time.time()
    return _Findings(
        [
            {"user": user, "why": why, "passage_id": fate.old.id, "at": now}
            | {"version_id": new_id, "section": (fate.new or fate.old).id}
            for user, why, fate in reversed(first.values())
        ],
        [
            {"topic": topic_id, "version_id": new_id, "passage_id": fate.new and fate.new.id}
            | {"heading": " > ".join((fate.new or fate.old).headings)}
            for topic_id, fate in fates.items()
        ],
    )


def _followers(connection: Connection, fates: dict[int, Fate], changes: list[Fate]) -> Iterator[tuple[str, str, Fate]]:
    for row in connection.execute(select(follows).where(follows.c.topic_id.in_(fates))):
        yield from ((row.user, "follows", change) for change in changes if fates[row.topic_id].old.holds(change.old))


def _askers(
    connection: Connection, history: Versions, fates: dict[int, Fate], changes: list[Fate]
) -> Iterator[tuple[str, str, Fate]]:
    @cache
    def contradicting(topic_id: int, passage_id: int, spans: tuple[Span, ...]) -> list[Fate]:
        own, then = fates[topic_id], history.locate(passage_id)
        if then is None:
            return []
        words = quoted(then.passage, spans)
        earlier = words - own.old.sentences.keys()  # an earlier edit moved or replaced these
        is_replaced_again = bool(earlier and own.gone.keys() - quoted(then.passage, ()))
        found = [change for change in changes if earlier & change.gone.keys()]
        return [own, *found] if words & own.gone.keys() or is_replaced_again else found

    if not changes:
        return
    recent = quotes.c.topic_id.in_(fates) & (quotes.c.at >= time.time() - RECENT_DAYS * DAY)
    asked: dict[tuple[str, int], set[int]] = defaultdict(set)
    for row in connection.execute(select(quotes).join(turns).where(recent, ~turns.c.forgotten)):
        asked[row.user, fates[row.topic_id].old.id].add(row.turn_id)
        for change in contradicting(row.topic_id, row.passage_id, tuple(map(tuple, row.spans))):
            yield row.user, "was_quoted", change
    changed = {change.old.id: change for change in changes}
    for (user, section), times in asked.items():
        if len(times) >= OFTEN and section in changed:
            yield user, "asks_often", changed[section]


def _note_notices(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Of several for one person and section, the first stays."""
    connection.execute(upsert(connection.engine, notices).on_conflict_do_nothing(), rows)


def _move_topics(connection: Connection, moves: Sequence[dict[str, Any]]) -> None:
    connection.execute(_MOVE, moves)
    removed = [move["topic"] for move in moves if move["passage_id"] is None]
    connection.execute(follows.delete().where(follows.c.topic_id.in_(removed)))
