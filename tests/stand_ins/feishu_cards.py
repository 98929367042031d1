"""What Feishu refuses in a card (JSON 2.0), and what a person sees in one."""

import re

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

TAGS = {"div", "plain_text", "markdown", "column_set", "column", "button", "form", "input", "select_static"}
_MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])


def nodes(tree, *tags):
    """Everything with a tag, or with one of these, in reading order."""
    if isinstance(tree, dict) and "tag" in tree and (not tags or tree["tag"] in tags):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child, *tags)


def fault(card):
    """Why Feishu would refuse the card, or None."""
    ids = [node["element_id"] for node in nodes(card) if "element_id" in node]
    forms = list(nodes(card, "form"))
    names = [node.get("name") for node in nodes(forms, "form", "input", "select_static", "button")]
    boxes, buttons = list(nodes(card, "input")), list(nodes(card, "button"))
    checks = {
        "schema": card.get("schema") == "2.0" and card["config"].get("update_multi", True),
        "empty": card["body"]["elements"],
        "unknown tag": all(node["tag"] in TAGS for node in nodes(card)),
        "over 200 tags": len(list(nodes(card))) <= 200,
        "element_id": len(set(ids)) == len(ids) and all(re.fullmatch(r"[a-zA-Z]\w{0,19}", id_) for id_ in ids),
        "names in a form": all(names) and len(set(names)) == len(names),
        "nothing submits": all(any(b.get("form_action_type") == "submit" for b in nodes(f, "button")) for f in forms),
        "input": all(len(box.get("default_value", "")) <= box["max_length"] <= 1000 for box in boxes),
        "button": all(isinstance(button["behaviors"][0]["value"], dict) for button in buttons),
    }
    return next((name for name, holds in checks.items() if not holds), None)


def markup(card):
    """The kinds of markup that take effect, besides links, line breaks and quotes. A mention is "at"."""
    return {tag.name for node in nodes(card, "markdown") for tag in _page(node).find_all()} - {
        "p",
        "a",
        "br",
        "blockquote",
    }


def text(card):
    parts = nodes(card["body"], "div", "markdown")
    return "\n".join(node["text"]["content"] if node["tag"] == "div" else _shown(_page(node)) for node in parts)


def quotes(card):
    return [_shown(quote) for node in nodes(card, "markdown") for quote in _page(node).find_all("blockquote")]


def links(card):
    return {link.text: link["href"] for node in nodes(card, "markdown") for link in _page(node).find_all("a")}


def labels(card):
    return [button["text"]["content"] for button in nodes(card, "button")]


def _page(node):
    return BeautifulSoup(_MARKDOWN.render(node["content"]), "html.parser")


def _shown(page):
    for line_break in page.find_all("br"):
        line_break.replace_with("\n")
    return page.get_text().strip()
