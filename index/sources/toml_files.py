"""Reads the TOML files that people write by hand, and names what is wrong with one."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

# What word processors, web pages and Chinese keyboards put in place of TOML's own signs.
_LOOK_ALIKE = re.compile("[\xa0\u3000\u200b“”‘’＝，［］【】]")


def read_toml(path: Path) -> dict[str, Any]:
    """Raises ValueError."""
    try:
        return parse_toml(decode_toml(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from error


def decode_toml(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("must be saved as UTF-8") from None


def parse_toml(text: str) -> dict[str, Any]:
    text = re.sub("\r\n?", "\n", text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+), column (\d+)", str(error))
        if place and (sign := _LOOK_ALIKE.match(text.split("\n")[int(place[1]) - 1], int(place[2]) - 1)):
            name = unicodedata.name(sign[0]).lower()
            raise ValueError(f"{place[0]} holds a {name}; type it again with an English keyboard") from None
        raise
