"""What a row of cells is: a title, a header, or data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from index.reading.content import Block
from index.reading.lines import join_wrapped, text_block, tidy, width


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    """A merged cell is the same object at every position that it covers."""

    text: str
    is_label: bool = False  # marked as a header, or all in bold
    blocks: Sequence[Block] = ()  # its paragraphs, where the format has them
    page: int | None = None


EMPTY = Cell("")
Row = Sequence[Cell]

_QUESTION = re.compile(r"q|faq|(?:standard |common )?questions?|(?:常见|标准|员工)?(?:问题?|提问)(?:描述|内容)?", re.I)
_ANSWER = re.compile(r"a|answers?|reply|response|(?:标准|参考)?(?:答案?|回答|解答|答复|回复)(?:内容)?", re.I)
_FIGURES = {
    "date": re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?(?:[ T][\d:]+)?"),
    "percentage": re.compile(r"[-+]?[\d.,]+ ?%"),
    "number": re.compile(r"[-+(]?[$€£¥￥]? ?\d[\d.,' ]*\)? ?(?:[€元天]|days?)?"),
}
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_NAME_WIDTH = 80


def cell_of(blocks: Sequence[Block], is_label: bool = False, page: int | None = None) -> Cell:
    return Cell(" ".join(" ".join(block.text for block in blocks).split()), is_label, blocks, page)


def typed_cell(text: str, is_label: bool = False) -> Cell:
    """A spreadsheet's cell, whose lines may be the steps of an answer."""
    if "\n" in text:
        return cell_of([text_block(line) for line in join_wrapped(text.split("\n"))], is_label)
    return Cell(tidy(text), is_label)


def filled(row: Row) -> list[Cell]:
    """The cells that hold text, a merged one once."""
    return list(dict.fromkeys(cell for cell in row if cell.text))


def figure_kind(cell: Cell) -> str | None:
    return next((kind for kind, pattern in _FIGURES.items() if pattern.fullmatch(cell.text)), None)


def could_name_columns(row: Row) -> bool:
    cells = filled(row)
    return len(cells) > 1 and all(
        width(cell.text) <= _MAX_NAME_WIDTH and (not figure_kind(cell) or _YEAR.fullmatch(cell.text)) for cell in cells
    )


def borders(row: Row) -> set[int]:
    """The positions at which a cell ends, which differ from row to row where cells are merged."""
    return {at for at in range(1, len(row)) if row[at] is not row[at - 1] or not row[at].text}


def is_marked(row: Row) -> bool:
    return all(cell.is_label for cell in filled(row))


def question_and_answer(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the two columns, which may be named in both languages: "问题 (Question)"."""

    def find(pattern: re.Pattern[str]) -> int | None:
        for position, name in enumerate(names):
            parts = [
                part for part in map(str.strip, re.split(r"[/()（）:：*]|(?<=[一-鿿]) ?(?=[A-Za-z])", name)) if part
            ]
            if parts and all(map(pattern.fullmatch, parts)):
                return position
        return None

    question, answer = find(_QUESTION), find(_ANSWER)
    return None if question is None or answer is None else (question, answer)


def is_form(rows: Sequence[Row]) -> bool:
    """Whether each value has its name to its left, instead of above it."""
    if len(rows[0]) % 2:
        return False
    names = [cell for row in rows for cell in row[::2] if cell.text]
    if names and all(name.is_label or name.text.endswith((":", "：")) for name in names):
        return not is_marked(rows[0]) and not any(cell.text.endswith((":", "：")) for cell in rows[0][1::2])
    if len(rows[0]) > 2 or is_marked(rows[0]) or not rows[0][0].text:
        return False
    if rows[0][0].text.endswith((":", "：")) != rows[0][1].text.endswith((":", "：")):
        return True
    if len(rows) == 1 or not could_name_columns(rows[0]) or rows[0][1].text.endswith((".", "。")):
        return True
    kinds = [figure_kind(row[1]) for row in rows[1:] if row[1].text]
    return "date" in kinds and 2 * kinds.count("date") <= len(kinds)  # owner, date, version: no column is so mixed


def header_height(rows: Sequence[Row]) -> int:
    """How many of the first rows name the columns."""
    if len(rows) < 2 or (not is_marked(rows[0]) and _is_like_data(rows[0], rows[1])):
        return 0
    height = 2 if len(rows) > 2 and (_refines(rows[0], rows[1]) or _heads_figures(*rows[:3])) else 1
    if height == 2 and len(rows) > 3 and rows[2][0] is rows[0][0] and _refines(rows[1], rows[2]):
        height = 3
    # In a form, every row has its own layout, and the first says nothing about those below it.
    columns = borders(rows[height - 1])
    data = [row for row in rows[height:] if len(filled(row)) > 1]
    if could_name_columns(rows[height - 1]) and len(data) > 1 and all(borders(row) >= columns for row in data):
        return height  # a name may stand over two columns, such as an amount and its currency
    fitting = [borders(row) <= columns for row in data]
    return 0 if 2 * sum(fitting) < len(fitting) and not is_marked(rows[0]) else height


def renames_columns(header: Row, above: Row, row: Row, below: Row) -> bool:
    """Whether a second header follows without a gap: the same corner, and new names in the midst of figures."""
    figures = [at for at, cell in enumerate(above) if at and figure_kind(cell)]
    if row[0].text != header[0].text or not figures or not could_name_columns(row):
        return False
    return all(row[at].text and not figure_kind(row[at]) and figure_kind(below[at]) for at in figures)


def column_names(header: Sequence[Row]) -> list[str]:
    """Joins the rows of a header: "Hotel cap" over "Staff" is "Hotel cap Staff"."""
    rows = [list(row) for row in header]
    for upper, lower in pairwise(rows):
        for position in range(1, len(upper)):
            if not upper[position].text and lower[position].text and lower[position - 1].text:
                upper[position] = upper[position - 1]  # saving as CSV undoes a merge
    columns = zip(*rows, strict=True)
    return [tidy(" ".join(dict.fromkeys(cell.text for cell in column))).rstrip(":：") for column in columns]


def _is_like_data(first: Row, second: Row) -> bool:
    if could_name_columns(first) or not first[0].text:
        return False
    figures = [(cell, below) for cell, below in zip(first, second, strict=True) if figure_kind(cell)]
    steps = [int(cell.text) for cell, _ in figures if cell.text.isdecimal() and len(cell.text) < 5]
    if len(steps) > 1 and all(later == earlier + 1 for earlier, later in pairwise(steps)):
        return False
    return bool(figures) and all(figure_kind(cell) == figure_kind(below) for cell, below in figures)


def _heads_figures(upper: Row, lower: Row, data: Row) -> bool:
    """Whether the lower row has names or units over the figures, and one of the two rows is incomplete."""
    over_figures = [cell for cell, below in zip(lower, data, strict=True) if figure_kind(below)]
    is_incomplete = not lower[0].text or (len(filled(upper)) < len(filled(lower)) and bool(upper[0].text))
    return is_incomplete and any(cell.text for cell in over_figures) and not any(map(figure_kind, lower))


def _refines(upper: Row, lower: Row) -> bool:
    """Whether the lower row names the parts of a column that the upper row groups."""
    groups = [at for at in range(1, len(upper)) if upper[at] is upper[at - 1] or not upper[at].text]
    if not any(lower[at].text and lower[at - 1].text and lower[at] is not lower[at - 1] for at in groups):
        return False
    if lower[0] is upper[0] or not lower[0].text:
        return could_name_columns(lower) or bool(upper[0].text and lower[0] is upper[0])
    return could_name_columns(lower) and (is_marked(lower) or not upper[0].text)
