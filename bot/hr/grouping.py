"""Puts each new gap with the earlier ones that ask the same thing: by meaning, or by words without an embedder."""

import asyncio
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from bot.hr.desk import Desk
from bot.hr.tables import gap_groups, gaps
from index.catalog.database import upsert
from index.models.ports import Vectors
from index.search.terms import subject_words

AT_ONCE = 32
MOST_GROUPS = 5000  # the newest are compared
SHARED_WORDS = 0.6
CLOSENESS = 0.65  # where 0 is another question on a nearby subject, and 1 the same one in other words

# Each embedder has its own scale, so it is measured on these: a question, the same again, and another.
_PROBES = (
    ("How do I get a new access badge?", "What do I do to replace my entry card?", "How do I get a new monitor?"),
    ("When is the canteen open?", "What are the cafeteria's opening hours?", "When is the next all-hands meeting?"),
    ("Can I work part-time?", "Is it possible to reduce my working hours?", "Can I take a second job?"),
    ("Who approves my overtime?", "Whose sign-off do I need for extra hours?", "Who books my flights?"),
    ("工牌丢了怎么补办？", "门禁卡遗失了如何重新办理？", "电脑坏了怎么报修？"),
    ("食堂几点开门？", "员工餐厅的营业时间是什么？", "班车几点发车？"),
    ("加班需要谁批准？", "Who approves my overtime?", "出差需要提前几天订票？"),
)


async def group_some(desk: Desk) -> bool:
    """Whether there may be more."""
    waiting = select(*gaps.c["turn_id", "question"]).where(gaps.c.is_grouped == False).order_by(gaps.c.turn_id)  # noqa: E712
    if not (new := await desk.read(lambda connection: connection.execute(waiting.limit(AT_ONCE)).all())):
        return False
    vectors = await desk.library.embed([*(text for probe in _PROBES for text in probe), *(row.question for row in new)])
    newest = select(gap_groups).order_by(gap_groups.c.turn_id.desc()).limit(MOST_GROUPS)
    groups = await desk.read(lambda connection: connection.execute(newest).all())
    await desk.store.run(_note, *await asyncio.to_thread(_assign, new, groups, vectors, desk.settings.embedder))
    return len(new) == AT_ONCE


def _assign(
    new: Sequence[Row[Any]], groups: Sequence[Row[Any]], vectors: Vectors | None, embedder: str
) -> tuple[dict[int, int], dict[int, dict[str, Any]]]:
    """Each question's group, and the groups that are new."""
    words = {group.turn_id: set(group.words.split()) for group in groups}
    meanings = {g.turn_id: np.frombuffer(g.vector, np.float16) for g in groups if g.vector and g.embedder == embedder}
    threshold = _threshold(vectors[: -len(new)]) if vectors is not None else None
    assigned, founded = {}, {}
    for number, row in enumerate(new):
        own, vector = set(subject_words(row.question)), None if vectors is None else vectors[number - len(new)]
        group = _closest(vector, meanings, threshold) if vector is not None and threshold else None
        group = group or _most_alike(own, words)
        assigned[row.turn_id] = group or row.turn_id
        if group is None:
            words[row.turn_id] = own
            founded[row.turn_id] = {"turn_id": row.turn_id, "words": " ".join(own), "embedder": embedder}
            if vector is not None:
                meanings[row.turn_id] = vector.astype(np.float16)
                founded[row.turn_id]["vector"] = meanings[row.turn_id].tobytes()
    return assigned, founded


def _threshold(probes: Vectors) -> float:
    same, other = (float((probes[::3] * probes[kind::3]).sum(axis=1).mean()) for kind in (1, 2))
    return other + CLOSENESS * (same - other)


def _closest(vector: Vectors, meanings: dict[int, Any], threshold: float) -> int | None:
    closeness = {id_: float(other @ vector) for id_, other in meanings.items() if len(other) == len(vector)}
    return max((id_ for id_ in closeness if closeness[id_] >= threshold), key=closeness.__getitem__, default=None)


def _most_alike(own: set[str], words: dict[int, set[str]]) -> int | None:
    shares = {id_: len(own & other) / len(own | other) for id_, other in words.items() if not own.isdisjoint(other)}
    return max((id_ for id_ in shares if shares[id_] >= SHARED_WORDS), key=shares.__getitem__, default=None)


def _note(connection: Connection, assigned: dict[int, int], founded: dict[int, dict[str, Any]]) -> None:
    for turn_id, group_id in assigned.items():
        mine = gaps.update().where(gaps.c.turn_id == turn_id)
        is_kept = connection.execute(mine, {"group_id": group_id, "is_grouped": True}).rowcount
        if is_kept and turn_id in founded:
            connection.execute(upsert(connection.engine, gap_groups).on_conflict_do_nothing(), founded[turn_id])
