from functools import cache

import pytest

from index.ingestion.parsing.extract import extract
from index.ingestion.parsing.reader import Reader
from index.ingestion.surveying import sighting
from index.models import loading
from index.search import model_start
from tests.servers import Postgres

_loaded_once = {name: cache(getattr(loading, name)) for name in ("load_embedder", "load_reranker")}
_exchange_with_worker = Reader._exchange


@pytest.fixture(autouse=True, scope="session")
def real_models_loaded_once():
    """Loading takes seconds, so every library in this process shares the same real models."""
    with pytest.MonkeyPatch.context() as patch:
        for name, load in _loaded_once.items():
            patch.setattr(model_start, name, load)
        yield


@pytest.fixture(autouse=True, scope="session")
def quick_reading():
    """The real readers, but in this process, and without waiting a second for each file to settle.

    Workers would cost each library over a second. tests/end_to_end and tests with `worker_processes` use them.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sighting, "SETTLE_SECONDS", 0.005)
        patch.setattr(Reader, "_exchange", lambda _, name, data, seconds: extract(name, data))
        yield


@pytest.fixture
def worker_processes(monkeypatch):
    monkeypatch.setattr(Reader, "_exchange", _exchange_with_worker)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'footnote.db'}"
    return request.getfixturevalue("postgres").new_database()
