"""A `Reply` cut to a service's sizes, before that service's markup is put around it."""

import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from agent.reply import Citation, Reply
from bot.turns.message import Button

OPTION_ACTION = "option"
HEADING_CHARACTERS, URL_CHARACTERS = 200, 1900

_URL = re.compile(r"(https?://[!#-;=?-_a-z~]*[\w/#=-])", re.ASCII)
_SENTENCE = re.compile(r".*?(?:(?:[.!?](?=\s)|[。！？；])(?: ?\[\d+\])* ?|\n|$)")  # with its source numbers
_WORDS = re.compile(r".{1,400}(?:[ ，、]|$)|.{1,400}", re.DOTALL)  # fits a part however it is escaped

Escape = Callable[[str], str]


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


def body_of(reply: Reply, button_characters: int) -> str:
    """With the options written out, if buttons cannot show them whole."""
    if all(len(option) <= button_characters for option in reply.options):
        return reply.body
    return reply.body + "\n" + "".join(f"\n{number}. {option}" for number, option in enumerate(reply.options, 1))


def option_buttons(reply: Reply, request_id: str) -> list[Button]:
    """A click on one must come back with its place in this list."""
    return [Button(option, OPTION_ACTION, request_id) for option in reply.options]


def source_label(citation: Citation) -> str:
    return shorten(" ".join(citation.heading.split()) or citation.doc, HEADING_CHARACTERS)


def link_target(url: str | None, escape: Escape = str) -> str | None:
    """The address without what could end a link early. None unless it is a web address of a usable length."""
    target = escape(quote(url or "", safe=":/?#@!$&'+,;=%[]"))
    return target if target.lower().startswith(("http://", "https://")) and len(target) <= URL_CHARACTERS else None
