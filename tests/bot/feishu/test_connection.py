import asyncio
import logging
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme

from bot.feishu.api import FeishuApi
from bot.feishu.connection import LongConnection
from bot.feishu.credentials import credentials_in, try_credentials
from bot.settings.fields import Settings
from bot.setup_error import SetupError
from tests.bot.slack.test_connection import proxy_to
from tests.stand_ins.feishu import SECRET, Feishu
from tests.stand_ins.feishu_payloads import APP_ID
from tests.waiting import until


@asynccontextmanager
async def listening(api, feishu):
    """Its handler answers each event with the event."""

    async def echo(event):
        await asyncio.sleep(event.get("takes", 0))
        return event

    task = asyncio.create_task((connection := LongConnection(api, echo)).listen())
    try:
        await until(lambda: connection.connected and feishu.sockets)
        yield connection
    finally:
        task.cancel()
        await asyncio.wait([task])


@pytest.mark.parametrize(("kind", "order"), [("event", (0,)), ("card", (0,)), ("event", (3, 0, 0, 2, 1))])
async def test_an_event_is_put_together_and_answered(api, feishu, kind, order):
    async with listening(api, feishu):
        assert await feishu.deliver(event := {"text": "年假有几天？" * 9}, kind, order)
    assert feishu.response == event


async def test_a_missing_piece_or_a_slow_event_holds_up_no_other(api, feishu):
    async with listening(api, feishu):
        assert not await feishu.deliver({"text": "in three"}, order=(0, 2), wait=0.05)
        slow = asyncio.create_task(feishu.deliver({"takes": 0.5}))
        await asyncio.sleep(0)
        assert await feishu.deliver({}) and not slow.done()
        assert await slow


async def test_a_silent_socket_is_replaced_even_if_that_fails_at_first(api, feishu, caplog):
    caplog.set_level(logging.INFO, "bot")
    feishu.ping_seconds = 0.15
    async with listening(api, feishu) as connection:
        await until(lambda: feishu.pings > 3)
        assert len(feishu.sockets) == 1
        feishu.faults["endpoint"].extend(["bad gateway", 1000040343, 1000040350])
        feishu.answers_pings, feishu.ping_seconds = False, 120
        await until(lambda: len(feishu.sockets) == 2 and connection.connected)
        assert await feishu.deliver({})
    assert caplog.text.count("No connection to Feishu") == 1 and caplog.text.count("Connected to Feishu") == 2


async def test_a_garbled_frame_costs_only_the_connection(api, feishu):
    async with listening(api, feishu):
        await feishu.sockets[0].send_bytes(b"\xff\xff")
        await until(lambda: len(feishu.sockets) == 2)
        assert await feishu.deliver({})


@pytest.mark.parametrize("bypass", [False, True])
async def test_every_connection_follows_the_proxy_and_authority_settings(tmp_path, environment, bypass):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    async with Feishu(context) as feishu, proxy_to(feishu) as (url, tunnelled_ports):
        environment.update(HTTPS_PROXY=url, NO_PROXY="127.0.0.1" if bypass else "example.com")
        environment["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
        api = FeishuApi(APP_ID, SECRET, feishu.url)
        async with api.session, listening(api, feishu):
            assert await api.get("bot/v3/info") and await feishu.deliver({})
    assert tunnelled_ports == (set() if bypass else feishu.client_ports)


@pytest.mark.parametrize(
    ("app_id", "secret", "remedy"),
    [
        (APP_ID, None, "FOOTNOTE_FEISHU_APP_SECRET: Feishu is half set up"),
        (None, SECRET, "FOOTNOTE_FEISHU_APP_ID: Feishu is half set up"),
        (APP_ID, "mistyped", "FOOTNOTE_FEISHU_APP_SECRET: Feishu refuses it.*Credentials page"),
        ("cli_other", SECRET, "FOOTNOTE_FEISHU_APP_ID: Feishu refuses it.*open.larksuite.com"),
    ],
)
async def test_wrong_credentials_stop_the_start_with_the_remedy(feishu, app_id, secret, remedy):
    with pytest.raises(SetupError, match=remedy) as raised:
        api = FeishuApi(*credentials_in(Settings(feishu_app_id=app_id, feishu_app_secret=secret)), feishu.url)
        async with api.session:
            await try_credentials(api)
    assert not secret or secret not in str(raised.value)


@pytest.mark.parametrize("fault", ["bad gateway", 429, 2200])
async def test_an_outage_does_not_stop_the_start(api, feishu, caplog, fault):
    feishu.faults["token"].append(fault)
    await try_credentials(api)
    assert "Feishu cannot be reached" in caplog.text
