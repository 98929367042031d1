"""Finds a model's quote in a passage, word for word. What is shown is then always the passage's own text."""

import math
import re
import unicodedata
from collections.abc import Sequence

from agent.answering.quoting import joined
from index.reading.content import Kind
from index.splitting.passage import Passage, Span
from index.splitting.sentences import sentences

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u2e80-\U0010ffff]+|[^\W_]|[$€£¥￥%％]")
_GAP = re.compile(r"…+|\.{3,}")
_MARKER = re.compile(r"^(?:•|\d{1,2}[.)、](?!\d)|[（(]\w{1,3}[)）]|第\w{1,6}条(?=\s)|[A答][:：])\s*", re.MULTILINE)


def words(text: str) -> list[str]:
    """Without case, punctuation, spacing and the marks of a list."""
    return [word for word, _ in _placed_words(text)]


def holds(text: str, part: str) -> bool:
    wanted = words(part)
    return bool(wanted) and _find(wanted, words(text), 0) is not None


def locate(quote: str, passage: Passage) -> list[Span]:
    """The whole sentences or rows that hold it; none if it is not there. It may skip text with "…"."""
    placed = _placed_words(passage.text)
    held, heading = [word for word, _ in placed], words("".join(passage.headings[-1:]))
    spans, position = [], 0
    for wanted in filter(None, map(words, _GAP.split(quote))):
        start = _find(wanted, held, position)
        if start is None and heading and wanted[: len(heading)] == heading:
            if not (wanted := wanted[len(heading) :]):
                continue
            start = _find(wanted, held, position)
        if start is None:
            return []
        position = start + len(wanted)
        spans.append((placed[start][1][0], placed[position - 1][1][1]))
    whole = (unit for unit in statements(passage) if any(unit[0] < end and start < unit[1] for start, end in spans))
    return joined(passage, whole)


def statements(passage: Passage) -> list[Span]:
    """Its sentences and rows."""
    return [
        (start + first, start + last)
        for block, (start, end) in zip(passage.blocks, passage.block_spans, strict=True)
        for first, last in ([(0, end - start)] if block.kind is Kind.ROW else sentences(block.text, math.inf))
    ]


def _placed_words(text: str) -> list[tuple[str, Span]]:
    unmarked = _MARKER.sub(lambda marker: " " * len(marker[0]), text)
    return [(unicodedata.normalize("NFKC", word[0]).casefold(), word.span()) for word in _WORD.finditer(unmarked)]


def _find(wanted: Sequence[str], held: Sequence[str], start: int) -> int | None:
    places = range(start, len(held) - len(wanted) + 1)
    return next((at for at in places if held[at] == wanted[0] and held[at : at + len(wanted)] == wanted), None)
