"""A grid of cells to blocks, for every format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from index.reading.content import Block, Kind
from index.reading.headings import QUESTION, TABLE_GROUP, TABLE_TITLE
from index.reading.limits import MAX_CELLS, check_limit
from index.reading.lines import could_be_title
from index.reading.table_shape import (
    EMPTY,
    Cell,
    Row,
    borders,
    column_names,
    could_name_columns,
    figure_kind,
    filled,
    header_height,
    is_form,
    is_marked,
    question_and_answer,
    renames_columns,
)


def table_blocks(grid: Sequence[Row]) -> list[Block]:
    """Rows with their column names. The grid may be ragged, and hold several tables with titles and notes."""
    columns = max(map(len, grid), default=0)
    check_limit(columns * len(grid), MAX_CELLS, "cells in one table")
    rows = [[*row, *[EMPTY] * (columns - len(row))] for row in grid]
    return [block for stack in _stacked(rows) for table in _side_by_side(stack) for block in _one_table(table)]


def row_block(pairs: Sequence[tuple[str, str]]) -> Block:
    text = "; ".join(f"{name}: {value}" if name else value for name, value in pairs)
    return Block(Kind.ROW, text, cells=tuple(pairs))


def _regions(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Runs of rows between empty rows and titles that span the table."""
    region: list[Row] = []
    for row in rows:
        cells = filled(row)
        if region and (not cells or (len(row) > 1 and row[0] is row[-1] and row[0].text)):
            yield region
            region = []
        if cells:
            region.append(row)
    if region:
        yield region


