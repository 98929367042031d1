"""Decides which data a command works on, and which process does the work."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.data_folder import DataFolder, ServiceAddress
from bot.settings.fields import NO_DOCUMENTS, Settings
from bot.settings.loading import load_settings
from bot.setup_error import SetupError

if TYPE_CHECKING:
    from bot.cli.local import Local
    from bot.cli.remote import Remote

T = TypeVar("T")


def settings_for(docs: Path | None) -> Settings:
    """The deployment's settings, unless `docs` is some other folder than the one it serves."""
    settings = load_settings()
    folder = DataFolder(settings.data_dir)
    if folder.served_docs and (folder.is_served() or not settings.docs):
        settings = settings.model_copy(update={"docs": folder.served_docs})
    if docs and docs.resolve() != settings.docs:
        return settings.for_folder(docs)
    if not settings.docs and not settings.sources and not folder.is_served():
        raise SetupError(NO_DOCUMENTS)
    return settings


def carry_out(settings: Settings, work: Callable[["Local | Remote"], Awaitable[T]]) -> T:
    with DataFolder(settings.data_dir).claim() as service:
        return asyncio.run(_remotely(service, work) if service else _locally(settings, work))


async def _remotely(service: ServiceAddress, work: Callable[["Remote"], Awaitable[T]]) -> T:
    from bot.cli.remote import Remote

    return await work(Remote(service))


async def _locally(settings: Settings, work: Callable[["Local"], Awaitable[T]]) -> T:
    from bot.cli.local import open_local

    async with open_local(settings) as local:
        return await work(local)
