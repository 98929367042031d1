"""Commands for whoever is on call."""

import re
import time
from pathlib import Path

import click

from bot.cli.options import CLI_USER, json_option

LONGEST_SILENCE_SECONDS = 30 * 86400
_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86400}

reveal_option = click.option("--reveal", is_flag=True, help="Show the asker and the text. The audit log records it.")


@click.command()
@click.option("--send-alert", is_flag=True, help="Also send a trial alert and its recovery. It pages.")
def doctor(send_alert: bool) -> None:
    """Try every dependency, and say how to mend each."""
    import asyncio
    import logging
    from functools import partial

    from bot.cli.printing import show_finding
    from bot.cli.remote import Remote
    from bot.cli.target import refuse_other_database, settings_for
    from bot.data_folder import DataFolder, ServiceAddress

    settings = settings_for(None)
    refuse_other_database(settings)
    for package in ("bot", "index"):  # the findings say the same
        logging.getLogger(package).setLevel(logging.ERROR)

    async def run(service: ServiceAddress | None) -> list[bool]:
        from bot.monitoring.doctor import examine

        probe = partial(Remote(service).command, "probe") if service else None
        findings = examine(settings, probe, send_alert=send_alert)
        return [show_finding(each.name, each.fault, each.note) async for each in findings]

    with DataFolder(settings.data_dir).claim() as service:
        passed = asyncio.run(run(service))
    raise SystemExit(0 if all(passed) else 1)


@click.command()
def check() -> None:
    """Have the running service check itself now."""
    import asyncio

    from bot.cli.printing import show_finding
    from bot.cli.remote import Remote
    from bot.data_folder import DataFolder
    from bot.settings.loading import load_settings

    folder = DataFolder(load_settings().data_dir)
    if not (service := folder.service()):
        raise click.ClickException(f"No service is running on {folder.path}. `footnote doctor` works without one.")
    results = asyncio.run(Remote(service).check())
    passed = [show_finding(name, results[name]) for name in sorted(results, key=lambda name: bool(results[name]))]
    raise SystemExit(0 if all(passed) else 1)


@click.command()
@click.argument("duration")
@click.option("--check", "name", metavar="NAME", default="all", help="Only this check, such as redis or slack-socket.")
def silence(duration: str, name: str) -> None:
    """Send no new alerts for a time, such as 30m, 2h or 1d.

    `footnote silence off` ends it. What is still failing then is announced.
    """
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.monitoring import incidents
    from bot.monitoring.faults import CHAT_KINDS, KINDS
    from bot.monitoring.history import ALL
    from bot.operator_words import clock
    from bot.people.audit import note

    names = [kind for kind in KINDS if kind not in CHAT_KINDS]
    names += (f"{service}-{kind}" for service in ("slack", "feishu") for kind in CHAT_KINDS)
    if name not in (ALL, *names):
        raise click.UsageError(f"There is no check {name!r}. There are: {', '.join(names)}.")
    given = re.fullmatch(r"([0-9]{1,6})([mhd])", duration)
    seconds = int(given[1]) * _UNIT_SECONDS[given[2]] if given else 0
    if duration != "off" and not 0 < seconds <= LONGEST_SILENCE_SECONDS:
        raise click.UsageError("Give a time from 1m to 30d, such as 30m, 2h or 1d; or off.")
    until = time.time() + seconds if seconds else None
    with deployment_engine().begin() as connection:
        incidents.silence(connection, name, until)
        note(connection, CLI_USER, "silenced alerts", f"{name}: {duration}")
    subject = "Alerts" if name == ALL else f"Alerts about {name}"
    show(f"{subject} are silenced until {clock(until)}." if until else f"{subject} are no longer silenced.")


@click.command()
@click.argument("request_id", metavar="ID")
@reveal_option
@json_option
def trace(request_id: str, reveal: bool, as_json: bool) -> None:
    """Show how a turn's reply came about."""
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show_json
    from bot.cli.trace_printing import show_trace
    from bot.coordination.store import to_json
    from bot.monitoring import traces

    with deployment_engine().begin() as connection:
        if not (traced := traces.load(connection, request_id)):
            raise _no_turn(request_id)
        view = traces.view(connection, traced, None, revealed_by=CLI_USER if reveal else None)
    show_json(to_json(view)) if as_json else show_trace(view)


@click.command()
@click.argument("request_id", metavar="ID")
@reveal_option
@json_option
def replay(request_id: str, reveal: bool, as_json: bool) -> None:
    """Ask a turn's question again, and show what changed."""
    from bot.cli.target import carry_out, settings_for
    from bot.cli.terminal import show_json
    from bot.cli.trace_printing import show_replay

    revealed_by = CLI_USER if reveal else None
    if not (found := carry_out(settings_for(None), lambda footnote: footnote.replay(request_id, revealed_by))):
        raise _no_turn(request_id)
    (show_json if as_json else show_replay)(found)


@click.command("thumbs-down")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--days", type=click.IntRange(1, 36500), default=30, show_default=True, help="How far to look back.")
def thumbs_down(file: Path, days: int) -> None:
    """Write the badly rated questions as evaluation cases."""
    from agent.evaluation.cases import EvaluationError, save_cases
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.monitoring import complaints
    from bot.operator_words import count
    from bot.people.audit import note

    with deployment_engine().begin() as connection:
        found = complaints.collect(connection, time.time() - days * 86400)
        if found.cases:
            note(connection, CLI_USER, "exported questions", count(len(found.cases), "thumbs-down case"))
            try:
                save_cases(file, found.cases)
            except EvaluationError as error:
                raise click.ClickException(str(error)) from None
    advice = "Each fails until you put in the document and the sentence that answer it."
    show(
        f"Wrote {count(len(found.cases), 'case')} to {file}. {advice}" if found.cases else "There is no case to write."
    )
    if found.left_out:
        show(f"Left out as sensitive, personal or restricted: {count(found.left_out, 'turn')}.")


def _no_turn(request_id: str) -> click.ClickException:
    return click.ClickException(f"There is no turn {request_id!r}. It may be unfinished, expired or forgotten.")


COMMANDS = [doctor, check, silence, trace, replay, thumbs_down]
