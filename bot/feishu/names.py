"""Feishu's ids as the rest of the bot names them, and back."""

import re
from urllib.parse import quote

NAME = "feishu"


def user_name(open_id: str) -> str:
    return f"{NAME}:{open_id}"


def group_name(group_id: str) -> str:
    return f"{NAME}-group:{group_id}"


def own_id(name: str) -> str:
    """Safe in a path, since a document's `owner` can be any text."""
    return quote(name.removeprefix(f"{NAME}:"), safe="").replace(".", "_")


def message_id_in(request_id: str) -> str | None:
    """A turn's request_id is its message's id, followed by the numbers of any options picked."""
    found = re.fullmatch(r"(om_\w+)(-\d+)*", request_id)
    return found[1] if found else None
