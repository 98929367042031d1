"""The program that a Reader starts: files in on standard input, extracts out, until the input ends."""

import ctypes
import os
import pickle
import resource
import signal
import sys
import threading
import time
from contextlib import suppress

from index.reading.content import Cause, UnreadableError

_SET_PARENT_DEATH_SIGNAL = 1


def main(parent: int, memory_bytes: int) -> None:
    os.nice(10)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    if sys.platform == "linux":  # works even while a parser keeps the thread below from running
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up among the replies

    from index.ingestion.parsing.extract import extract

    while True:
        name, data, seconds = pickle.load(sys.stdin.buffer)
        signal.alarm(seconds)  # unhandled, so it also ends code that never returns to Python
        try:
            reply = pickle.dumps(extract(name, data))
        except Exception as error:
            reply = pickle.dumps(_as_unreadable(error))
        signal.alarm(0)
        replies.write(reply)
        replies.flush()


def _as_unreadable(error: Exception) -> UnreadableError:
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return UnreadableError(Cause.TOO_LARGE, "reading it takes too much memory")
    if isinstance(error, UnreadableError):
        return error
    return UnreadableError(Cause.CORRUPT, f"reading it failed with {type(error).__name__}")


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    with suppress(EOFError):
        main(*map(int, sys.argv[1:]))
