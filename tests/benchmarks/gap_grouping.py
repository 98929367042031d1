"""How well gaps are grouped, with the default embedder and without. Run: python -m tests.benchmarks.gap_grouping

The questions are in gap_questions.toml. The figures are means over orders of arrival.
"""

import random
import tomllib
from collections import namedtuple
from itertools import combinations
from pathlib import Path

import numpy as np

from bot.hr.gaps import grouping
from index.models.choice import ModelChoice
from index.models.loading import load_embedder

ORDERS = 10
Asked = namedtuple("Asked", "turn_id question label")


def main():
    embedder = load_embedder(ModelChoice())
    probes = embedder.embed_queries(grouping._PROBES)
    for name, groups in tomllib.loads(Path(__file__).with_name("gap_questions.toml").read_text("utf-8")).items():
        labelled = [(text, label) for label, group in enumerate(groups) for text in group]
        asked = [Asked(number, *each) for number, each in enumerate(labelled, 1)]
        vectors = embedder.embed_queries([each.question for each in asked])
        alike = sum(one.label == other.label for one, other in combinations(asked, 2))
        orders = [random.Random(seed).sample(range(len(asked)), len(asked)) for seed in range(ORDERS)]
        for way in ("by meaning", "by words"):
            counts = [
                joined(
                    [asked[at] for at in order], np.vstack([probes, vectors[order]]) if way == "by meaning" else None
                )
                for order in orders
            ]
            right, wrong = np.mean(counts, axis=0)
            print(f"{name}, {way}: {len(asked)} questions; {right:.1f} of {alike} like pairs, and {wrong:.1f} unlike")


def joined(asked, vectors):
    """The like and the unlike pairs that end up in one group."""
    group, _ = grouping._assign(asked, [], vectors, "")
    pairs = [a.label == b.label for a, b in combinations(asked, 2) if group[a.turn_id] == group[b.turn_id]]
    return pairs.count(True), pairs.count(False)


if __name__ == "__main__":
    main()
