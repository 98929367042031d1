import datetime
from types import SimpleNamespace

import aiohttp
import pytest

from agent.question import Said
from agent.reply import Citation, Found, Reply
from bot.web.server import WebServer
from index.access import Filters
from tests.bot.scripted import running_bot
from tests.end_to_end.service import API_TOKEN
from tests.servers import free_port


@pytest.fixture
async def web(request, tmp_path, agent, library):
    server, port = WebServer(getattr(request, "param", API_TOKEN), "local-secret"), free_port()
    await server.start("127.0.0.1", port)
    async with (
        running_bot(tmp_path, agent, library, per_minute=2) as bot,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session,
    ):

        async def call(path="/api/ask", token=API_TOKEN, method="POST", **body):
            async with session.request(method, path, headers={"Authorization": f"Bearer {token}"}, **body) as response:
                return response.status, await response.json()

        server.hand_requests_to(bot)
        yield SimpleNamespace(call=call, server=server)
    await server.aclose()


async def test_a_question_and_its_reply(web, agent):
    citation = Citation("leave/canada.md", "Leave > Vacation", "20 days")
    agent.replies["and in Canada?"] = Reply("answer", "en", "20 days [1]", (citation,), passages=(Found("a.md", "x"),))
    body = {
        "question": "and in Canada?",
        "user": "slack:U123",
        "conversation": "c1",
        "request_id": "r2",
        "history": [{"role": "user", "text": "Vacation?"}],
        "filters": {"department": "HR", "date": "2027-03-01"},
    }
    assert await web.call(json=body) == (
        200,
        {
            "request_id": "r2",
            "action": "answer",
            "text": "20 days [1]\n\n[1] Leave > Vacation",
            "options": [],
            "citations": [{"doc": "leave/canada.md", "heading": "Leave > Vacation", "quote": "20 days", "url": None}],
            "passages": [{"doc": "a.md", "text": "x"}],
            "llm_calls": 0,
        },
    )
    (question,) = agent.questions
    assert question.history == (Said("user", "Vacation?"),)
    assert question.filters == Filters("HR", None, datetime.date(2027, 3, 1))
    assert question.audience == {"slack:U123"}


async def test_bad_requests_name_their_fault(web, agent):
    for body, fault in (
        ("{", "Invalid JSON"),
        ("[]", "body"),
        ("{}", "question"),
        ('{"question": "  "}', "question"),
        ('{"question": "\\ud800"}', "Invalid JSON"),
        ('{"question": "%s"}' % ("x" * 4001), "4000"),
        ('{"question": "x", "usr": "a"}', "usr"),
        ('{"question": "x", "history": [{"role": "system", "text": ""}]}', "history.0.role"),
        ('{"question": "x", "filters": {"date": "01/02/2027"}}', "filters.date"),
        ('{"question": "x", "filters": {"date": 0}}', "filters.date"),
        ('{"question": "年假"}'.encode("gbk"), "UTF-8"),
    ):
        status, reply = await web.call(data=body)
        assert status == 400 and fault in reply["error"], body
    assert (await web.call(data=b" " * (2**20 + 1)))[0] == 413
    assert not agent.questions


async def test_each_door_takes_only_its_own_token(web):
    question = {"question": "Leave?"}
    for path, token in (("/api/ask", ""), ("/api/ask", "错"), ("/api/ask", "local-secret"), ("/local/ask", API_TOKEN)):
        assert (await web.call(path, token, json=question))[0] == 401
    assert (await web.call("/local/ask", "local-secret", json=question))[0] == 200


@pytest.mark.parametrize("web", [None], indirect=True)
async def test_what_is_not_configured_is_off(web):
    assert await web.call(token="", json={"question": "x"}) == (
        404,
        {"error": "The API is off. Set FOOTNOTE_API_TOKEN to turn it on."},
    )
    assert (await web.call("/slack/events", json={}))[0] == 404


async def test_the_status_tells_a_failure_and_the_limit_from_a_refusal(web, agent):
    agent.replies["broken"] = RuntimeError()
    replies = [await web.call(json={"question": text, "user": "a"}) for text in ("fine", "broken", "one too many")]
    assert [(status, reply["action"]) for status, reply in replies] == [
        (200, "answer"),
        (500, "refuse"),
        (429, "refuse"),
    ]


async def test_a_stopping_service_is_alive_but_takes_nothing(web):
    web.server.hand_requests_to(None)
    assert (await web.call("/healthz", method="GET"))[0] == 200
    assert (await web.call("/readyz", method="GET"))[0] == 503
    assert (await web.call(json={"question": "x"}))[0] == 503
