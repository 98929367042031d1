"""A `Reply` as Slack messages in which documents' text stays text: no markup, no pings."""

import html
import re
from collections.abc import Iterator, Sequence

from agent.reply import Citation, Reply
from bot.channels import layout
from bot.slack.api import Json
from bot.turns.message import Button

BLOCK_CHARACTERS, MESSAGE_CHARACTERS = 3000, 4000
BLOCKS_BEFORE_BUTTONS = 40  # of a message's 50
BUTTON_CHARACTERS, BUTTONS_PER_BLOCK = 75, 25

# Slack has no escape for emphasis, emoji, a line's leading > or a bare @here, but an invisible character breaks each.
_SPECIAL = re.compile(r"(?<![^\W_])(?:[*_~](?=\S)|:(?=[a-z0-9_+-]{1,60}:))|`|@(?=here|channel|everyone)|^&gt;", re.M)
_INVISIBLE = "\u200b"


def render(reply: Reply, request_id: str, buttons: Sequence[Button] = ()) -> list[Json]:
    """The `text` and `blocks` of each message, in order."""
    lines = (f"[{number}] {_source(citation)}\n" for number, citation in enumerate(reply.citations, 1))
    sources = map(str.strip, layout.pack(lines, BLOCK_CHARACTERS))
    blocks = [block for stretch in layout.stretches_of(reply) for block in _sections(*stretch)]
    blocks += [(text, {"type": "context", "elements": [_verbatim(text)]}) for text in sources]

    messages: list[Json] = []
    for text, block in blocks:
        has_room = messages and len(messages[-1]["blocks"]) < BLOCKS_BEFORE_BUTTONS
        if has_room and len(joined := f"{messages[-1]['text']}\n\n{text}") <= MESSAGE_CHARACTERS:
            messages[-1] = {"text": joined, "blocks": [*messages[-1]["blocks"], block]}
        else:
            messages.append({"text": text, "blocks": [block]})
    messages[-1]["blocks"] += actions(layout.option_buttons(reply, request_id)) + actions(buttons)
    return messages


def sections(text: str) -> list[Json]:
    return [block for _, block in _sections(text)]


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
    return {"type": "plain_text", "text": layout.shorten(text, limit), "emoji": False}


def _sections(text: str, is_quote: bool = False) -> Iterator[tuple[str, Json]]:
    """Each with its text as a notification shows it."""
    bar = "\n> " if is_quote else "\n"
    text = layout.with_bulleted_rows(text)
    for part in layout.split(text, BLOCK_CHARACTERS - len(bar), lambda piece: _mrkdwn(piece).replace("\n", bar)):
        if bare := part.replace(bar, "\n").strip():
            # Without `expand`, Slack folds a long section, and with it the conditions at its end.
            yield bare, {"type": "section", "text": _verbatim(f"\n{bare}".replace("\n", bar)[1:]), "expand": True}


def _mrkdwn(text: str) -> str:
    return layout.with_links(text, _literal, lambda url: f"<{_escape(url)}>")


def _literal(text: str) -> str:
    return _SPECIAL.sub(rf"{_INVISIBLE}\g<0>{_INVISIBLE}", _escape(text))


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _source(citation: Citation) -> str:
    label, url = _literal(layout.source_label(citation)), layout.link_target(citation.url, _escape)
    return f"<{url}|{label}>" if url else label


def _verbatim(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}
