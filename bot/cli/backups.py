"""Commands that copy the whole database."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from sqlalchemy import Engine


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database into a new SQLite file."""
    import tempfile

    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.wiring.storage import sqlite_url

    if file.exists() or not file.parent.is_dir():
        raise click.UsageError(f"{file} exists already." if file.exists() else f"{file.parent} is not a folder.")
    source = deployment_engine()
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:  # half a backup must never look like a whole one
            (unfinished := Path(scratch, "backup.db")).touch(0o600)
            _copy(source, sqlite_url(unfinished))
            unfinished.rename(file)
    except OSError as error:
        raise click.ClickException(f"{file} cannot be written ({error.strerror}).") from None
    show(f"Saved {file}. It holds restricted documents and conversations, so guard it like the database.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty deployment from a backup."""
    import shutil
    import tempfile

    from bot.cli.terminal import show
    from bot.data_folder import DataFolder
    from bot.settings.loading import load_settings
    from bot.wiring.storage import database_url, sqlite_url

    settings = load_settings()
    if fault := _unfit_to_restore(file):
        raise click.ClickException(f"{file} {fault}.")
    with (folder := DataFolder(settings.data_dir)).claim() as service:
        if service:
            raise click.ClickException("Stop the service first.")
        # Opening a database brings its schema up to date, and the backup must stay as it is.
        with tempfile.TemporaryDirectory(dir=settings.data_dir) as scratch:
            source = _open(sqlite_url(shutil.copyfile(file, Path(scratch, "backup.db"))))
            _copy(source, database_url(settings))
        folder.forget_database()
    show("Restored. The next start builds the indexes from it, without embedding anything again.")
    show("Withdrawals and erasures that came after the backup are undone: repeat them before you start the service.")


@click.command("move-database")
@click.argument("url")
def move_database(url: str) -> None:
    """Copy the deployment into an empty PostgreSQL database."""
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.data_folder import DataFolder
    from bot.settings.fields import reveal
    from bot.settings.loading import load_settings

    settings = load_settings()
    if url == reveal(settings.database_url):
        raise click.ClickException("FOOTNOTE_DATABASE_URL names it already. Unset that until the move is done.")
    source, folder = deployment_engine(settings), DataFolder(settings.data_dir)
    with folder.claim() as service:
        if service:
            raise click.ClickException("Stop the service first, or what it stores meanwhile would stay behind.")
        _copy(source, url)
        folder.forget_database()
    show("Copied. Set FOOTNOTE_DATABASE_URL to that URL, and start the service.")
    old = "the old database" if settings.database_url else folder.database
    show(f"Once it answers, delete {old}: it is unchanged, and no later erasure reaches it.")


def _unfit_to_restore(file: Path) -> str | None:
    """Any other SQLite file would be given Footnote's tables, and restore nothing without a word."""
    import sqlite3
    from contextlib import closing

    if (log := Path(f"{file}-wal")).exists() and log.stat().st_size:
        return f"is in use, or part of it is still in {log.name}. Make a backup with `footnote backup`"
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as database:
            database.execute("SELECT id FROM catalog_state")
    except sqlite3.Error as error:
        return f"is damaged, or is not a backup made by `footnote backup` ({error})"
    return None


def _open(url: str) -> "Engine":
    from bot.wiring.storage import open_url

    try:
        return open_url(url)
    except ConnectionError as error:
        raise click.ClickException(f"Nothing was copied: the database cannot be reached ({error}).") from None
    except ValueError as error:
        raise click.ClickException(f"Nothing was copied: {error}.") from None


def _copy(source: "Engine", url: str) -> None:
    from sqlalchemy.exc import DBAPIError

    import bot.tables  # noqa: F401
    from bot.wiring.storage import database_cause
    from index.catalog.copying import copy_database

    target = _open(url)
    try:
        copy_database(source, target)
    except ValueError as error:
        raise click.ClickException(f"Nothing was copied. {error}. Use a new database or data folder.") from None
    except DBAPIError as error:
        raise click.ClickException(f"Nothing was copied: {database_cause(error)}.") from None
    finally:
        source.dispose()
        target.dispose()


COMMANDS = [backup, restore, move_database]
