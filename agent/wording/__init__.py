"""The bot's own words, in the asker's language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from index.search.terms import is_chinese

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


def language_of(text: str) -> Language:
    return "zh" if is_chinese(text) else "en"


def say(key: str, language: Language, **values: object) -> str:
    return _catalogue()[key][language].format(**values)


@cache
def _catalogue() -> dict[str, dict[str, str]]:
    parts = (part for part in files(__name__).iterdir() if part.name.endswith(".toml"))
    return {key: message for part in parts for key, message in tomllib.loads(part.read_text("utf-8")).items()}
