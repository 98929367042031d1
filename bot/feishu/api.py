"""Feishu's server API, with its failures as `ChannelError`s.

The SDK is not used: it takes seconds to import, fetches tokens on the event loop, and drops card frames.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import aiohttp

from bot.channels.layout import shorten
from bot.network import describe, open_session, proxy_for
from bot.turns.message import ChannelError

Json = dict[str, Any]

TIMEOUT_SECONDS = 15
RENEWAL_SECONDS = 300  # before the token expires
THROTTLED = {99991400, 230020}
QUOTA_SPENT = 99991403  # for the month, or until the tenant buys more. It comes as HTTP 429 too
STALE_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991666, 99991668, 99991671}
PASSING = {1, 2200, 230049, 1000040343}  # busy, internal errors, "the message is being sent"

to_text = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))  # Feishu's size limits count the bytes sent


class RefusalError(ChannelError):
    def __init__(self, cause: str, code: int, *, permanent: bool) -> None:
        super().__init__(cause, permanent=permanent)
        self.code = code


class FeishuApi:
    def __init__(self, app_id: str, secret: str, url: str) -> None:
        self.app_id = app_id
        self.session = open_session(TIMEOUT_SECONDS)
        self._secret = secret
        self._url = url.rstrip("/")
        self._token, self._renew_at = "", 0.0
        self._renewing = asyncio.Lock()

    async def get(self, path: str, **params: Any) -> Json:
        return await self.call("GET", path, params=params)

    async def post(self, path: str, **body: object) -> Json:
        return await self.call("POST", path, body=body)

    async def pages(self, path: str, **params: Any) -> AsyncIterator[Json]:
        while True:
            yield (page := await self.get(path, **params))
            if not page.get("has_more"):
                return
            params["page_token"] = page["page_token"]

    async def items(self, path: str, key: str = "items", **params: Any) -> list[Any]:
        return [item async for page in self.pages(path, **params) for item in page.get(key) or ()]

    async def call(self, method: str, path: str, params: Json | None = None, body: Json | None = None) -> Json:
        request, token = partial(self._request, method, f"/open-apis/{path}", params, body), await self.token()
        try:
            return await request(token)
        except RefusalError as error:
            if error.code not in STALE_TOKEN:
                raise
        return await request(await self.token(stale=token))  # the first was not performed

    async def token(self, stale: str = "") -> str:
        async with self._renewing:
            if self._token == stale or time.time() > self._renew_at:
                await self.renew_token()
            return self._token

    async def renew_token(self) -> None:
        credentials = {"app_id": self.app_id, "app_secret": self._secret}
        try:
            granted = await self._request("POST", "/open-apis/auth/v3/tenant_access_token/internal", None, credentials)
        except RefusalError as error:
            error.permanent = False  # an operator can mend it, and what is waiting should still be there then
            raise
        self._token = granted["tenant_access_token"]
        self._renew_at = time.time() + granted["expire"] - RENEWAL_SECONDS

    async def socket_endpoint(self) -> Json:
        credentials = {"AppID": self.app_id, "AppSecret": self._secret}
        return await self._request("POST", "/callback/ws/endpoint", None, credentials)

    async def _request(self, method: str, path: str, params: Json | None, body: Json | None, token: str = "") -> Json:
        url, data = self._url + path, None if body is None else to_text(body).encode(errors="replace")
        headers = {"Content-Type": "application/json; charset=utf-8"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        name = "/".join(part for part in path.split("/")[2:] if not part.startswith(("om_", "oc_", "ou_")))
        try:
            async with self.session.request(
                method, url, params=params, data=data, headers=headers, proxy=proxy_for(url), allow_redirects=False
            ) as response:
                return _content(name, response, await response.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ChannelError(f"{name}: {describe(error)}") from error


def _content(name: str, response: aiohttp.ClientResponse, raw: bytes) -> Json:
    """The body's `code` decides: failures come with any HTTP status, 200 too."""
    try:
        code = (body := json.loads(raw))["code"]
    except (ValueError, TypeError, KeyError):
        code = None
    if code == QUOTA_SPENT:
        raise ChannelError(f"{name}: {code} the tenant has used up this month's API calls")
    if response.status == 429 or code in THROTTLED:
        wait = response.headers.get("x-ogw-ratelimit-reset", "")
        raise ChannelError(f"{name}: too many calls", retry_after=max(int(wait), 1) if wait.isdecimal() else 1)
    if code is None:
        raise ChannelError(f"{name}: the reply was not Feishu's (HTTP {response.status})")
    if code != 0:
        permanent = response.status < 500 and code not in PASSING | STALE_TOKEN
        raise RefusalError(f"{name}: {code} {shorten(str(body.get('msg', '')), 300)}", code, permanent=permanent)
    return dict(body.get("data") or body)  # tokens and the bot's own details have no `data` around them
