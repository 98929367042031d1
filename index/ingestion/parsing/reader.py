"""Reads files in a process of its own, so that one that hangs, crashes or swells costs only that process.

The process is a fresh interpreter. A forked one would inherit the models' threads, and multiprocessing's
spawned ones import the parent's main program again.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import PurePosixPath

from index.ingestion.parsing.extract import Extract
from index.reading.content import Cause, UnreadableError
from index.reading.formats import is_supported, read_content
from index.reading.limits import MAX_FILE_BYTES, check_limit

MEMORY_BYTES = 4 * 2**30
SECONDS = 120
SCAN_SECONDS = 3600
WORKER = "index.ingestion.parsing.worker"

_MAY_NEED_OCR = {".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"}


def check_before_reading(name: str, size: int) -> None:
    if not is_supported(name):
        read_content(name, b"")  # raises, naming the formats to save it in
    check_limit(size, MAX_FILE_BYTES, "bytes")


class Reader:
    """One file at a time. The process starts with the first file, and again after it has ended."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._turn = threading.Lock()

    def read(self, name: str, data: bytes) -> Extract:
        check_before_reading(name, len(data))
        seconds = SCAN_SECONDS if PurePosixPath(name).suffix.lower() in _MAY_NEED_OCR else SECONDS
        with self._turn:
            return self._exchange(name, data, seconds)

    def _exchange(self, name: str, data: bytes, seconds: int) -> Extract:
        process = self._running()
        assert process.stdin and process.stdout
        try:
            pickle.dump((name, data, seconds), process.stdin)
            process.stdin.flush()
            reply: Extract | UnreadableError = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.rest()
            raise _why_it_ended(process.returncode, seconds) from None
        if isinstance(reply, UnreadableError):
            raise reply
        return reply

    def rest(self) -> None:
        """Ends the process, which frees what OCR has loaded."""
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
            process.wait()

    def close(self) -> None:
        """May be called while another thread reads."""
        self._closed = True
        self.rest()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise InterruptedError("the reader is closed")
        if self._process is None or self._process.poll() is not None:
            self.rest()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", WORKER, str(os.getpid()), str(MEMORY_BYTES)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # parsers quote the document in their complaints
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the parent to handle
            )
        return self._process


def _why_it_ended(status: int, seconds: int) -> Exception:
    if status == -signal.SIGALRM:
        return UnreadableError(Cause.TOO_LARGE, f"reading it took more than {seconds} seconds")
    if status in (-signal.SIGTERM, -signal.SIGKILL):  # not the file's fault, so it is tried again
        return InterruptedError(0, "the process that read it was ended from outside")
    return UnreadableError(Cause.CORRUPT, f"it crashed the reader (status {status})")
