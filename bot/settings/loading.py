"""Reads the settings. A wrong one stops the start, with its name and the remedy."""

import io
import os
import re
from difflib import get_close_matches
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes
from dotenv.parser import parse_stream
from pydantic import ValidationError

from bot.data_folder import DataFolder
from bot.settings.fields import PREFIX, Settings, reveal, variable, wrong
from bot.setup_error import SetupError

ENV_FILE = Path(".env")

_QUOTED = re.compile(r"""(?s)(["'`])(.*)\1|[“‘](.*)[”’]""")
_VERBATIM = ("query_prompt", "passage_prompt")


def load_settings() -> Settings:
    _load_env_file(ENV_FILE)
    known = [variable(field) for field in Settings.model_fields]
    for name in (set(known) & os.environ.keys()) - set(map(variable, _VERBATIM)):
        os.environ[name] = _as_meant(os.environ[name])  # there, since the log redacts what the environment holds
    faults = [
        _unknown(name, known) for name in map(str.upper, os.environ) if name.startswith(PREFIX) and name not in known
    ]
    try:
        settings = Settings()
    except ValidationError as error:
        faults += (wrong(_field(str(fault["loc"][0])), fault["msg"]) for fault in error.errors())
    else:
        # One that has been served is no typing mistake but an outage, which must stop no command and no restart.
        if (docs := settings.docs) and docs != DataFolder(settings.data_dir).served_docs and not docs.is_dir():
            faults.append(wrong("docs", f"{docs} is not a folder"))
    if faults:
        raise SetupError("\n".join(faults))
    return settings


def no_documents() -> str:
    """What to say when no setting names any."""
    advice = "Which documents? Pass --docs FOLDER, or set FOOTNOTE_DOCS. To try a sample, run `footnote demo`."
    if ENV_FILE.is_file():
        return advice
    if misnamed := next(filter(Path.is_file, map(Path, (".env.txt", "env.txt", "env"))), None):
        return f"{misnamed.resolve()} is not read. Rename it to .env."
    return f"{advice}\nThere is no .env in {Path.cwd()}. For a deployment, run this where `footnote serve` runs."


def check_slack_settings(settings: Settings) -> None:
    for field, prefix in (("slack_bot_token", "xoxb-"), ("slack_app_token", "xapp-")):
        if (token := reveal(getattr(settings, field))) and not token.startswith(prefix):
            raise SetupError(wrong(field, f"it does not start with {prefix}"))
    has_transport = settings.slack_app_token or settings.slack_signing_secret
    if has_transport and not settings.slack_bot_token:
        raise SetupError(wrong("slack_bot_token", "Slack is half set up without it"))
    if settings.slack_bot_token and not has_transport:
        raise SetupError(wrong("slack_app_token", "no message can arrive without it or SLACK_SIGNING_SECRET"))


def _as_meant(value: str) -> str:
    """Without the spaces and quotes that pasting adds, and that `docker run --env-file` keeps."""
    value = value.strip().strip("\u200b\ufeff")
    return (quoted[2] or quoted[3] or "").strip() if (quoted := _QUOTED.fullmatch(value)) else value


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
        read = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16"], threshold=inf).best()
    except OSError as error:
        raise SetupError(f"{path.resolve()} cannot be read ({error.strerror}).") from None
    if read is None:
        raise SetupError(f"{path.resolve()} cannot be read. Save it as UTF-8.")
    text = str(read).replace("\r\n", "\n")
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and line.value is None) or "\0" in line.original.string:
            skipped = len(line.original.string) - len(line.original.string.lstrip("\n"))
            raise SetupError(f"{path.resolve()}, line {line.original.line + skipped}: write it as NAME=value.")
        if line.key and line.value:
            values[line.key] = line.value
    os.environ.update({name: value for name, value in values.items() if name not in os.environ})
