"""The folder that holds the database and indexes. One process has it open; the others ask that one."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from bot.settings.fields import wrong
from bot.setup_error import SetupError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServiceAddress:
    url: str
    secret: str


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "footnote.db"
        self.indexes = path / "indexes"
        self._address = path / "service.json"
        self._docs = path / "docs-folder.txt"

    @contextmanager
    def claim(self) -> Iterator[ServiceAddress | None]:
        """Yields the address of the service that has the folder, or else None while this process has it."""
        self._create()
        lock, has_said = FileLock(self.path / "lock"), False
        while not _acquire(lock):
            if address := self._announced():
                yield address
                return
            if not has_said:
                log.warning("Waiting for another footnote command to finish with %s.", self.path)
                has_said = True
            time.sleep(0.1)
        try:
            self._address.unlink(missing_ok=True)  # left by a service that was killed
            yield None
        finally:
            self._address.unlink(missing_ok=True)
            lock.release()

    def is_served(self) -> bool:
        if self._announced() is None:
            return False
        with self.claim() as service:
            return service is not None

    def announce(self, address: ServiceAddress) -> None:
        self._address.touch(0o600)
        self._address.write_text(json.dumps(asdict(address)))

    @property
    def served_docs(self) -> Path | None:
        """The folder that `serve` was last given, so that other commands need not be told again."""
        with suppress(OSError):
            return Path(text) if (text := self._docs.read_text("utf-8")) else None
        return None

    def remember_docs(self, docs: Path | None) -> None:
        self._docs.write_text(str(docs or ""), "utf-8")

    def _announced(self) -> ServiceAddress | None:
        with suppress(OSError, ValueError):  # not written yet
            return ServiceAddress(**json.loads(self._address.read_text()))
        return None

    def _create(self) -> None:
        """What holds documents' text is private even if the folder was made beforehand."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self.indexes.mkdir(0o700, exist_ok=True)
            self.database.touch(0o600)
        except OSError as error:
            raise SetupError(wrong("data_dir", f"cannot write to {self.path} ({error.strerror})")) from None


def _acquire(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
