"""A `Reply` cut to a service's sizes, before that service's markup is put around it."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from unicodedata import east_asian_width
from urllib.parse import quote

from agent.reply import Citation, Reply
from bot.turns.message import Button

OPTION_ACTION = "option"
HEADING_CHARACTERS, URL_CHARACTERS = 200, 1900
BUTTON_COLUMNS = 30  # a button may hide what follows them

_URL = re.compile(r"(https?://[!#-;=?-_a-z~]*[\w/#=-])", re.ASCII)
_SENTENCE = re.compile(r".*?(?:(?:[.!?](?=\s)|[。！？；])(?: ?\[\d+\])* ?|\n|$)")  # with its source numbers
_WORDS = re.compile(r".{1,400}(?:[ ，、]|$)|.{1,400}", re.DOTALL)  # fits a part however it is escaped
# "City: Paris; Cap: €200", and no list item
_ROW = r"(?!•|\(?\w{1,3}[.)] )(?>[^\n:]{1,60}: [^\n]*?; [^\n:]{1,60}: [^\n]*)"
_ROWS = re.compile(rf"^{_ROW}(?:\n{_ROW})+", re.MULTILINE)

Escape = Callable[[str], str]


class Stretch(NamedTuple):
    text: str
    is_quote: bool = False  # a document's words, and not the bot's


def split(text: str, limit: int, escape: Escape = str) -> list[str]:
    """Escaped parts of at most `limit` characters, which end where sentences do if they can."""

    def pieces() -> Iterator[str]:
        for sentence in _SENTENCE.findall(text):
            whole = escape(sentence)
            yield from [whole] if len(whole) <= limit else map(escape, _WORDS.findall(sentence))

    return pack(pieces(), limit)


def pack(pieces: Iterable[str], limit: int) -> list[str]:
    packed: list[str] = []
    for piece in pieces:
        if packed and len(packed[-1]) + len(piece) <= limit:
            packed[-1] += piece
        else:
            packed.append(piece)
    return packed


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def has_link(text: str) -> bool:
    return _URL.search(text) is not None


def with_links(text: str, literal: Escape, link: Escape) -> str:
    """Web addresses go through `link`, and the rest through `literal`."""
    return "".join((link if index % 2 else literal)(part) for index, part in enumerate(_URL.split(text)))


def stretches_of(reply: Reply) -> list[Stretch]:
    """The body, with the options written out if buttons cannot show them whole."""
    stretches, rest = [], reply.body
    for number, citation in enumerate(reply.citations, 1):
        if found := re.search(rf"^“?{re.escape(citation.quote)}”? \[{number}\]$", rest, re.MULTILINE):
            stretches += [Stretch(rest[: found.start()]), Stretch(f"{citation.quote} [{number}]", is_quote=True)]
            rest = rest[found.end() :]
    stretches += [Stretch(rest), Stretch("\n".join(_numbered(reply.options)))]
    return [Stretch(text.strip(), is_quote) for text, is_quote in stretches if text.strip()]


def with_bulleted_rows(text: str) -> str:
    """A table's rows wrap on a phone, and would run into each other."""
    return _ROWS.sub(lambda rows: "• " + rows[0].replace("\n", "\n• "), text)


def option_buttons(reply: Reply, request_id: str) -> list[Button]:
    """A click on one must come back with its place in this list."""
    return [Button(label, OPTION_ACTION, request_id) for label in _numbered(reply.options) or reply.options]


def source_label(citation: Citation) -> str:
    return shorten(" ".join(citation.heading.split()) or citation.doc, HEADING_CHARACTERS)


def link_target(url: str | None, escape: Escape = str) -> str | None:
    """The address without what could end a link early. None unless it is a web address of a usable length."""
    target = escape(quote(url or "", safe=":/?#@!$&'+,;=%[]"))
    return target if target.lower().startswith(("http://", "https://")) and len(target) <= URL_CHARACTERS else None


def _numbered(options: tuple[str, ...]) -> list[str]:
    """Empty if each fits a button."""
    widths = (sum(1 + (east_asian_width(mark) in "WF") for mark in option) for option in options)
    is_needed = max(widths, default=0) > BUTTON_COLUMNS
    return [f"{number}. {option}" for number, option in enumerate(options, 1) if is_needed]
