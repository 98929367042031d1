"""Feishu or Lark, if it has credentials."""

from contextlib import AsyncExitStack

from bot.feishu.api import FeishuApi
from bot.feishu.app import FeishuApp
from bot.feishu.channel import FeishuChannel
from bot.feishu.connection import LongConnection
from bot.feishu.credentials import credentials_in, try_credentials
from bot.feishu.names import NAME
from bot.feishu.tenant import Tenant
from bot.footnote import Footnote
from bot.settings.fields import Settings


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    if not (credentials := credentials_in(settings)):
        return
    api = FeishuApi(*credentials, str(settings.feishu_api_url))
    stack.push_async_callback(api.session.close)
    await try_credentials(api)
    tenant = Tenant(api)
    app = FeishuApp(api, tenant, footnote.turns, footnote.interactions, settings.help_channels)
    connection = LongConnection(api, app.handle)
    footnote.channels[NAME] = FeishuChannel(api, tenant, connection)
    footnote.loops.append(connection.listen)
