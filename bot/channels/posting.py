"""Posts a letter that takes several messages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from bot.turns.message import ChannelError


async def post_parts(
    count: int, posted: Mapping[int, str], post: Callable[[int], Awaitable[str]], seconds_between: float
) -> list[str]:
    """Posts the parts that are not among those `posted`, in order. Returns the ids of all."""
    ids = dict(posted)
    missing = [number for number in range(count) if number not in posted]
    for number in missing:
        if number != missing[0]:
            await asyncio.sleep(seconds_between)
        try:
            ids[number] = await post(number)
        except ChannelError as error:
            if number == missing[0]:
                raise
            # No longer "turned away unperformed": the next try has to look for the earlier parts.
            await asyncio.sleep(error.retry_after or 0)
            raise ChannelError(str(error), permanent=error.permanent) from error
    return list(ids.values())
