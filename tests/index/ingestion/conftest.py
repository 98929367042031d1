import pytest

from index.ingestion import ingester
from index.ingestion.parsing.reader import Reader
from tests.index.ingestion.drive import Drive


@pytest.fixture
def drive(tmp_path, engine, monkeypatch):
    """`drive.read` lists the files that were parsed."""
    drive, read = Drive(tmp_path / "docs", engine), Reader.read
    drive.read = []

    def noting(reader, name, data):
        drive.read.append(name)
        return read(reader, name, data)

    monkeypatch.setattr(Reader, "read", noting)
    monkeypatch.setattr(ingester, "_GATHER_SECONDS", 0)
    return drive
