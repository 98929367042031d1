"""Slack's Web API, with its failures as `ChannelError`s."""

import ssl
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.turns.message import ChannelError

Json = dict[str, Any]

TIMEOUT_SECONDS = 15
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
# An operator can mend these, and what is waiting to be posted should still be there then.
TOKEN_ERRORS = {"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"}


class SlackApi:
    def __init__(self, token: str, url: str) -> None:
        connector = aiohttp.TCPConnector(ssl=ssl.create_default_context())  # reads SSL_CERT_FILE
        self.session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS))
        # No retries here: the SDK's own can post a reply twice.
        self.client = AsyncWebClient(token, url, session=self.session, retry_handlers=[])
        self.client.proxy = proxy_for(url)  # the SDK's choice ignores NO_PROXY

    async def get(self, method: str, **params: object) -> Json:
        return await self._call(method, http_verb="GET", params=params)

    async def post(self, method: str, **body: object) -> Json:
        return await self._call(method, json=body)

    async def pages(self, method: str, **params: object) -> AsyncIterator[Json]:
        cursor = None
        while True:
            page = await self.get(method, cursor=cursor, **params)
            yield page
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def _call(self, method: str, **request: Any) -> Json:
        try:
            response = await self.client.api_call(method, **request)
        except SlackApiError as error:
            raise _refusal(method, error.response) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ChannelError(f"{method}: {describe(error)}") from error
        return dict(response.data)  # type: ignore[arg-type]  # bytes only for file downloads


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    proxy = getproxies().get("https" if parts.scheme in ("https", "wss") else "http")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def describe(error: Exception) -> str:
    """Without the address, which can hold a proxy's password or a socket's ticket."""
    if isinstance(error, aiohttp.ClientResponseError):
        return f"{type(error).__name__} {error.status} {error.message}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return type(error).__name__


def _refusal(method: str, response: Any) -> ChannelError:
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    if code in ("ratelimited", "rate_limited") or getattr(response, "status_code", None) == 429:
        wait = response.headers.get("Retry-After", "")
        return ChannelError(f"{method}: ratelimited", retry_after=int(wait) if wait.isdigit() else 1)
    if code is None:
        return ChannelError(f"{method}: the reply was not Slack's")
    return ChannelError(f"{method}: {code}", permanent=code not in PASSING_ERRORS | TOKEN_ERRORS)
