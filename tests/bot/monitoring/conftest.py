import pytest

from bot.monitoring import alerts, rounds
from index.ingestion.extract import extract
from index.ingestion.reader import Reader
from tests.stand_ins.alert_receiver import AlertReceiver
from tests.stand_ins.model_server import ModelServer


@pytest.fixture(autouse=True)
def prompt_retries(monkeypatch):
    monkeypatch.setattr(rounds, "RETRY_SECONDS", 0)
    monkeypatch.setattr(alerts, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(alerts, "RETRY_SECONDS", 0.1)


@pytest.fixture(autouse=True)
def reading_in_process(monkeypatch):
    """Starting the reader's own process, twice for each deployment, would be most of these tests' time."""
    monkeypatch.setattr(Reader, "_exchange", lambda _, name, data, seconds: extract(name, data))


@pytest.fixture
async def receiver():
    async with AlertReceiver() as stand_in:
        yield stand_in


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server
