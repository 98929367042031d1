"""Web pages, without their navigation."""

import re
from itertools import groupby

from index.reading.content import Block, Content, Kind
from index.reading.decoding import decode_text
from index.reading.headings import rank_headings
from index.reading.lines import tidy
from index.reading.markup import Element, markup_blocks, parse_html

_ROLES = frozenset(["navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"])
_NAMES = re.compile(
    r"(?:(?:site|main|top|side|left|page|global)[-_]?)?(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer)"
    r"|toc|navbox|headerlink|skip-link|sr-only|noprint|catlinks|mw-editsection|cookie[-_]\w+"
)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<&|~{#]|^[-+>=!?:]|(?<=^readers)[:=]")


def read_html(data: bytes) -> Content:
    root = parse_html(decode_text(data))
    title = tidy(root.findtext("head/title") or "")
    mains = root.xpath("//main[not(@hidden)] | //*[@role='main']")
    content = mains[0] if mains else root
    size = _text_size(content)
    for element in list(content.iterdescendants()):
        # A wrapper around the whole page may be called "menu" too.
        if _is_furniture(element) and (element.tag == "nav" or 2 * _text_size(element) < size):
            element.set("hidden", "")
    warnings = ("Embedded frames were not read.",) if content.xpath(".//iframe | .//frame") else ()
    blocks = markup_blocks(content)
    heading = next((block.text for block in blocks if block.kind is Kind.HEADING and block.level == 1), "")
    if heading and re.match(rf"{re.escape(heading)}\s*[-–—|·_]", title):
        title = heading  # without the site's name
    return Content(tuple(blocks), title or None, warnings=warnings)


def html_to_markdown(data: bytes) -> str:
    """The page as Markdown that reads back as the same text. It never has front matter."""
    content = read_html(data)
    blocks = rank_headings(content.blocks)
    if content.title and blocks and not any(block.kind is Kind.HEADING and block.level == 1 for block in blocks):
        blocks = (Block(Kind.HEADING, content.title, 1), *blocks)
    parts: list[str] = []
    indents = [0]
    for names, group in groupby(blocks, lambda block: [name for name, _ in block.cells]):
        if len(names) > 1 and all(names):
            rows = [names, None, *([value for _, value in block.cells] for block in group)]
            lines = (" | ".join(map(_escape, row) if row else ["---"] * len(names)) for row in rows)
            parts.append("\n".join(f"| {line} |" for line in lines))
            indents = [0]
        else:
            parts += [_block_markdown(block, indents) for block in group]
    return "\n\n".join(parts) + "\n"


def _text_size(element: Element) -> int:
    return sum(len(text.strip()) for text in element.xpath(".//text()[not(parent::script or parent::style)]"))


def _is_furniture(element: Element) -> bool:
    if element.tag == "nav" or element.get("role") in _ROLES:
        return True
    if element.tag in ("header", "footer") and not element.xpath("ancestor::*[self::article or self::main] | .//h1"):
        return True
    if element.tag == "ul" and len(element) > 1 and len(element.xpath("li/a[@hreflang]")) == len(element):
        return True  # the page in other languages
    if element.tag == "sup":  # a link to a reference
        return bool(element.xpath("a[starts-with(@href, '#')]"))
    return any(map(_NAMES.fullmatch, f"{element.get('class', '')} {element.get('id', '')}".lower().split())) and (
        not str(element.tag).startswith("h") and not element.xpath("self::section[h1 or h2 or h3]")
    )


def _escape(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def _block_markdown(block: Block, indents: list[int]) -> str:
    """`indents` holds the column at which the text of each open list starts, and is brought up to date."""
    depth = 0 if block.kind is Kind.HEADING else block.level - (block.kind is Kind.ITEM)
    del indents[depth + 1 :]
    margin = " " * indents[-1]
    if block.kind is Kind.HEADING:
        return f"{'#' * min(block.level, 6)} {_escape(block.text)}"
    if block.kind is Kind.CODE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return "\n".join(margin + line for line in [fence, *block.text.split("\n"), fence])
    if block.kind is Kind.ITEM and block.text.startswith("• "):
        indents.append(indents[-1] + 2)
        return f"{margin}- {_escape(block.text[2:])}"
    # The number is escaped, since Markdown would count 1, 2, 3 where the page shows 1, 2, 5.
    return margin + re.sub(r"^(\d+)([.)])", r"\1\\\2", _escape(block.text))
