import asyncio
import os
from contextlib import asynccontextmanager

import pytest

from bot.coordination import workers
from bot.slack import channel, socket_mode
from bot.turns import access, outbox, queue
from bot.web.server import WebServer
from tests.bot.scripted import ScriptedAgent, ScriptedLibrary, running_bot
from tests.servers import free_port
from tests.stand_ins.slack import Slack
from tests.waiting import until


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:assistant.threads.setStatus is deprecated")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(queue, "PAUSES_BEFORE_TRIES", (0, 0, 0))
    monkeypatch.setattr(workers, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(workers, "FAILURE_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(access, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(socket_mode, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(channel, "SECONDS_BETWEEN_PARTS", 0)


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """None of the developer's settings or proxies, and nothing left behind by a test's .env."""
    before = dict(os.environ)
    for name in before:
        if name.startswith(("FOOTNOTE_", "SLACK_")) or name == "PORT" or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    yield os.environ
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def agent():
    return ScriptedAgent()


@pytest.fixture
def library():
    return ScriptedLibrary()


@pytest.fixture
async def slack():
    async with Slack() as stand_in:
        yield stand_in


@pytest.fixture
def start_bot(tmp_path, agent, library):
    @asynccontextmanager
    async def start(slack, transport="socket", **options):
        connect = {"socket": over_socket, "http": over_http}[transport]
        async with running_bot(tmp_path, agent, library, slack, **options) as bot, connect(bot, slack):
            yield bot

    return start


@pytest.fixture
async def bot(request, start_bot, slack):
    async with start_bot(slack, getattr(request, "param", "socket")) as started:
        yield started


@asynccontextmanager
async def over_socket(bot, slack):
    listening = asyncio.create_task(bot.socket.listen())
    try:
        await until(lambda: bot.socket.connected)
        yield
    finally:
        listening.cancel()
        await asyncio.wait([listening])


@asynccontextmanager
async def over_http(bot, slack):
    server, port = WebServer(None, "local-secret"), free_port()
    await server.start("127.0.0.1", port)
    server.hand_requests_to(bot)
    slack.events_url = f"http://127.0.0.1:{port}/slack/events"
    try:
        yield
    finally:
        await server.aclose()
