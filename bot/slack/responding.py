"""Shows the response to a click to the one who clicked."""

from bot.channels.patience import responding
from bot.slack import views
from bot.slack.api import Json, SlackApi
from bot.slack.channel import NAME, user_name
from bot.turns.interactions import Dialog, Interactions, Response
from bot.turns.message import Place


class Responder:
    def __init__(self, api: SlackApi, interactions: Interactions) -> None:
        self._api = api
        self._interactions = interactions

    async def respond(self, click: Json, response: Response) -> None:
        view = click.get("view", {})
        async with responding():
            if view.get("type") == "modal":
                if response:
                    await self._api.post("views.update", view_id=view["id"], view=views.modal(response))
            elif isinstance(response, Dialog):
                await self._api.post("views.open", trigger_id=click["trigger_id"], view=views.modal(response))
            elif view.get("type") == "home":  # the page itself shows what the click did
                await self.publish_home(click["user"]["id"])
            elif response and click.get("container", {}).get("is_ephemeral"):
                # Its thread is not named, and `/footnote` also shows one where the bot cannot post.
                await self._api.replace_ephemeral(click["response_url"], views.message(response))
            elif response:
                await self._api.post(
                    "chat.postEphemeral",
                    channel=click["channel"]["id"],
                    user=click["user"]["id"],
                    thread_ts=click.get("message", {}).get("thread_ts"),
                    **views.message(response),
                )

    async def publish_home(self, slack_id: str) -> None:
        async with responding():
            page = await self._interactions.home(user_name(slack_id), Place(NAME))
            await self._api.post("views.publish", user_id=slack_id, view=views.home(page))
