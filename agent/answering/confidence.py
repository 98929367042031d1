"""How likely it is that a hit answers the question."""

from index.search.results import Hit, Results


def confidence(hit: Hit, results: Results) -> float:
    return 1.0 if (hit.best.verdict or 0) > 0.6 else 0.0
