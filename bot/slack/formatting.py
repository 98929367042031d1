"""A `Reply` as Slack messages in which documents' text stays text: no markup, no pings."""

import html
import re
from collections.abc import Sequence

from agent.reply import Citation, Reply
from bot.channels.layout import body_of, link_target, option_buttons, pack, shorten, source_label, split, with_links
from bot.slack.api import Json
from bot.turns.message import Button

BLOCK_CHARACTERS, MESSAGE_CHARACTERS = 3000, 4000
BUTTON_CHARACTERS, BUTTONS_PER_BLOCK = 75, 25

# Slack has no escape for emphasis, emoji or a bare @here, but an invisible character breaks each.
_SPECIAL = re.compile(r"(?<![^\W_])(?:[*_~](?=\S)|:(?=[a-z0-9_+-]{1,60}:))|`|@(?=here|channel|everyone)")
_INVISIBLE = "\u200b"


def render(reply: Reply, request_id: str, buttons: Sequence[Button] = ()) -> list[Json]:
    """The `text` and `blocks` of each message, in order."""
    body = body_of(reply, BUTTON_CHARACTERS)
    lines = (f"[{number}] {_source(citation)}\n" for number, citation in enumerate(reply.citations, 1))
    sources = pack(lines, BLOCK_CHARACTERS)
    blocks: list[tuple[str, Json]] = [(section["text"]["text"], section) for section in sections(body)]
    blocks += [(text.strip(), {"type": "context", "elements": [_verbatim(text.strip())]}) for text in sources]

    messages: list[Json] = []
    for text, block in blocks:
        if messages and len(joined := f"{messages[-1]['text']}\n\n{text}") <= MESSAGE_CHARACTERS:
            messages[-1] = {"text": joined, "blocks": [*messages[-1]["blocks"], block]}
        else:
            messages.append({"text": text, "blocks": [block]})
    messages[-1]["blocks"] += actions(option_buttons(reply, request_id)) + actions(buttons)
    return messages


def sections(text: str) -> list[Json]:
    parts = split(text, BLOCK_CHARACTERS, _mrkdwn)
    return [{"type": "section", "text": _verbatim(part.strip())} for part in parts if part.strip()]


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
    return {"type": "plain_text", "text": shorten(text, limit), "emoji": False}


def _mrkdwn(text: str) -> str:
    return with_links(text, _literal, lambda url: f"<{_escape(url)}>")


def _literal(text: str) -> str:
    return _SPECIAL.sub(rf"{_INVISIBLE}\g<0>{_INVISIBLE}", _escape(text))


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _source(citation: Citation) -> str:
    label, url = _literal(source_label(citation)), link_target(citation.url, _escape)
    return f"<{url}|{label}>" if url else label


def _verbatim(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}
