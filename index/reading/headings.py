"""Headings that a file implies without ranking them. They carry these levels until `rank_headings` has run."""

from collections.abc import Sequence
from dataclasses import replace

from index.reading.content import Block, Kind
from index.reading.lines import text_block

LONE_LINE = 11  # a line that stands out by being bold or short
TABLE_TITLE = 12
TABLE_GROUP = 13
QUESTION = 14


def rank_headings(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Ranks each implied heading below the heading that it stands under. One that heads nothing is text."""
    ranked: list[Block] = []
    above: list[tuple[int, int]] = []  # the open headings: level as read, and rank
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind is not Kind.HEADING:
            ranked.append(block)
            continue
        implied = block.level >= LONE_LINE
        if implied and (following is None or (following.kind is Kind.HEADING and following.level <= block.level)):
            ranked.append(replace(text_block(block.text), page=block.page))
            continue
        while above and above[-1][0] >= block.level:
            above.pop()
        rank = (above[-1][1] + 1 if above else 1) if implied else block.level
        above.append((block.level, rank))
        ranked.append(replace(block, level=rank))
    return tuple(ranked)
