"""Drops passages that only repeat a better one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from index.search import terms
from index.search.results import Hit
from index.splitting.outline import DIVISION

_ALIKE = 0.85
# Two texts that differ in a figure, a date or a negation say different things, however alike they look.
_DECISIVE = re.compile(
    r"""\d+(?:[.,]\d+)* | [零一二两三四五六七八九十百千万半]+ | [不未无非]
      | \b(?:not?|non|never|cannot|un\w+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty)\b
      | \b(?:january|february|march|april|may|june|july|august|september|october|november|december|\w+day|must)\b
      | [$€£¥] | n't""",
    re.VERBOSE,
)


class Wording:
    def __init__(self, text: str) -> None:
        self._text = terms.normalise(DIVISION.sub("", text, count=1))
        self._decisive = _DECISIVE.findall(self._text)

    def likeness(self, other: "Wording") -> float:
        return len(self._shingles & other._shingles) / len(self._shingles | other._shingles)

    def repeats(self, other: "Wording", likeness: float) -> bool:
        return self._decisive == other._decisive and self.likeness(other) >= likeness

    @cached_property
    def _shingles(self) -> set[str]:
        letters = re.sub(r"\W", "", self._text)
        return {letters[start : start + 4] for start in range(max(1, len(letters) - 3))}


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    kept: dict[Wording, Hit] = {}
    for hit in hits:
        mark = Wording(hit.passage.text)
        if original := next((other for other in kept if mark.repeats(other, _ALIKE)), None):
            kept[original] = replace(kept[original], copies=(*kept[original].copies, hit.stored))
        else:
            kept[mark] = hit
    return list(kept.values())
