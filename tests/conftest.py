from functools import cache

import pytest

from index.models import loading
from index.search import model_start
from tests.servers import Postgres

_loaded_once = {name: cache(getattr(loading, name)) for name in ("load_embedder", "load_reranker")}


@pytest.fixture(autouse=True, scope="session")
def real_models_loaded_once():
    """Loading takes seconds, so every library in this process shares the same real models."""
    with pytest.MonkeyPatch.context() as patch:
        for name, load in _loaded_once.items():
            patch.setattr(model_start, name, load)
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'footnote.db'}"
    return request.getfixturevalue("postgres").new_database()
