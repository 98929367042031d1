"""What both the service and the commands tell an operator."""

import os
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from index.models.choice import ModelChoice, pending_downloads

if TYPE_CHECKING:
    from bot.settings.fields import Settings
    from index.ingestion.report import Report


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def cannot_listen(settings: "Settings", error: OSError) -> str:
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
    return f"Cannot listen on {settings.host}, port {settings.port} ({cause}). Change PORT or FOOTNOTE_HOST."


def download_notice(models: ModelChoice) -> str | None:
    lines = pending_downloads(models)
    return "\n  ".join(["Downloading these models, this once:", *lines]) if lines else None


def describe_progress(reading: bool, indexing: int) -> str:
    stage = "Reading files" if reading and indexing else "Updating the indexes"
    return f"{stage}: {count(indexing, 'document')} to go" if indexing else stage


def describe_reach(report: "Report") -> str:
    text = (
        f"Every employee can now ask about {count(report.open_to_everyone, 'document')}"
        f"{f' ({report.restricted:,} more restricted)' if report.restricted else ''}. "
        "The drive's own permissions are not inherited: only `readers` restricts a document."
    )
    if problems := len(report.problems) + len(report.source_problems):
        text += f" `footnote status` lists {count(problems, 'problem')}."
    return text
