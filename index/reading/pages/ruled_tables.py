"""Tables whose cells are marked by lines."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from index.reading.lines import join_wrapped, text_block
from index.reading.pages.page import Page, Rule, Span, into_lines, joined
from index.reading.table_shape import EMPTY, Cell, cell_of, figure_kind

_NEAR = 3.0


@dataclass
class PlacedTable:
    rows: list[list[Cell]]
    top: float
    columns: list[tuple[float, float]]  # from where to where each runs
    ruled: bool


def cell_from(spans: Sequence[Span], page: int) -> Cell:
    if not spans:
        return EMPTY
    texts = join_wrapped(joined(line).text for line in into_lines(spans))
    return cell_of([text_block(text) for text in texts], all(span.bold for span in spans), page)


def take_ruled_tables(page: Page) -> list[PlacedTable]:
    """Moves the text that stands in ruled tables out of the page."""
    tables = []
    for horizontals, verticals in _frames(_unbroken(page.horizontals), _unbroken(page.verticals)):
        xs = _distinct([*(r.at for r in verticals), min(r.start for r in horizontals), max(r.end for r in horizontals)])
        ys = _distinct([*(r.at for r in horizontals), min(r.start for r in verticals), max(r.end for r in verticals)])
        inside = {span for span in page.spans if xs[0] < span.centre < xs[-1] and ys[0] < span.middle < ys[-1]}
        if len(xs) < 3 or len(xs) * len(ys) > 20_000:
            continue
        owners = _owners(xs, ys, horizontals, verticals)
        contents: dict[int, list[Span]] = {}
        for span in sorted(inside, key=lambda span: span.order):
            contents.setdefault(owners[bisect(ys, span.middle) - 1][bisect(xs, span.centre) - 1], []).append(span)
        if len(contents) > 1:
            tables.append(PlacedTable(_rows(owners, contents, page.number), ys[0], list(pairwise(xs)), ruled=True))
            page.spans = [span for span in page.spans if span not in inside]
    return tables


def _distinct(positions: list[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position - kept[-1] > _NEAR:
            kept.append(position)
    return kept


def _unbroken(rules: list[Rule]) -> list[Rule]:
    """Joins the pieces in which each cell draws its own border."""
    positions = _distinct([rule.at for rule in rules])
    whole: list[Rule] = []
    for rule in sorted(Rule(positions[bisect(positions, at) - 1], start, end) for at, start, end in rules):
        if whole and whole[-1].at == rule.at and rule.start <= whole[-1].end + _NEAR:
            whole[-1] = Rule(rule.at, whole[-1].start, max(rule.end, whole[-1].end))
        else:
            whole.append(rule)
    return whole


def _frames(horizontals: list[Rule], verticals: list[Rule]) -> list[tuple[set[Rule], set[Rule]]]:
    """Groups of rules that touch each other."""
    frames: list[tuple[set[Rule], set[Rule]]] = []
    for vertical in verticals:
        crossed = {
            rule
            for rule in horizontals
            if vertical.start - _NEAR <= rule.at <= vertical.end + _NEAR
            and rule.start - _NEAR <= vertical.at <= rule.end + _NEAR
        }
        if crossed:
            touched = [frame for frame in frames if frame[0] & crossed]
            frames = [frame for frame in frames if not frame[0] & crossed]
            frames.append((crossed.union(*(f[0] for f in touched)), {vertical}.union(*(f[1] for f in touched))))
    return sorted(frames, key=lambda frame: max(rule.end - rule.start for rule in frame[0]))


def _owners(xs: list[float], ys: list[float], horizontals: set[Rule], verticals: set[Rule]) -> list[list[int]]:
    """Numbers the places of the grid; those that no rule parts get the same number."""
    above = [[rule for rule in horizontals if abs(rule.at - y) <= _NEAR] for y in ys]
    beside = [[rule for rule in verticals if abs(rule.at - x) <= _NEAR] for x in xs]
    owners: list[list[int]] = []
    for row, (top, bottom) in enumerate(pairwise(ys)):
        owners.append([])
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and not any(rule.start < (top + bottom) / 2 < rule.end for rule in beside[column]):
                owners[row].append(owners[row][-1])
            elif row and not any(rule.start < (left + right) / 2 < rule.end for rule in above[row]):
                owners[row].append(owners[row - 1][column])
            else:
                owners[row].append(row * len(xs) + column)
    return owners


def _rows(owners: list[list[int]], contents: dict[int, list[Span]], page: int) -> list[list[Cell]]:
    cells = {owner: cell_from(spans, page) for owner, spans in contents.items()}
    rows = []
    for row in owners:
        if inner := list(_unruled_rows([contents.get(owner, []) for owner in row], page)):
            rows += inner
        elif any(owner in cells for owner in row):
            rows.append([cells.get(owner, EMPTY) for owner in row])
    return rows


def _unruled_rows(columns: list[list[Span]], page: int) -> Iterator[list[Cell]]:
    """Where only columns are ruled, a stack of figures shows where each row starts."""
    stacks = [into_lines(spans) for spans in columns]
    figures = [
        [line[0] for line in stack if figure_kind(Cell(joined(line).text))] for stack in stacks if len(stack) > 1
    ]
    starts = max(figures, key=len, default=[])
    if len(starts) < 2 or len(figures) < 2 or len({id(spans) for spans in columns}) < len(columns):
        return
    tops = [span.top for span in starts]
    for number in range(len(tops) + 1):
        row = [
            cell_from(
                spans if len(stack) == 1 and number else [s for s in spans if bisect(tops, s.middle) == number], page
            )
            for spans, stack in zip(columns, stacks, strict=True)
        ]
        if any(cell.text for cell in row):
            yield row
