"""A connection that Footnote opens to a chat service, and opens again whenever it is lost."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from typing import Any

import aiohttp

from bot.network import describe
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 30.0


class KeptConnection(ABC):
    def __init__(self, service: str, first_pause: float) -> None:
        self.connected = False
        self._service = service
        self._first_pause = first_pause
        self._handling: set[asyncio.Task[None]] = set()

    async def listen(self) -> None:
        """Runs until cancelled. However long an outage lasts, it logs one warning."""
        pause = self._first_pause
        while True:
            try:
                await self._read()
            except (ChannelError, aiohttp.ClientError, OSError, ValueError, KeyError) as raised:
                error = raised if isinstance(raised, ChannelError) else ChannelError(describe(raised))
                pause = self._first_pause if self.connected else pause
                if pause == self._first_pause:
                    log.warning("No connection to %s (%s). Trying again until there is one.", self._service, error)
                self.connected = False
                await asyncio.sleep(error.retry_after or pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    @abstractmethod
    async def _read(self) -> None:
        """Connects and reads. Raises when the connection is lost, and returns to have it replaced at once."""

    def _note_connected(self) -> None:
        if not self.connected:
            log.info("Connected to %s.", self._service)
        self.connected = True

    def _handle_aside(self, handling: Coroutine[Any, Any, None]) -> None:
        """A slow click must not hold up the messages behind it."""
        self._handling.add(task := asyncio.create_task(handling))
        task.add_done_callback(self._handling.discard)
