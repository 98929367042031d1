"""Commands carried out in this process, when no service has the data open."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic import ValidationError

from bot.cli.terminal import show, showing_progress
from bot.coordination.store import to_json
from bot.footnote import INGESTION, Footnote
from bot.monitoring import replaying
from bot.operator_words import describe_progress, describe_reach, download_notice
from bot.settings.fields import Settings
from bot.setup_error import SetupError
from bot.web.contract import Ask, explain, reply_json
from bot.wiring.core import open_footnote
from index.ingestion.report import report
from index.models.choice import ModelChoice


class Local:
    def __init__(self, footnote: Footnote, models: ModelChoice) -> None:
        self.footnote = footnote
        self._models = models

    async def catch_up(self) -> None:
        """Bring the indexes up to date with the documents, showing progress."""
        if notice := await asyncio.to_thread(download_notice, self._models):
            show(notice, err=True)
        before = await asyncio.to_thread(report, self.footnote.engine)
        async with showing_progress(self._progress), self.footnote.schedule.alone(INGESTION) as may_ingest:
            await self.footnote.library.refresh(ingest=may_ingest)  # or else a replica elsewhere does it
        self.footnote.turns.can_answer.set()
        after = await asyncio.to_thread(report, self.footnote.engine)
        if not before.indexed or before.pending:
            show(describe_reach(after), err=True)
        for problem in after.source_problems:
            show(f"{problem.source}: {problem.detail}", err=True, fg="yellow")

    async def ask(self, ask: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        """Takes the JSON of POST /api/ask. Returns the reply's, and whether the turn failed."""
        try:
            message = Ask.model_validate_json(json.dumps(ask)).as_message("cli")
        except ValidationError as error:
            raise SetupError(explain(error)) from None
        if not self.footnote.turns.can_answer.is_set():
            await self.catch_up()
        result = await self.footnote.turns.ask(message)
        return reply_json(message.request_id, result.reply), result.outcome == "failed"

    async def status(self) -> dict[str, Any]:
        show("No service is running, so this is the state that the last `serve` or `ask` left.", err=True)
        async with showing_progress(_opening):
            return await self.footnote.status()

    async def reindex(self) -> dict[str, Any]:
        await self.catch_up()
        async with showing_progress(self._progress):
            await self.footnote.library.reindex()
        return await self.footnote.status()

    async def replay(self, request_id: str, revealed_by: str | None) -> dict[str, Any]:
        await self.catch_up()
        return to_json(await replaying.replay(self.footnote, request_id, None, revealed_by=revealed_by)) or {}

    async def _progress(self) -> str:
        progress = await self.footnote.library.progress()
        return "Loading the models" if progress.loading else describe_progress(progress.reading, progress.indexing)


async def _opening() -> str:
    return "Opening the indexes"


@asynccontextmanager
async def open_local(settings: Settings) -> AsyncIterator[Local]:
    async with open_footnote(settings) as footnote:
        yield Local(footnote, settings.models)
