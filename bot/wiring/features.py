"""What only a service has. It is apart so that commands need not import it."""

import asyncio
import logging
from contextlib import AsyncExitStack

from bot.data_folder import DataFolder, ServedDatabase
from bot.footnote import Footnote
from bot.settings.fields import Settings
from bot.wiring import feishu, hr, monitoring, slack, web

log = logging.getLogger(__name__)


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    footnote.loops.extend((footnote.library.keep_in_step, footnote.schedule.run, footnote.redis.listen))
    for feature in (slack, feishu, monitoring, hr, web):
        await feature.attach(footnote, settings, stack)
    state, folder = await asyncio.to_thread(footnote.library.catalog.state), DataFolder(settings.data_dir)
    if folder.served_database not in (None, served := ServedDatabase(state.id, state.copy)):
        log.warning(
            "This data folder was last served from another database, whose withdrawals, restrictions and erasures do "
            "not count in this one. If that is not meant, stop the service and check FOOTNOTE_DATABASE_URL."
        )
    folder.remember_database(served)
