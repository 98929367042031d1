"""A token that Slack refuses stops the start. An outage does not."""

import asyncio
import logging

from bot.settings.fields import Settings, reveal, wrong
from bot.setup_error import SetupError
from bot.slack.api import TOKEN_ERRORS, SlackApi
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 5


async def try_tokens(api: SlackApi, settings: Settings) -> None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await _try(api, "auth.test", "slack_bot_token", reveal(settings.slack_bot_token))
            if app_token := reveal(settings.slack_app_token):
                await _try(api, "apps.connections.open", "slack_app_token", app_token)
    except (ChannelError, TimeoutError) as error:
        cause = str(error) or "no reply"
        log.warning("Slack cannot be reached (%s). Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE.", cause)


async def _try(api: SlackApi, method: str, field: str, token: str | None) -> None:
    try:
        await api.post(method, token=token)
    except ChannelError as error:
        if error.permanent or str(error).endswith(tuple(TOKEN_ERRORS)):
            raise SetupError(wrong(field, f"Slack refuses it ({error})")) from None
        raise
