import asyncio

import pytest

from index.search import upkeep
from index.search.upkeep import RightOfWay


async def test_indexing_waits_for_every_question_under_way():
    way = RightOfWay()
    with way.question():
        with way.question():
            indexing = asyncio.create_task(way.give_way())
        await asyncio.sleep(0.01)
        assert not indexing.done()
    await asyncio.wait_for(indexing, 1)


async def test_questions_cannot_stop_indexing_for_good(monkeypatch):
    monkeypatch.setattr(upkeep, "_LONGEST_PAUSE_SECONDS", 0.01)
    way = RightOfWay()
    with way.question():
        done, _ = await asyncio.wait([asyncio.create_task(way.give_way())], timeout=1)
    assert done


@pytest.mark.parametrize("turns", range(1, 4))
async def test_giving_way_never_swallows_a_cancellation(turns):
    async def index_for_a_while():
        for _ in range(100):
            await right_of_way.give_way()
            await asyncio.sleep(0)

    right_of_way = RightOfWay()
    indexing = asyncio.create_task(index_for_a_while())
    for _ in range(turns):
        await asyncio.sleep(0)
    indexing.cancel()
    await asyncio.wait([indexing])
    assert indexing.cancelled()
