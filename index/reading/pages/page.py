"""What is known of a page, from its text layer or from OCR. Lengths are in points from the top left corner."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple


class Span(NamedTuple):
    """Words on one line with no wide gap between them."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float = 0  # of the font; unknown in a scan
    bold: bool = False
    order: int = 0  # when it was drawn

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Rule(NamedTuple):
    """A drawn line: where it lies, and from where to where it runs."""

    at: float
    start: float
    end: float


@dataclass
class Page:
    number: int
    height: float
    spans: list[Span]
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)


Line = list[Span]


def into_lines(spans: Iterable[Span]) -> list[Line]:
    """From top to bottom, each from left to right."""
    lines: list[Line] = []
    for span in sorted(spans, key=lambda span: span.top + span.bottom):
        if lines and span.middle - lines[-1][0].middle < 0.45 * max(span.height, lines[-1][0].height):
            lines[-1].append(span)
        else:
            lines.append([span])
    return [sorted(line, key=lambda span: span.left) for line in lines]


def joined(line: Line) -> Span:
    if len(line) == 1:
        return line[0]
    main = max(line, key=lambda span: len(span.text))
    text = line[0].text
    for before, span in pairwise(line):
        text += ("" if span.left - before.right < 0.1 * main.height else " ") + span.text
    return main._replace(text=text, left=line[0].left, right=line[-1].right, bold=all(span.bold for span in line))
