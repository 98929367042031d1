"""A whole Footnote in this process, wired as `serve` wires it."""

import asyncio
from contextlib import asynccontextmanager, suppress

from bot.data_folder import DataFolder
from bot.running import work
from bot.settings.fields import Settings
from bot.wiring.core import open_footnote
from tests.libraries import NO_MODELS, write_files
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN
from tests.waiting import until

KEYWORDS_ONLY = {"embedder": NO_MODELS.embedder, "reranker": NO_MODELS.reranker}


def settings_in(folder, slack=None, **settings):
    """Keywords are the settings' fields, or the variables of those that have no FOOTNOTE_ prefix."""
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    own = {"docs": folder / "docs", "data_dir": folder / "data", "user_turns_per_minute": 1000}
    if slack:
        own |= {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "slack_api_url": slack.url}
    return Settings(**own | settings)


@asynccontextmanager
async def deployed(folder, files=None, slack=None, **settings):
    """Yields once the files, in folder/docs, are indexed. Enter it again on the same folder for a restart."""
    settings = settings_in(folder, slack, **settings)
    write_files(settings.docs, files or {})
    sockets = len(slack.sockets) if slack else 0
    with DataFolder(settings.data_dir).claim():
        async with open_footnote(settings, serving=True) as footnote:
            working = asyncio.create_task(work(footnote))
            try:
                await indexed(footnote)
                await until(lambda: not slack or len(slack.sockets) > sockets)
                yield footnote
            finally:
                working.cancel()
                with suppress(asyncio.CancelledError):
                    await working


async def indexed(footnote, seconds=120):
    async with asyncio.timeout(seconds):
        while True:
            progress = await footnote.library.progress()
            if progress.ready and not progress.indexing and not progress.reading:
                return await footnote.turns.can_answer.wait()
            await asyncio.sleep(0.02)
