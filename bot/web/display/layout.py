"""Lays a document's passages out as headings, paragraphs and tables, with the quoted words marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from index.reading.content import Block, Kind
from index.splitting.outline import DIVISION
from index.splitting.passage import Passage, Span

Pieces = list[tuple[str, bool]]  # text, and whether it is marked
PAGE_CHARACTERS = 60_000


@dataclass
class Part:
    kind: Kind
    level: int = 0
    pieces: Pieces = field(default_factory=list)
    columns: tuple[str, ...] = ()
    rows: list[tuple[dict[str, str], bool]] = field(default_factory=list)  # cells by column, and whether it is marked
    is_quoted: bool = False  # the first part with a mark, to which the page scrolls


def paginate(passages: Sequence[Passage]) -> list[list[Passage]]:
    pages: list[list[Passage]] = [[]]
    filled = 0
    for passage in passages:
        if filled > PAGE_CHARACTERS:
            pages.append([])
            filled = 0
        pages[-1].append(passage)
        filled += len(passage.text)
    return pages


def lay_out(passages: Sequence[Passage], quoted: Passage | None, spans: Sequence[Span]) -> list[Part]:
    parts: list[Part] = []
    above: tuple[str, ...] = ()
    has_mark = False
    for passage in passages:
        for depth, heading in enumerate(passage.headings, 1):
            is_clause = DIVISION.match(heading) and passage.text.startswith(heading)  # its number is in its text
            if passage.headings[:depth] != above[:depth] and not is_clause:
                parts.append(Part(Kind.HEADING, depth, [(heading, False)]))
        above = passage.headings
        for block, (start, _) in zip(passage.blocks, passage.block_spans, strict=True):
            pieces = list(_pieces(block.text, start, spans if passage == quoted else ()))
            is_marked = any(marked for _, marked in pieces)
            _add(parts, block, pieces, is_marked)
            if is_marked and not has_mark:
                parts[-1].is_quoted = has_mark = True
    return parts


def _add(parts: list[Part], block: Block, pieces: Pieces, is_marked: bool) -> None:
    cells = dict(block.cells)
    if block.kind is not Kind.ROW:
        parts.append(Part(block.kind, block.level, pieces))
    elif not cells or "" in cells or len(cells) < len(block.cells):  # without distinct column names it is a line
        parts.append(Part(Kind.PARAGRAPH, 0, pieces))
    else:
        if not (parts and parts[-1].kind is Kind.ROW and cells.keys() <= set(parts[-1].columns)):
            parts.append(Part(Kind.ROW, columns=tuple(cells)))
        parts[-1].rows.append((cells, is_marked))


def _pieces(text: str, offset: int, spans: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    done = 0
    for start, end in sorted(spans):
        start, end = max(start - offset, done), min(end - offset, len(text))
        if start < end:
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:], False
