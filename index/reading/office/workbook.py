"""Excel workbooks: the visible cells, as displayed."""

import io
import re
import warnings
from typing import Any

import openpyxl  # type: ignore[import-untyped]
from openpyxl.utils import range_boundaries  # type: ignore[import-untyped]
from openpyxl.utils.datetime import from_excel  # type: ignore[import-untyped]

from index.reading.content import Block, Content, Kind
from index.reading.limits import MAX_CELLS, check_limit
from index.reading.lines import tidy
from index.reading.office.cell_format import displayed
from index.reading.office.package import Package
from index.reading.table_shape import EMPTY, Cell, typed_cell
from index.reading.tables import table_blocks

Place = tuple[int, int]

# Built-in formats whose look depends on the computer. Chinese Excel's are missing from openpyxl.
_LOCAL_FORMATS = {
    14: "yyyy-mm-dd",
    22: "yyyy-mm-dd h:mm",
    30: "yyyy-mm-dd",
    31: 'yyyy"年"m"月"d"日"',
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    **dict.fromkeys((32, 33, 34, 35, 55, 56), 'h"时"mm"分"'),
    44: '"$"#,##0.00;"$"(#,##0.00)',
}
_UNNAMED_SHEET = re.compile(r"(?:sheet|page|table|工作表)\s*\d*", re.I)
_FORMULA = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*(?:<(?:\w+:)?v>([^<]*))?")


def read_workbook(package: Package) -> Content:
    names = package.archive.namelist()
    sources = [package.read(name) for name in names if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    _check_size(sources)
    results = {result for source in sources for result in _FORMULA.findall(source)}
    never_calculated = results == {b"0"} and b'fullCalcOnLoad="1"' in package.read("xl/workbook.xml")
    workbook = _load(package.data, data_only=True)
    formulas = _load(package.data, data_only=False) if never_calculated or b"" in results else None

    blocks: list[Block] = []
    notes: list[str] = []
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        if formulas and (missing := _blank_uncalculated(sheet, formulas[sheet.title], never_calculated)):
            notes.append(
                f"Sheet {sheet.title}: the formula in {', '.join(missing[:10])} has no saved result and was left out. "
                "Open the file in Excel and save it."
            )
        if found := table_blocks(_grid(sheet, notes)):
            if not _UNNAMED_SHEET.fullmatch(sheet.title) or (len(workbook.worksheets) > 1 and blocks):
                blocks.append(Block(Kind.HEADING, tidy(sheet.title), 1))
            blocks += found
    if any(b"txBody>" in package.read(name) for name in names if re.fullmatch(r"xl/drawings/[^/]+\.xml", name)):
        notes.append("Text boxes and shapes on the sheets were not read.")
    return Content(tuple(blocks), warnings=tuple(notes))


def _check_size(sources: list[bytes]) -> None:
    """openpyxl makes an object for every cell, also under a merge or a link, so they are counted first."""
    cells = sum(source.count(b"<c ") + source.count(b":c ") for source in sources)
    for source in sources:
        for area in re.findall(rb'(?:mergeCell|hyperlink)\b[^<>]*? ref="([A-Z]+\d+:[A-Z]+\d+)"', source):
            left, top, right, bottom = range_boundaries(area.decode())
            cells += (right - left + 1) * (bottom - top + 1)
    check_limit(cells, MAX_CELLS, "cells")


def _load(data: bytes, data_only: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about features that would be lost on saving
        return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only, keep_links=False)


def _blank_uncalculated(sheet: Any, with_formulas: Any, never_calculated: bool) -> list[str]:
    """Programs that write workbooks store no result for a formula, or a 0 that is not one."""
    cells = [sheet.cell(*place) for place, cell in with_formulas._cells.items() if cell.data_type == "f"]
    missing = [cell for cell in cells if never_calculated or (cell.value is None and cell.data_type == "n")]
    for cell in missing:
        cell.value = None
    return [cell.coordinate for cell in missing]


def _grid(sheet: Any, notes: list[str]) -> list[list[Cell]]:
    # iter_rows would create every cell up to a stray one in the sheet's far corner.
    sources = {place: source for place, source in sheet._cells.items() if source.value is not None}
    fonts = sheet.parent._fonts
    struck = {place for place, source in sources.items() if fonts[source._style.fontId].strike}
    cells = {place: _cell(source, fonts) for place, source in sources.items() if place not in struck}
    for area in sheet.merged_cells.ranges:
        if merged := cells.get((area.min_row, area.min_col)):
            cells.update(dict.fromkeys(area.cells, merged))
    hidden_rows, hidden_columns = _hidden(sheet)
    shown = {
        place: cell for place, cell in cells.items() if place[0] not in hidden_rows and place[1] not in hidden_columns
    }
    if struck or len(shown) < len(cells):
        notes.append(f"Sheet {sheet.title}: hidden rows, hidden columns or struck-out cells were left out.")
    if errors := [source.coordinate for source in sources.values() if source.data_type == "e"]:
        notes.append(f"Sheet {sheet.title}: {', '.join(errors[:10])} shows an error instead of a value.")
    rows = _with_gaps({row for row, _ in shown}, hidden_rows)
    columns = _with_gaps({column for _, column in shown}, hidden_columns)
    check_limit(len(rows) * len(columns), MAX_CELLS, "cells in one table")
    return [[shown.get((row, column), EMPTY) for column in columns] for row in rows]


def _with_gaps(used: set[int], hidden: set[int]) -> list[int]:
    """The used rows or columns, and one empty one for each gap."""
    return sorted(used | ({number + 1 for number in used} - hidden))[:-1] if used else []


def _hidden(sheet: Any) -> tuple[set[int], set[int]]:
    """Rows that a filter hides for the moment are still part of the table."""
    filters = [sheet.auto_filter, *(table.autoFilter for table in sheet.tables.values())]
    filtered = any(active is not None and active.filterColumn for active in filters)
    rows = {number for number, row in sheet.row_dimensions.items() if row.hidden and not filtered}
    groups = [group for group in sheet.column_dimensions.values() if group.hidden]
    return rows, {column for group in groups for column in range(group.min, min(group.max, 16_384) + 1)}


def _cell(source: Any, fonts: Any) -> Cell:
    value, format_id = source.value, source._style.numFmtId
    if format_id in _LOCAL_FORMATS and format_id != 44 and isinstance(value, int | float):
        value = from_excel(value, source.parent.parent.epoch)
    text = displayed(value, _LOCAL_FORMATS.get(format_id) or source.number_format)
    return typed_cell(text.replace("_x000D_", ""), is_label=bool(fonts[source._style.fontId].b))
