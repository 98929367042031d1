"""Commands carried out by the running service."""

from typing import Any

import aiohttp

from bot.cli.terminal import showing_progress
from bot.data_folder import ServiceAddress
from bot.operator_words import describe_progress
from bot.setup_error import SetupError
from bot.web.contract import Ask


class Remote:
    def __init__(self, address: ServiceAddress) -> None:
        self._address = address

    async def ask(self, ask: Ask) -> tuple[dict[str, Any], bool]:
        """The reply's JSON, and whether the turn failed."""
        status, reply = await self._call("POST", "/local/ask", ask.model_dump(mode="json"))
        return reply, status != 200

    async def status(self) -> dict[str, Any]:
        return (await self._call("POST", "/local/status"))[1]

    async def reindex(self) -> dict[str, Any]:
        async with showing_progress(self._progress):
            return (await self._call("POST", "/local/reindex"))[1]

    async def command(self, name: str, body: object = None) -> dict[str, Any]:
        """One that a feature serves at /local/NAME."""
        return (await self._call("POST", f"/local/{name}", body))[1]

    async def _progress(self) -> str:
        _, progress = await self._call("GET", "/readyz")
        return describe_progress(progress["reading"], progress["indexing"])

    async def _call(self, method: str, path: str, body: object = None) -> tuple[int, dict[str, Any]]:
        url, headers = self._address.url, {"Authorization": f"Bearer {self._address.secret}"}
        patient = aiohttp.ClientTimeout(sock_connect=10)
        try:
            async with aiohttp.request(method, url + path, json=body, headers=headers, timeout=patient) as response:
                reply = await response.json()
        except aiohttp.ClientError as error:
            raise SetupError(f"The service at {url} did not answer ({type(error).__name__}). See its log.") from None
        if "error" in reply:
            raise SetupError(reply["error"])
        return response.status, reply
