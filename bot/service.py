"""`footnote serve`: binds the port, loads the rest, and stops in good order."""

import asyncio
import importlib
import logging
import os
import secrets
import signal
import threading
from contextlib import aclosing, suppress

from bot.data_folder import DataFolder, ServiceAddress
from bot.operator_words import cannot_listen
from bot.settings.fields import Settings, reveal
from bot.settings.loading import check_slack_settings, no_documents
from bot.setup_error import DatabaseDownError, SetupError
from bot.web.server import WebServer
from index.models.choice import LOADING_THREAD

log = logging.getLogger(__name__)

STOP_SECONDS = 24  # hosts kill the process 30 seconds after SIGTERM


def serve(settings: Settings) -> None:
    if not settings.docs and not settings.sources:
        raise SetupError(no_documents())
    check_slack_settings(settings)
    folder = DataFolder(settings.data_dir)
    with folder.claim() as other:
        if other:
            raise SetupError(
                f"Footnote is already serving {folder.path}, at {other.url}. "
                "Stop that one first, or give this one its own FOOTNOTE_DATA_DIR."
            )
        with suppress(asyncio.CancelledError):
            asyncio.run(_serve(settings, folder))
    log.info("Stopped.")
    if any(thread.name == LOADING_THREAD for thread in threading.enumerate()):
        os._exit(0)  # shutting Python down around a model that is still loading aborts the process


async def _serve(settings: Settings, folder: DataFolder) -> None:
    _cancel_on_signal()
    address = ServiceAddress(settings.local_url, secrets.token_hex(), bool(settings.database_url))
    async with aclosing(WebServer(reveal(settings.api_token), address.secret)) as server:
        try:
            await server.start(settings.host, settings.port)
        except OSError as error:
            raise SetupError(cannot_listen(settings, error)) from None
        folder.remember_docs(settings.docs)
        folder.announce(address)
        log.info("Listening on %s:%d, with data in %s.", settings.host, settings.port, folder.path)
        for module in ("bot.running", "bot.wiring.features"):  # slow, and /healthz answers meanwhile
            await asyncio.to_thread(importlib.import_module, module)
        await run_when_database_answers(settings, server)


async def run_when_database_answers(settings: Settings, server: WebServer) -> None:
    from bot.monitoring.waiting import wait_for_database
    from bot.running import run

    while True:
        try:
            return await run(settings, server)
        except DatabaseDownError as error:
            log.error("%s Footnote waits for it.", error)
        server.turn_away("The service is waiting for its database, which cannot be reached.")
        await wait_for_database(settings)


def _cancel_on_signal() -> None:
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task

    def stop() -> None:
        if not task.cancelling():  # some hosts send SIGTERM twice; the second must not cut the drain short
            log.info("Stopping, after the replies under way.")
            task.cancel()
            deadline = threading.Timer(STOP_SECONDS, os._exit, [0])  # whatever is unfinished is stored
            deadline.daemon = True
            deadline.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
