"""An HTML tree to blocks. Web pages and rendered Markdown both end here."""

import re
from dataclasses import replace

from lxml import etree

from index.reading.content import Block, Cause, Kind, UnreadableError
from index.reading.headings import LONE_LINE
from index.reading.limits import MAX_CELLS, check_limit
from index.reading.lines import could_be_title, join_wrapped, text_block, tidy
from index.reading.numbering import format_number
from index.reading.table_shape import EMPTY, Cell, cell_of
from index.reading.tables import table_blocks

Element = etree._Element

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = {"head", "title", "script", "style", "template", "noscript", "svg", "iframe", "object", "select", "rt", "rp"}
_UNSEEN |= {"del", "s", "strike"}
_BLOCKS = {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"}
_BLOCKS |= {"fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "html", "legend", "main", "nav", "p"}
_BLOCKS |= {"section", "summary", "tbody", "td", "tfoot", "th", "thead", "tr"}
_INLINE = {"a", "abbr", "audio", "b", "big", "br", "button", "cite", "code", "col", "colgroup", "em", "font", "i", "u"}
_INLINE |= {"img", "input", "ins", "kbd", "label", "link", "mark", "meta", "picture", "q", "samp", "small", "source"}
_INLINE |= {"span", "strong", "sub", "sup", "time", "tt", "var", "video", "wbr"}
HTML_TAGS = _UNSEEN | _BLOCKS | _INLINE | {*_HEADINGS, "li", "ol", "pre", "table", "ul"}
_LIST_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through")


def parse_html(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser reads on after these tags; the parser would stop.
    root = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", text).encode() or b" ", parser)
    if parser.error_log.filter_from_fatals():
        raise UnreadableError(Cause.CORRUPT, "its HTML is nested too deeply to be read")
    return etree.Element("html") if root is None else root


def markup_blocks(root: Element) -> list[Block]:
    flow = _Flow()
    flow.children(root, bold=False)
    flow.end_paragraph()
    return flow.blocks


class _Flow:
    """Gathers running text until an element ends the paragraph."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.all_bold = True
        self._text: list[str] = []
        self._bold_length = 0  # of the bold text that opens the paragraph
        self._opening = True
        self._depth = 0
        self._marker = ""

    def children(self, element: Element, bold: bool) -> None:
        self._write(element.text, bold)
        for child in element:
            if not _is_hidden(child):
                self._element(child, bold)
            self._write(child.tail, bold)

    def end_paragraph(self) -> None:
        if not self._text:
            return
        text, bold_length = "".join(self._text), self._bold_length
        self._text, self._bold_length, self._opening = [], 0, True
        title, rest = tidy(text[:bold_length]), text[bold_length:]
        if title and not self._depth and could_be_title(title) and _stands_alone(title, rest):
            self.blocks.append(Block(Kind.HEADING, title, LONE_LINE))
            text = rest
        for paragraph in join_wrapped(text.split("\n")):
            if self._marker:
                self.blocks.append(Block(Kind.ITEM, self._marker + paragraph, self._depth))
                self._marker = ""
            else:
                self.blocks.append(text_block(paragraph, self._depth))

    def _write(self, text: str | None, bold: bool) -> None:
        if not text or (text.isspace() and not self._text):
            return
        self._text.append(text)
        if not text.isspace():
            if bold and self._opening:
                self._bold_length = sum(map(len, self._text))
            elif not bold:
                self._opening = self.all_bold = False

    def _element(self, element: Element, bold: bool) -> None:
        tag = str(element.tag)
        if tag == "br":
            following = element.getnext()
            if following is not None and following.tag == "br" and not (element.tail or "").strip():
                self.end_paragraph()
            self._write("\n", bold)
        elif tag == "img":
            self._write(f" {element.get('alt', '')} ", bold=False)
        elif tag in _INLINE or tag not in HTML_TAGS:
            if tag == "sup" and (element.text or "")[:1].isdigit():
                self._write("^", bold)  # 15 with footnote 1 is not 151
            self.children(element, bold or tag in ("b", "strong"))
        else:
            self.end_paragraph()
            self._block(element, tag, bold)
            self.end_paragraph()

    def _block(self, element: Element, tag: str, bold: bool) -> None:
        if tag in _HEADINGS:
            if text := tidy(" ".join(block.text for block in markup_blocks(element))):
                self.blocks.append(Block(Kind.HEADING, self._marker.lstrip("• ") + text, _HEADINGS[tag]))
                self._marker = ""
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            if (code := "".join(element.itertext()).lstrip("\n").rstrip()).strip():
                self.blocks.append(Block(Kind.CODE, code, self._depth))
        elif tag == "table":
            self._table(element)
        elif tag in ("ol", "ul"):
            _number_items(element)
            self.children(element, bold)
        elif tag == "li":
            self._depth += 1
            self._marker = element.get("data-marker", "• ")
            self.children(element, bold)
            self.end_paragraph()
            self._depth -= 1
            self._marker = ""
        else:
            self.children(element, bold or tag in ("summary", "dt", "th"))

    def _table(self, table: Element) -> None:
        rows = [row for row in table.xpath("tr | */tr") if not _is_hidden(row)]
        if not rows or table.get("role") == "presentation" or table.xpath(".//td//*[self::h1 or self::h2]"):
            self.children(table, bold=False)  # it only lays out the page
            return
        for caption in table.findall("caption"):
            self.blocks += [replace(block, kind=Kind.PARAGRAPH, level=0) for block in markup_blocks(caption)]
        self.blocks += table_blocks(_grid(rows))


def _stands_alone(title: str, rest: str) -> bool:
    if not rest.strip():
        return True
    return rest.lstrip(" ").startswith("\n") and not title.endswith((":", "：")) and not rest.lstrip()[0].islower()


def _is_hidden(element: Element) -> bool:
    return element.tag in _UNSEEN or "hidden" in element.attrib or bool(_HIDING_STYLE.search(element.get("style", "")))


def _integer(element: Element, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _number_items(element: Element) -> None:
    if element.tag == "ol":
        number = _integer(element, "start", 1)
        for item in element.findall("li"):
            number = _integer(item, "value", number)
            item.set("data-marker", format_number(number, _LIST_STYLES.get(element.get("type", ""), "")) + ". ")
            number += 1


def _grid(rows: list[Element]) -> list[list[Cell]]:
    places: list[dict[int, Cell]] = [{} for _ in rows]
    count = 0
    for top, row in enumerate(rows):
        left = 0
        for element in row.iterchildren("td", "th"):
            while left in places[top]:
                left += 1
            flow = _Flow()
            if not _is_hidden(element):
                flow.children(element, bold=element.tag == "th")
                flow.end_paragraph()
            cell = cell_of(flow.blocks, is_label=flow.all_bold)
            across = max(1, min(_integer(element, "colspan", 1), 1000))
            for covered in places[top : top + (_integer(element, "rowspan", 1) or len(rows))]:
                covered.update(dict.fromkeys(range(left, left + across), cell))
                check_limit(count := count + across, MAX_CELLS, "cells in one table")
    return [[row.get(at, EMPTY) for at in range(max(row, default=-1) + 1)] for row in places]
