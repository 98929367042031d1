"""Chooses what the reranker reads. Its tokens are most of a question's time, so each has to earn its place."""

from collections.abc import Sequence
from dataclasses import dataclass

from index.reading.content import Kind
from index.search.model_input import excerpt_in_brief
from index.search.results import Hit
from index.splitting.passage import Passage
from index.splitting.sentences import size

_TOKENS = 900
_REACH = 3.0  # an excerpt whose fit is further behind the best hardly ever wins
_WINDOW_SIZE = 130  # with its neighbours an excerpt is judged better than alone
_FEWEST = 2


@dataclass(frozen=True)
class Reading:
    place: int  # of the hit
    excerpts: frozenset[int]  # the numbers of those that its verdict is for
    text: str


def worth_reading(hits: Sequence[Hit], question_size: float, share: float) -> list[Reading]:
    """The most promising excerpts, for as long as they have a chance and this share of the tokens lasts."""
    budget = share * _TOKENS
    fits = {(place, n): match.fit for place, hit in enumerate(hits) for n, match in enumerate(hit.matches)}
    floor = max(fits.values()) - _REACH
    readings: list[Reading] = []
    for place, number in sorted(fits, key=fits.__getitem__, reverse=True):
        judged = {n for reading in readings if reading.place == place for n in reading.excerpts}
        if number in judged:
            continue
        passage = hits[place].passage
        first, last = _window(passage, number)
        text = excerpt_in_brief(hits[place].stored, (passage.excerpts[first][0], passage.excerpts[last][1]))
        budget -= question_size + size(text)
        if len(readings) >= _FEWEST and (budget < 0 or fits[place, number] < floor):
            break
        readings.append(Reading(place, frozenset(range(first, last + 1)) - judged, text))
    return readings


def _window(passage: Passage, number: int) -> tuple[int, int]:
    """The first and last excerpt around this one. A table's row stands alone."""
    excerpts = passage.excerpts

    def fits(first: int, last: int) -> bool:
        return (
            first >= 0
            and last < len(excerpts)
            and size(passage.text[excerpts[first][0] : excerpts[last][1]]) <= _WINDOW_SIZE
            and all(passage.blocks[passage.block_at(excerpts[n][0])].kind is not Kind.ROW for n in (first, last))
        )

    first = last = number
    while fits(first - 1, last) or fits(first, last + 1):
        first -= fits(first - 1, last)
        last += fits(first, last + 1)
    return first, last
