"""Shows the response to a click to the one who clicked."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.slack import views
from bot.slack.api import Json, SlackApi
from bot.slack.channel import NAME, user_name
from bot.turns.interactions import Dialog, Interactions, Response
from bot.turns.message import ChannelError, Place

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 2  # the click must be acknowledged within three


class Responder:
    def __init__(self, api: SlackApi, interactions: Interactions) -> None:
        self._api = api
        self._interactions = interactions

    async def respond(self, click: Json, response: Response) -> None:
        view = click.get("view", {})
        async with _at_best():
            if view.get("type") == "modal":
                if response:
                    await self._api.post("views.update", view_id=view["id"], view=views.modal(response))
            elif isinstance(response, Dialog):
                await self._api.post("views.open", trigger_id=click["trigger_id"], view=views.modal(response))
            elif view.get("type") == "home":  # the page itself shows what the click did
                await self.publish_home(click["user"]["id"])
            elif response:
                await self._api.post(
                    "chat.postEphemeral",
                    channel=click["channel"]["id"],
                    user=click["user"]["id"],
                    thread_ts=click.get("message", {}).get("thread_ts"),
                    **views.message(response),
                )

    async def publish_home(self, slack_id: str) -> None:
        async with _at_best():
            page = await self._interactions.home(user_name(slack_id), Place(NAME))
            await self._api.post("views.publish", user_id=slack_id, view=views.home(page))


@asynccontextmanager
async def _at_best() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield
    except (ChannelError, TimeoutError) as error:
        log.warning("The response to a click could not be shown (%s).", str(error) or "Slack was too slow")
