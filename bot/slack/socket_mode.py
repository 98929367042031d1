"""Keeps a Socket Mode connection open and hands its payloads to the Bolt app.

The SDK's client is not used: it ignores NO_PROXY, and after a failed connection retries the spent address for ever.
"""

import asyncio
import logging

import aiohttp

from bot.slack.api import SlackApi, describe, proxy_for
from bot.slack.app import SlackApp
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

PING_SECONDS = 10.0  # a socket that does not answer within half of this is dead
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 30.0


class SocketMode:
    def __init__(self, api: SlackApi, app: SlackApp, app_token: str) -> None:
        self._api = api
        self._app = app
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
                            return
                        raise ChannelError(f"Slack closed the socket: {envelope.get('reason')}")
                    elif "payload" in envelope and await self._app.handle_socket(envelope["payload"]):
                        await socket.send_json({"envelope_id": envelope["envelope_id"]})
        except (aiohttp.ClientError, OSError, ValueError, KeyError) as error:
            raise ChannelError(describe(error)) from error
        raise ChannelError("the socket closed or fell silent")

    def _greeted(self, connections: int) -> None:
        if not self.connected:
            log.info("Connected to Slack.")
            if connections > 1:
                log.warning("This Slack app has %d connections, and each message reaches only one.", connections)
        self.connected = True
