"""A version's sections and sentences, known by their words alone, whatever their formatting and numbers."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from index.reading.content import Block, Kind
from index.search.terms import normalise
from index.splitting.outline import DIVISION, NUMERAL
from index.splitting.passage import Passage, Span
from index.splitting.sentences import sentences

_POINT = rf"[(（](?:{NUMERAL}|[a-zA-Z]|[ivxIVX]+)[)）]|[一二三四五六七八九十]{{1,3}}、|[①-⑳•◦▪·]"
_MARKER = re.compile(rf"(?:{_POINT}|(?:\d+(?:\.\d+)*|[a-zA-Z]|[ivxIVX]+)(?:[、．)）]|\.(?!\d)))\s*")
_DECIMAL = re.compile(r"^\d+(?:\.\d+)*\.?\s+")
_REFERENCE = re.compile(rf"第\s?{NUMERAL}\s?[章节条款项]|(?:\b(?:article|section|clause|chapter) |§ ?)\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_WORD = re.compile(r"(?:(?<![\w%])-)?\d+(?:[.,:]\d+)*|[一-鿿]|[^\W\d_一-鿿]+|[$€£¥₹%‰<>≤≥=+×✓✔✗✘☐☑☒✅❌]")


@dataclass(frozen=True)
class Section:
    id: int  # that of its first passage
    headings: tuple[str, ...]
    passages: dict[int, Passage]

    @cached_property
    def sentences(self) -> dict[str, str]:
        """Each one's text, by its words."""
        return {words: text for passage in self.passages.values() for words, text, _ in _sentences(passage)}

    @cached_property
    def name(self) -> tuple[str, ...]:
        return tuple(words_of(_DECIMAL.sub("", _unmarked(heading))) for heading in self.headings)

    def holds(self, other: "Section") -> bool:
        """Whether the other is this one or stands under it."""
        return other.headings[: len(self.headings) or 1] == self.headings


def sections_of(passages: Iterable[tuple[int, Passage]]) -> list[Section]:
    runs = ((headings, dict(run)) for headings, run in groupby(passages, lambda each: each[1].headings))
    return [Section(next(iter(run)), headings, run) for headings, run in runs]


def quoted(passage: Passage, spans: Sequence[Span]) -> set[str]:
    """The words of each sentence that the spans touch; without spans, of all."""
    return {
        words
        for words, _, (start, end) in _sentences(passage)
        if not spans or any(start < last and first < end for first, last in spans)
    }


def words_of(text: str) -> str:
    return " ".join(_WORD.findall(_THOUSANDS.sub("", _REFERENCE.sub(" ", normalise(text)))))


def _sentences(passage: Passage) -> Iterator[tuple[str, str, Span]]:
    for block, (start, end) in zip(passage.blocks, passage.block_spans, strict=True):
        if block.cells:  # the order of columns is formatting
            yield " ".join(sorted(words_of(" ".join(cell)) for cell in block.cells)), block.text, (start, end)
            continue
        text = _without_number(block, passage)
        offset = end - len(text)
        for first, last in sentences(text, math.inf):
            if words := words_of(text[first:last]):
                yield words, text[first:last], (offset + first, offset + last)


def _without_number(block: Block, passage: Passage) -> str:
    if block.kind is Kind.ITEM:
        return _unmarked(block.text)
    label = passage.headings[-1] if passage.headings else ""
    is_number = DIVISION.fullmatch(label) or _MARKER.fullmatch(label) or _DECIMAL.fullmatch(f"{label} ")
    if is_number and block is passage.blocks[0]:
        return block.text.removeprefix(label)
    return re.sub(r"^\d{1,2}\. ", "", block.text)  # a heading with nothing under it is kept as a paragraph


def _unmarked(text: str) -> str:
    return text[marker.end() :] if (marker := _MARKER.match(text)) else text
