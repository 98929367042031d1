"""The log: JSON lines for a service that no person is watching, and never a secret."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from bot.cli.terminal import UNSAFE
from bot.request_id import current_request_id

REDACTED = "[redacted]"

# By name, since the log starts before the settings are read, and tools and sources have secrets of their own.
_SECRET_NAME = re.compile(r"(TOKEN|SECRET|KEY|PASSWORD|WEBHOOK_URL|HEARTBEAT_URL)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")
_SHORTEST_SECRET = 8  # a shorter one, such as "none" for a server without keys, would blot out ordinary words
_SHORTEST_BARE_PASSWORD = 12


def start_logging(*, as_service: bool) -> None:
    handler = logging.StreamHandler()
    if as_service and not sys.stderr.isatty():
        handler.setFormatter(json_formatter())
    else:
        handler.setFormatter(_PlainFormatter("%(asctime)s %(levelname)s %(message)s" if as_service else "%(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(as_service)
    for package in ("bot", "agent", "index"):
        logging.getLogger(package).setLevel(logging.INFO if as_service else logging.WARNING)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")  # SlackChannel has a fallback


def json_formatter() -> logging.Formatter:
    from pythonjsonlogger.json import JsonFormatter

    class Formatter(JsonFormatter):
        def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
            fields = log_data | {"request_id": current_request_id.get()}
            return {name: _safe(str(value)) for name, value in fields.items() if value is not None}

    names = {"levelname": "level", "name": "logger", "exc_info": "exception"}
    return Formatter(["levelname", "name", "message"], rename_fields=names, timestamp="time", json_ensure_ascii=False)


def redact(text: str) -> str:
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return _URL_PASSWORD.sub(rf"\1{REDACTED}", text)


def _secrets() -> Iterator[str]:
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET:
            yield value.strip()
        if (found := _URL_PASSWORD.search(value)) and len(found[2]) >= _SHORTEST_BARE_PASSWORD:
            yield from (found[2], unquote(found[2]))


def _safe(text: str) -> str:
    return UNSAFE.sub("\ufffd", redact(text))


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _safe(super().format(record))
