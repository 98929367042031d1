"""Keeps a Socket Mode connection open and hands its payloads to the Bolt app.

The SDK's client is not used: it ignores NO_PROXY, and after a failed connection retries the spent address for ever.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp

from bot.network import describe, proxy_for
from bot.slack.api import Json, SlackApi
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

PING_SECONDS = 10.0  # a socket that does not answer within half of this is dead
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 30.0


class SocketMode:
    def __init__(self, api: SlackApi, handle: Callable[[Json], Awaitable[Json | None]], app_token: str) -> None:
        """`handle` returns what to acknowledge a payload with, or None for no acknowledgement."""
        self._api = api
        self._handle = handle
        self._handling: set[asyncio.Task[None]] = set()
        self._app_token = app_token
        self.connected = False

    async def listen(self) -> None:
        """Runs until cancelled."""
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                await self._read(await self._new_address())
            except ChannelError as error:
                pause = FIRST_PAUSE_SECONDS if self.connected else pause
                if pause == FIRST_PAUSE_SECONDS:
                    log.warning("No connection to Slack (%s). Trying again until there is one.", error)
                self.connected = False
                await asyncio.sleep(error.retry_after or pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    async def _new_address(self) -> str:
        return str((await self._api.post("apps.connections.open", token=self._app_token))["url"])

    async def _read(self, url: str) -> None:
        """Returns when Slack asks for a fresh connection, as it does every few hours."""
        try:
            async with self._api.session.ws_connect(url, heartbeat=PING_SECONDS, proxy=proxy_for(url)) as socket:
                async for frame in socket:
                    if frame.type is not aiohttp.WSMsgType.TEXT:
                        break
                    envelope = frame.json()
                    if envelope["type"] == "hello":
                        self._greeted(envelope.get("num_connections", 1))
                    elif envelope["type"] == "disconnect":
                        if envelope.get("reason") in ("warning", "refresh_requested"):
                            await asyncio.gather(*self._handling)
                            return
                        raise ChannelError(f"Slack closed the socket: {envelope.get('reason')}")
                    elif "payload" in envelope:  # a slow click must not hold up the messages behind it
                        self._handling.add(task := asyncio.create_task(self._acknowledge(socket, envelope)))
                        task.add_done_callback(self._handling.discard)
        except (aiohttp.ClientError, OSError, ValueError, KeyError) as error:
            raise ChannelError(describe(error)) from error
        raise ChannelError("the socket closed or fell silent")

    async def _acknowledge(self, socket: aiohttp.ClientWebSocketResponse, envelope: Json) -> None:
        if (response := await self._handle(envelope["payload"])) is not None:
            acknowledgement = {"envelope_id": envelope["envelope_id"]}
            with suppress(aiohttp.ClientError, OSError):  # Slack sends it again
                await socket.send_json(acknowledgement | {"payload": response} if response else acknowledgement)

    def _greeted(self, connections: int) -> None:
        if not self.connected:
            log.info("Connected to Slack.")
            if connections > 1:
                log.info("This Slack app has %d connections. Each must be a replica of this deployment.", connections)
        self.connected = True
