"""What the service does between start and stop."""

import asyncio
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy.exc import SQLAlchemyError

from agent.agent import warm_up
from bot.footnote import Footnote
from bot.operator_words import describe_progress, describe_reach, download_notice
from bot.settings.fields import Settings
from bot.web.server import WebServer
from bot.wiring.core import open_footnote
from index.ingestion.report import report

log = logging.getLogger(__name__)

DRAIN_SECONDS = 20
PROGRESS_SECONDS = 10
THREADS = 96  # most of them wait for a model, and a short look-up must not wait behind those


async def run(settings: Settings, server: WebServer) -> None:
    """Runs until cancelled, or until a part that it cannot do without fails."""
    sys.setswitchinterval(0.001)  # storing a message takes the interpreter many times, each time from a busy thread
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    if notice := await asyncio.to_thread(download_notice, settings.models):
        log.info(notice)
    async with open_footnote(settings, serving=True) as footnote:
        if not footnote.channels:
            log.info("No chat service is connected. docs/slack.md and docs/feishu.md say how to connect one.")
        server.hand_requests_to(footnote)
        try:
            await work(footnote)
        finally:
            server.hand_requests_to(None)
            await footnote.turns.close(DRAIN_SECONDS)


async def work(footnote: Footnote) -> None:
    """Runs every part's loop until cancelled."""
    async with asyncio.TaskGroup() as parts:
        parts.create_task(_start_up(footnote))
        for loop in footnote.loops:
            parts.create_task(loop())


async def _start_up(footnote: Footnote) -> None:
    await asyncio.to_thread(warm_up)
    while True:
        try:
            return await _follow_start_up(footnote)
        except SQLAlchemyError:  # the health check reports it
            await asyncio.sleep(1)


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
