"""A circuit breaker: stops calling a dependency that keeps failing, so that nobody waits for it."""

import logging
import re
import threading
import time

log = logging.getLogger(__name__)

_FAILURES_TO_OPEN = 3
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=[\w/])\?[^\s'\"]*=[^\s'\"]*")


class Unavailable(Exception):
    """The call was not made. The message is the cause of the latest failure."""


class Breaker:
    """Wraps a call with `with`, in any thread or task. The call's own error is still raised."""

    def __init__(self, name: str = "A dependency", seconds: float = 5) -> None:
        self.cause: str | None = None  # of the latest call's failure
        self._name = name
        self._seconds = seconds
        self._failures = 0
        self._next_trial = 0.0
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._failures >= _FAILURES_TO_OPEN:
                if time.monotonic() < self._next_trial:
                    raise Unavailable(self.cause)
                self._next_trial = time.monotonic() + self._seconds  # the others go on failing at once

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._lock:
            if error is None:
                if self._failures:
                    log.info("%s works again", self._name)
                self.cause, self._failures = None, 0
            elif isinstance(error, Exception):  # a cancelled call says nothing about the dependency
                self.cause = cause_of(error)
                if not self._failures:
                    log.warning("%s failed: %s", self._name, self.cause)
                self._failures += 1
                self._next_trial = time.monotonic() + self._seconds

    def allow_trial(self) -> None:
        """Lets the next call through, however soon it comes."""
        self._next_trial = 0.0


def cause_of(error: BaseException) -> str:
    """One line, fit to be shown."""
    said = getattr(error, "message", None) if type(error).__module__.startswith("pymilvus") else None  # str() wraps it
    return without_secrets(str(said or error).partition("\n")[0]) or type(error).__name__


def without_secrets(text: str) -> str:
    """Without the passwords and query strings of any URL in it."""
    return _URL_SECRETS.sub("", text)
