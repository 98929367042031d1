"""What Slack refuses in a call or a posted message, and what in a message notifies people."""

import re
from functools import cache
from pathlib import Path

import yaml

CALLS_PER_MINUTE = {
    "chat.delete": 50,
    "chat.postEphemeral": 100,
    "conversations.history": 50,
    "conversations.info": 50,
    "conversations.members": 100,
    "conversations.open": 50,
    "conversations.replies": 50,
    "reactions.add": 50,
    "usergroups.list": 20,
    "users.info": 100,
    "users.list": 20,
    "views.open": 100,
    "views.publish": 100,
}
_SCOPES = {
    "assistant.threads.setStatus": "chat:write",
    "chat.delete": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "conversations.history": "{kind}:history",
    "conversations.info": "{kind}:read",
    "conversations.members": "{kind}:read",
    "conversations.open": "im:write",
    "conversations.replies": "{kind}:history",
    "reactions.add": "reactions:write",
    "usergroups.list": "usergroups:read",
    "users.info": "users:read",
    "users.list": "users:read",
}


def scope_for(method, arguments):
    kind = {"D": "im", "G": "mpim"}.get(arguments.get("channel", "C")[:1], "channels")
    return _SCOPES.get(method, "").format(kind=kind)


def refusal(message):
    """Slack's error code for this chat.postMessage, or None."""
    blocks = message.get("blocks") or []
    if not message.get("text") and not blocks:
        return "no_text"
    if len(message.get("text", "")) > 4000:
        return "msg_too_long"
    if len(blocks) > 50 or not all(map(_is_valid, blocks)):
        return "invalid_blocks"
    if sum(len(text["text"]) for text in _texts(blocks)) > 13_000:
        return "msg_blocks_too_long"
    return None


def is_valid_view(view):
    labels = [view[key]["text"] for key in ("title", "submit", "close") if key in view]
    inputs = [block for block in view["blocks"] if block["type"] == "input"]
    return (
        (view["type"] == "home" or "title" in view)
        and all(1 <= len(label) <= 24 for label in labels)
        and len(view["blocks"]) <= 100
        and all(_is_valid(block) for block in view["blocks"] if block not in inputs)
        and (not inputs or "submit" in view)
        and len(view.get("private_metadata", "")) <= 3000
    )


@cache
def manifest_scopes():
    manifest = yaml.safe_load((Path(__file__).parents[2] / "deploy/slack-manifest.yaml").read_text())
    return tuple(manifest["oauth_config"]["scopes"]["bot"])


def notifies(message):
    marked_up = [text for text in _texts(message.get("blocks") or []) if text["type"] == "mrkdwn"]
    parsed = [text["text"] for text in marked_up if not text.get("verbatim")]
    everything = [message.get("text", ""), *(text["text"] for text in marked_up)]
    return any(re.search("<[!@]", text) for text in everything) or any(
        re.search("@(here|channel|everyone)", text) for text in parsed
    )


def folds(message):
    """Whether the end of a long section may be hidden behind "See more"."""
    return any(block["type"] == "section" and not block.get("expand") for block in message.get("blocks") or [])


def unfurls(message):
    return message.get("unfurl_links") is not False or message.get("unfurl_media") is not False


def _is_valid(block):
    if block["type"] == "section":
        return 1 <= len(block["text"]["text"]) <= 3000
    if block["type"] == "header":
        return 1 <= len(block["text"]["text"]) <= 150
    elements = block.get("elements", [])
    if block["type"] == "context":
        return 1 <= len(elements) <= 10 and all(1 <= len(element["text"]) <= 3000 for element in elements)
    return (
        block["type"] == "actions"
        and 1 <= len(elements) == len({button["action_id"] for button in elements}) <= 25
        and all(
            1 <= len(button["text"]["text"]) <= 75 and 1 <= len(button.get("value", "-")) <= 2000 for button in elements
        )
    )


def _texts(blocks):
    for block in blocks:
        if block["type"] == "section":
            yield block["text"]
        for element in block.get("elements", []):
            yield element["text"] if element["type"] == "button" else element
