import asyncio
import json
import logging
import re
import time

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from bot.cli.main import main
from bot.people import keeping
from bot.tables import metadata
from bot.web.roles import Role
from bot.web.routes import ROUTES
from bot.web.tables import web_tokens
from tests.bot.web.visitor import API_TOKEN, served
from tests.servers import Postgres
from tests.stand_ins import slack_payloads
from tests.stand_ins.feishu import Feishu
from tests.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


def links_in(slack, channel):
    return re.findall(r"/sign-in\?token=\w+", " ".join(p["text"] for p in slack.posts() if p["channel"] == channel))


def everything_stored(footnote):
    with footnote.engine.connect() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.sorted_tables])


async def test_the_link_goes_to_the_asker_alone_works_once_and_is_kept_nowhere(site, caplog):
    caplog.set_level(logging.INFO, "bot")
    (said,) = await site.slack.replies(await site.slack.mention("UNEW", "C1", "Sign in"))
    assert "direct message" in said["text"] and not links_in(site.slack, "C1")
    (link,) = links_in(site.slack, "DNEW")
    scanner, person = site.stranger(), site.stranger()
    opened_early = await scanner.get(link)
    assert (await scanner.get("/me")).path == "/sign-in"
    assert "What would you like to know?" in (await person.sign_in(link)).text
    assert "slack:UNEW · Employee" in (await person.get("/me")).text
    assert (await scanner.press(opened_early, "Sign in")).status == 410

    (session,) = (cookie for cookie in person.session.cookie_jar if cookie.key.endswith("session"))
    assert session["httponly"] and session["samesite"] == "Lax"
    for secret in (link.partition("=")[2], session.value):
        assert secret not in everything_stored(site.footnote) + caplog.text


async def test_the_command_and_chinese_get_a_link_and_a_guest_or_the_api_does_not(site):
    await site.slack.deliver(slack_payloads.command("UCMD", "login"))
    await site.slack.write("UZH", "DZH", "登录")
    await until(lambda: links_in(site.slack, "DCMD") and links_in(site.slack, "DZH"))
    site.slack.users["UGUEST"] = {"is_restricted": True}
    await site.slack.replies(await site.slack.write("UGUEST", "DGUEST", "sign in"))
    asked, headers = {"question": "sign in", "user": "slack:UOP"}, {"Authorization": f"Bearer {API_TOKEN}"}
    reply = json.loads((await site.stranger().request("POST", "/api/ask", json=asked, headers=headers)).body)
    assert "only in Slack or Feishu" in reply["text"]
    assert not links_in(site.slack, "DGUEST") + links_in(site.slack, "DOP")


async def test_links_and_sessions_expire_and_neither_stands_in_for_the_other(site):
    person, link = await site.visitor("web:late", "employee"), await site.link_for("web:late")
    (cookie,) = (cookie for cookie in person.session.cookie_jar if cookie.key.endswith("session"))
    assert (await site.stranger().get(f"/sign-in?token={cookie.value}")).status == 410
    as_cookie = {"Cookie": f"{cookie.key}={link.partition('=')[2]}"}
    assert (await site.stranger().get("/me", headers=as_cookie)).path == "/sign-in"
    lapse = web_tokens.update().where(web_tokens.c.user == "web:late").values(expires_at=time.time() - 1)
    await site.footnote.store.run(lambda connection: connection.execute(lapse))
    assert (await person.get("/me")).path == "/sign-in"
    assert (await person.get(link.removeprefix(site.address))).status == 410


async def test_signing_in_returns_to_the_page_that_was_wanted_and_never_to_another_site(site):
    person, wanted = site.stranger(), f"/source/{site.id_of('travel.md')}"
    assert "Travel" not in (await person.get(wanted)).text
    assert (await person.sign_in(await site.link_for("slack:UEMP"))).path == wanted
    prefix = next(iter(person.session.cookie_jar)).key.rpartition("-")[0]
    for elsewhere in ("//elsewhere.invalid", "/%5Celsewhere.invalid", "https://elsewhere.invalid"):
        _, fields = (await person.get((await site.link_for("slack:UEMP")).removeprefix(site.address))).form("Sign in")
        cookies = {f"{prefix}-wanted": elsewhere}
        sent = await person.request("POST", "/sign-in", data=fields, cookies=cookies, allow_redirects=False)
        assert sent.headers["Location"] == "/"


async def test_every_route_turns_away_strangers_lesser_roles_and_forms_without_the_token(site):
    below = {Role.EDITOR: site.employee, Role.OPERATOR: site.editor}
    needed = {"documents": Role.EDITOR, "insights": Role.EDITOR, "health": Role.OPERATOR, "people": Role.OPERATOR}
    stranger = site.stranger()
    for route in ROUTES:
        path = re.sub(
            r"\(\?P<(\w+)>.*?\)", lambda part: {"id": "1", "table": "usage"}.get(part[1], "a" * 16), route.path
        )
        path, send = path.replace("\\", ""), route.method.lower()
        if path != "/sign-in":
            assert (await getattr(stranger, send)(path)).path == "/sign-in", path
        if role := needed.get(path.split("/")[1]):
            assert "This page needs the role" in (await getattr(below[role], send)(path)).text, path
        if send == "post":
            assert "nothing was done" in (await site.operator.post(path, form_token=site.editor.token)).text, path
    from_afar = {"data": {"form_token": site.operator.token}, "headers": {"Sec-Fetch-Site": "same-site"}}
    assert (await site.operator.request("POST", "/sign-out", **from_afar)).status == 403