def _stacked(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """A region is a table of its own only if it starts with a new header."""
    table: list[Row] = []
    table_data: list[Row] = []
    for region in _regions(rows):
        data = [row for row in region if len(filled(row)) > 1]
        if table_data and len(data) > 1 and _starts_table(data[0], data[1], table_data):
            end = next(at for at in range(len(table), 0, -1) if table[at - 1] is table_data[-1])
            yield table[:end]
            table, table_data = table[end:], []
        table += region
        table_data += data
    if table:
        yield table


def _starts_table(row: Row, below: Row, table: Sequence[Row]) -> bool:
    if not could_name_columns(row):
        return False
    if borders(row) != borders(table[0]) and borders(row) != borders(table[-1]) and borders(row) <= borders(below):
        return True
    if len(table) == 1:
        return False
    if (is_marked(row) and not is_marked(below)) or question_and_answer([cell.text for cell in row]):
        return True
    if any(cell.text and not any(old[at].text for old in table) for at, cell in enumerate(row)):
        return True
    figures_above = [at for at, cell in enumerate(table[-1]) if figure_kind(cell)]
    if figures_above:
        return any(row[at].text for at in figures_above) or not any(below[at].text for at in figures_above)
    return any(map(figure_kind, below)) and not any(figure_kind(cell) for old in table[1:] for cell in old)


def _side_by_side(rows: Sequence[Row]) -> list[list[Row]]:
    """Drops empty columns. One parts two tables only if the right one runs on alone or repeats a column's name."""
    used = [any(row[at].text for row in rows) for at in range(len(rows[0]))]
    spans = [list(span) for is_used, span in groupby(range(len(used)), used.__getitem__) if is_used]

    def cut(span: Sequence[int]) -> list[Row]:
        return [part for row in rows if filled(part := [row[at] for at in span])]

    if len(spans) > 1 and all(len(span) > 1 for span in spans):
        data = [[n for n, row in enumerate(rows) if len(filled([row[at] for at in span])) > 1] for span in spans]
        if all(data):
            names = {rows[numbers[0]][span[0]].text for numbers, span in zip(data, spans, strict=True)}
            if len(names) < len(spans) or any(numbers[-1] > data[0][-1] for numbers in data):
                return [cut(span) for span in spans]
    return [cut([at for span in spans for at in span])]


def _one_table(rows: Sequence[Row]) -> Iterator[Block]:
    for row, blocks in _read_rows(rows):
        page = max((cell.page for cell in row if cell.page), default=None)
        yield from (replace(block, page=page) for block in blocks) if page else blocks


def _read_rows(rows: Sequence[Row]) -> Iterator[tuple[Row, Iterable[Block]]]:
    start = _first_table_row(rows)
    for position, row in enumerate(rows[:start]):
        yield row, _loose_row(row, TABLE_TITLE if position == 0 and start < len(rows) else None)
    rows = rows[start:]
    if not rows:
        return
    if not question_and_answer([cell.text for cell in rows[0]]) and is_form(rows):
        for row in rows:
            pairs = [_named(name, value) for name, value in zip(row[::2], row[1::2], strict=True)]
            yield row, [row_block([pair for pair in dict.fromkeys(pairs) if pair[1]])]
        return
    height = header_height(rows)
    names = column_names(rows[:height]) if height else [""] * len(rows[0])
    faq = question_and_answer(names)
    headers = [[cell.text for cell in row] for row in rows[:height]]
    data = [row for row in rows[height:] if [cell.text for cell in row] not in headers]
    if not data:
        yield rows[0], [row_block([("", name) for name in names if name])]
    for above, row, below in zip([rows[0], *data], data, [*data[1:], None], strict=False):
        if height and below and renames_columns(rows[0], above, row, below):
            names = column_names([row])
        elif row[0].text and len(filled(row)) == 1 and (row[0] is row[1] or not could_be_title(row[0].text)):
            yield row, _loose_row(row, TABLE_GROUP)
        elif faq and row[faq[0]].text and row[faq[1]].text:
            yield row, _faq_entry(names, row, *faq)
        else:
            yield row, [row_block(_pairs(names, row))]


def _first_table_row(rows: Sequence[Row]) -> int:
    """Skips titles, and notes such as "Exported: | 1 May" above a wider header."""
    for position, row in enumerate(rows):
        cells, below = filled(row), rows[position + 1 : position + 2]
        if len(cells) == 1:
            if not row[0].text and below and len(filled(below[0])) > 1 and (len(row) == 2 or row[-1] is row[-2]):
                return position  # a header with an empty corner
            continue
        if len(cells) == 2 and len(row) > 2 and row[0].text and row[1].text and not any(c.text for c in row[2:]):
            wider = next((later for later in rows[position + 1 : position + 6] if len(filled(later)) > 2), None)
            if wider and wider[0].text and could_name_columns(wider) and not is_marked(row):
                continue
        return position
    return len(rows)


def _loose_row(row: Row, heading_level: int | None) -> Sequence[Block]:
    cells = filled(row)
    if len(cells) > 1:
        return [row_block([_named(*cells)])]
    is_comment = cells[0].text.startswith(("#", "//", "```"))  # as exports begin: "# Exported: 1 May"
    if heading_level and could_be_title(cells[0].text) and len(cells[0].blocks) < 2 and not is_comment:
        return [Block(Kind.HEADING, cells[0].text, heading_level)]
    return cells[0].blocks or [Block(Kind.PARAGRAPH, cells[0].text)]


def _named(name: Cell, value: Cell) -> tuple[str, str]:
    if name is value or not value.text:
        return "", name.text
    return name.text.rstrip(":： "), value.text


def _pairs(names: Sequence[str], row: Row) -> list[tuple[str, str]]:
    """A merged cell counts once if its columns have one name, or if it holds prose."""
    pairs: list[tuple[str, str]] = []
    for cell, places in groupby(zip(names, row, strict=True), key=lambda place: place[1]):
        own = list(dict.fromkeys(name for name, _ in places))
        if len(own) > 1 and not could_be_title(cell.text):
            own = [" / ".join(filter(None, own))]
        pairs += [(name, cell.text) for name in own if cell.text]
    return pairs


def _faq_entry(names: Sequence[str], row: Row, question: int, answer: int) -> Iterator[Block]:
    yield Block(Kind.HEADING, row[question].text, QUESTION)
    paragraphs = row[answer].blocks
    if len(paragraphs) > 1 and all(block.kind is not Kind.HEADING for block in paragraphs):
        yield from paragraphs
    else:
        yield Block(Kind.PARAGRAPH, row[answer].text)
    if others := _pairs(names, [EMPTY if at in (question, answer) else cell for at, cell in enumerate(row)]):
        yield row_block(others)
