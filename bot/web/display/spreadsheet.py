"""CSV in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# What a spreadsheet would take for a formula, or turn into a number or a date ("007", "1-2", "1e5").
_MISTAKEN = re.compile(r"[\s\ufeff]*[-=+@＝＋－＠]|[\t\r\n]|\s*[.(]?\d[\d\s.,:/eE%+)-]*$")


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte order mark, without which Excel garbles Chinese."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _MISTAKEN.match(value) else value
