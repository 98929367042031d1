"""Slack's Web API, with its failures as `ChannelError`s."""

import asyncio
import warnings
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.network import describe, open_session, proxy_for
from bot.turns.message import ChannelError

Json = dict[str, Any]

TIMEOUT_SECONDS = 15
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
PASSING_ERRORS |= {"team_added_to_org", "org_login_required"}  # while the workspace moves to Enterprise Grid
# An operator can mend these, and what is waiting to be posted should still be there then.
TOKEN_ERRORS = {"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"}


class SlackApi:
    def __init__(self, token: str, url: str) -> None:
        self.session = open_session(TIMEOUT_SECONDS)
        warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")  # `show_working` allows for it
        # No retries here: the SDK's own can post a reply twice.
        self.client = AsyncWebClient(token, url, session=self.session, retry_handlers=[])
        self.client.proxy = proxy_for(url)  # the SDK's choice ignores NO_PROXY

    async def get(self, method: str, **params: object) -> Json:
        return await self._call(method, http_verb="GET", params=params)

    async def post(self, method: str, **body: object) -> Json:
        given = {name: value for name, value in body.items() if value is not None}  # Slack does not take null for none
        return await self._call(method, json=given)

    async def replace_ephemeral(self, response_url: str, message: Json) -> None:
        body, proxy = message | {"replace_original": True}, proxy_for(response_url)
        try:
            async with self.session.post(response_url, json=body, proxy=proxy, allow_redirects=False) as response:
                response.raise_for_status()
        except aiohttp.ClientError as error:
            raise ChannelError(f"response_url: {describe(error)}") from error

    async def scopes(self) -> set[str] | None:
        """What the bot token may do, if Slack says."""
        granted = (await self._respond("auth.test")).headers.get("x-oauth-scopes")
        return None if granted is None else {scope.strip() for scope in granted.split(",")}

    async def pages(self, method: str, *, patient: bool = False, **params: object) -> AsyncIterator[Json]:
        """If `patient`, rate limits are waited out."""
        cursor = None
        while True:
            try:
                page = await self.get(method, cursor=cursor, **params)
            except ChannelError as error:
                if not patient or error.retry_after is None:
                    raise
                await asyncio.sleep(error.retry_after)
                continue
            yield page
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def _call(self, method: str, **request: Any) -> Json:
        return dict((await self._respond(method, **request)).data)  # type: ignore[arg-type]  # bytes only for files

    async def _respond(self, method: str, **request: Any) -> AsyncSlackResponse:
        try:
            return await self.client.api_call(method, **request)
        except SlackApiError as error:
            raise _refusal(method, error.response) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ChannelError(f"{method}: {describe(error)}") from error


def _refusal(method: str, response: Any) -> ChannelError:
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    status = getattr(response, "status_code", None) or response.status  # aiohttp's own response, if the JSON is broken
    if code in ("ratelimited", "rate_limited") or status == 429:
        wait = response.headers.get("Retry-After", "")
        return ChannelError(f"{method}: ratelimited", retry_after=int(wait) if wait.isdigit() else 1)
    if code is None:
        return ChannelError(f"{method}: the reply was not Slack's (HTTP {status})")
    return ChannelError(f"{method}: {code}", permanent=code not in PASSING_ERRORS | TOKEN_ERRORS)
