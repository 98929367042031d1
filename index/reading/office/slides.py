"""PowerPoint decks. A slide's number is its page; speaker notes, which the audience never saw, are left out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from index.reading.content import Block, Content, Kind
from index.reading.limits import MAX_PAGES, check_limit
from index.reading.lines import could_be_title, text_block, tidy
from index.reading.numbering import format_number
from index.reading.office.package import Element, Package, diagram_texts, local_name, unread_objects
from index.reading.table_shape import Cell, cell_of
from index.reading.tables import table_blocks

_YES = ("1", "true")
_FURNITURE = ("dt", "ftr", "hdr", "sldNum")
_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_NUMBER_STYLES |= {"ea1Chs": "chineseCounting", "ea1JpnChsDb": "chineseCounting", "circleNum": "decimalEnclosedCircle"}
_ROW_HEIGHT = 180_000  # half a centimetre: shapes whose tops are this close stand side by side


def read_slides(package: Package, main: str) -> Content:
    links = package.links(main)
    entries = package.xml(main).findall("{*}sldIdLst/{*}sldId")
    check_limit(len(entries), MAX_PAGES, "slides")
    blocks: list[Block] = []
    warnings: list[str] = []
    for number, entry in enumerate(entries, 1):
        _, name = next(links[str(value)] for key, value in entry.attrib.items() if str(key).endswith("}id"))
        slide = package.xml(name)
        if slide.get("show", "1") not in _YES:
            continue
        linked = list(package.links(name).values())
        found = _slide_blocks(slide)
        texts = [text for kind, part in linked if kind == "diagramData" for text in diagram_texts(package, part)]
        found += [Block(Kind.ITEM, "• " + text, 1) for text in map(tidy, texts) if text]
        warnings += unread_objects({kind for kind, _ in linked}, f"on slide {number}")
        if slide.find(".//{*}pic") is not None and all(block.kind is Kind.HEADING for block in found):
            warnings.append(f"Slide {number} shows a picture, whose text was not read.")
        if found and found[0].kind is not Kind.HEADING:  # else it would pass for part of the slide before
            found.insert(0, Block(Kind.HEADING, f"Slide {number}", 1))
        blocks += [replace(block, page=number) for block in found]
    return Content(tuple(blocks), warnings=tuple(warnings))


def _slide_blocks(slide: Element) -> list[Block]:
    titles: list[str] = []
    blocks: list[Block] = []
    for shape in _shapes(slide.find("{*}cSld/{*}spTree")):
        placeholder = shape.find("*/{*}nvPr/{*}ph")
        role = "" if placeholder is None else placeholder.get("type", "body")
        if (table := shape.find(".//{*}tbl")) is not None:
            blocks += table_blocks(_grid(table))
        elif role in ("title", "ctrTitle"):
            titles += map(_text, shape.iter("{*}p"))
        elif role not in _FURNITURE:
            blocks += _paragraphs(shape, bulleted=role in ("body", "obj"))
    title = tidy("\n".join(titles))
    if not title and len(blocks) > 1 and blocks[0].kind is Kind.PARAGRAPH and could_be_title(blocks[0].text):
        title = blocks.pop(0).text
    return [Block(Kind.HEADING, title, 1), *blocks] if title else blocks


def _shapes(group: Element | None) -> Iterator[Element]:
    """From top to bottom. Placeholders, which take their place from the layout, come first."""

    def position(shape: Element) -> tuple[int, int]:
        offset = shape.find(".//{*}xfrm/{*}off")
        return (0, 0) if offset is None else (int(offset.get("y", "0")) // _ROW_HEIGHT, int(offset.get("x", "0")))

    shapes = sorted([] if group is None else group, key=position)
    for shape in _under_their_labels(shapes):
        if any(entry.get("hidden") in _YES for entry in shape.iterfind("*/{*}cNvPr")):
            continue
        if local_name(shape) == "grpSp":
            yield from _shapes(shape)
        elif local_name(shape) == "AlternateContent":
            yield from _shapes(shape[0])
        elif local_name(shape) in ("sp", "graphicFrame"):
            yield shape


def _under_their_labels(shapes: list[Element]) -> list[Element]:
    """Boxes set in columns, each under a label, are read column by column."""
    offsets = {
        s: off for s in shapes if s.find(".//{*}t") is not None and (off := s.find(".//{*}xfrm/{*}off")) is not None
    }
    rows: dict[int, list[Element]] = {}
    for shape, offset in offsets.items():
        rows.setdefault(int(offset.get("y", "0")) // _ROW_HEIGHT, []).append(shape)
    ordered, lines = list(shapes), list(rows.values())
    if len([line for line in lines if len(line) > 1]) == 2:
        labels, boxes = (line for line in lines if len(line) > 1)
        if len(labels) == len(boxes) and all(could_be_title(_text(label)) for label in labels):
            for label, box in zip(labels, boxes, strict=True):
                ordered.remove(box)
                ordered.insert(ordered.index(label) + 1, box)
    return ordered


def _text(paragraph: Element) -> str:
    pieces = []
    for part in paragraph.iter("{*}r", "{*}fld", "{*}br"):
        look, text = part.find("{*}rPr"), part.findtext("{*}t", "\n")
        if look is None or look.get("strike", "noStrike") == "noStrike":
            raised = look is not None and look.get("baseline", "0")[0] not in "0-" and text[:1].isdigit()
            pieces.append("^" + text if raised else text)
    return tidy("".join(pieces))


def _paragraphs(shape: Element, bulleted: bool) -> Iterator[Block]:
    counts: dict[int, int] = {}
    for paragraph in shape.iter("{*}p"):
        if not (text := _text(paragraph)):
            continue
        look = paragraph.find("{*}pPr")
        depth = 0 if look is None else int(look.get("lvl", "0"))
        bullets = {} if look is None else {local_name(child): child for child in look}
        numbered = bullets.get("buAutoNum")
        counts = {level: count for level, count in counts.items() if level < depth + (numbered is not None)}
        if numbered is not None:
            counts[depth] = counts.get(depth, int(numbered.get("startAt", "1")) - 1) + 1
            yield Block(Kind.ITEM, f"{_marker(counts[depth], numbered.get('type', ''))} {text}", depth + 1)
        elif "buChar" in bullets or (bulleted and "buNone" not in bullets):
            yield Block(Kind.ITEM, "• " + text, depth + 1)
        else:
            yield text_block(text)


def _marker(number: int, scheme: str) -> str:
    """`scheme` names the digits and their punctuation: alphaLcParenBoth is "(a)"."""
    text = format_number(number, next((s for name, s in _NUMBER_STYLES.items() if re.match(name, scheme)), ""))
    if scheme.endswith("ParenBoth"):
        return f"({text})"
    return text + (")" if scheme.endswith("ParenR") else "" if scheme.endswith("Plain") else ".")


def _grid(table: Element) -> list[list[Cell]]:
    grid: list[list[Cell]] = []
    for row in table.iterfind("{*}tr"):
        cells: list[Cell] = []
        for element in row.iterfind("{*}tc"):
            if element.get("hMerge") in _YES and cells:
                cells.append(cells[-1])
            elif element.get("vMerge") in _YES and grid:
                cells.append(grid[-1][len(cells)])
            else:
                cells.append(cell_of(list(_paragraphs(element, bulleted=False))))
        grid.append(cells)
    return grid
