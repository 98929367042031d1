"""The `footnote` command. Each subcommand imports what it needs when it runs, so that --help is instant."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from bot.cli import administration, backups, monitoring, sign_in
from bot.cli.evaluate import evaluate
from bot.cli.options import docs_option, json_option
from bot.setup_error import SetupError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="footnote-bot")
@click.pass_context
def main(context: click.Context) -> None:
    """Answers questions from company documents, with sources.

    Settings come from the environment, or from .env in the current folder.
    """
    from bot.logs import start_logging

    start_logging(as_service=context.invoked_subcommand == "serve")


@main.command()
@docs_option
def serve(docs: Path | None) -> None:
    """Run the service: chat, web pages, API and indexing."""
    from bot import service
    from bot.settings.loading import load_settings

    settings = load_settings()
    service.serve(settings.model_copy(update={"docs": docs or settings.docs}))


@main.command()
@click.argument("question", nargs=-1, required=True)
@docs_option
@json_option
@click.option("--department", help="Search only this department's documents.")
@click.option("--type", "kind", help="Search only documents of this type.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Answer as of this day.")
def ask(
    question: tuple[str, ...],
    docs: Path | None,
    as_json: bool,
    department: str | None,
    kind: str | None,
    date: datetime | None,
) -> None:
    """Answer one question from the documents open to everyone.

    With --docs, a folder other than the deployment's gets a cached index of its own.
    """
    from bot.cli.printing import show_reply
    from bot.cli.target import carry_out, settings_for
    from bot.cli.terminal import show_json

    filters = {"department": department, "type": kind, "date": date and date.date().isoformat()}
    request = {"question": " ".join(question), "filters": filters}
    reply, failed = carry_out(settings_for(docs), lambda footnote: footnote.ask(request))
    (show_json if as_json else show_reply)(reply)
    if failed:
        raise SystemExit(1)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def read(file: Path) -> None:
    """Print the passages that the index would hold for a file."""
    from bot.cli.printing import show_preview
    from bot.cli.terminal import show
    from index.ingestion.preview import read_file
    from index.reading.content import UnreadableError

    try:
        preview = read_file(file)
    except (UnreadableError, OSError) as error:
        show(f"Error: {file} cannot be read: {error}", err=True)
        raise SystemExit(1) from None
    show_preview(preview)


@main.command()
@docs_option
@json_option
def status(docs: Path | None, as_json: bool) -> None:
    """Say what is indexed, pending and skipped, and why."""
    from bot.cli.printing import show_status
    from bot.cli.target import carry_out, settings_for
    from bot.cli.terminal import show_json

    found = carry_out(settings_for(docs), lambda footnote: footnote.status())
    (show_json if as_json else show_status)(found)


@main.command()
@docs_option
def reindex(docs: Path | None) -> None:
    """Rebuild both indexes from the catalog. Answers go on."""
    from bot.cli.printing import show_status
    from bot.cli.target import carry_out, settings_for

    show_status(carry_out(settings_for(docs), lambda footnote: footnote.reindex()))


@main.command()
def demo() -> None:
    """Try it on the handbook of a made-up company."""
    from bot.cli.demo import run_demo

    run_demo()


for command in (evaluate, *administration.COMMANDS, *backups.COMMANDS, *monitoring.COMMANDS, *sign_in.COMMANDS):
    main.add_command(command)
