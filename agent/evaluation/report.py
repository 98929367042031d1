"""A run as plain text, the figures last so that they stay on the screen."""

from collections.abc import Iterator, Sequence

from agent.evaluation.baseline import TOLERANCE, Comparison
from agent.evaluation.figures import Accuracy, Figures, figures_of
from agent.evaluation.marking import Result, Stage

_WIDTH = 100
_DID = {"answer": "answered in part", "clarify": "asked back", "refuse": "refused", "chat": "chatted"}


def report(results: Sequence[Result], comparison: Comparison | None = None) -> str:
    figures = figures_of(results)
    parts = [*(_failures(results, stage) for stage in Stage), _flaws(results), _accuracy(figures), _costs(figures)]
    if comparison:
        parts.append(_comparison(comparison))
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _failures(results: Sequence[Result], stage: Stage) -> Iterator[str]:
    if failures := [result for result in results if result.lost_in is stage]:
        yield f"Lost in {stage}: {len(failures)}"
    for result in failures:
        yield _title(result)
        did = "answered wrongly" if result.wrong else _DID[result.action]
        yield f"    {did}" if result.action == "refuse" else f"    {did}: {_one_line(result.reply)}"


def _flaws(results: Sequence[Result]) -> Iterator[str]:
    if flawed := [result for result in results if result.false_quotes or (result.right and result.missing_facts)]:
        yield f"Flawed answers: {len(flawed)}"
    for result in flawed:
        yield _title(result)
        yield from (f"    not genuine: {_one_line(quote)}" for quote in result.false_quotes)
        yield from (f"    does not state: {_one_line(fact)}" for fact in result.missing_facts)


def _accuracy(figures: Figures) -> Iterator[str]:
    overall = figures.overall
    yield from _table({**figures.by_kind, "all questions": overall})
    yield ""
    yield f"Refusals: {_share(overall.right_refusals)} of those due, {_share(overall.needless_refusals)} needless"


def _table(rows: dict[str, Accuracy]) -> Iterator[str]:
    width = max(map(len, rows))
    columns = ("found", "right", "wrong", "first_place", "genuine", "facts")
    yield " " * width + "  count" + "".join(f"{column.removesuffix('_place'):>9}" for column in columns)
    for name, row in rows.items():
        yield f"{name:<{width}}{row.questions:>7}" + "".join(f"{_share(getattr(row, c)):>9}" for c in columns)


def _costs(figures: Figures) -> Iterator[str]:
    yield f"Language model: {figures.llm_calls:,} calls, {figures.llm_tokens:,} tokens"
    yield f"Embedder and reranker: {figures.model_tokens:,} tokens"
    for name, latency in figures.latency.items():
        line = f"{name:<8}p50 {latency.p50_ms:>5} ms   p95 {latency.p95_ms:>5} ms"
        if budget := latency.budget_ms:
            line += f"   {'within' if latency.p95_ms <= budget else 'over'} the budget of {budget} ms"
        yield line


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield f"Changed since the saved run: {len(comparison.changes)}"
    for change in comparison.changes:
        yield f"  {change.id} {_one_line(change.question)}\n    {change.before} -> {change.after}"
    yield from _table({"saved run": comparison.before, "this run": comparison.after})
    yield from (f"Regression: {regression}" for regression in comparison.regressions)
    if not comparison.regressions:
        yield f"No regression beyond {TOLERANCE:g} points"


def _title(result: Result) -> str:
    return f"  {result.id} ({result.kind}) {_one_line(result.question)}"


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 1] + "…"


def _share(percent: float | None) -> str:
    return "-" if percent is None else f"{percent:.1f}%"
