"""Leaves most of a chat service's allowance to the people who are waiting for an answer."""

import asyncio
import time
from collections import deque

# Slack allows 100 look-ups of people a minute, and 50 openings of a direct conversation.
PER_MINUTE = 40


class Pace:
    """HR's jobs take a turn for each person whom they look up or write to."""

    def __init__(self) -> None:
        self._turns: deque[float] = deque(maxlen=PER_MINUTE)

    def take(self) -> bool:
        """Whether there was a turn left."""
        if self._seconds_to_next():
            return False
        self._turns.append(time.time())
        return True

    async def wait(self) -> None:
        while True:
            if self.take():
                return
            await asyncio.sleep(self._seconds_to_next())

    def _seconds_to_next(self) -> float:
        return max(0, self._turns[-PER_MINUTE] + 60 - time.time()) if len(self._turns) >= PER_MINUTE else 0
