"""Sentence boundaries and sizes in English and Chinese, without a model."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from index.splitting.passage import Span

T = TypeVar("T")

_WIDE = re.compile(r"[\u2e80-\U0010ffff]")
_SENTENCE_END = re.compile(
    r"""[。！？]+[”’」』）)]*
      | (?<![.!?])[.!?]++["”’)\]]*+(?=\s+[^\sa-z])
      | [!?](?=[一-鿿])""",
    re.VERBOSE,
)
_NOT_AN_END = re.compile(
    r"""(?: \b(?:[A-Za-z]|Mr|Mrs|Ms|Dr|Prof|St|No|Art|Sec|Fig|vs|approx|incl|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)
          | ^[\d.]+ | ^[ivx]+ ) \.$""",
    re.VERBOSE,
)
# Where to cut a sentence that is too long, best first. The last always succeeds.
_SEAMS = tuple(re.compile(seam, re.DOTALL) for seam in (r"；|;\s|\n", r"[，：]|[,:]\s", r"[、\s]", r".{1,16}"))


def size(text: str) -> float:
    """Roughly the tokens that a model reads: one for a Chinese character, one for four of any other."""
    return len(text) / 4 if text.isascii() else len(text) / 4 + 0.75 * len(_WIDE.findall(text))


def sentences(text: str, limit: float) -> list[Span]:
    """Every sentence's span. One above the limit comes in pieces."""
    ends = (
        match.end()
        for match in _SENTENCE_END.finditer(text)
        if not _NOT_AN_END.search(text, max(0, match.end() - 10), match.end())
    )
    return [piece for span in _between(text, (0, len(text)), ends) for piece in pieces(text, span, limit)]


def pieces(text: str, span: Span, limit: float, seam: int = 0) -> list[Span]:
    if size(text[slice(*span)]) <= limit:
        return [span]
    ends = (match.end() for match in _SEAMS[seam].finditer(text, *span))
    parts = [piece for part in _between(text, span, ends) for piece in pieces(text, part, limit, seam + 1)]
    return join_spans(text, parts, limit)


def join_spans(text: str, spans: Iterable[Span], limit: float) -> list[Span]:
    """Neighbours joined for as long as they fit the limit."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and size(text[joined[-1][0] : end]) <= limit:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def pack(items: Iterable[T], weigh: Callable[[T], float], limit: float) -> Iterator[list[T]]:
    """Consecutive items in groups within the limit. An item above it stands alone."""
    group: list[T] = []
    total = 0.0
    for item in items:
        weight = weigh(item)
        if group and total + weight > limit:
            yield group
            group, total = [], 0.0
        group.append(item)
        total += weight
    if group:
        yield group


def _between(text: str, span: Span, ends: Iterable[int]) -> Iterator[Span]:
    start = span[0]
    for end in (*ends, span[1]):
        part = text[start:end]
        if stripped := part.strip():
            first = end - len(part.lstrip())
            yield first, first + len(stripped)
        start = end
