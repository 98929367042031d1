"""Replies, statuses, findings and previews as a person reads them in a terminal."""

from typing import TYPE_CHECKING, Any

from bot.cli.terminal import show
from bot.logs import redact
from bot.operator_words import clock, count

if TYPE_CHECKING:
    from index.ingestion.preview import Preview

MOST_WARNINGS = 20


def show_reply(reply: dict[str, Any]) -> None:
    """The text ends with a line for each source; the file's name is added to it."""
    citations = reply["citations"]
    sources = [f"[{number}] {citation['heading']}" for number, citation in enumerate(citations, 1)]
    show(reply["text"].removesuffix("\n".join(sources)).removesuffix("\n"))
    for source, citation in zip(sources, citations, strict=True):
        show(f"{source} ({citation['url'] or citation['doc']})", dim=True)


def show_status(status: dict[str, Any]) -> None:
    for incident in status.get("incidents", ()):  # only a running service knows
        _show_incident(incident)
    report, vectors = status["report"], status["vector_excerpts"]
    show(
        f"Indexed:  {count(report['indexed'], 'document')} "
        f"({report['open_to_everyone']:,} open to every employee, {report['restricted']:,} restricted)"
    )
    show(f"Pending:  {count(max(status['indexing'], report['pending']), 'document')}")
    show(f"Keywords: {status['keyword_passages']:,} of {count(status['passages'], 'passage')}")
    none = "waiting for the models" if status.get("loading") else "none in use"
    show(f"Vectors:  {none if vectors is None else f'{vectors:,} of ' + count(status['excerpts'], 'excerpt')}")
    show(_verdict(status), fg="green" if status["agree"] else "yellow")
    _show_problems(status)


def path_in_commands(source: str, path: str) -> str:
    return path if source == "docs" else f"{source}:{path}"


def show_finding(name: str, fault: str | None, note: str = "") -> bool:
    """Whether it passed."""
    mark, colour = ("FAILED", "red") if fault else ("note", "yellow") if note else ("ok", "green")
    show(redact(f"{mark:<7}{name}{': ' if fault or note else ''}{fault or note}"), fg=colour)
    return not fault


def show_preview(preview: "Preview") -> None:
    document = preview.document
    show(f"{document.title}: {count(len(document.passages), 'passage')}", bold=True)
    for number, passage in enumerate(document.passages, 1):
        page = next((f", page {block.page}" for block in passage.blocks if block.page), "")
        show(f"\n[{number}] {' > '.join((document.title, *passage.headings))}{page}", bold=True)
        show(passage.text)
    for warning in preview.warnings:
        show(f"\nWarning: {warning}", fg="yellow")


def _show_incident(incident: dict[str, Any]) -> None:
    show(f"Incident: {incident['check']}, since {clock(incident['opened_at'])}", fg="red", bold=True)
    for line in (incident["effect"], incident["detail"], incident["runbook"], ""):
        show(line and f"          {line}")


def _show_problems(status: dict[str, Any]) -> None:
    """Warnings come last and are cut short, so that they do not bury what needs a decision."""
    report = status["report"]
    files = sorted(report["problems"], key=lambda problem: problem["kind"] == "warning")
    problems = [
        *status["problems"],
        *(f"source {problem['source']}: {problem['detail']}" for problem in report["source_problems"]),
        *(f"{path_in_commands(each['source'], each['path'])} ({each['kind']}): {each['detail']}" for each in files),
    ]
    hidden = max(0, sum(problem["kind"] == "warning" for problem in files) - MOST_WARNINGS)
    if problems:
        show(f"\n{count(len(problems), 'problem')}:", bold=True)
        show("\n".join(f"  {problem}" for problem in problems[: len(problems) - hidden]))
    if hidden:
        show(f"  --json has {count(hidden, 'more warning')}.", dim=True)
    if any(problem["kind"] in ("held", "restriction kept") for problem in files):
        show("\nTo release a held document or confirm wider access: footnote approve PATH")


def _verdict(status: dict[str, Any]) -> str:
    if not (status["passages"] or status["indexing"] or status["report"]["pending"]):
        return "No document is indexed, so nothing can be answered."
    if status["agree"]:
        return "The catalog and both indexes agree."
    if status["loading"]:
        return "The models are still loading, so the vector index cannot be compared yet."
    if status["indexing"]:
        return "The indexes are behind the catalog, and catch up while `footnote serve` runs."
    if status["vector_excerpts"] is None and status["keyword_passages"] == status["passages"]:
        return "The catalog and the keyword index agree. Vector search is off."
    return "The indexes differ from the catalog. `footnote reindex` rebuilds them."
