"""Commands carried out by the running service. Without aiohttp, whose import takes longer than most of them."""

import asyncio
import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from socket import socket
from typing import Any
from urllib.parse import urlsplit

from bot.cli.terminal import showing_progress
from bot.data_folder import ServiceAddress
from bot.operator_words import describe_progress
from bot.setup_error import SetupError

_SOCKET_SECONDS = 10  # to connect, and to read a reply once it has begun
_ADVICE = "`footnote doctor` and the service's log tell more."


class Remote:
    def __init__(self, address: ServiceAddress) -> None:
        self._address = address

    async def ask(self, ask: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        """The reply's JSON, and whether the turn failed."""
        status, reply = await self._call("POST", "/local/ask", ask)
        return reply, status != 200

    async def status(self) -> dict[str, Any]:
        return await self.command("status")

    async def reindex(self) -> dict[str, Any]:
        async with showing_progress(self._progress):
            return await self.command("reindex")

    async def replay(self, request_id: str, revealed_by: str | None) -> dict[str, Any]:
        return await self.command("replay", {"request_id": request_id, "revealed_by": revealed_by})

    async def check(self) -> dict[str, str | None]:
        async def describe() -> str:
            return "Checking; what fails is tried a second time"

        async with showing_progress(describe):
            return dict((await self.command("check"))["results"])

    async def command(self, name: str, body: object = None) -> dict[str, Any]:
        """One that the service has at /local/NAME."""
        return (await self._call("POST", f"/local/{name}", body))[1]

    async def _progress(self) -> str:
        _, progress = await self._call("GET", "/readyz")
        return describe_progress(progress.get("reading", False), progress.get("indexing") or 0)

    async def _call(self, method: str, path: str, body: object = None) -> tuple[int, dict[str, Any]]:
        url, headers = self._address.url, {"Authorization": f"Bearer {self._address.secret}"}
        try:
            with closing(HTTPConnection(urlsplit(url).netloc, timeout=_SOCKET_SECONDS)) as connection:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                await _readable(connection.sock)
                response = connection.getresponse()
                content = response.read()
        except (OSError, HTTPException) as error:
            raise SetupError(f"The service at {url} did not answer ({type(error).__name__}). See its log.") from None
        if response.headers.get_content_type() != "application/json":
            raise SetupError(f"The service could not do that (HTTP {response.status}). {_ADVICE}")
        if "error" in (reply := json.loads(content)):
            raise SetupError(f"{reply['error']} {_ADVICE}" if response.status >= 500 else reply["error"])
        return response.status, reply


async def _readable(connection: socket) -> None:
    """However long the work takes."""
    loop, has_begun = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, has_begun.set)
    try:
        await has_begun.wait()
    finally:
        loop.remove_reader(connection)
