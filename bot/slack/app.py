"""The Bolt app. Whichever way a payload comes, it is acknowledged only once it is stored."""

import json
import logging
import re
import uuid
from collections.abc import Collection

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.request.async_request import AsyncBoltRequest

from agent.wording import language_of, say
from bot.channels.reception import Reception
from bot.slack import views
from bot.slack.api import Json, SlackApi
from bot.slack.channel import NAME, user_name
from bot.slack.events import as_typed, read_event
from bot.slack.responding import Responder
from bot.slack.workspace import Workspace
from bot.turns.interactions import Click, Dialog, Interactions
from bot.turns.message import Place
from bot.turns.queue import Turns

_ANY = re.compile(".*")


class SlackApp:
    def __init__(
        self,
        api: SlackApi,
        workspace: Workspace,
        turns: Turns,
        interactions: Interactions,
        signing_secret: str | None,
        help_channels: Collection[str] = (),
    ) -> None:
        self._workspace = workspace
        self._reception = Reception(NAME, turns, interactions)
        self._interactions = interactions
        self._help_channels = help_channels
        self._responder = Responder(api, interactions)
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
        self._bolt.event("app_home_opened")(self._on_home)
        self._bolt.event(_ANY)(self._on_other_event)
        self._bolt.action(_ANY)(self._on_button)
        self._bolt.view(_ANY)(self._on_submission)
        self._bolt.command(_ANY)(self._on_command)

    async def handle_http(self, request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, AttributeError, TypeError, LookupError):  # Bolt parses before it checks the signature
            raise web.HTTPBadRequest(text="This is not a Slack payload.") from None
        return await to_aiohttp_response(await self._bolt.async_dispatch(parsed))

    async def handle_socket(self, payload: Json) -> Json | None:
        """What to acknowledge it with, or None to leave it for Slack to send again."""
        response = await self._bolt.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=payload))
        return dict(json.loads(response.body or "{}")) if response.status == 200 else None

    async def _on_message(self, body: Json) -> None:
        heard = read_event(body, (await self._workspace.identity()).user_id, self._help_channels)
        if heard:
            await self._reception.hear(heard.message, heard.addressed)

    async def _on_home(self, event: Json) -> None:
        if event.get("tab") == "home":
            await self._responder.publish_home(event["user"])

    async def _on_other_event(self) -> None:
        """Acknowledged all the same: Slack switches off an app whose deliveries keep failing."""

    async def _on_button(self, ack: AsyncAck, body: Json, action: Json) -> None:
        name, _, number = action["action_id"].rpartition("-")
        click = Click(user_name(body["user"]["id"]), Place(NAME), name, action.get("value", ""))
        language = language_of(body.get("message", {}).get("text", ""))
        response = await self._reception.press(click, int(number) if number.isdecimal() else 0, language)
        await self._responder.respond(body, response)
        await ack()

    async def _on_submission(self, ack: AsyncAck, body: Json, view: Json) -> None:
        user, fields = user_name(body["user"]["id"]), views.submitted_fields(view)
        click = Click(user, Place(NAME), view["callback_id"], view.get("private_metadata", ""), fields)
        if response := await self._interactions.click(click):
            await ack(response_action="update", view=views.modal(response))
        else:
            await ack()

    async def _on_command(self, ack: AsyncAck, command: Json) -> None:
        user, text = user_name(command["user_id"]), as_typed(command.get("text", ""))
        request_id = f"command-{command.get('trigger_id') or uuid.uuid4().hex}"
        if await self._reception.ask_privately(request_id, user, text):
            await ack(**views.message(say("asked_privately", language_of(text))))
        elif isinstance(response := await self._interactions.command(user, Place(NAME), text), Dialog):
            await self._responder.respond(command, response)
            await ack()
        else:
            await ack(**views.message(response or ""))
