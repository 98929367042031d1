"""A `Reply` as Feishu cards (JSON 2.0) in which documents' text stays text: no markup, no mentions."""

import re
import string
from collections.abc import Sequence
from typing import Literal

from agent.reply import Citation, Reply
from agent.wording import Language
from bot.channels import layout
from bot.feishu.api import Json, to_text
from bot.turns.message import Button

# Feishu takes 30 KB and 200 tags. The rest is for what stands around the elements.
CARD_BYTES, CARD_TAGS = 24_000, 180
TEXT_CHARACTERS = 2000  # fits a card however it is escaped
SOURCES_CHARACTERS, LABEL_CHARACTERS, PREVIEW_CHARACTERS = 6000, 100, 60

# What a button is on, which decides how the response to it is shown.
Surface = Literal["direct", "shared", "home", "dialog"]

_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in string.punctuation} | {ord("\n"): "<br>", ord("\r"): ""}
_MENTION = re.compile(r"<(?=/?at\b)", re.IGNORECASE)


def render(reply: Reply, request_id: str, buttons: Sequence[Button] = (), surface: Surface = "direct") -> list[Json]:
    """The cards, in order."""
    lines = (f"{_literal(f'[{number}]')} {_source(each)}\n" for number, each in enumerate(reply.citations, 1))
    sources = [part.strip().replace("\n", "<br>") for part in layout.pack(lines, SOURCES_CHARACTERS)]
    elements = [
        *(element for stretch in layout.stretches_of(reply) for element in paragraphs(*stretch)),
        *({"tag": "markdown", "content": part, "text_size": "notation"} for part in sources),
        *button_rows(layout.option_buttons(reply, request_id), surface, reply.language, "primary"),
        *button_rows(buttons, surface, reply.language),
    ]
    return [card(page, reply.body) for page in pages(elements) or [[]]]


def card(elements: list[Json], preview: str) -> Json:
    """The preview shows in notifications and in the list of chats."""
    summary = {"content": plain(" ".join(preview.split()), PREVIEW_CHARACTERS)["content"]}
    body = {"elements": elements or paragraphs("…")}
    return {"schema": "2.0", "config": {"update_multi": True, "summary": summary}, "body": body}


def pages(elements: Sequence[Json]) -> list[list[Json]]:
    """The elements, in as few groups as each fit a card."""
    groups: list[list[Json]] = []
    for element in elements:
        if groups and fits([*groups[-1], element]):
            groups[-1].append(element)
        else:
            groups.append([element])
    return groups


def fits(elements: Sequence[Json]) -> bool:
    text = to_text(elements)  # a card travels as a string inside JSON
    return text.count('"tag":') <= CARD_TAGS and len(to_text(text).encode(errors="replace")) <= CARD_BYTES


def paragraphs(text: str, is_quote: bool = False) -> list[Json]:
    """Plain text, but escaped Markdown for a quote or an address, since only that has a quote's bar and links."""
    parts = filter(None, map(str.strip, layout.split(layout.with_bulleted_rows(text), TEXT_CHARACTERS)))
    bar = "> " if is_quote else ""
    return [
        {"tag": "markdown", "content": bar + layout.with_links(part, _literal, lambda url: _link(url, url))}
        if is_quote or layout.has_link(part)
        else {"tag": "div", "text": plain(part, TEXT_CHARACTERS)}
        for part in parts
    ]


def button_rows(buttons: Sequence[Button], surface: Surface, language: Language, style: str = "default") -> list[Json]:
    columns = [
        {"tag": "column", "width": "auto", "elements": [button(each, number, surface, language, style)]}
        for number, each in enumerate(buttons)
    ]
    return [{"tag": "column_set", "flex_mode": "flow", "columns": row} for row in pages(columns)]


def button(source: Button, number: int, surface: Surface, language: Language, style: str) -> Json:
    """A click brings back only this value, and nothing else of the card."""
    value = {"action": source.action, "value": source.value, "number": number, "on": surface, "language": language}
    behaviors = [{"type": "callback", "value": value}]
    return {"tag": "button", "type": style, "text": plain(source.label), "behaviors": behaviors}


def plain(text: str, limit: int = LABEL_CHARACTERS) -> Json:
    """Feishu documents no markup in plain text. In case a client knows better, mentions are broken all the same."""
    return {"tag": "plain_text", "content": _MENTION.sub("<\u200b", layout.shorten(text, limit))}


def _source(citation: Citation) -> str:
    return _link(layout.source_label(citation), citation.url)


def _link(label: str, url: str | None) -> str:
    target = layout.link_target(url)
    return f"[{_literal(label)}]({target})" if target else _literal(label)


def _literal(text: str) -> str:
    return text.translate(_ENTITIES)
