"""Keeps Feishu's long connection open. An event is acknowledged only once its handler has stored it."""

import asyncio
import base64
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp
from yarl import URL

from bot.channels.connection import KeptConnection
from bot.feishu import frames
from bot.feishu.api import FeishuApi, Json
from bot.network import proxy_for
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 20.0  # WebSocket's own pings; a socket that does not answer within half of this is dead
USUAL_PING_SECONDS = 120  # Feishu's, which keep the connection on its list
MISSED_PONGS = 2.5
FIRST_PAUSE_SECONDS = 1.0

Socket = aiohttp.ClientWebSocketResponse


class LongConnection(KeptConnection):
    def __init__(self, api: FeishuApi, handle: Callable[[Json], Awaitable[Json | None]]) -> None:
        """`handle` returns what a click is answered with. If it raises, Feishu sends the event again."""
        super().__init__("Feishu", FIRST_PAUSE_SECONDS)
        self._api = api
        self._handle = handle
        self._ping_seconds: float = USUAL_PING_SECONDS

    async def _read(self) -> None:
        endpoint = await self._api.socket_endpoint()
        self._configure(endpoint.get("ClientConfig") or {})
        url = URL(endpoint["URL"], encoded=True)
        ping = frames.ping(int(url.query["service_id"]))
        async with self._api.session.ws_connect(url, heartbeat=HEARTBEAT_SECONDS, proxy=proxy_for(str(url))) as socket:
            self._note_connected()
            pinging = asyncio.create_task(self._keep_pinging(socket, ping))
            try:
                with suppress(TimeoutError):
                    await self._take_frames(socket)
            finally:
                pinging.cancel()
        raise ChannelError("the socket closed or fell silent")

    async def _take_frames(self, socket: Socket) -> None:
        pieces = frames.Pieces()
        while True:
            async with asyncio.timeout(MISSED_PONGS * self._ping_seconds):
                received = await socket.receive()
            if received.type is not aiohttp.WSMsgType.BINARY:
                return
            frame = frames.parse(received.data)
            if frame.method == frames.DATA:
                if (payload := pieces.join(frame)) is not None:
                    self._handle_aside(self._acknowledge(socket, frame, payload))
            elif frames.headers_of(frame).get("type") == "pong" and frame.payload:
                self._configure(json.loads(frame.payload))

    async def _keep_pinging(self, socket: Socket, ping: bytes) -> None:
        with suppress(aiohttp.ClientError, OSError):  # the reader notices
            while True:
                await socket.send_bytes(ping)
                await asyncio.sleep(self._ping_seconds)

    async def _acknowledge(self, socket: Socket, frame: frames.Frame, payload: bytes) -> None:
        verdict: Json = {"code": 200}
        try:
            if response := await self._handle(json.loads(payload)):
                verdict["data"] = base64.b64encode(json.dumps(response).encode()).decode()
        except Exception:
            log.exception("An event from Feishu could not be stored, so Feishu is asked to send it again.")
            verdict = {"code": 500}
        with suppress(aiohttp.ClientError, OSError):  # Feishu sends it again
            await socket.send_bytes(frames.acknowledgement(frame, json.dumps(verdict)))

    def _configure(self, config: Json) -> None:
        self._ping_seconds = config.get("PingInterval") or self._ping_seconds
