"""Commands on the deployment's database. They work whether or not a service is running."""

from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import click

from bot.cli.options import CLI_USER, docs_option

if TYPE_CHECKING:
    from sqlalchemy import Engine

MOST_SUGGESTIONS = 10


@click.command()
@click.argument("path")
@docs_option
def approve(path: str, docs: Path | None) -> None:
    """Release a held document, or confirm wider access.

    PATH is a file as `footnote status` names it, or a folder of them.
    """
    from bot.cli.target import deployment_engine, settings_for
    from bot.cli.terminal import show
    from index.ingestion import approval

    try:
        approved = approval.approve(deployment_engine(settings_for(docs) if docs else None), path)
    except LookupError as error:
        raise click.ClickException(f"{error}. See `footnote status`.") from None
    for document in approved:
        show(f"{document.path}: {document.detail}")


@click.command()
@click.argument("path")
def withdraw(path: str) -> None:
    """Take a document out everywhere, and list who saw it.

    Replies that quote it are deleted from the chat. `footnote approve PATH` brings the document back.
    """
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.operator_words import clock, count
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
        show(f"  {who} in {viewer.where}: {count(viewer.times, 'time')}, last on {clock(viewer.last_at)}")


@click.command()
@click.option("--document", metavar="PATH", help="Only this file or folder.")
@click.option("--user", metavar="NAME", help="Only this person, such as slack:U123.")
@click.option("--limit", type=click.IntRange(min=1), default=200, show_default=True)
def audit(document: str | None, user: str | None, limit: int) -> None:
    """Print who was shown which document, newest first."""
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.operator_words import clock
    from bot.people.audit import entries
    from index.catalog.listing import list_documents

    engine = deployment_engine()
    with engine.connect() as connection:
        rows = entries(connection, _documents(engine, document) if document else None, user, limit)
    paths = {info.id: info.path for info in list_documents(engine, ids={row.document_id or 0 for row in rows})}
    for row in rows:
        what = row.document_id and paths.get(row.document_id, f"document {row.document_id}, since deleted")
        show("  ".join(filter(None, (clock(row.at), row.user or "-", row.action, what, row.detail))))
    if len(rows) in (0, limit):
        show("There may be older entries: raise --limit." if rows else "There is no such entry.", err=True)


@click.command()
@click.argument("user")
@click.confirmation_option(prompt="Erase everything that is stored about this person?")
def erase(user: str) -> None:
    """Erase a person, such as slack:U123."""
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.operator_words import count
    from bot.people import keeping
    from bot.people.audit import note

    with (engine := deployment_engine()).begin() as connection:
        if not (rows := keeping.erase(connection, user)):
            raise click.ClickException(f"Nothing is stored about {user}. Name a person as `readers` does: slack:U123.")
        note(connection, CLI_USER, "erased a person", count(rows, "row"))
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:  # the write-ahead log still holds the pages as they were
            connection.exec_driver_sql("PRAGMA busy_timeout = 1000")  # messages are not stored while this waits
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    show(f"Erased {user}: {count(rows, 'row')}. Backups, and messages in the chat service, still hold theirs.")


def _documents(engine: "Engine", path: str) -> list[int]:
    from index.ingestion import editing

    try:
        return editing.find(engine, path)
    except LookupError as error:
        alike = "".join(f"\n  {each}" for each in _paths_like(engine, path))
        raise click.ClickException(f"{error}.{' Did you mean:' + alike if alike else ''}") from None


def _paths_like(engine: "Engine", path: str) -> list[str]:
    """Whoever has to withdraw a document often knows only its file's name."""
    from sqlalchemy import select

    from bot.cli.printing import path_in_commands
    from index.catalog.tables import documents
    from index.sources.config import CHECKS

    is_alike = documents.c.path.icontains(PureWindowsPath(path).stem or path, autoescape=True)
    query = select(*documents.c["source_id", "path"]).where(is_alike, documents.c.source_id != CHECKS)
    with engine.connect() as connection:
        rows = connection.execute(query.where(documents.c.gone_at.is_(None)).order_by("path").limit(MOST_SUGGESTIONS))
        return [path_in_commands(*row) for row in rows]


COMMANDS = [approve, withdraw, audit, erase]
