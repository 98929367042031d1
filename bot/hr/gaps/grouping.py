"""Puts each new gap with the earlier ones that ask the same thing: by meaning, or by words without an embedder."""

import asyncio
from collections.abc import Sequence
from typing import Any

import numpy as np
import rjieba
from sqlalchemy import Connection, Row, select

from bot.hr.desk import Desk
from bot.hr.tables import gap_groups, gaps
from index.catalog.database import upsert
from index.models.ports import Vectors
from index.search.terms import normalise, subject_words

AT_ONCE = 32
MOST_GROUPS = 5000  # the newest are compared
SHARED_WORDS = 0.6
_CANDIDATES = 20
# 0 is as close as two different questions on nearby subjects, and 1 is the same text. It errs towards keeping apart,
# because a private question may be quoted once it is in a group.
CLOSENESS = 0.3
# Questions of one pattern ("Is there a …?") are close whatever they ask, so the share of it is taken off.
PATTERN_WEIGHT = 0.75

# Each embedder has its own scale, so that 0 is measured on these.
_PROBES = (
    *("How do I get a new access badge?", "How do I get a new monitor?"),
    *("When is the canteen open?", "When is the next all-hands meeting?"),
    *("Can I work part-time?", "Can I take a second job?"),
    *("Who approves my overtime?", "Who books my flights?"),
    *("工牌丢了怎么补办？", "电脑坏了怎么报修？"),
    *("食堂几点开门？", "班车几点发车？"),
    *("加班需要谁批准？", "出差需要提前几天订票？"),
)


async def group_some(desk: Desk) -> bool:
    """Whether there may be more."""
    waiting = select(*gaps.c["turn_id", "question"]).where(gaps.c.is_grouped == False).order_by(gaps.c.turn_id)  # noqa: E712
    if not (new := await desk.read(lambda connection: connection.execute(waiting.limit(AT_ONCE)).all())):
        return False
    vectors = await desk.library.embed([*_PROBES, *(row.question for row in new)])
    newest = select(gap_groups, gaps.c.question).outerjoin(gaps, gaps.c.turn_id == gap_groups.c.turn_id)
    newest = newest.order_by(gap_groups.c.turn_id.desc()).limit(MOST_GROUPS)
    groups = await desk.read(lambda connection: connection.execute(newest).all())
    await desk.store.run(_note, *await asyncio.to_thread(_assign, new, groups, vectors, desk.settings.embedder))
    return len(new) == AT_ONCE


def _assign(
    new: Sequence[Row[Any]], groups: Sequence[Row[Any]], vectors: Vectors | None, embedder: str
) -> tuple[dict[int, int], dict[int, dict[str, Any]]]:
    """Each question's group, and the groups that are new."""
    words = {group.turn_id: set(group.words.split()) for group in groups}
    close = {} if vectors is None else _close_ones(new, [each for each in groups if each.embedder == embedder], vectors)
    assigned, founded = {}, {}
    for number, row in enumerate(new):
        own = set(subject_words(row.question))
        group = next((id_ for id_ in close.get(row.turn_id, ()) if id_ in words), None) or _most_alike(own, words)
        assigned[row.turn_id] = group or row.turn_id
        if group is None:
            words[row.turn_id] = own
            founded[row.turn_id] = {"turn_id": row.turn_id, "words": " ".join(own)}
            if vectors is not None:
                vector = vectors[number - len(new)].astype(np.float16).tobytes()
                founded[row.turn_id] |= {"embedder": embedder, "vector": vector}
    return assigned, founded


def _close_ones(new: Sequence[Row[Any]], groups: Sequence[Row[Any]], vectors: Vectors) -> dict[int, list[int]]:
    """For each question, the groups and the other new questions that mean the same, closest first."""
    asked, probes = vectors[-len(new) :], vectors[: -len(new)]
    different = float((probes[::2] * probes[1::2]).sum(axis=1).mean())
    stored = ((group, np.frombuffer(group.vector, np.float16)) for group in groups)
    known = [(group, vector) for group, vector in stored if len(vector) == asked.shape[1]]
    others = [*(group for group, _ in known), *new]
    closeness = (asked @ np.vstack([*(vector for _, vector in known), asked]).T - different) / (1 - different)
    found = {}
    for row, scores in zip(new, closeness, strict=True):
        left = {
            others[at].turn_id: scores[at] - PATTERN_WEIGHT * _shared_pattern(row.question, others[at].question or "")
            for at in np.argsort(-scores)[:_CANDIDATES]
            if scores[at] >= CLOSENESS
        }
        found[row.turn_id] = sorted((id_ for id_ in left if left[id_] >= CLOSENESS), key=lambda id_: -left[id_])
    return found


def _shared_pattern(*questions: str) -> float:
    """The share of their words that both have and that say nothing of the subject."""
    one, other = ({word for word in rjieba.cut(normalise(text)) if word[0].isalnum()} for text in questions)
    return sum(not subject_words(word) for word in one & other) / (len(one | other) or 1)


def _most_alike(own: set[str], words: dict[int, set[str]]) -> int | None:
    shares = {id_: len(own & other) / len(own | other) for id_, other in words.items() if not own.isdisjoint(other)}
    return max((id_ for id_ in shares if shares[id_] >= SHARED_WORDS), key=shares.__getitem__, default=None)


def _note(connection: Connection, assigned: dict[int, int], founded: dict[int, dict[str, Any]]) -> None:
    for turn_id, group_id in assigned.items():
        mine = gaps.update().where(gaps.c.turn_id == turn_id)
        is_kept = connection.execute(mine, {"group_id": group_id, "is_grouped": True}).rowcount
        if is_kept and turn_id in founded:
            connection.execute(upsert(connection.engine, gap_groups).on_conflict_do_nothing(), founded[turn_id])
