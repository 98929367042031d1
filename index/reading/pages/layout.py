"""Pages of placed text to blocks."""

from index.reading.content import Block
from index.reading.contents import without_contents
from index.reading.pages.margins import drop_running_lines
from index.reading.pages.page import Page
from index.reading.pages.paragraphs import Typography
from index.reading.pages.reading_order import TextColumn, in_reading_order
from index.reading.pages.ruled_tables import PlacedTable, take_ruled_tables
from index.reading.table_shape import EMPTY, Cell
from index.reading.tables import table_blocks


def page_blocks(pages: list[Page]) -> list[Block]:
    ruled = [take_ruled_tables(page) for page in pages]
    typography = Typography(pages)
    drop_running_lines(pages, typography.body_size)

    parts: list[tuple[int, TextColumn | PlacedTable]] = []
    for page, tables in zip(pages, ruled, strict=True):
        open_table = parts[-1][1] if parts and isinstance(parts[-1][1], PlacedTable) else None
        found = in_reading_order(page, tables, open_table.columns if open_table and not open_table.ruled else [])
        if open_table and found and isinstance(found[0], PlacedTable) and _carry_on(open_table, found[0]):
            del found[0]
        parts += [(page.number, part) for part in found]

    blocks: list[Block] = []
    for number, part in parts:
        if isinstance(part, PlacedTable):
            blocks += table_blocks(part.rows)
        elif found_blocks := list(typography.blocks(part, number)):
            blocks[-1:] = typography.rejoin(blocks[-1], found_blocks[0]) if blocks else found_blocks[:1]
            blocks += found_blocks[1:]
    return without_contents(blocks)


def _carry_on(table: PlacedTable, rest: PlacedTable) -> bool:
    """Appends the rows from the top of the next page, if they stand in the same columns."""
    places = _matching_columns(table, rest)
    if places is None:
        return False
    rows = [[EMPTY if at is None else row[at] for at in places] for row in rest.rows]
    headers = [[cell.text for cell in row] for row in table.rows[:3]]
    while rows and [cell.text for cell in rows[0]] in headers:
        del rows[0]
    last: list[Cell] = table.rows[-1]
    for row in rows if table.ruled else []:
        if row[0].text:
            break
        row[0] = last[0]  # a merged cell, or a tall row, that the page break cut
    table.rows += [[], *rows]  # after an empty row, a header of its own still starts a new table
    return True


def _matching_columns(table: PlacedTable, rest: PlacedTable) -> list[int | None] | None:
    """For each of the table's columns, the one that continues it. Facing pages may shift them sideways."""
    shift = rest.columns[0][0] - table.columns[0][0] if table.ruled and rest.ruled else 0
    places: list[int | None] = []
    for left, right in table.columns:
        overlaps = [min(right, end - shift) - max(left, start - shift) for start, end in rest.columns]
        places.append(overlaps.index(max(overlaps)) if max(overlaps) > 0 else None)
    is_alike = table.ruled == rest.ruled and set(places) >= set(range(len(rest.columns)))
    return places if is_alike and (len(rest.columns) == len(places) or _shares_edges(table, rest, shift)) else None


def _shares_edges(table: PlacedTable, rest: PlacedTable, shift: float) -> bool:
    return all(any(abs(start - shift - left) < 4 for left, _ in table.columns) for start, _ in rest.columns)
