"""Tables without rules, whose columns show only in the alignment of their text."""

from collections.abc import Iterator
from itertools import pairwise

from index.reading.lines import ends_clause
from index.reading.pages.page import Line, Span
from index.reading.pages.ruled_tables import PlacedTable, cell_from
from index.reading.table_shape import Cell, figure_kind

Columns = list[tuple[float, float]]


def aligned_table(lines: list[Line], start: int, page: int, carried: Columns) -> tuple[PlacedTable, int] | None:
    """The table that begins at this line, and the line after it. `carried` are the columns of one it may continue."""
    if len(lines[start]) < 2:
        return None
    columns = _widened(carried, lines[start]) if carried else None
    needed = 1 if columns and len(columns) == len(carried) else 2
    columns = columns if columns and needed == 1 else _widened([], lines[start]) or []
    end = start + 1
    while end < len(lines) and _gap(lines[end - 1], lines[end]) < 2.2:
        wider = _widened(columns, lines[end])
        if not wider or (len(lines[end]) == 1 and _is_outside(lines, end, columns)):
            break
        columns, end = wider, end + 1
    body = lines[start:end]
    if len(columns) < 2 or sum(len(line) > 1 for line in body) < needed:
        return None
    rows = [[cell_from(_within(spans, column), page) for column in columns] for spans in _rows(body, columns)]
    return PlacedTable(rows, body[0][0].top, columns, ruled=False), end


def _gap(upper: Line, lower: Line) -> float:
    """In line heights."""
    return (lower[0].top - upper[0].bottom) / min(upper[0].height, lower[0].height)


def _widened(columns: Columns, line: Line) -> Columns | None:
    """The columns with this line in them, or None if it runs across two."""
    for span in line:
        touched = [column for column in columns if column[0] < span.right and span.left < column[1]]
        if len(touched) > 1:
            return None
        left, right = touched[0] if touched else (span.left, span.right)
        columns = [
            *(column for column in columns if column not in touched),
            (min(left, span.left), max(right, span.right)),
        ]
    return sorted(columns)


def _is_outside(lines: list[Line], at: int, columns: Columns) -> bool:
    """A lone span is the rest of a cell, or a label between rows, or else the text after the table."""
    span, before = lines[at][0], lines[at - 1]
    if span.size > max(other.size for other in before):
        return True
    if span.left > columns[0][1]:
        return _gap(before, lines[at]) > 0.8
    if at + 1 < len(lines) and len(lines[at + 1]) > 1 and _gap(before, lines[at]) < 1:
        return ends_clause(span.text)
    return _gap(before, lines[at]) > 0.35 or span.right > columns[0][1] + span.height


def _within(spans: list[Span], column: tuple[float, float]) -> list[Span]:
    return [span for span in spans if column[0] <= span.centre <= column[1]]


def _rows(lines: list[Line], columns: Columns) -> Iterator[list[Span]]:
    """Lines closer together than the table's rows are one row, and so is a line that only finishes cells."""
    gaps = [_gap(upper, lower) for upper, lower in pairwise(lines)]
    row = list(lines[0])
    for line, gap in zip(lines[1:], gaps, strict=True):
        occupied = [column for column in columns if _within(line, column)]
        clashes = any(_has_figure(_within(line, column)) and _within(row, column) for column in occupied)
        tight = gap < min(gaps) + 0.1 < min(0.5, max(gaps) - 0.1) or gap < -0.3
        finishes = line[0].text[0].islower() or occupied[0] != columns[0]
        is_whole = len(occupied) == len(columns) and not finishes and gap > -0.3 and _within(row, columns[0])
        if not clashes and not is_whole and (tight or (finishes and gap < 0.4)):
            row += line
        else:
            yield row
            row = list(line)
    yield row


def _has_figure(spans: list[Span]) -> bool:
    return any(figure_kind(Cell(span.text)) for span in spans)
