"""Slack's events as `Message`s."""

import html
import re
from dataclasses import dataclass

from bot.slack.api import Json
from bot.slack.channel import NAME, request_id_of, user_name
from bot.turns.message import Message, Place

WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast")  # subtypes
SLACKBOT = "USLACKBOT"
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


@dataclass(frozen=True)
class Heard:
    message: Message
    addressed: bool  # if not, it is for the bot only when its writer has already asked in that thread


def read_event(body: Json, bot_user_id: str) -> Heard | None:
    """None for what cannot be a question to the bot."""
    event = body["event"]
    if event.get("subtype") not in WRITTEN_BY_PEOPLE or event.get("bot_id") or event.get("edited"):
        return None
    if event.get("user") in (None, SLACKBOT):
        return None
    text, private = event.get("text") or "", event.get("channel_type") == "im"
    mentioned = _MENTION.findall(text)
    addressed = private or event["type"] == "app_mention" or bot_user_id in mentioned
    if not addressed and (mentioned or "<!" in text or "thread_ts" not in event):
        return None
    thread = event.get("thread_ts") or event["ts"]
    message = Message(
        request_id=request_id_of(event["channel"], event["ts"]),
        user=user_name(event["user"]),
        place=Place(NAME, event["channel"], thread, private, external=bool(body.get("is_ext_shared_channel"))),
        text=_as_typed(text),
        has_files=bool(event.get("files")),
    )
    return Heard(message, addressed)


def _as_typed(text: str) -> str:
    text = re.sub(rf"{_MENTION.pattern}[,:，：]? ?", "", text)
    text = re.sub(r"<(#?)(?:[^<>|]*\|)?([^<>]*)>", r"\1\2", text)  # <address|what was typed>
    return html.unescape(text).strip()
