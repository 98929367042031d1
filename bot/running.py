"""What the service does between start and stop."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.jobs.health_check import HealthCheck
from bot.operator_words import describe_progress, describe_reach, download_notice
from bot.settings import Settings
from bot.web.server import WebServer
from bot.wiring import Footnote, open_footnote
from index.ingestion.report import report

log = logging.getLogger(__name__)

DRAIN_SECONDS = 20
PROGRESS_SECONDS = 10


async def run(settings: Settings, server: WebServer) -> None:
    """Runs until cancelled, or until a part that it cannot do without fails."""
    if notice := await asyncio.to_thread(download_notice, settings.models):
        log.info(notice)
    async with open_footnote(settings, with_slack=True) as footnote:
        if footnote.slack is None:
            log.info("Slack is off. To turn it on, set SLACK_BOT_TOKEN and SLACK_APP_TOKEN (docs/slack.md).")
        await footnote.turns.resume()
        server.hand_requests_to(footnote)
        scheduler = AsyncIOScheduler(timezone=UTC)
        check, seconds = HealthCheck(footnote), settings.health_interval_seconds
        scheduler.add_job(
            _until_stopped, "interval", [check.run], name="health check", seconds=seconds, misfire_grace_time=None
        )
        scheduler.start()
        try:
            async with asyncio.TaskGroup() as parts:
                parts.create_task(footnote.library.keep_in_step())
                parts.create_task(_follow_start_up(footnote))
                if footnote.socket:
                    parts.create_task(footnote.socket.listen())
        finally:
            scheduler.pause()
            server.hand_requests_to(None)
            await footnote.turns.close(DRAIN_SECONDS)
            scheduler.shutdown(wait=False)


async def _follow_start_up(footnote: Footnote) -> None:
    last_said, has_told_reach = time.monotonic(), False
    while True:
        progress = await footnote.library.progress()
        if progress.ready and not footnote.turns.can_answer.is_set():
            footnote.turns.can_answer.set()
            log.info("Ready for questions.")
        if progress.ready and not progress.reading:
            if not has_told_reach:
                log.info(describe_reach(await asyncio.to_thread(report, footnote.engine)))
                has_told_reach = True
            if not progress.indexing:
                log.info("Indexing is complete.")
                return
        if time.monotonic() - last_said > PROGRESS_SECONDS:
            log.info(
                "Loading the models" if progress.loading else describe_progress(progress.reading, progress.indexing)
            )
            last_said = time.monotonic()
        await asyncio.sleep(1 if progress.ready else 0.1)


async def _until_stopped(job: Callable[[], Awaitable[None]]) -> None:
    with suppress(asyncio.CancelledError):  # APScheduler would log it as the job's failure
        await job()
