"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from index.reading.pages.page import Line, Page, into_lines, joined

_MARGIN = 0.13  # of the page's height
_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(?:page\s*)?(?:\d{1,4}|[ivx]{1,5})(?:\s*(?:/|of)\s*\d+)?[-–—\s]*|(?:[第共]\s*\d+\s*页[\s,，/]*)+", re.I
)


def drop_running_lines(pages: list[Page], body_size: float) -> None:
    """Drops the lines at a page's edges that recur on other pages, unchanged but for the page number."""
    edges = [(page, lines) for page in pages for lines in _edge_lines(page)]
    seen = Counter(key for page, lines in edges for line in lines for key in set(_keys(page, line, body_size)))
    enough = 2 if len(pages) < 6 else 3
    for page, lines in edges:
        for line in lines:
            is_number = line is lines[0] and len(line) == 1 and _PAGE_NUMBER.fullmatch(line[0].text)
            if not is_number and all(seen[key] < enough for key in _keys(page, line, body_size)):
                break
            page.spans = [span for span in page.spans if span not in line]


def _edge_lines(page: Page) -> Iterator[list[Line]]:
    """For the top and the bottom, from the edge inwards: the lines that a gap sets off from the body."""
    lines = into_lines(page.spans)
    for inwards, edge in ((lines, 0.0), (lines[::-1], page.height)):
        outer = [line for line in inwards[:4] if abs(line[0].middle - edge) < _MARGIN * page.height]
        while outer and len(inwards) > len(outer):
            last, body = outer[-1][0], inwards[len(outer)][0]
            if abs(body.middle - last.middle) > 1.7 * last.height:
                break
            outer.pop()
        yield outer


def _keys(page: Page, line: Line, body_size: float) -> Iterator[Hashable]:
    span = joined(line)
    text, place = span.text.replace(" ", ""), (span.middle < page.height / 2, span.size)
    yield text, place
    if 0 < span.size < body_size and len(bare := text.strip("0123456789")) > 15:  # small print beside a page number
        yield bare, place
    if span.size <= body_size and not (span.bold and len(line) == 1):  # "Chapter 2" may well head page 2
        for number in re.finditer(r"\d{1,5}", text):
            yield text[: number.start()], int(number[0]) - page.number, text[number.end() :], place
