"""A token that Slack refuses stops the start. An outage does not."""

from bot.channels.patience import starting
from bot.settings.fields import Settings, reveal, wrong
from bot.setup_error import SetupError
from bot.slack.api import TOKEN_ERRORS, SlackApi
from bot.turns.message import ChannelError


async def try_tokens(api: SlackApi, settings: Settings) -> None:
    async with starting("Slack"):
        await _try(api, "auth.test", "slack_bot_token", reveal(settings.slack_bot_token))
        if app_token := reveal(settings.slack_app_token):
            await _try(api, "apps.connections.open", "slack_app_token", app_token)


async def _try(api: SlackApi, method: str, field: str, token: str | None) -> None:
    try:
        await api.post(method, token=token)
    except ChannelError as error:
        if error.permanent or str(error).endswith(tuple(TOKEN_ERRORS)):
            raise SetupError(wrong(field, f"Slack refuses it ({error})")) from None
        raise
