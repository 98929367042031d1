"""The unit that search returns."""

from dataclasses import dataclass
from functools import cached_property

from index.reading.content import Block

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


@dataclass(frozen=True)
class SplitDocument:
    title: str
    passages: tuple[Passage, ...]
