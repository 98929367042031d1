"""Asks a stored turn's question again of today's index, and says what changed."""

import time
from dataclasses import dataclass, replace

from agent.question import Question
from agent.reply import Reply
from bot.footnote import Footnote
from bot.monitoring import traces
from bot.monitoring.traces import HIDDEN, Traced, TraceView
from bot.turns.message import Result
from index.access import EVERYONE, Audience

_TOP = 5  # candidates further down come and go without consequence


@dataclass(frozen=True)
class Replay:
    then: TraceView
    now: TraceView
    changes: tuple[str, ...]  # sentences; none if nothing that matters has changed


async def replay(
    footnote: Footnote, request_id: str, audience: Audience | None, *, revealed_by: str | None = None
) -> Replay | None:
    """With the asker's rights of today, and past the caches. None if there is no such turn.

    Nothing is stored or posted, and the agent is not told who asks, so no tool acts for them or reads their data.
    `audience` and `revealed_by` are as for `traces.view`.
    """
    if not (then := await footnote.store.run(traces.load, request_id)):
        return None
    question = await _question(footnote, then)
    start = time.perf_counter()
    reply = await footnote.agent.answer(question)
    turn = replace(then.turn, received_at=time.time())
    now = replace(
        then, turn=turn, result=Result(reply.action, reply), milliseconds=1000 * (time.perf_counter() - start)
    )
    views = [await footnote.store.run(traces.view, each, audience, revealed_by=revealed_by) for each in (then, now)]
    return Replay(views[0], views[1], tuple(_changes(views[0], views[1], then.result.reply, reply)))


async def _question(footnote: Footnote, traced: Traced) -> Question:
    message, audience = traced.turn.message, EVERYONE
    if message.user and (message.place.private or traced.result.diverted):
        audience = await footnote.access.own_audience(message.user)
    memory = await footnote.store.run(traces.memory_of, traced.turn, traced.follows)
    history = message.history or traces.history_of(memory)
    return Question(message.text, history, audience, message.filters, memory.choices, fresh=True)


def _changes(then: TraceView, now: TraceView, said: Reply, says: Reply) -> list[str]:
    """Names come from the views, so that these sentences show no more than those do."""
    changes = []
    if then.outcome != now.outcome:
        changes.append(f"The outcome was {then.outcome}, and is now {now.outcome}.")
    changes += (f"No longer cites {source}." for source in dict.fromkeys(then.cited) if source not in now.cited)
    changes += (f"Now cites {source}." for source in dict.fromkeys(now.cited) if source not in then.cited)
    if said.text != says.text:
        changes.append("The reply's text differs.")
    before, after = _ranks(then), _ranks(now)
    for name in {**before, **after} if then.trace.searches else ():
        old, new = before.get(name), after.get(name)
        if old != new and min(old or _TOP + 1, new or _TOP + 1) <= _TOP:
            changes.append(f"{name} was {_place(old)}, and is now {_place(new)}.")
    if then.trace.fallbacks != now.trace.fallbacks:
        missing = [", ".join(view.trace.fallbacks) or "nothing" for view in (then, now)]
        changes.append(f"It had to do without {missing[0]}, and now without {missing[1]}.")
    return changes


def _ranks(view: TraceView) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for search in view.trace.searches:
        for rank, candidate in enumerate(search.candidates, 1):
            if candidate.path != HIDDEN:
                ranks.setdefault(traces.name_of(candidate.path, candidate.heading), rank)
    return ranks


def _place(rank: int | None) -> str:
    return f"candidate {rank}" if rank else "not found"
