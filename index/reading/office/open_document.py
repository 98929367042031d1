"""Takes out of an OpenDocument file what its readers do not see, since anydoc would read that too."""

import io
import zipfile
from collections.abc import Iterable, Iterator

from lxml import etree

from index.reading.office.package import Element, Package

_NAMESPACES = {
    prefix: f"urn:oasis:names:tc:opendocument:xmlns:{prefix.replace('draw', 'drawing')}:1.0"
    for prefix in ("style", "table", "draw", "presentation")
}
_TABLE = f"{{{_NAMESPACES['table']}}}"
_HIDING_STYLES = "//style:style[*/@table:display='false' or */@presentation:visibility='hidden']/@style:name"


def without_hidden_parts(package: Package) -> bytes:
    """Speaker notes, and hidden slides, sheets, rows and columns."""
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        return package.data  # for anydoc to refuse
    content = package.xml("content.xml")
    etree.strip_elements(content, "{*}notes")
    hiding = set(content.xpath(_HIDING_STYLES, namespaces=_NAMESPACES))
    for part in content.xpath("//table:table | //draw:page", namespaces=_NAMESPACES):
        if hiding.intersection(part.xpath("@table:style-name | @draw:style-name", namespaces=_NAMESPACES)):
            part.getparent().remove(part)
        elif part.tag == f"{_TABLE}table":
            _empty_hidden_cells(part)
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name in package.archive.namelist():
            if name == "content.xml":
                archive.writestr(name, etree.tostring(content))
            elif name == "mimetype" or name.endswith(".xml"):
                archive.writestr(name, package.read(name))
    return saved.getvalue()


def _empty_hidden_cells(table: Element) -> None:
    hidden = [span for column, span in _columns_of(table.iter(f"{_TABLE}table-column")) if _is_hidden(column)]
    for row in list(table.iter(f"{_TABLE}table-row")):
        for cell, span in _columns_of(row):
            # A cell that is repeated into a visible column is on show there.
            if _is_hidden(row) or any(span.start in columns and span[-1] in columns for columns in hidden):
                layout = {name: value for name, value in cell.items() if name.startswith(f"{_TABLE}number-")}
                cell.clear()
                cell.attrib.update(layout)


def _columns_of(elements: Iterable[Element]) -> Iterator[tuple[Element, range]]:
    start = 0
    for element in elements:
        span = range(start, start := start + int(element.get(f"{_TABLE}number-columns-repeated", "1")))
        yield element, span


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