async def test_a_role_counts_at_once_and_so_does_leaving_or_being_erased(site):
    person = await site.visitor("slack:UTEMP")
    asked = await site.operator.post("/people", person="slack:UTEMP", role="editor")
    assert (await person.get("/documents")).status == 403
    await site.operator.press(asked, "Grant")
    assert (await person.get("/documents")).status == 200
    await site.operator.post("/people", person="slack:UTEMP", role="none")
    assert (await person.get("/")).status == 403
    assert "your own role" in (await site.operator.post("/people", person="Olga Petrova", role="none")).text
    assert (await site.operator.post("/people", person="slack-group:SBOSS", role="editor")).status == 400

    site.slack.users["UGONE"] = {"deleted": True}
    assert (await (await site.visitor("slack:UGONE", "operator")).get("/")).status == 403
    assert (await (await site.visitor("web:unknown")).get("/")).status == 403
    erased = await site.visitor("slack:UERASED", "editor")
    await site.footnote.store.run(keeping.erase, "slack:UERASED")
    assert (await erased.get("/")).path == "/sign-in"
    assert "UERASED" not in everything_stored(site.footnote)


async def test_bad_forms_and_addresses_get_a_page_that_says_so(site):
    post, chat = site.employee.request, "/chat/" + "b" * 16
    assert (await post("POST", chat, data={"question": "x" * 2**20})).status == 413
    assert (await post("POST", chat, data=b"--", headers={"Content-Type": "multipart/form-data"})).status == 400
    assert (await site.employee.post(chat, option="9" * 30, turn="\0")).status == 404
    assert "longer than the 4,000" in (await site.employee.ask("x" * 5000)).text
    page = await site.employee.get(f"/source/{site.id_of('travel.md')}?passage=x&page=999&quote=9-1.-&language=%00")
    assert page.status == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert (await site.employee.get("/source/" + "9" * 30)).status == 404


async def test_a_pause_closes_all_but_what_ends_it(site, monkeypatch):
    monkeypatch.setattr(type(site.footnote.access), "is_paused", property(lambda _: True, lambda *_: None), False)
    document = site.id_of("travel.md")
    for path in ("/", f"/source/{document}", "/documents", "/insights/topics.csv"):
        page = await site.operator.get(path)
        assert page.status == 503 and "paused" in page.text
    assert (await site.operator.get("/health")).status == 200
    assert (await site.operator.post(f"/documents/{document}/withdraw")).status == 200  # it asks first


async def test_on_postgresql_the_operator_is_greeted_until_they_come_and_others_get_in_by_command_or_feishu(
    tmp_path, capsys, environment
):
    async def footnote(*words):
        return (await asyncio.to_thread(CliRunner().invoke, main, words)).output

    with Postgres() as postgres:
        environment["FOOTNOTE_DATABASE_URL"] = postgres.new_database()
        async with served(tmp_path, {"a.md": "# Parking\n\nParking is free."}) as site:
            await (operator := site.stranger()).sign_in(capsys.readouterr().out)
            assert "Parking is free" in (await operator.ask("Is parking free?")).text
            for path in ("/documents?search=park", f"/documents/{site.id_of('a.md')}", "/insights", "/health"):
                assert (await operator.get(path)).status == 200
            await (dana := site.stranger()).sign_in(await footnote("sign-in", "web:dana"))
            assert [(await dana.get(path)).status for path in ("/", "/documents")] == [200, 403]
            assert await footnote("role", "web:dana", "editor") == "web:dana  editor\n"
            assert (await dana.get("/documents")).status == 200
            assert "Name one person" in await footnote("sign-in", "group:managers")
        async with (
            Feishu() as feishu,
            served(tmp_path, {}, public_url="https://ask.example.com", **feishu.settings) as site,
        ):
            assert "sign-in" not in capsys.readouterr().out
            await until(lambda: feishu.sockets)
            await feishu.write("ou_mei", "登录")
            await until(lambda: len(feishu.posts()) == 2)
            link = re.search(r"\(https://ask\.example\.com(/sign-in\?token=\w+)\)", str(feishu.posts()))
            opened = await site.stranger().get(link[1])
            assert re.match("__Host-.*; Secure", opened.headers["Set-Cookie"])

            await asyncio.to_thread(postgres.stop)
            request, token = site.stranger().request, {"Authorization": f"Bearer {API_TOKEN}"}
            for page in (
                await request("GET", link[1]),
                await request("GET", "/readyz"),
                await request("POST", "/api/ask", json={"question": "Is parking free?"}, headers=token),
            ):
                assert page.status == 503 and re.search(b"The database can.* be reached", page.body)
