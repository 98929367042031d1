"""Reads the settings. A wrong one stops the start, with its name and the remedy."""

import io
import os
from difflib import get_close_matches
from pathlib import Path

from dotenv.parser import parse_stream
from pydantic import ValidationError

from bot.settings.fields import PREFIX, Settings, variable, wrong
from bot.setup_error import SetupError


def load_settings() -> Settings:
    _load_env_file(Path(".env"))
    known = [variable(field) for field in Settings.model_fields]
    faults = [
        _unknown(name, known) for name in map(str.upper, os.environ) if name.startswith(PREFIX) and name not in known
    ]
    try:
        settings = Settings()
    except ValidationError as error:
        faults += (wrong(_field(str(fault["loc"][0])), fault["msg"]) for fault in error.errors())
    if faults:
        raise SetupError("\n".join(faults))
    return settings


def _field(name: str) -> str:
    return next((field for field, info in Settings.model_fields.items() if info.alias == name), name)


def _unknown(name: str, known: list[str]) -> str:
    by_stem = {setting.removeprefix(PREFIX): setting for setting in known}
    close = get_close_matches(name.removeprefix(PREFIX), by_stem, n=1, cutoff=0.7)
    remedy = f"Did you mean {by_stem[close[0]]}?" if close else "Remove it; docs/settings.md lists the settings."
    return f"{name} is not a setting. {remedy}"


def _load_env_file(path: Path) -> None:
    """Into the environment, where libraries look for HTTPS_PROXY, SSL_CERT_FILE and HF_ENDPOINT."""
    if not path.is_file():
        return
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{path.resolve()} cannot be read ({type(error).__name__}). Save it as UTF-8.") from None
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and line.value is None):
            skipped = len(line.original.string) - len(line.original.string.lstrip("\n"))
            raise SetupError(f"{path.resolve()}, line {line.original.line + skipped}: write it as NAME=value.")
        if line.key and line.value:
            values[line.key] = line.value
    os.environ.update({name: value for name, value in values.items() if name not in os.environ})
