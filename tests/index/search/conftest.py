import pytest

from index.models import loading
from index.search import model_start
from tests.libraries import NO_MODELS
from tests.stand_ins.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    """What it serves can change, so each library has to connect to it anew."""
    for name in ("load_embedder", "load_reranker"):
        monkeypatch.setattr(model_start, name, getattr(loading, name))
    with ModelServer() as running:
        yield running


@pytest.fixture(params=["vectors off", "vectors on"])
def models(request):
    return NO_MODELS if request.param == "vectors off" else None
