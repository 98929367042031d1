"""A `Reply` as Slack messages in which documents' text stays text: no markup, no pings."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from agent.reply import Citation, Reply
from bot.slack.api import Json
from bot.turns.message import Button

OPTION_ACTION = "option"
BLOCK_CHARACTERS, MESSAGE_CHARACTERS = 3000, 4000
BUTTON_CHARACTERS, BUTTONS_PER_BLOCK = 75, 25
HEADING_CHARACTERS, URL_CHARACTERS = 200, 1900

_URL = re.compile(r"(https?://[!#-;=?-_a-z~]*[\w/#=-])", re.ASCII)
# Slack has no escape for emphasis, emoji or a bare @here, but an invisible character breaks each.
_SPECIAL = re.compile(r"(?<![^\W_])(?:[*_~](?=\S)|:(?=[a-z0-9_+-]{1,60}:))|`|@(?=here|channel|everyone)")
_INVISIBLE = "\u200b"
_SENTENCE = re.compile(r".*?(?:(?:[.!?](?=\s)|[。！？；])(?: ?\[\d+\])* ?|\n|$)")  # with its source numbers
_WORDS = re.compile(r".{1,400}(?:[ ，、]|$)|.{1,400}", re.DOTALL)  # fits a block however it is escaped


def render(reply: Reply, request_id: str, buttons: Sequence[Button] = ()) -> list[Json]:
    """The `text` and `blocks` of each message, in order."""
    body = reply.body
    if any(len(option) > BUTTON_CHARACTERS for option in reply.options):  # the buttons cannot show them whole
        body += "\n" + "".join(f"\n{number}. {option}" for number, option in enumerate(reply.options, 1))
    sources = _pack(f"[{number}] {_source(citation)}\n" for number, citation in enumerate(reply.citations, 1))
    blocks: list[tuple[str, Json]] = [(section["text"]["text"], section) for section in sections(body)]
    blocks += [(text.strip(), {"type": "context", "elements": [_verbatim(text.strip())]}) for text in sources]

    messages: list[Json] = []
    for text, block in blocks:
        if messages and len(joined := f"{messages[-1]['text']}\n\n{text}") <= MESSAGE_CHARACTERS:
            messages[-1] = {"text": joined, "blocks": [*messages[-1]["blocks"], block]}
        else:
            messages.append({"text": text, "blocks": [block]})
    options = [Button(option, OPTION_ACTION, request_id) for option in reply.options]
    messages[-1]["blocks"] += actions(options) + actions(buttons)
    return messages


def sections(text: str) -> list[Json]:
    return [{"type": "section", "text": _verbatim(part.strip())} for part in _pack(_pieces(text)) if part.strip()]


def actions(buttons: Sequence[Button]) -> list[Json]:
    """A block's action ids must differ, so each ends in the button's number."""
    elements = [
        {"type": "button", "text": plain(button.label, BUTTON_CHARACTERS), "action_id": f"{button.action}-{number}"}
        | ({"value": button.value} if button.value else {})
        for number, button in enumerate(buttons)
    ]
    starts = range(0, len(elements), BUTTONS_PER_BLOCK)
    return [{"type": "actions", "elements": elements[start : start + BUTTONS_PER_BLOCK]} for start in starts]


def plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": _shorten(text, limit), "emoji": False}


def _pieces(text: str) -> Iterator[str]:
    for sentence in _SENTENCE.findall(text):
        whole = _mrkdwn(sentence)
        yield from [whole] if len(whole) <= BLOCK_CHARACTERS else map(_mrkdwn, _WORDS.findall(sentence))


def _pack(pieces: Iterable[str]) -> list[str]:
    packed: list[str] = []
    for piece in pieces:
        if packed and len(packed[-1]) + len(piece) <= BLOCK_CHARACTERS:
            packed[-1] += piece
        else:
            packed.append(piece)
    return packed


def _mrkdwn(text: str) -> str:
    parts = _URL.split(text)
    return "".join(f"<{_escape(part)}>" if index % 2 else _literal(part) for index, part in enumerate(parts))


def _literal(text: str) -> str:
    return _SPECIAL.sub(rf"{_INVISIBLE}\g<0>{_INVISIBLE}", _escape(text))


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _source(citation: Citation) -> str:
    label = _literal(_shorten(" ".join(citation.heading.split()) or citation.doc, HEADING_CHARACTERS))
    url = _escape(quote(citation.url or "", safe=":/?#@!$&'+,;=%[]"))
    is_link = url.lower().startswith(("http://", "https://")) and len(url) <= URL_CHARACTERS
    return f"<{url}|{label}>" if is_link else label


def _verbatim(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
