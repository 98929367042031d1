"""The unit that search returns."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from index.reading.content import Block, Kind

Span = tuple[int, int]


@dataclass(frozen=True)
class Passage:
    """A section, a clause or an FAQ entry. Its excerpts are what the models match."""

    position: int
    headings: tuple[str, ...]  # below the document's title
    blocks: tuple[Block, ...]
    excerpts: tuple[Span, ...]  # into `text`

    @cached_property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @cached_property
    def block_spans(self) -> tuple[Span, ...]:
        spans, start = [], 0
        for block in self.blocks:
            spans.append((start, start + len(block.text)))
            start += len(block.text) + 1
        return tuple(spans)

    def block_at(self, offset: int) -> int:
        return bisect_right(self.block_spans, offset, key=lambda span: span[0]) - 1

    def introducer(self, number: int) -> int | None:
        """The block that a list item or row depends on for its meaning: "You may resign at once if:"."""
        block = self.blocks[number]
        if block.kind not in (Kind.ITEM, Kind.ROW):
            return None
        for earlier in reversed(range(number)):
            other = self.blocks[earlier]
            if other.kind is Kind.ITEM and other.level < block.level:
                return earlier
            if other.kind is Kind.PARAGRAPH and not other.level:
                return earlier if block.kind is Kind.ITEM or other.text.endswith((":", "：")) else None
        return None


@dataclass(frozen=True)
class SplitDocument:
    title: str
    passages: tuple[Passage, ...]
