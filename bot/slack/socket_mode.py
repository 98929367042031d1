"""Keeps a Socket Mode connection open and hands its payloads to the Bolt app.

The SDK's client is not used: it ignores NO_PROXY, and after a failed connection retries the spent address for ever.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp

from bot.channels.connection import KeptConnection
from bot.network import proxy_for
from bot.slack.api import Json, SlackApi
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

PING_SECONDS = 10.0  # a socket that does not answer within half of this is dead
FIRST_PAUSE_SECONDS = 1.0


class SocketMode(KeptConnection):
    def __init__(self, api: SlackApi, handle: Callable[[Json], Awaitable[Json | None]], app_token: str) -> None:
        """`handle` returns what to acknowledge a payload with, or None for no acknowledgement."""
        super().__init__("Slack", FIRST_PAUSE_SECONDS)
        self._api = api
        self._handle = handle
        self._app_token = app_token

    async def _read(self) -> None:
        """Returns when Slack asks for a fresh connection, as it does every few hours."""
        url = (await self._api.post("apps.connections.open", token=self._app_token))["url"]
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
                elif "payload" in envelope:
                    self._handle_aside(self._acknowledge(socket, envelope))
        raise ChannelError("the socket closed or fell silent")

    async def _acknowledge(self, socket: aiohttp.ClientWebSocketResponse, envelope: Json) -> None:
        if (response := await self._handle(envelope["payload"])) is not None:
            acknowledgement = {"envelope_id": envelope["envelope_id"]}
            with suppress(aiohttp.ClientError, OSError):  # Slack sends it again
                await socket.send_json(acknowledgement | {"payload": response} if response else acknowledgement)

    def _greeted(self, connections: int) -> None:
        if not self.connected and connections > 1:
            log.info("This Slack app has %d connections. Each must be a replica of this deployment.", connections)
        self._note_connected()
