from contextlib import AsyncExitStack

from bot.footnote import Footnote
from bot.settings.fields import Settings


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    pass
