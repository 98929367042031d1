"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from index.reading.content import Cause, Content, UnreadableError
from index.reading.decoding import decode_text
from index.reading.limits import MAX_CELLS, check_limit
from index.reading.table_shape import Cell, could_name_columns, filled, typed_cell
from index.reading.tables import table_blocks

_SEPARATORS = "\t;,|"  # in a tie the first wins, since commas also stand in sentences and numbers
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.I)
_KEPT_AS_TEXT = re.compile(r'="(.*)"')  # how exports protect leading zeros from Excel


def read_delimited(data: bytes) -> Content:
    text = decode_text(data)
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _agreeing_rows(text, candidate))
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    cells = 0
    for row in reader:
        rows.append(row)
        check_limit(cells := cells + len(row), MAX_CELLS, "cells")
    if rows.pop() != ["\0"]:  # the end mark was swallowed, and perhaps many rows with it
        raise UnreadableError(Cause.CORRUPT, f"a quotation mark in row {len(rows) + 1} is never closed")
    grid = [[typed_cell(_KEPT_AS_TEXT.sub(r"\1", value)) for value in row] for row in rows]
    return Content(tuple(table_blocks(grid)), warnings=_overlong_rows(grid, separator))


def _agreeing_rows(text: str, separator: str) -> int:
    """csv.Sniffer gives up on titles, empty rows and prose, so each separator is tried."""
    rows = islice(csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _overlong_rows(rows: list[list[Cell]], separator: str) -> tuple[str, ...]:
    usual = [length for length, _ in Counter(len(row) for row in rows if len(row) > 1).most_common(1)]
    named = max((len(row) for row in rows[:200] if could_name_columns(row)), default=MAX_CELLS)
    odd = [str(number) for number, row in enumerate(rows, 1) if filled(row[min([*usual, named]) :])]
    if not odd:
        return ()
    return (f"Row {', '.join(odd[:10])} has more values than the others: quote any value that contains {separator!r}.",)
