"""Saves a run, and compares a later one with it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from agent.evaluation.cases import Case, EvaluationError, cause_of
from agent.evaluation.figures import Accuracy, accuracy_of, figures_of
from agent.evaluation.marking import Result

# Percentage points. Scores differ slightly between processors, which tips a few close questions either way.
TOLERANCE = 2.0
_BETTER = {"found": +1, "right": +1, "wrong": -1, "genuine": +1, "facts": +1}


@dataclass(frozen=True)
class Change:
    id: str
    question: str
    before: str
    after: str


@dataclass(frozen=True)
class Comparison:
    """Covers the questions that both runs asked."""

    before: Accuracy
    after: Accuracy
    changes: tuple[Change, ...]
    regressions: tuple[str, ...]


@dataclass(frozen=True)
class _SavedRun:
    results: list[Result]


def to_json(results: Sequence[Result], comparison: Comparison | None = None) -> dict[str, object]:
    run = asdict(figures_of(results)) | {"results": [asdict(result) for result in results]}
    return run | {"comparison": asdict(comparison)} if comparison else run


def save_results(path: Path, results: Sequence[Result]) -> None:
    try:
        path.write_text(json.dumps(to_json(results), ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise EvaluationError(f"{path} cannot be written: {error.strerror}") from error


def load_results(path: Path, cases: Sequence[Case]) -> list[Result]:
    """The saved results of those questions. A reworded question is a new one."""
    try:
        saved = TypeAdapter(_SavedRun).validate_json(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise EvaluationError(f"{path} is not a run saved with --save: {cause_of(error)}") from error
    asked = {(case.id, case.question) for case in cases}
    if results := [result for result in saved.results if (result.id, result.question) in asked]:
        return results
    raise EvaluationError(f"{path} has none of these questions; save a new run with --save")


def compare(saved: Sequence[Result], results: Sequence[Result]) -> Comparison:
    earlier = {result.id: result for result in saved}
    pairs = [(earlier[result.id], result) for result in results if result.id in earlier]
    before, after = accuracy_of([old for old, _ in pairs]), accuracy_of([new for _, new in pairs])
    changes = (Change(new.id, new.question, _outcome(old), _outcome(new)) for old, new in pairs)
    regressions = []
    for name, better in _BETTER.items():
        was, now = getattr(before, name), getattr(after, name)
        if None not in (was, now) and round(better * (was - now), 1) > TOLERANCE:
            regressions.append(f"{name} went from {was}% to {now}%")
    return Comparison(before, after, tuple(c for c in changes if c.before != c.after), tuple(regressions))


def _outcome(result: Result) -> str:
    verdict = "right" if result.right else "wrong" if result.wrong else f"missed ({result.action})"
    flaws = {
        f"found {result.found or 0:.0%}": result.found not in (None, 1),
        f"facts {result.facts or 0:.0%}": result.right and result.missing_facts,
        "false quote": result.false_quotes,
    }
    return ", ".join([verdict, *(flaw for flaw, applies in flaws.items() if applies)])
