"""Word documents as they look with all tracked changes accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lxml import etree

from index.reading.content import Block, Content, Kind
from index.reading.headings import LONE_LINE
from index.reading.limits import MAX_CELLS, check_limit
from index.reading.lines import could_be_title, join_wrapped, text_block, tidy
from index.reading.office.package import Element, Package, diagram_texts, local_name, unread_objects
from index.reading.office.word_styles import Numbering, Properties, Styles, W, is_on, own_properties
from index.reading.table_shape import EMPTY, Cell, cell_of
from index.reading.tables import table_blocks

_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
_LEFT_OUT = frozenset(["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "sectPr", "rt"])
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {"F0FC": "✓", "F0FE": "☑", "F052": "☑", "F050": "✓", "F0FB": "✗", "F0A8": "☐", "F0A3": "☐", "F06F": "☐"}
_FORMULA_PARTS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "d": "({})"}
_CLAUSE_NUMBER = re.compile(r"第.+|[一二三四五六七八九十]+、|\d+(?:\.\d+)+\.?|[A-Za-z]{4,} .+")


def read_word(package: Package, main: str) -> Content:
    document = _Document(package, main)
    blocks = document.blocks(document.part(main))
    warnings = [*document.warnings, *unread_objects({kind for kind, _ in document.links.values()}, "in the document")]
    return Content(tuple(blocks), document.title, warnings=tuple(dict.fromkeys(warnings)))


@dataclass
class _Line:
    """The text of a paragraph, and what hangs on it: text boxes and footnotes."""

    text: str = ""
    attached: list[Block] = field(default_factory=list)


class _Document:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self.links = package.links(main)
        self.title: str | None = None
        self.warnings: list[str] = []
        wanted = ("styles", "numbering", "footnotes", "endnotes")
        parts = {kind: self.part(name) for kind, name in self.links.values() if kind in wanted}
        self._styles = Styles(parts.get("styles"))
        self._numbering = Numbering(parts.get("numbering"), self._styles)
        self._notes = {(local_name(n), n.get(W + "id")): n for kind in wanted[2:] for n in parts.get(kind, ())}
        self._notes_cited = 0
        self._plain_runs = 0  # runs of text that are not bold, so far

    def part(self, name: str) -> Element:
        root = self._package.xml(name)
        if not str(root.tag).startswith(W):
            return etree.fromstring(etree.tostring(root).replace(_STRICT, W[1:-1].encode()))
        return root

    def blocks(self, container: Element) -> list[Block]:
        blocks: list[Block] = []
        line = _Line()
        for element in _visible(container, "p", "tbl"):
            if element.tag == W + "tbl":
                blocks += [*self._paragraph({}, line, bold=False), *table_blocks(self._grid(element))]
            else:
                own = own_properties(element.find(W + "pPr"))
                properties = self._styles.properties(own.get("pStyle", "")) | own
                plain_runs = self._plain_runs
                self._read_runs(element, properties, line)
                mark = properties | own_properties(element.find(f"{W}pPr/{W}rPr"))
                if "del" in mark or "moveFrom" in mark or (is_on(mark, "vanish") and not line.text):
                    continue  # without its end mark, a paragraph runs into the next and takes no number
                blocks += self._paragraph(properties, line, bold=plain_runs == self._plain_runs)
            line = _Line()
        return blocks + self._paragraph({}, line, bold=False)

    def _paragraph(self, properties: Properties, line: _Line, bold: bool) -> list[Block]:
        marker, depth = self._numbering.next_marker(properties)
        texts = join_wrapped(line.text.split("\n"))
        style = properties.get("name", "")
        if not texts or re.fullmatch(r"toc \d|toc heading", style):
            return line.attached
        whole = tidy(f"{marker.strip('•')} {line.text}")
        outline = int(properties.get("outlineLvl", "9"))
        if style == "title":
            self.title = self.title or whole
            return [Block(Kind.HEADING, whole, 1), *line.attached]
        if outline < 9 and (could_be_title(whole) or (len(whole) < 150 and "。" not in whole)):
            return [Block(Kind.HEADING, whole, outline + 1 + bool(self.title)), *line.attached]
        if bold and marker != "•" and len(texts) == 1 and could_be_title(whole) and style != "caption":
            return [Block(Kind.HEADING, whole, LONE_LINE), *line.attached]
        if not marker:
            return [*map(text_block, texts), *line.attached]
        first = Block(Kind.ITEM, f"{marker} {texts[0]}", depth + 1)
        if _CLAUSE_NUMBER.fullmatch(marker):  # as it would be had the number been typed
            first = replace(first, kind=Kind.PARAGRAPH, level=0)
        return [first, *(text_block(text, first.level) for text in texts[1:]), *line.attached]

    def _read_runs(self, paragraph: Element, inherited: Properties, line: _Line) -> None:
        for run in _visible(paragraph, "r", "oMath"):
            if local_name(run) == "oMath":
                line.text += _formula(run)
                self._plain_runs += 1
                continue
            own = own_properties(run.find(W + "rPr"))
            properties = inherited | self._styles.properties(own.get("rStyle", "")) | own
            if is_on(properties, "vanish"):
                continue
            if is_on(properties, "strike") or is_on(properties, "dstrike"):
                self.warnings.append("Text that is struck through was left out.")
                continue
            text = "".join(self._run_part(part, line) for part in run)
            if properties.get("vertAlign") == "superscript" and text[:1].isdigit():
                text = "^" + text
            line.text += text
            self._plain_runs += bool(text.strip()) and not is_on(properties, "b")

    def _run_part(self, part: Element, line: _Line) -> str:
        name = local_name(part)
        if name == "t":
            return part.text or ""
        if name == "sym":
            return _SYMBOLS.get(part.get(W + "char", "").upper(), "□")
        if name == "ruby":
            return "".join(text.text or "" for text in _visible(part, "t"))
        if name in ("footnoteReference", "endnoteReference"):
            if (note := self._notes.pop((name.removesuffix("Reference"), part.get(W + "id")), None)) is None:
                return ""
            self._notes_cited += 1
            mark = f"(note {self._notes_cited})"  # square brackets would pass for a citation
            line.attached.append(Block(Kind.PARAGRAPH, f"{mark} {cell_of(self.blocks(note)).text}"))
            return " " + mark
        if name in ("drawing", "pict", "AlternateContent"):
            for shape in _visible(part, "txbxContent", "relIds"):
                line.attached += self._diagram(shape) if local_name(shape) == "relIds" else self.blocks(shape)
            if not line.attached and _is_large_picture(part):
                self.warnings.append("Text inside the document's pictures was not read.")
        return _CHARACTERS.get(name, "")

    def _diagram(self, ids: Element) -> list[Block]:
        parts = [self.links.get(str(link_id), ("", "")) for link_id in ids.attrib.values()]
        texts = [text for kind, name in parts if kind == "diagramData" for text in diagram_texts(self._package, name)]
        return [Block(Kind.ITEM, "• " + text, 1) for text in map(tidy, texts) if text]

    def _grid(self, table: Element) -> list[list[Cell]]:
        grid: list[list[Cell]] = []
        cells = 0
        for row in _visible(table, "tr"):
            properties = own_properties(row.find(W + "trPr"))
            if "del" in properties:
                continue
            above = grid[-1] if grid else []
            grid.append(current := [EMPTY] * min(int(properties.get("gridBefore", "0")), 100))
            for element in _visible(row, "tc"):
                merging = own_properties(element.find(W + "tcPr"))
                if merging.get("vMerge", "restart") != "restart" and len(current) < len(above):
                    cell = above[len(current)]
                elif merging.get("hMerge", "restart") != "restart" and current:
                    cell = current[-1]
                else:
                    plain_runs = self._plain_runs
                    blocks = self.blocks(element)
                    cell = cell_of(blocks, is_on(properties, "tblHeader") or plain_runs == self._plain_runs)
                across = max(1, int(merging.get("gridSpan", "1")))
                check_limit(cells := cells + across, MAX_CELLS, "cells in one table")
                current += [cell] * across
        return grid


def _visible(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, through links, insertions and content controls."""
    for child in parent:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _LEFT_OUT and len(child):
            yield from _visible(child, *names)


def _formula(element: Element) -> str:
    """An equation on one line, so that 12 over 21.75 does not read as 1221.75."""
    name = local_name(element)
    text = (element.text or "") if name == "t" else "".join(_formula(part) for part in element if part.tag != W + "del")
    return _FORMULA_PARTS.get(name, "{}").format(text) if text else ""


def _is_large_picture(drawing: Element) -> bool:
    """Larger than a logo: ten square inches."""
    size = drawing.find(".//{*}extent")
    if size is None or drawing.find(".//{*}blip") is None:
        return False
    return int(size.get("cx", "0")) * int(size.get("cy", "0")) > 10 * 914_400**2
