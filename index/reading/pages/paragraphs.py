"""A column's lines to paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from index.reading.content import Block, Kind
from index.reading.headings import LONE_LINE
from index.reading.lines import could_be_title, ends_clause, has_marker, join_wrapped, text_block, tidy, width
from index.reading.pages.page import Page, Span
from index.reading.pages.reading_order import TextColumn

_BROKEN_WORD = re.compile(r"([A-Za-z]+)[-\xad]\n([A-Za-z]+)")
_HYPHENATED_PREFIXES = {"self", "non", "part", "full", "half", "well", "long", "short", "one", "two", "three", "cross"}


class Typography:
    """What is usual in a document: the size and spacing of its lines, and how it spells its words."""

    def __init__(self, pages: list[Page]) -> None:
        spans = [span for page in pages for span in page.spans]
        sizes: Counter[float] = Counter()
        for span in spans:
            sizes[span.size] += width(span.text) if span.size else 0
        self.body_size = max(sizes, key=sizes.__getitem__, default=0)
        self._heading_sizes = sorted((size for size in sizes if size > 1.12 * self.body_size), reverse=True)
        self._words = set(re.findall(r"[a-z]+(?:-[a-z]+)?\b(?!-\n)", "\n".join(span.text for span in spans).lower()))
        self._mostly_bold = 2 * sum(span.bold for span in spans) > len(spans) > 10
        pitches = sorted(
            pitch
            for upper, lower in pairwise(spans)
            if width(upper.text) > 40 and 0.7 < (pitch := (lower.middle - upper.middle) / upper.height) < 3
        )
        self._pitch = pitches[len(pitches) // 3] if len(pitches) > 1 else 1.3

    def blocks(self, column: TextColumn, page: int) -> Iterator[Block]:
        indents: list[float] = []
        for lines in self._paragraphs(column):
            first = lines[0]
            text = _BROKEN_WORD.sub(self._mend, "\n".join(span.text for span in lines))
            text = re.sub(r"(?<=\w-)\n", "", text)
            if (level := self._heading_level(first)) and could_be_title(title := tidy(text)) and title.strip("•- "):
                yield Block(Kind.HEADING, title, level, page)
                continue
            for block in map(text_block, join_wrapped(text.split("\n"))):
                if block.kind is Kind.ITEM:
                    indents = [*(outer for outer in indents if outer < first.left - first.height / 2), first.left]
                else:
                    indents = []
                yield replace(block, level=len(indents), page=page)

    def _heading_level(self, line: Span) -> int:
        if line.text.startswith("•") or not any(map(str.isalpha, line.text)):
            return 0
        if line.size in self._heading_sizes:
            return min(self._heading_sizes.index(line.size) + 1, LONE_LINE - 1)
        return LONE_LINE if line.bold and not self._mostly_bold and not 0 < line.size < self.body_size else 0

    def _paragraphs(self, column: TextColumn) -> Iterator[list[Span]]:
        lines = [column.lines[0]]
        for line in column.lines[1:]:
            if self._continues(lines, line, column.margin):
                lines.append(line)
            else:
                yield lines
                lines = [line]
        yield lines

    def _continues(self, lines: list[Span], line: Span, margin: float) -> bool:
        last = lines[-1]
        em = max(last.height, line.height)
        pitch = (line.middle - last.middle) / em
        close = pitch <= max(1.22 * self._pitch, 1.3) + 0.2 * (not line.size)
        unfinished = not ends_clause(last.text) and not has_marker(line.text)
        if close and unfinished and line.text[0].islower() and last.size not in self._heading_sizes:
            return True
        word = len(line.text.split()[0]) if line.text[0].isascii() else 3
        full = last.right + (word + 1) * (line.right - line.left) / len(line.text) + em > margin
        spaced_out = pitch < 2.4 and full and unfinished and width(last.text) > 50 and line.bold == last.bold
        if abs(line.size - last.size) > 0.1 * last.size or not (close or spaced_out):
            return False
        if self._heading_level(lines[0]) and all(span.bold == line.bold for span in lines):
            return not has_marker(line.text) and (full or line.size in self._heading_sizes)
        if has_marker(line.text) and len(join_wrapped([lines[0].text, last.text, line.text])) > 1:
            return False
        indented = line.left > last.left + 0.8 * em and not (len(lines) == 1 and has_marker(last.text))
        return full and width(last.text) > 20 and not (ends_clause(last.text) and (indented or line.bold > last.bold))

    def _mend(self, parts: re.Match[str]) -> str:
        """Tells "part-time" from "em-ployee" by the document's other words."""
        head, tail = parts[1].lower(), parts[2].lower()
        compound = f"{head}-{tail}" in self._words or head in _HYPHENATED_PREFIXES or parts[2][0].isupper()
        compound = compound or (head in self._words and len(head) > 3)
        return parts[1] + ("-" if compound and head + tail not in self._words else "") + parts[2]

    def rejoin(self, before: Block, after: Block) -> list[Block]:
        """Finishes a sentence that a page or column break cut. What follows it keeps its own page."""
        is_text = before.kind in (Kind.PARAGRAPH, Kind.ITEM) and after.kind is Kind.PARAGRAPH
        if not is_text or ends_clause(before.text) or has_marker(after.text):
            return [before, after]
        if not after.text[0].islower() and (width(before.text) < 60 or could_be_title(after.text)):
            return [before, after]
        end = re.search(r"[。！？]|[.!?](?= [A-Z])|$", after.text)
        cut = end.end() if end else len(after.text)
        text = tidy(_BROKEN_WORD.sub(self._mend, f"{before.text}\n{after.text[:cut]}"))
        rest = after.text[cut:].strip()
        return [replace(before, text=text), *([replace(after, text=rest, level=before.level)] if rest else [])]
