import asyncio
import logging
import ssl
from contextlib import asynccontextmanager

import aiohttp
import pytest
import trustme

from bot.slack import socket_mode
from bot.slack.api import SlackApi
from bot.turns.message import ChannelError
from tests.stand_ins import slack_payloads as payloads
from tests.stand_ins.slack import BOT_TOKEN, Slack
from tests.waiting import until


@pytest.mark.parametrize("bot", ["http"], indirect=True)
async def test_http_takes_only_fresh_signed_payloads(bot, slack, agent):
    event = payloads.envelope(payloads.message("U1", "D1", "Leave?"))
    assert (await slack.send_http(event, secret="another app's"))[0] == 401
    assert (await slack.send_http(event, age=400))[0] == 401
    for body in (b"{not json", b"[]", b"\xff", b""):
        async with aiohttp.request(
            "POST", slack.events_url, data=body, headers={"Content-Type": "application/json"}
        ) as r:
            assert r.status in (400, 401)
    await bot.turns.drain()
    assert not agent.questions
    status, text = await slack.send_http({"type": "url_verification", "challenge": "abc123"})
    assert status == 200 and "abc123" in text


@pytest.mark.parametrize("reason", ["refresh_requested", "link_disabled"])
async def test_the_socket_is_renewed_when_slack_ends_it(bot, slack, reason):
    await slack.sockets[0].send_json({"type": "disconnect", "reason": reason})
    await until(lambda: len(slack.sockets) == 2)
    await slack.replies(await slack.write("U1", "D1", "Leave?"))


async def test_a_silent_socket_is_replaced_even_if_that_fails_at_first(start_bot, slack, monkeypatch, caplog):
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 0.3)
    caplog.set_level(logging.INFO, "bot")
    async with start_bot(slack) as bot:
        slack.faults["apps.connections.open"].extend(["bad gateway"] * 3)
        slack.answers_pings = False
        await until(lambda: not bot.socket.connected)
        slack.answers_pings = True
        await until(lambda: bot.socket.connected)
        await slack.replies(await slack.write("U1", "D1", "Leave?"))
    assert caplog.text.count("No connection to Slack") == 1
    assert caplog.text.count("Connected to Slack") == 2


@pytest.fixture
async def secure_slack(tmp_path, environment):
    """Its certificate comes from an authority that only SSL_CERT_FILE names."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    environment["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    async with Slack(context) as stand_in:
        yield stand_in


@asynccontextmanager
async def proxy_to(slack, password="proxy-password"):
    """A CONNECT proxy that tunnels to the stand-in only. Yields its URL and the ports its tunnels come from."""
    ports, expected = set(), f"CONNECT {slack.address} "
    credentials = aiohttp.encode_basic_auth("footnote", "proxy-password")

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        if not head.startswith(expected) or credentials not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            writer.close()
            return
        upstream_reader, upstream = await asyncio.open_connection(*slack.address.split(":"))
        ports.add(upstream.get_extra_info("sockname")[1])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, upstream), copy(upstream_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as server:
        yield f"http://footnote:{password}@127.0.0.1:{server.sockets[0].getsockname()[1]}", ports


@pytest.mark.parametrize("bypass", [False, True])
async def test_every_connection_follows_the_proxy_settings(start_bot, secure_slack, environment, bypass):
    async with proxy_to(secure_slack) as (url, tunnelled_ports):
        environment.update(HTTPS_PROXY=url, NO_PROXY="example.com,127.0.0.1" if bypass else "example.com")
        async with start_bot(secure_slack):
            await secure_slack.replies(await secure_slack.write("U1", "D1", "Leave?"))
    assert tunnelled_ports == (set() if bypass else secure_slack.client_ports)


async def test_an_unknown_authority_and_a_refusing_proxy_are_named_without_secrets(secure_slack, environment):
    async def failure():
        api = SlackApi(BOT_TOKEN, secure_slack.url)
        async with api.session:
            with pytest.raises(ChannelError) as raised:
                await api.post("auth.test")
        return str(raised.value)

    del environment["SSL_CERT_FILE"]
    assert "certificate verify failed" in await failure()
    async with proxy_to(secure_slack, password="mistyped") as (url, _):
        environment["HTTPS_PROXY"] = url
        assert await failure() == "auth.test: ClientHttpProxyError 407 Proxy Authentication Required"
