"""What a run's results add up to. Shares are percentages, and None where no question counts toward them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from agent.evaluation.marking import Result, Stage

BUDGETS_MS = {"search": 500, "rerank": 200}


@dataclass(frozen=True)
class Accuracy:
    questions: int
    found: float | None
    right: float | None
    wrong: float | None
    first_place: float | None
    genuine: float | None
    facts: float | None
    right_refusals: float | None
    needless_refusals: float | None


@dataclass(frozen=True)
class Latency:
    p50_ms: int
    p95_ms: int
    budget_ms: int | None


@dataclass(frozen=True)
class Figures:
    overall: Accuracy
    by_kind: dict[str, Accuracy]
    lost_in: dict[Stage, int]
    llm_calls: int
    llm_tokens: int
    model_tokens: int
    latency: dict[str, Latency]


def figures_of(results: Sequence[Result]) -> Figures:
    kinds = sorted({result.kind for result in results})
    losses = Counter(result.lost_in for result in results)
    timed = dict.fromkeys(name for result in results for name in result.milliseconds)
    return Figures(
        overall=accuracy_of(results),
        by_kind={kind: accuracy_of([result for result in results if result.kind == kind]) for kind in kinds},
        lost_in={stage: losses[stage] for stage in Stage},
        llm_calls=sum(result.llm_calls for result in results),
        llm_tokens=sum(result.llm_tokens for result in results),
        model_tokens=sum(result.model_tokens for result in results),
        latency={name: _latency(results, name) for name in timed},
    )


def accuracy_of(results: Sequence[Result]) -> Accuracy:
    return Accuracy(
        questions=len(results),
        found=_percent(result.found for result in results),
        right=_percent(result.right for result in results),
        wrong=_percent(result.wrong for result in results),
        first_place=_percent(result.first_place for result in results),
        genuine=_percent(quote >= len(result.false_quotes) for result in results for quote in range(result.quotes)),
        facts=_percent(result.facts for result in results),
        right_refusals=_percent(result.action == "refuse" for result in results if result.expect == "refuse"),
        needless_refusals=_percent(result.action == "refuse" for result in results if result.expect == "answer"),
    )


def _percent(marks: Iterable[float | None]) -> float | None:
    counted = [mark for mark in marks if mark is not None]
    return round(100 * fmean(counted), 1) if counted else None


def _latency(results: Sequence[Result], name: str) -> Latency:
    times = sorted(result.milliseconds[name] for result in results if name in result.milliseconds)
    p50, p95 = (round(times[len(times) * percentile // 100]) for percentile in (50, 95))
    return Latency(p50, p95, BUDGETS_MS.get(name))
