"""Commands on the deployment's database. They work whether or not a service is running."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from sqlalchemy import Engine

CLI_USER = "command line"


@click.command()
@click.argument("path")
def withdraw(path: str) -> None:
    """Take a document out everywhere, and list who saw it.

    Replies that quote it are deleted from the chat. `footnote approve PATH` brings the document back.
    """
    from bot.cli.terminal import show
    from bot.operator_words import count
    from bot.people import withdrawal

    engine = deployment_engine()
    found = _documents(engine, path)
    if len(found) > 1:
        click.confirm(f"Withdraw {count(len(found), 'document')}?", abort=True)
    viewers = [viewer for document_id in found for viewer in withdrawal.withdraw(engine, document_id, CLI_USER)]
    show(f"Withdrawn: {path}. The service deletes the replies that quote it." if viewers else f"Withdrawn: {path}.")
    show("It was shown to:" if viewers else "Nobody was shown it.")
    for viewer in viewers:
        who = viewer.user or "someone without a name"
        show(f"  {who} in {viewer.where}: {count(viewer.times, 'time')}, last on {_time(viewer.last_at)}")


@click.command()
@click.option("--document", metavar="PATH", help="Only this file or folder.")
@click.option("--user", metavar="NAME", help="Only this person, such as slack:U123.")
@click.option("--limit", type=click.IntRange(min=1), default=200, show_default=True)
def audit(document: str | None, user: str | None, limit: int) -> None:
    """Print who was shown which document, newest first."""
    from bot.cli.terminal import show
    from bot.people.audit import entries
    from index.catalog.listing import list_documents

    engine = deployment_engine()
    with engine.connect() as connection:
        rows = entries(connection, _documents(engine, document) if document else None, user, limit)
    paths = {info.id: info.path for info in list_documents(engine, ids={row.document_id or 0 for row in rows})}
    for row in rows:
        what = row.document_id and paths.get(row.document_id, f"document {row.document_id}, since deleted")
        show("  ".join(filter(None, (_time(row.at), row.user or "-", row.action, what, row.detail))))


@click.command()
@click.argument("user")
@click.confirmation_option(prompt="Erase everything that is stored about this person?")
def erase(user: str) -> None:
    """Erase a person, such as slack:U123."""
    from bot.cli.terminal import show
    from bot.operator_words import count
    from bot.people import keeping
    from bot.people.audit import note

    with deployment_engine().begin() as connection:
        if not (rows := keeping.erase(connection, user)):
            raise click.ClickException(f"Nothing is stored about {user}. Name a person as `readers` does: slack:U123.")
        note(connection, CLI_USER, "erased a person", count(rows, "row"))
    show(f"Erased {user}: {count(rows, 'row')}. Backups, and messages in the chat service, still hold theirs.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database into a new SQLite file."""
    import tempfile

    from bot.cli.terminal import show

    if file.exists() or not file.parent.is_dir():
        raise click.UsageError(f"{file} exists already." if file.exists() else f"{file.parent} is not a folder.")
    source = deployment_engine()
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:  # half a backup must never look like a whole one
        (unfinished := Path(scratch, "backup.db")).touch(0o600)
        _copy(source, _open(_url_of(unfinished)))
        unfinished.rename(file)
    show(f"Saved {file}. It holds restricted documents and conversations, so guard it like the database.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty deployment from a backup."""
    from bot.cli.terminal import show
    from bot.data_folder import DataFolder
    from bot.settings.loading import load_settings
    from bot.wiring.storage import open_engine

    settings = load_settings()
    with file.open("rb") as content:
        if content.read(15) != b"SQLite format 3":
            raise click.ClickException(f"{file} is not a backup made by `footnote backup`.")
    with DataFolder(settings.data_dir).claim() as service:
        if service:
            raise click.ClickException("Stop the service first.")
        _copy(_open(_url_of(file)), open_engine(settings))
    show("Restored. The next start builds the indexes from it, without embedding anything again.")


@click.command("move-database")
@click.argument("url")
def move_database(url: str) -> None:
    """Copy the deployment into an empty PostgreSQL database."""
    from bot.cli.terminal import show
    from bot.data_folder import DataFolder
    from bot.settings.loading import load_settings

    source = deployment_engine()
    with DataFolder(load_settings().data_dir).claim() as service:
        if service:
            raise click.ClickException("Stop the service first, or what it stores meanwhile would stay behind.")
        _copy(source, _open(url))
    show("Copied. Set FOOTNOTE_DATABASE_URL to that URL, and start the service. The old database is unchanged.")


def deployment_engine() -> "Engine":
    from bot.data_folder import DataFolder
    from bot.settings.loading import load_settings
    from bot.wiring.storage import open_engine

    settings = load_settings()
    if not (settings.database_url or DataFolder(settings.data_dir).database.exists()):
        raise click.ClickException(
            f"There is no deployment in {settings.data_dir}. Run this where `footnote serve` runs, with its settings."
        )
    return open_engine(settings)


def _documents(engine: "Engine", path: str) -> list[int]:
    from index.ingestion import editing

    try:
        return editing.find(engine, path)
    except LookupError as error:
        raise click.ClickException(f"{error}. See `footnote status`.") from None


def _open(url: str) -> "Engine":
    from bot.wiring.storage import open_url

    try:
        return open_url(url)
    except ValueError as error:
        raise click.ClickException(f"Nothing was copied: {error}.") from None


def _copy(source: "Engine", target: "Engine") -> None:
    import bot.tables  # noqa: F401
    from index.catalog.copying import copy_database

    try:
        copy_database(source, target)
    except ValueError as error:
        raise click.ClickException(f"Nothing was copied: {error}.") from None
    finally:
        source.dispose()
        target.dispose()


def _url_of(file: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(file)).render_as_string()


def _time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"


COMMANDS = [withdraw, audit, erase, backup, restore, move_database]
