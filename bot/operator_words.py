"""What both the service's log and the terminal tell an operator about indexing."""

from typing import TYPE_CHECKING

from index.models.choice import ModelChoice, pending_downloads

if TYPE_CHECKING:
    from index.ingestion.report import Report


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def download_notice(models: ModelChoice) -> str | None:
    lines = pending_downloads(models)
    return "\n  ".join(["Downloading these models, this once:", *lines]) if lines else None


def describe_progress(ready: bool, reading: bool, indexing: int) -> str:
    if indexing:
        return f"{'Reading files' if reading else 'Indexing'}: {count(indexing, 'document')} to go."
    return "Looking for documents." if reading else "Finishing." if ready else "Loading the models."


def describe_reach(report: "Report") -> str:
    text = (
        f"Every employee can now ask about {count(report.open_to_everyone, 'document')}"
        f"{f' ({report.restricted:,} more restricted)' if report.restricted else ''}. "
        "The drive's own permissions are not inherited: only `readers` restricts a document."
    )
    if problems := len(report.problems) + len(report.source_problems):
        text += f" `footnote status` lists {count(problems, 'problem')}."
    return text
