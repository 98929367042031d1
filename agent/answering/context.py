"""The passages that a reply reports as found: five, within about 2,000 tokens."""

from collections.abc import Sequence
from itertools import zip_longest

from index.search.results import Hit, Results
from index.splitting.sentences import size

_PASSAGES = 5
_TOKENS = 2000
_REACH = 6.0  # a passage further behind the best than this adds nothing


def context(searches: Sequence[Results]) -> list[list[Hit]]:
    """Each of the best hits, followed by the runners-up from the same chapter or section while there is room.

    Clauses are short and lean on their neighbours, so five of them alone would leave most of the room unused.
    """
    rows = zip_longest(*(results.hits for results in searches))
    hits = list({hit.stored.id: hit for row in rows for hit in row if hit}.values())
    groups = [[hit] for hit in hits[:_PASSAGES]]
    room = _TOKENS - sum(size(text_with_heading(hit)) for hit in hits[:_PASSAGES])
    for hit in hits[_PASSAGES:]:
        group = next((group for group in reversed(groups) if _parent(group[0]) == _parent(hit)), None)
        cost = size(text_with_heading(hit))
        if group and cost <= room and hit.best.score >= hits[0].best.score - _REACH:
            group.append(hit)
            room -= cost
    return groups


def text_with_heading(hit: Hit) -> str:
    heading, text = "".join(hit.passage.headings[-1:]), hit.passage.text
    return text if text.startswith(heading) else f"{heading}\n{text}"


def _parent(hit: Hit) -> tuple[int, tuple[str, ...]]:
    return hit.document.id, hit.passage.headings[:-1]
