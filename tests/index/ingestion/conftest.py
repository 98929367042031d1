import pytest

from index.ingestion import ingester, sighting
from index.ingestion.extract import extract
from index.ingestion.reader import Reader
from tests.index.ingestion.drive import Drive


@pytest.fixture
def real_drive(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(sighting, "SETTLE_SECONDS", 0.005)
    monkeypatch.setattr(ingester, "_GATHER_SECONDS", 0)
    return Drive(tmp_path / "docs", engine)


@pytest.fixture
def drive(real_drive, monkeypatch):
    """Reads with the real readers, but in this process: starting workers for each scan would take minutes in all."""
    real_drive.read = []

    def read_here(_, name, data, seconds):
        real_drive.read.append(name)
        return extract(name, data)

    monkeypatch.setattr(Reader, "_exchange", read_here)
    return real_drive
