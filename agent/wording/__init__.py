"""The bot's own words, in the asker's language."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


def language_of(text: str) -> Language:
    """Chinese sentences borrow English words far more often than the reverse."""
    return "zh" if len(re.findall(r"[一-鿿]", text)) > len(re.findall(r"[A-Za-z]+", text)) else "en"


def say(key: str, language: Language, **values: object) -> str:
    return _catalogue()[key][language].format(**values)


@cache
def _catalogue() -> dict[str, dict[str, str]]:
    parts = (part for part in files(__name__).iterdir() if part.name.endswith(".toml"))
    return {key: message for part in parts for key, message in tomllib.loads(part.read_text("utf-8")).items()}
