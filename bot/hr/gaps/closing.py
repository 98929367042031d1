"""Asks the open gaps again after the documents have changed, and tells those whose questions now have an answer."""

import asyncio
import time
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from agent.agent import Agent
from agent.question import Question, Said
from agent.reply import Citation
from bot.hr.desk import Desk
from bot.hr.notices.sections import quoted
from bot.hr.shelf import LATEST
from bot.hr.tables import gaps, handovers, notices, quotes
from bot.turns import inbox
from bot.turns.memory import chosen
from bot.turns.queue import SURE_ENOUGH_TO_BUTT_IN
from bot.turns.tables import turns
from index.access import APPROVED_ANSWER, EVERYONE, Audience
from index.catalog.database import upsert
from index.catalog.encoding import decode_scope
from index.catalog.tables import documents, versions
from index.search.results import Query
from index.sources.config import CHECKS

AT_ONCE = 50
SECONDS_AT_ONCE = 5  # of searching, one question at a time, and only while nobody waits for an answer
_LOOK_SECONDS = 0.1
_NEAR_THE_TOP = 5

_OPEN = gaps.c.closed_at.is_(None)


class Closing:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._agent = Agent(desk.library)  # without a language model: it quotes, and costs nothing

    async def run(self) -> None:
        desk = self._desk
        if not await desk.read(_may_have_news):
            return
        view = await desk.library.view(EVERYONE)
        indexed = min(position for position in (view.keyword_position, view.vector_position) if position is not None)
        revision = await desk.read(_rested_revision, indexed, desk.rested_before)
        stale = select(gaps).where(_OPEN, gaps.c.revision < revision).order_by(gaps.c.turn_id.desc()).limit(AT_ONCE)
        deadline = time.monotonic() + SECONDS_AT_ONCE
        for gap in await desk.read(lambda connection: connection.execute(stale).all()):
            if not await self._is_quiet_before(deadline):
                break
            await desk.store.run(_note, gap, revision, await self._new_answer(gap, revision))

    async def _is_quiet_before(self, deadline: float) -> bool:
        while time.monotonic() < deadline:
            if not (await self._desk.read(inbox.backlog)).waiting:
                return True
            await asyncio.sleep(_LOOK_SECONDS)
        return False

    async def _new_answer(self, gap: Row[Any], revision: int) -> Citation | None:
        desk = self._desk
        audience = await desk.access.own_audience(gap.user)
        hits = (await desk.library.gather(Query(gap.question, audience))).hits[:_NEAR_THE_TOP]
        if not (changed := await desk.read(_changed, {hit.document.id for hit in hits}, gap.revision, revision)):
            return None
        reply = await self._agent.answer(await desk.read(_question, gap, audience))
        is_sure = reply.confidence >= SURE_ENOUGH_TO_BUTT_IN  # nobody is asking now, so a guess is worse than silence
        for citation in reply.citations if reply.action == "answer" else ():
            is_credible = citation.document_id in changed and (
                is_sure or await desk.read(_closed_one_like, gap, citation)
            )
            if is_credible and await desk.read(self._is_new, citation, gap.at, audience):
                return citation
        return None

    def _is_new(self, connection: Connection, citation: Citation, asked_at: float, audience: Audience) -> bool:
        """Whether it quotes something that they could not have been quoted when they asked."""
        history = self._desk.versions
        of_document = select(*versions.c["id", "scope"]).where(versions.c.document_id == citation.document_id)
        then = connection.execute(
            of_document.where(versions.c.recorded_at <= asked_at).order_by(versions.c.id.desc())
        ).first()
        if not (now := history.locate(citation.passage_id or 0)):
            return False
        if not (then and then.scope and decode_scope(then.scope).admits(audience)):
            return True
        return not quoted(now.passage, citation.spans) <= history.sentences(then.id)


def _may_have_news(connection: Connection) -> bool:
    oldest = connection.scalar(select(func.min(gaps.c.revision)).where(_OPEN))
    later = select(documents.c.id).where(documents.c.revision > (oldest or 0), documents.c.source_id != CHECKS)
    return oldest is not None and connection.scalar(later.limit(1)) is not None


def _rested_revision(connection: Connection, indexed: int, rested_before: float) -> int:
    """The latest revision that search has taken in, and before which nothing is still being edited."""
    real = documents.c.source_id != CHECKS
    resting = (
        select(func.min(documents.c.revision)).select_from(LATEST).where(real, versions.c.recorded_at > rested_before)
    )
    limit = min(indexed, (connection.scalar(resting) or indexed + 1) - 1)
    return connection.scalar(select(func.max(documents.c.revision)).where(real, documents.c.revision <= limit)) or 0


def _changed(connection: Connection, ids: Collection[int], after: int, up_to: int) -> Sequence[int]:
    query = select(documents.c.id).where(documents.c.id.in_(ids), documents.c.revision.between(after + 1, up_to))
    return connection.scalars(query).all()


def _closed_one_like(connection: Connection, gap: Row[Any], citation: Citation) -> bool:
    """Whether the same document has answered another question of its group."""
    alike = ~_OPEN & (gaps.c.group_id == gap.group_id) & (gaps.c.nearest_id == citation.document_id)
    return connection.scalar(select(gaps.c.turn_id).where(alike).limit(1)) is not None


def _question(connection: Connection, gap: Row[Any], audience: Audience) -> Question:
    """With the exchange before it, without which "and for interns?" would be another question."""
    turn = inbox.load(connection, gap.turn_id)
    follows = connection.scalar(select(turns.c.follows).where(turns.c.id == gap.turn_id))
    earlier = inbox.load(connection, follows) if follows else None
    history = turn.message.history if turn else None
    if history is None and earlier and earlier.result:
        history = (Said("user", earlier.message.text), Said("assistant", earlier.result.reply.text))
    text, choices = turn.message.text if turn else gap.question, chosen(connection, gap.user, private=True)
    return Question(text, history or (), audience, choices=choices, fresh=True)


def _note(connection: Connection, gap: Row[Any], revision: int, answer: Citation | None) -> None:
    values: dict[str, Any] = {"revision": revision}
    if answer:
        values |= {"closed_at": time.time(), "nearest_id": answer.document_id}
        alike = _OPEN & (gaps.c.sensitive == False) & (gaps.c.group_id == gap.group_id)  # noqa: E712
        tried = gaps.update().where(alike, gaps.c.revision == revision)
        connection.execute(tried, {"revision": gap.revision})  # they get another try, now that this one speaks for them
    is_kept = connection.execute(gaps.update().where(gaps.c.turn_id == gap.turn_id), values).rowcount
    if not (is_kept and answer and gap.refused):  # whoever was quoted the old wording gets a change notice
        return
    if connection.scalar(select(turns.c.forgotten).where(turns.c.id == gap.turn_id)):
        return
    asked_again = select(quotes.c.turn_id).where(quotes.c.user == gap.user, quotes.c.passage_id == answer.passage_id)
    if connection.scalar(asked_again.limit(1)):
        return
    latest = select(versions).select_from(LATEST).where(documents.c.id == answer.document_id)
    version = connection.execute(latest).first()
    has_heard = connection.scalar(select(handovers.c.reply).where(handovers.c.turn_id == gap.turn_id))
    if version and not (has_heard and decode_scope(version.scope).type == APPROVED_ANSWER):
        row = {"user": gap.user, "why": "answered", "turn_id": gap.turn_id, "spans": answer.spans, "at": time.time()}
        row |= {"version_id": version.id, "section": answer.passage_id, "passage_id": answer.passage_id}
        connection.execute(upsert(connection.engine, notices).on_conflict_do_nothing(), row)
