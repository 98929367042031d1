"""The log."""

import logging
import warnings

from bot.cli.terminal import UNSAFE


def start_logging(*, as_service: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("%(asctime)s %(levelname)s %(message)s" if as_service else "%(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in ("bot", "agent", "index"):
        logging.getLogger(package).setLevel(logging.INFO if as_service else logging.WARNING)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")  # SlackChannel has a fallback


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return UNSAFE.sub("\ufffd", super().format(record))
