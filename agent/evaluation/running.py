"""Asks a set's questions one at a time, so that each has the machine to itself."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from functools import lru_cache, partial
from pathlib import Path

from agent.agent import Agent
from agent.evaluation.cases import Case
from agent.evaluation.marking import Result, mark
from agent.evaluation.matching import Text
from agent.question import Question
from index.reading.content import UnreadableError
from index.reading.formats import read_content


async def run_cases(cases: Iterable[Case], agent: Agent, folder: Path) -> AsyncIterator[Result]:
    documents = lru_cache(256)(partial(_document, folder))
    for case in cases:
        start = time.perf_counter()
        reply = await agent.answer(Question(case.question, case.history, fresh=True))
        milliseconds = 1000 * (time.perf_counter() - start)
        yield await asyncio.to_thread(mark, case, reply, milliseconds, documents)


def _document(folder: Path, doc: str) -> Text:
    """Read afresh, not from the catalog, so that a fault in splitting or storing cannot vouch for itself."""
    try:
        content = read_content(doc, (folder / doc).read_bytes())
    except (OSError, UnreadableError):
        return Text("")
    return Text("\n".join(block.text for block in content.blocks))
