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
    has_database_url: bool | None = None  # an older service does not say


@dataclass(frozen=True)
class ServedDatabase:
    deployment: str
    copy: str  # each restore and move makes another


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "footnote.db"
        self.indexes = path / "indexes"
        self._address = path / "service.json"
        self.outage = path / "outage.json"
        self._docs = path / "docs-folder.txt"
        self._served_database = path / "database.json"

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

    def service(self) -> ServiceAddress | None:
        """The service that has the folder, if any. Unlike `claim`, this creates nothing."""
        if self._announced() is None:
            return None
        with self.claim() as service:
            return service

    @property
    def has_database(self) -> bool:
        return self.database.is_file() and self.database.stat().st_size > 0  # `claim` leaves an empty one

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

    @property
    def served_database(self) -> ServedDatabase | None:
        """The one that `serve` last opened. It is known here even while that database is down."""
        with suppress(OSError, ValueError):
            return ServedDatabase(**json.loads(self._served_database.read_text()))
        return None

    def remember_database(self, database: ServedDatabase) -> None:
        self._served_database.write_text(json.dumps(asdict(database)))

    def forget_database(self) -> None:
        self._served_database.unlink(missing_ok=True)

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
