"""Real servers for tests, each on a free loopback port with its data in a temporary folder.

`start()` after `stop()` brings a server back on the same port. As a context manager it also removes its data.
"""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg
import pytest

_START_SECONDS = 60


def require(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if found := shutil.which(program, path=os.pathsep.join([*map(str, debian), os.environ.get("PATH", "")])):
        return found
    reason = f"{program} is not installed, so the tests that need it cannot run"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def free_port():
    """Below the ports that the system hands out, so no connection takes it before its server is up, or up again."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_768)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class _Server:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="footnote-server-"))
        self._process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                self._command(), stdout=output, stderr=output, cwd=self.folder, user=self.user
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_up():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        return self

    def stop(self):
        process, self._process = self._process, None
        if process:
            process.send_signal(self.stop_signal)
            process.wait()

    def _drop_root(self):
        if os.geteuid() == 0:
            self.user = "nobody"
            shutil.chown(self.folder, self.user)

    def _is_up(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(_Server):
    stop_signal = signal.SIGINT  # does not wait for clients to leave

    def __init__(self):
        self._programs = Path(require("initdb")).parent
        super().__init__()
        self.url = self._url_of("postgres")
        self._numbers = count(1)
        self._drop_root()
        options = ["--username=footnote", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [self._programs / "initdb", *options, "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url_of(name)

    def _url_of(self, database):
        return f"postgresql://footnote@127.0.0.1:{self.port}/{database}"

    def _command(self):
        settings = [f"--port={self.port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        return [self._programs / "postgres", "-D", "data", *settings, "--max_connections=200"]

    def _is_up(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Server):
    """Keeps nothing over a restart."""

    def __init__(self):
        self._program = require("redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._drop_root()

    def _command(self):
        return [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class MilvusServer(_Server):
    """Milvus Lite's server mode, which stands in for Milvus. `stop()` is a crash."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"

    def wipe(self):
        """Stop it first."""
        shutil.rmtree(self.folder / "data")

    def _command(self):
        place = ["--data-dir", "data", "--host", "127.0.0.1", "--port", str(self.port)]
        return [sys.executable, "-m", "milvus_lite", "server", *place]
