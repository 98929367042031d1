"""Puts a page's text in the order in which it is read: column by column, with tables in their places."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from index.reading.lines import ends_clause, has_marker, width
from index.reading.pages.aligned_tables import Columns, aligned_table
from index.reading.pages.page import Line, Page, Span, into_lines, joined
from index.reading.pages.ruled_tables import PlacedTable

_BARE_MARKER = re.compile(r"[^\w\s]|[o\uf000-\uf8ff]|\d{1,2}(?:\.\d{1,2}){2,}\.?")
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})?")


@dataclass
class TextColumn:
    lines: list[Span]
    margin: float  # where a full line ends


def in_reading_order(page: Page, tables: list[PlacedTable], carried: Columns) -> list[TextColumn | PlacedTable]:
    # A table takes part as a span without text, whose order is its index.
    places = [Span("", t.columns[0][0], t.top, t.columns[-1][1], t.top + 1, order=at) for at, t in enumerate(tables)]
    parts: list[TextColumn | PlacedTable] = []
    for region, margin in _regions([*page.spans, *places]):
        lines = [_with_markers(line) for line in into_lines(span for span in region if span.text)]
        waiting = sorted((tables[span.order] for span in region if not span.text), key=lambda table: table.top)
        column, at = None, 0
        while at < len(lines) or waiting:
            if waiting and (at == len(lines) or waiting[0].top < lines[at][0].middle):
                parts.append(waiting.pop(0))
            elif found := aligned_table(lines, at, page.number, [] if parts else carried):
                parts.append(found[0])
                at = found[1]
            else:
                if column is None or parts[-1] is not column:
                    parts.append(column := TextColumn([], margin))
                column.lines.append(joined(lines[at]))
                at += 1
    return parts


def _with_markers(line: Line) -> Line:
    """A bullet or clause number belongs to the text after it, however far off that starts."""
    merged = [line[0]]
    for span in line[1:]:
        last = merged[-1]
        gap = (span.left - last.right) / span.height
        is_marker = _BARE_MARKER.fullmatch(last.text) or (
            width(last.text) < 15
            and " " not in last.text
            and has_marker(last.text + " A")
            and not last.text[-1].isdigit()
        )
        is_number = len(line) == 2 and _SECTION_NUMBER.fullmatch(last.text) and (span.bold or "." in last.text)
        if gap < 0.4 or (len(merged) == 1 and gap < 4 and (is_marker or (is_number and span.text[0].isalpha()))):
            merged[-1] = joined([last._replace(bold=span.bold), span])
        else:
            merged.append(span)
    return merged


def _regions(spans: list[Span]) -> Iterator[tuple[list[Span], float]]:
    """Parts of the page that are each one column, with their right margins."""
    if not spans:
        return
    lines = into_lines(spans)
    margin = max(span.right for span in spans)
    starts = Counter(round(span.left / 4) * 4 for span in spans if width(span.text) > 20)
    leftmost = min(span.left for span in spans)
    for gutter in sorted(x - 4 for x, count in starts.items() if count >= 2 and x > leftmost + 100):
        bands = _bands(lines, gutter)
        for at, (crossed, band) in enumerate(bands):
            left, right = [s for s in band if s.centre < gutter], [s for s in band if s.centre >= gutter]
            if not crossed and _are_columns(left, right):
                before = [span for _, other in bands[:at] for span in other]
                after = [span for _, other in bands[at + 1 :] for span in other]
                for part in (before, left, right, after):
                    yield from _regions(part)
                return
    yield spans, margin


def _bands(lines: list[Line], gutter: float) -> list[tuple[bool, list[Span]]]:
    """Runs of lines that all cross the gutter, or all leave it clear."""
    runs = groupby(lines, lambda line: any(span.left < gutter < span.right for span in line))
    return [(crossed, [span for line in run for span in line]) for crossed, run in runs]


def _are_columns(left: list[Span], right: list[Span]) -> bool:
    """Columns of text are drawn one after the other, and a table's rows across. In a scan, only the prose tells."""
    left, right = [span for span in left if span.text], [span for span in right if span.text]
    if min(len(left), len(right)) < 2:
        return False
    sides = sorted([*((span.order, 0) for span in left), *((span.order, 1) for span in right)])
    switches = sum(one[1] != other[1] for one, other in pairwise(sides))
    if left[0].size and switches <= min(len(left), len(right)) / 4 + 0.5:
        return _is_prose(left) or _is_prose(right)
    level = sum(any(abs(one.middle - other.middle) < 0.15 * one.height for other in right) for one in left)
    is_sidebar = not left[0].size and len(left) > 3 and 2 * level < len(left)
    return _is_prose(left) and _is_prose(right) and (is_sidebar or (_runs_on(left) and _runs_on(right)))


def _is_prose(spans: list[Span]) -> bool:
    widths = [width(span.text) for span in spans]
    return sum(size for size in widths if size > 25) > 0.65 * sum(widths)


def _runs_on(spans: list[Span]) -> bool:
    spans = [span for span in spans if width(span.text) > 25]
    following = [
        not ends_clause(upper.text) and not lower.text[0].isupper() and lower.top - upper.bottom < upper.height
        for upper, lower in pairwise(spans)
    ]
    return len(spans) > 3 and sum(following) > 0.5 * len(following)
