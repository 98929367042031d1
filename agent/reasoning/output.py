"""Takes the JSON out of whatever a model wrote around it, and leaves its reasoning behind."""

import json
import re
from collections.abc import Collection
from typing import Any

import json_repair

_THOUGHT_ENDS = re.compile(r"</think(?:ing)?>")
_THOUGHT_BEGINS = re.compile(r"<think(?:ing)?>")
_MOST_CHARACTERS = 20_000
_MOST_BRACKETS = 120


def has_reasoning(text: str) -> bool:
    return bool(_THOUGHT_BEGINS.search(text) or _THOUGHT_ENDS.search(text))


def without_reasoning(text: str) -> str:
    return _THOUGHT_BEGINS.split(_THOUGHT_ENDS.split(text)[-1])[0].strip()[:_MOST_CHARACTERS]


def json_in(text: str, keys: Collection[str]) -> dict[str, Any] | None:
    """The object that has one of these keys. After an unclosed <think>, only one that ends the text counts."""
    text = _THOUGHT_ENDS.split(text)[-1][-_MOST_CHARACTERS:]
    is_thinking = bool(_THOUGHT_BEGINS.search(text))
    found, end = None, 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            if value.keys() & keys and not (is_thinking and text[end:].strip("` \n")):
                found = value
    if found is None and not is_thinking and "{" in text and text.rstrip("` \n").endswith("}"):
        found = mended(text[text.index("{") :])
    return found if isinstance(found, dict) and found.keys() & keys else None


def mended(text: str) -> object:
    """Puts up with a trailing comma, single quotes or a raw line break."""
    if text.count("{") + text.count("[") > _MOST_BRACKETS:  # mending them takes seconds
        return None
    try:
        return json_repair.loads(text)
    except (ValueError, RecursionError):
        return None
