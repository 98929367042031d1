"""Slack, if it has a token."""

from contextlib import AsyncExitStack

from bot.footnote import Footnote
from bot.settings.fields import Settings, reveal
from bot.slack.api import SlackApi
from bot.slack.app import SlackApp
from bot.slack.channel import NAME, SlackChannel
from bot.slack.socket_mode import SocketMode
from bot.slack.tokens import try_tokens
from bot.slack.workspace import Workspace


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    if not (bot_token := reveal(settings.slack_bot_token)):
        return
    api = SlackApi(bot_token, str(settings.slack_api_url))
    stack.push_async_callback(api.session.close)
    await try_tokens(api, settings)
    workspace, secret = Workspace(api), reveal(settings.slack_signing_secret)
    app = SlackApp(api, workspace, footnote.turns, footnote.interactions, secret, settings.help_channels)
    app_token = reveal(settings.slack_app_token)
    socket = SocketMode(api, app.handle_socket, app_token) if app_token else None
    footnote.channels[NAME] = SlackChannel(api, workspace, socket)
    if socket:
        footnote.loops.append(socket.listen)
    if secret:
        footnote.handlers["/slack/events"] = app.handle_http
