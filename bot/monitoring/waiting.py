"""A start while the database is down: waits for it, and tells on-call."""

import asyncio
import logging
import math
import time
from contextlib import AsyncExitStack

from bot.coordination.redis_link import RedisLink
from bot.data_folder import DataFolder
from bot.monitoring import outage, rounds
from bot.monitoring.faults import Fault
from bot.settings.fields import Settings, reveal
from bot.setup_error import DatabaseDownError
from bot.wiring import feishu, slack
from bot.wiring.core import open_scratch
from bot.wiring.monitoring import build_alerts
from bot.wiring.storage import naming, open_engine

log = logging.getLogger(__name__)

PAUSE_SECONDS = 2.0


async def wait_for_database(settings: Settings) -> None:
    """Raises SetupError if its server comes up and refuses the settings."""
    since = time.time()
    if fault := await _fault_after(settings, rounds.RETRY_SECONDS):
        async with AsyncExitStack() as stack:
            # An alert and its recovery are matched by the deployment's id, which a new data folder does not know.
            if served := DataFolder(settings.data_dir).served_database:
                await _alert(settings, served.deployment, Fault(fault, pages=True), since, stack)
            await _fault_after(settings, math.inf)
    log.info("The database answers, so the start goes on.")


async def _fault_after(settings: Settings, seconds: float) -> str | None:
    """None as soon as the database opens."""
    deadline = time.monotonic() + seconds
    while True:
        await asyncio.sleep(PAUSE_SECONDS)
        try:
            (await asyncio.to_thread(open_engine, settings)).dispose()
        except DatabaseDownError as error:
            if time.monotonic() >= deadline:
                return str(error)
        else:
            return None


async def _alert(settings: Settings, deployment: str, fault: Fault, since: float, stack: AsyncExitStack) -> None:
    """Until the stack is closed. The outage stays noted in the data folder, so the service announces its end."""
    footnote = await stack.enter_async_context(open_scratch(settings))
    for chat_service in (slack, feishu):
        await chat_service.attach(footnote, settings, stack)  # to post; no socket is opened
    with naming("redis_url"):
        redis = RedisLink(reveal(settings.redis_url), deployment)
    stack.push_async_callback(redis.close)
    alerts = await build_alerts(footnote, settings, redis, deployment, stack)
    alerts.outage.note({outage.CHECK: fault}, since)
    stack.callback(asyncio.create_task(alerts.keep_delivering()).cancel)
