"""Whether one text stands in another, whatever the markup, case and spacing."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

_SHARE_OF_RUNS = 0.7
_FIRST_WIDE_CHARACTER = "\u2e80"
_BREAK = re.compile(r"[\n…;；。！？]|[.!?]\s")
_WORD = re.compile(r"\d+(?:\.\d+)?|[a-z]+|[^\W_]")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3})")


class Text:
    """A text prepared for many look-ups."""

    def __init__(self, text: str) -> None:
        self._letters = letters(text)
        self._words = _words(text)

    @classmethod
    def opening(cls, texts: Iterable[str], tokens: int) -> "Text":
        """As much of the texts as fits, at one token for a Chinese character and a quarter for any other."""
        joined = " ".join(word for text in texts for word in text.split())
        quarters = list(accumulate(4 if character >= _FIRST_WIDE_CHARACTER else 1 for character in joined))
        return cls(joined[: bisect_right(quarters, 4 * tokens)])

    def holds(self, evidence: str) -> bool:
        """Lenient, since a label may span a link or a table's cells: most of its short runs must be here."""
        wanted = letters(evidence)
        width = min(len(wanted), 12 if wanted.isascii() else 5)
        present = [wanted[end - width : end] in self._letters for end in range(width, len(wanted) + 1)]
        return sum(present) >= _SHARE_OF_RUNS * len(present)

    def holds_verbatim(self, quote: str) -> bool:
        """Strict: a quote may skip sentences and cells, but must not change a word or a number."""
        parts = list(filter(letters, _BREAK.split(quote)))
        return bool(parts) and all(map(self.states, parts))

    def states(self, fact: str) -> bool:
        """By whole words, so that "5 days" is not found in "15 days"."""
        return _words(fact) in self._words


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", _folded(text))


def _words(text: str) -> str:
    """Every word, number and Chinese character between spaces."""
    return " ".join(["", *_WORD.findall(_THOUSANDS_MARK.sub("", _folded(text))), ""])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
