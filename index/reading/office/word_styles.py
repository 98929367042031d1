"""What a Word paragraph inherits from its style, and the number that Word shows before it."""

import re
from collections.abc import Iterator

from index.reading.numbering import format_number
from index.reading.office.package import Element, local_name

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

Properties = dict[str, str]


def value_of(element: Element, child: str, default: str = "") -> str:
    found = element.find(W + child)
    return default if found is None else found.get(W + "val", "1")


def own_properties(element: Element | None) -> Properties:
    """A pPr or rPr by name, with a list's numId and ilvl. A switch without a value is "1"."""
    if element is None:
        return {}
    children = [*element, *element.iterfind(f"{W}numPr/*")]
    return {local_name(child): child.get(W + "val", "1") for child in children}


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {} if root is None else {style.get(W + "styleId"): style for style in root.iter(W + "style")}
        self._resolved: dict[str, Properties] = {}

    def properties(self, style_id: str) -> Properties:
        if style_id not in self._resolved:
            self._resolved[style_id] = {}  # ends a circle of styles based on each other
            if (style := self._styles.get(style_id)) is not None:
                name = value_of(style, "name").lower()
                heading = re.fullmatch(r"(?:heading|标题) ?([1-9])", name)
                self._resolved[style_id] = {
                    **self.properties(value_of(style, "basedOn")),
                    **({"outlineLvl": str(int(heading[1]) - 1)} if heading else {}),
                    **own_properties(style.find(W + "rPr")),
                    **own_properties(style.find(W + "pPr")),
                    "name": name,
                }
        return self._resolved[style_id]


class Numbering:
    """Counts list items as Word does. Lists made from one abstract list share its counters."""

    def __init__(self, root: Element | None, styles: Styles) -> None:
        def by_id(tag: str, key: str) -> dict[str | None, Element]:
            return {} if root is None else {item.get(W + key): item for item in root.iterchildren(W + tag)}

        self._abstract, self._lists = by_id("abstractNum", "abstractNumId"), by_id("num", "numId")
        self._styles = styles
        self._counts: dict[Element, dict[int, int]] = {}
        self._restarted: set[tuple[str, int]] = set()

    def next_marker(self, paragraph: Properties) -> tuple[str, int]:
        """The paragraph's marker, or "", and its level from 0."""
        list_id = paragraph.get("numId", "")
        if (abstract := self._abstract_of(list_id)) is None:
            return "", 0
        levels = dict(self._levels(abstract)) | dict(self._levels(self._lists[list_id]))
        by_style = (at for at, level in levels.items() if value_of(level, "pStyle") == paragraph.get("pStyle"))
        depth = int(paragraph["ilvl"]) if "ilvl" in paragraph else next(by_style, 0)
        if depth not in levels:
            return "", 0
        counts = self._counts.setdefault(abstract, {})
        self._advance(list_id, levels, counts, depth)
        if value_of(levels[depth], "numFmt") == "bullet":
            return "•", depth
        digits_only = is_on(own_properties(levels[depth]), "isLgl")

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            style = value_of(levels[at], "numFmt", "decimal") if at in levels else "none"
            return "" if style == "none" else format_number(counts.get(at, 1), "decimal" if digits_only else style)

        return re.sub(r"%([1-9])", number, value_of(levels[depth], "lvlText")).strip(), depth

    def _abstract_of(self, list_id: str) -> Element | None:
        def direct(key: str) -> Element | None:
            return self._abstract.get(value_of(self._lists[key], "abstractNumId")) if key in self._lists else None

        abstract = direct(list_id)
        if abstract is not None and (style := value_of(abstract, "numStyleLink")):
            return direct(self._styles.properties(style).get("numId", ""))
        return abstract

    @staticmethod
    def _levels(parent: Element) -> Iterator[tuple[int, Element]]:
        return ((int(level.get(W + "ilvl", "0")), level) for level in parent.iter(W + "lvl"))

    def _advance(self, list_id: str, levels: dict[int, Element], counts: dict[int, int], depth: int) -> None:
        override = self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{depth}']")
        restart = "" if override is None else value_of(override, "startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts.pop(depth, None)
        counts[depth] = counts[depth] + 1 if depth in counts else int(restart or value_of(levels[depth], "start", "0"))
        for at, level in levels.items():
            if at < depth:
                counts.setdefault(at, int(value_of(level, "start", "0")))
            elif at > depth and depth < int(value_of(level, "lvlRestart", str(at))):
                counts.pop(at, None)
