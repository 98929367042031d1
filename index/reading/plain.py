"""Plain text, whose structure shows only in its layout."""

import re
from collections.abc import Iterator
from dataclasses import replace

from index.reading.content import Block, Content, Kind
from index.reading.decoding import decode_text
from index.reading.front_matter import declared_title, split_front_matter
from index.reading.headings import LONE_LINE
from index.reading.lines import could_be_title, ends_clause, has_marker, join_wrapped, text_block, tidy, width
from index.reading.table_shape import Cell
from index.reading.tables import table_blocks

_RULE = re.compile(r"\s*([-=~_*])\1{2,}\s*")
_HASHES = re.compile(r"(#{1,6})\s+(\S.*)")
_LABELLED_VALUE = re.compile(r"[^:：]{1,30}(?:: |：)\s*\S")
_WRAP_WIDTHS = range(50, 133)


def read_plain(data: bytes) -> Content:
    properties, text = split_front_matter(decode_text(data))
    blocks = [block for group in re.split(r"\n\s*\n", text) for block in _group_blocks(group)]
    return Content(tuple(blocks), declared_title(properties), properties)


def _group_blocks(group: str) -> Iterator[Block]:
    """The blocks of the lines between two empty ones."""
    lines = [line.rstrip() for line in group.split("\n") if tidy(line)]
    pending: list[str] = []
    for line in lines:
        if rule := _RULE.fullmatch(line):
            title = tidy(pending.pop()) if pending and could_be_title(pending[-1]) else None
            heading = Block(Kind.HEADING, title, 1 if rule[1] == "=" else 2) if title else None
        elif hashes := _HASHES.match(line):
            heading = Block(Kind.HEADING, tidy(hashes[2]), len(hashes[1]))
        else:
            pending.append(line)
            continue
        yield from _body_blocks(pending)
        pending = []
        if heading:
            yield heading
    yield from _body_blocks(pending)


def _body_blocks(lines: list[str]) -> Iterator[Block]:
    if len(lines) > 1 and all("\t" in line.strip() and not has_marker(tidy(line)) for line in lines):
        yield from table_blocks([[Cell(tidy(value)) for value in line.split("\t")] for line in lines])
        return
    if len(lines) > 1 and all(line.startswith("|") for line in lines):
        rows = (line.strip("|").split("|") for line in lines if line.strip("|-: "))
        yield from table_blocks([[Cell(tidy(value)) for value in row] for row in rows])
        return
    runs = _unwrap(lines)
    indents: list[int] = []
    for position, run in enumerate(runs):
        for text in join_wrapped(run):
            block = text_block(text)
            if block.kind is Kind.ITEM:
                indent = len(run[0]) - len(run[0].lstrip())
                indents = [*(outer for outer in indents if outer < indent), indent]
                yield replace(block, level=len(indents))
            elif len(run) == 1 and _introduces(runs, position):
                yield Block(Kind.HEADING, text, LONE_LINE)
            else:
                yield block


def _unwrap(lines: list[str]) -> list[list[str]]:
    """A line runs on if the next one's first word would not have fitted on it, or plainly continues it."""
    margin = max(map(width, lines), default=0)
    runs: list[list[str]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        start = line.lstrip()
        word = min(width(start.split()[0]), 20) if start[0].isascii() else 2
        full = margin in _WRAP_WIDTHS and width(previous) + word >= 0.9 * margin
        unfinished = not ends_clause(previous) and (start[0].islower() or previous.endswith((",", "，", "、")))
        listed = has_marker(start) and runs and len(join_wrapped([runs[-1][0], previous, line])) > 1
        labelled = _LABELLED_VALUE.match(start) and _LABELLED_VALUE.match(previous.lstrip())
        if runs and (full or unfinished) and not listed and not labelled:
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _introduces(runs: list[list[str]], position: int) -> bool:
    text = tidy(runs[position][0])
    if not could_be_title(text) or has_marker(text) or text[0].islower() or not any(map(str.isalpha, text)):
        return False
    if text.endswith(("?", "？")):
        return True
    if ends_clause(text) or (position > 0 and not runs[position - 1][-1].endswith(tuple(".。!！"))):
        return False
    if position + 1 == len(runs):
        return position == 0 and not _LABELLED_VALUE.match(text)
    following = tidy(" ".join(runs[position + 1]))  # a run of short lines is a list or an address
    return not could_be_title(following) or (not _LABELLED_VALUE.match(text) and has_marker(following))
