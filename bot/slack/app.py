"""The Bolt app. Whichever way a payload comes, it is acknowledged only once it is stored."""

import asyncio
import logging
import re
from contextlib import suppress

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.request.async_request import AsyncBoltRequest

from agent.wording import language_of, say
from bot.slack.api import Json, SlackApi
from bot.slack.channel import NAME, user_name
from bot.slack.events import read_event
from bot.slack.formatting import OPTION_ACTION
from bot.slack.workspace import Workspace
from bot.turns.message import ChannelError
from bot.turns.queue import Turns


class SlackApp:
    def __init__(self, api: SlackApi, workspace: Workspace, turns: Turns, signing_secret: str | None) -> None:
        self._api = api
        self._workspace = workspace
        self._turns = turns
        self.takes_http = signing_secret is not None
        self._in_order = asyncio.Lock()
        bolt_log = logging.getLogger("slack_bolt")
        bolt_log.setLevel(logging.ERROR)  # below that it logs whole payloads

        async def authorize() -> AuthorizeResult:
            """Bolt's own would acknowledge, and so lose, an event that arrives while auth.test fails."""
            ours = await workspace.identity()
            return AuthorizeResult(enterprise_id=ours.enterprise_id, team_id=ours.team_id, bot_user_id=ours.user_id)

        self._bolt = AsyncApp(
            name="footnote",
            logger=bolt_log,
            client=api.client,
            authorize=authorize,
            signing_secret=signing_secret or "",
            process_before_response=True,
        )
        self._bolt.event("message")(self._on_message)
        self._bolt.event("app_mention")(self._on_message)
        self._bolt.event(re.compile(".*"))(self._on_other_event)
        self._bolt.action(re.compile(rf"^{OPTION_ACTION}-\d+$"))(self._on_option)

    async def handle_http(self, request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, AttributeError, TypeError, LookupError):  # Bolt parses before it checks the signature
            raise web.HTTPBadRequest(text="This is not a Slack payload.") from None
        return await to_aiohttp_response(await self._bolt.async_dispatch(parsed))

    async def handle_socket(self, payload: Json) -> bool:
        """Whether to acknowledge it."""
        response = await self._bolt.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=payload))
        return response.status == 200

    async def _on_message(self, body: Json) -> None:
        heard = read_event(body, (await self._workspace.identity()).user_id)
        if heard is None:
            return
        async with self._in_order:
            if heard.addressed or await self._turns.has_asked_in(user_name(body["event"]["user"]), heard.message.place):
                await self._turns.receive(heard.message)

    async def _on_other_event(self) -> None:
        """Acknowledged all the same: Slack switches off an app whose deliveries keep failing."""

    async def _on_option(self, ack: AsyncAck, body: Json, action: Json) -> None:
        option = int(action["action_id"].rpartition("-")[2])
        if not await self._turns.pick(NAME, user_name(body["user"]["id"]), action["value"], option):
            await self._explain_buttons(body)
        await ack()

    async def _explain_buttons(self, click: Json) -> None:
        message = click.get("message", {})
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(2):  # the click must be acknowledged within three
                await self._api.post(
                    "chat.postEphemeral",
                    channel=click["channel"]["id"],
                    user=click["user"]["id"],
                    thread_ts=message.get("thread_ts"),
                    text=say("not_your_question", language_of(message.get("text", ""))),
                )
