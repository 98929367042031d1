import asyncio
import inspect
import time


async def until(condition, seconds=30):
    """The condition is a function, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while not (await met if inspect.isawaitable(met := condition()) else met):
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.01)
