import pytest

from bot.monitoring import alerts, rounds
from tests.stand_ins.alert_receiver import AlertReceiver
from tests.stand_ins.model_server import ModelServer


@pytest.fixture(autouse=True)
def prompt_retries(monkeypatch):
    monkeypatch.setattr(rounds, "RETRY_SECONDS", 0)
    monkeypatch.setattr(alerts, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(alerts, "RETRY_SECONDS", 0.1)


@pytest.fixture
async def receiver():
    async with AlertReceiver() as stand_in:
        yield stand_in


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server
