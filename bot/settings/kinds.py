"""The kinds of value that settings take."""

import re
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, HttpUrl, SecretStr
from pydantic_settings import NoDecode


def _sendable(key: SecretStr) -> SecretStr:
    """It goes into a header. What does not belong there came along when it was pasted."""
    if stray := re.search(r"""[^!-~]|["']""", key.get_secret_value()):
        raise ValueError(f"character {stray.start() + 1} is {stray[0]!r}, which no key holds. Copy it again")
    return key


def _long_enough(token: SecretStr) -> SecretStr:
    if len(token.get_secret_value()) < 16:
        raise ValueError("it is short enough to guess")
    return token


def _web_address(url: SecretStr) -> SecretStr:
    try:
        HttpUrl(url.get_secret_value())
    except ValueError:
        raise ValueError("it is not an http or https address") from None
    return url


def _chat_name(name: str) -> str:
    name = name.strip()
    if not re.fullmatch(r"slack:[UWCG][A-Z0-9]+|feishu:o[uc]_\w+", name):
        raise ValueError(f"{name!r} is not an id such as slack:C0123 or feishu:oc_0123")
    return name


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone") from None


def _split(value: object) -> object:
    return re.findall(r"[^\s,，]+", value) if isinstance(value, str) else value


Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Key = Annotated[SecretStr, AfterValidator(_sendable)]
Token = Annotated[SecretStr, AfterValidator(_long_enough)]
SecretUrl = Annotated[SecretStr, AfterValidator(_web_address)]  # knowing it is enough to use it
ChatName = Annotated[str, AfterValidator(_chat_name)]
ChatNames = Annotated[tuple[ChatName, ...], NoDecode, BeforeValidator(_split)]
TimeZone = Annotated[str, AfterValidator(_zone)]
Prices = Annotated[tuple[float, float], NoDecode, BeforeValidator(_split)]
