"""Calls to a chat service that are not worth waiting or failing for."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

CLICK_SECONDS = 2  # a click must be acknowledged within three
START_SECONDS = 5


@asynccontextmanager
async def responding() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(CLICK_SECONDS):
            yield
    except (ChannelError, TimeoutError) as error:
        log.warning("The response to a click could not be shown (%s).", str(error) or "it took too long")


@asynccontextmanager
async def starting(service: str) -> AsyncIterator[None]:
    """An outage must not stop the start."""
    try:
        async with asyncio.timeout(START_SECONDS):
            yield
    except (ChannelError, TimeoutError) as error:
        cause = str(error) or "no reply"
        log.warning("%s cannot be reached (%s). Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE.", service, cause)
