from contextlib import asynccontextmanager

import pytest

from bot.feishu import channel, connection
from bot.feishu.api import FeishuApi
from bot.feishu.tenant import Tenant
from tests.bot.channels.office import office
from tests.stand_ins.feishu import SECRET, Feishu
from tests.stand_ins.feishu_payloads import APP_ID
from tests.waiting import until


@pytest.fixture(autouse=True)
def short_feishu_pauses(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0.01)


@pytest.fixture
async def feishu():
    async with Feishu() as stand_in:
        yield stand_in


@pytest.fixture
async def api(feishu):
    api = FeishuApi(APP_ID, SECRET, feishu.url)
    async with api.session:
        yield api


@pytest.fixture
def outbound(api):
    """The channel alone, with nothing coming in."""
    return channel.FeishuChannel(api, Tenant(api), connection.LongConnection(api, handle=None))


@pytest.fixture
def start(tmp_path, feishu):
    @asynccontextmanager
    async def started():
        before = len(feishu.sockets)
        async with office(tmp_path, **feishu.settings) as parts:
            await until(lambda: len(feishu.sockets) > before)
            yield parts

    return started
