"""Slack's events as `Message`s."""

import html
import re
from collections.abc import Collection

from bot.channels.addressing import Heard, judge
from bot.slack.api import Json
from bot.slack.channel import NAME, request_id_of, user_name
from bot.slack.workspace import SLACK_ITSELF
from bot.turns.message import Message, Place
from index.storable import storable

WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast")  # subtypes
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


def read_event(body: Json, bot_user_id: str, help_channels: Collection[str]) -> Heard | None:
    """None for what cannot be a question to the bot."""
    event = body["event"]
    if event.get("subtype") not in WRITTEN_BY_PEOPLE or event.get("bot_id") or event.get("edited"):
        return None
    if event.get("user") in (None, *SLACK_ITSELF):
        return None
    text, private = event.get("text") or "", event.get("channel_type") == "im"
    mentioned = _MENTION.findall(text)
    thread = event.get("thread_ts") or event["ts"]
    message = Message(
        request_id=request_id_of(event["channel"], event["ts"]),
        user=user_name(event["user"]),
        place=Place(NAME, event["channel"], thread, private, external=bool(body.get("is_ext_shared_channel"))),
        text=as_typed(text),
        has_files=bool(event.get("files")),
    )
    return judge(
        message,
        help_channels,
        mentions_bot=event["type"] == "app_mention" or bot_user_id in mentioned,
        mentions_anyone=bool(mentioned) or "<!" in text,
        is_reply="thread_ts" in event,
    )


def as_typed(text: str) -> str:
    text = re.sub(rf"{_MENTION.pattern}[,:，：]? ?", "", text)
    text = re.sub(r"<(#?)(?:[^<>|]*\|)?([^<>]*)>", r"\1\2", text)  # <address|what was typed>
    return storable(html.unescape(text)).strip()
