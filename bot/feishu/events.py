"""Feishu's events as `Message`s."""

import json
import re
from collections.abc import Collection

from bot.channels.addressing import Heard, judge
from bot.feishu.api import Json
from bot.feishu.names import NAME, user_name
from bot.turns.message import Message, Place
from index.storable import storable

FILES = {"file", "folder", "image", "audio", "media", "img"}  # kinds of message, and tags in rich text
_EVERYONE = "@_all"
_COMMAND = re.compile(r"[/／]footnote(?![a-z0-9_-])\s*(.*)", re.IGNORECASE | re.DOTALL)


def read_event(body: Json, bot_id: str, help_channels: Collection[str]) -> Heard | None:
    """None for what cannot be a question to the bot."""
    sender, event = body["event"]["sender"], body["event"]["message"]
    if sender.get("sender_type") != "user" or event["message_type"] == "system":
        return None
    text, has_files = _content(event)
    mentions, private = event.get("mentions") or (), event["chat_type"] == "p2p"
    # In a group, a reply that only quotes a message stands outside that message's thread.
    root = event.get("root_id") if private or event.get("thread_id") else None
    external = sender.get("tenant_key") != body["header"].get("tenant_key")
    message = Message(
        request_id=event["message_id"],  # a repeated delivery may have another event_id
        user=user_name(sender["sender_id"]["open_id"]),
        place=Place(NAME, event["chat_id"], root or event["message_id"], private, external),
        text=_without([_EVERYONE, *(mention["key"] for mention in mentions)], text),
        has_files=has_files,
    )
    mentions_bot = any(mention["id"].get("open_id") == bot_id for mention in mentions)
    if not (private or mentions_bot or message.text):  # a sticker or a picture among colleagues
        return None
    return judge(
        message,
        help_channels,
        mentions_bot=mentions_bot or after_command(message.text) is not None,
        mentions_anyone=bool(mentions) or _EVERYONE in text,
        is_reply=bool(event.get("root_id")),
    )


def after_command(text: str) -> str | None:
    """Feishu has no slash commands, so `/footnote` is typed as a message."""
    found = _COMMAND.match(text)
    return found[1] if found else None


def _content(event: Json) -> tuple[str, bool]:
    """The text, and whether files came with it. Stickers, places, cards and forwarded chats have neither."""
    if (kind := event["message_type"]) not in ("text", "post"):
        return "", kind in FILES
    content = json.loads(event["content"], strict=False)
    if kind == "text":
        return content.get("text") or "", False
    post: Json = content if "content" in content else next(iter(content.values()), {})  # some are keyed by language
    paragraphs = post.get("content") or ()
    lines = [post.get("title"), *("".join(map(_text_of, paragraph)) for paragraph in paragraphs)]
    return "\n".join(filter(None, lines)), any(part["tag"] in FILES for paragraph in paragraphs for part in paragraph)


def _text_of(part: Json) -> str:
    if part["tag"] == "at":
        return _EVERYONE if part.get("user_id") in ("all", _EVERYONE) else ""
    return str(part.get("text") or part.get("href") or "")


def _without(mention_keys: list[str], text: str) -> str:
    keys = "|".join(map(re.escape, sorted(mention_keys, key=len, reverse=True)))  # @_user_10 before @_user_1
    return storable(re.sub(rf"(?:{keys})[,:，：]? ?", "", text)).strip()
