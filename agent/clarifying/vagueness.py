"""Questions too vague to answer."""

from index.search.results import Results


def topics_to_offer(results: Results) -> list[str] | None:
    return None
