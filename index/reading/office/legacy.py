"""Office 97-2003, OpenDocument and RTF, through anydoc."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import anydoc

from index.reading.content import Block, Cause, Content, Kind, UnreadableError
from index.reading.contents import without_contents
from index.reading.headings import LONE_LINE
from index.reading.lines import could_be_title, join_wrapped, text_block, tidy
from index.reading.numbering import format_number
from index.reading.table_shape import EMPTY, Cell, cell_of
from index.reading.tables import table_blocks

_NUMBER_STYLES = {"lower_alpha": "lowerLetter", "upper_alpha": "upperLetter"}
_NUMBER_STYLES |= {"lower_roman": "lowerRoman", "upper_roman": "upperRoman"}
# A SlideShowSlideInfoAtom up to its flags, of which 4 says that the slide is hidden.
_SLIDE_FLAGS = re.compile(rb"\0\0\xf9\x03\x10\0\0\0.{10}(.)", re.S)
_WARNING = (
    "In this format, clause numbers, dates and currency signs may not read as displayed, and hidden text may be read. "
    "Save the file as .docx, .xlsx or .pptx for an exact reading."
)


def read_legacy(data: bytes) -> Content:
    kind = anydoc.format_from_bytes(data)
    if kind == "ppt" and any(flags[0] & 4 for flags in _SLIDE_FLAGS.findall(data)):
        raise UnreadableError(Cause.UNSUPPORTED, "its hidden slides cannot be left out of a .ppt; save it as .pptx")
    if kind is None:
        raise UnreadableError(Cause.CORRUPT, "it is not an Office file, or is damaged; open it and save it again")
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise UnreadableError(Cause.ENCRYPTED, "it is protected by a password; save an open copy") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(Cause.TOO_LARGE, f"{error}; split it into smaller files") from error
    parts = [*document.blocks, *(part for note in document.notes for part in note.blocks)]
    if kind == "ppt":
        parts = [part for part in parts if part.kind != "block_quote"]  # how anydoc gives speaker notes
    blocks = tuple(without_contents(list(_blocks(parts, 0))))
    return Content(blocks, warnings=(_WARNING,) if blocks else ())


def _blocks(parts: Sequence[anydoc.Block], depth: int) -> Iterator[Block]:
    for part in parts:
        text = _text(part.content or []) or part.text or ""
        if part.table:
            yield from table_blocks(_grid(part.table))
        elif part.list:
            yield from _items(part.list, depth + 1)
        elif part.blocks:
            yield from _blocks(part.blocks, depth)
        elif part.kind == "heading" and tidy(text):
            yield Block(Kind.HEADING, tidy(text), part.level or 1)
        elif not depth and tidy(text) and could_be_title(tidy(text)) and _is_bold(part):
            yield Block(Kind.HEADING, tidy(text), LONE_LINE)
        else:
            yield from (text_block(line, depth) for line in join_wrapped(text.split("\n")))


def _text(inlines: Sequence[anydoc.Inline]) -> str:
    return "".join(
        "\n" if inline.kind == "line_break" else inline.text or _text(inline.content or [])
        for inline in inlines
        if not (inline.style and inline.style.strike)
    )


def _is_bold(part: anydoc.Block) -> bool:
    return all(inline.style and inline.style.bold for inline in part.content or [] if _text([inline]).strip())


def _items(items: anydoc.List, depth: int) -> Iterator[Block]:
    for number, item in enumerate(items.items, items.start):
        counted = format_number(number, _NUMBER_STYLES.get(items.marker, "")) + "."
        marker = "•" if items.marker == "bullet" else item.marker_label or counted
        blocks = list(_blocks(item.blocks, depth))
        if blocks and blocks[0].kind is Kind.PARAGRAPH:
            blocks[0] = replace(blocks[0], kind=Kind.ITEM, text=f"{marker} {blocks[0].text}")
        yield from blocks


def _grid(table: anydoc.Table) -> list[list[Cell]]:
    grid: list[list[Cell]] = []
    for slots in table.grid:
        grid.append(row := [])
        for slot in slots:
            if slot.cell:
                row.append(cell_of(list(_blocks(slot.cell.blocks, 0))))
            elif slot.origin_row is not None and slot.origin_col is not None:
                row.append(grid[slot.origin_row][slot.origin_col])
            else:
                row.append(EMPTY)
    return grid
