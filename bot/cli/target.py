"""Decides which data a command works on, and which process does the work."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.cli.remote import Remote
from bot.data_folder import DataFolder
from bot.settings.fields import Settings
from bot.settings.loading import load_settings, no_documents
from bot.setup_error import SetupError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from bot.cli.local import Local

T = TypeVar("T")


def settings_for(docs: Path | None) -> Settings:
    """The deployment's settings, unless `docs` is some other folder than the one it serves."""
    settings = load_settings()
    folder = DataFolder(settings.data_dir)
    if folder.served_docs and (folder.service() or not settings.docs):
        settings = settings.model_copy(update={"docs": folder.served_docs})
    if docs and docs.resolve() != settings.docs:
        return settings.for_folder(docs)
    if not settings.docs and not settings.sources and not folder.service():
        raise SetupError(no_documents())
    return settings


def carry_out(settings: Settings, work: Callable[["Local | Remote"], Awaitable[T]]) -> T:
    async def remotely(service: Remote) -> T:
        return await work(service)

    async def locally() -> T:
        from bot.cli.local import open_local

        async with open_local(settings) as local:
            return await work(local)

    with DataFolder(settings.data_dir).claim() as service:
        return asyncio.run(remotely(Remote(service)) if service else locally())


def deployment_engine(settings: Settings | None = None) -> "Engine":
    """Never a new database, nor one that the service has left: a withdrawal there would only seem to work."""
    from bot.wiring.storage import open_engine

    settings = settings or load_settings()
    folder = DataFolder(settings.data_dir)
    refuse_other_database(settings)
    if not (settings.database_url or folder.has_database):
        raise SetupError(
            f"There is no deployment in {folder.path}. Run this where `footnote serve` runs, with its settings."
        )
    return open_engine(settings)


def refuse_other_database(settings: Settings) -> None:
    service = DataFolder(settings.data_dir).service()
    if service and service.has_database_url not in (None, bool(settings.database_url)):
        here, there = ("not set", "with") if service.has_database_url else ("set", "without")
        raise SetupError(
            f"FOOTNOTE_DATABASE_URL is {here} here, but the service runs {there} it, so this would work on another "
            "database. Run this with the service's settings, or restart the service if they have changed."
        )
