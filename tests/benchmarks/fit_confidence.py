"""Fits the weights in agent/answering/confidence.py: python -m tests.benchmarks.fit_confidence SET [SET ...]

Every question is asked with refusal switched off, with each combination of models. Each set weighs the same.
With several sets it also shows how each fares under weights fitted on the others alone.
"""

import asyncio
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from agent.agent import Agent
from agent.answering import confidence
from agent.evaluation.cases import load_cases
from agent.evaluation.running import run_cases
from tests.libraries import open_library

# Questions that must be refused are few in the sets, and answering one is the worst mistake.
# An answer from the wrong passage looks much like a right one, so it teaches little.
WEIGHT_OF = {"right": 1.0, "should refuse": 2.0, "wrong passage": 0.3}


async def observe(folder, scratch):
    """By combination of models: for each question, the signals of its parts, what it expects and its marks."""
    cases, observed, seen = load_cases(folder / "questions.jsonl"), {}, []

    def always(results):
        seen.append(confidence.signals(results))
        return True

    async with open_library(scratch, docs=folder / "docs") as library:
        searcher = library._searcher
        semantics, reranker = searcher.semantics, searcher.reranker
        for models in confidence.WEIGHTS:
            searcher.semantics = semantics if models in ("both", "vectors") else None
            searcher.reranker = reranker if models in ("both", "reranker") else None
            observed[models] = []
            with patch("agent.deciding.is_answer", always), patch("agent.finding.is_answer", return_value=False):
                async for result in run_cases(cases, Agent(library), folder / "docs"):
                    observed[models].append((list(seen), result))
                    seen.clear()
    return observed


def fit(sets, names):
    rows = []
    for observations in sets:
        for seen, result in observations:
            if seen and seen[0] == seen[-1]:
                kind = "should refuse" if result.expect == "refuse" else "wrong passage" if result.wrong else "right"
                rows.append(([seen[0][name] for name in names], kind == "right", WEIGHT_OF[kind] / len(observations)))
    values, labels, weights = map(np.array, zip(*rows, strict=True))
    return LogisticRegression(C=600, fit_intercept=False, max_iter=1000).fit(values, labels, weights)


def right_and_wrong(observations, model, names, threshold):
    marks = []
    for seen, result in observations:
        sure = not seen or model.predict_proba([[s[name] for name in names] for s in seen])[:, 1].max() >= threshold
        marks.append((result.right, result.wrong) if sure else (result.expect == "refuse", False))
    return "{:.1f} / {:.1f}".format(*100 * np.mean(marks, axis=0))


def show(sets):
    for models, weights in confidence.WEIGHTS.items():
        names = list(weights)
        each = {name: observed[models] for name, observed in sets.items()}
        print(f'"{models}":', dict(zip(names, fit(each.values(), names).coef_[0].round(2).tolist(), strict=True)))
        held_out = {name: fit([o for n, o in each.items() if n != name], names) for name in each if len(each) > 1}
        for threshold in (0.35, 0.4, 0.45, 0.5, 0.55, 0.6) if held_out else ():
            figures = (f"{n} {right_and_wrong(each[n], model, names, threshold)}" for n, model in held_out.items())
            print(f"  right / wrong at {threshold:.2f}:", "; ".join(figures))


if __name__ == "__main__":
    sets = {}
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            sets[Path(argument).name] = asyncio.run(observe(Path(argument), Path(scratch)))
    show(sets)
