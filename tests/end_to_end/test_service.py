"""`footnote serve` as a process, with real indexes and models, beside a stand-in Slack. The tests share one."""

import asyncio
import json
import signal
import stat

import pytest
import pytest_asyncio

from tests.end_to_end.service import Service
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Slack
from tests.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

DOCUMENTS = {
    "travel.md": """---
url: https://wiki.example.com/Travel (2026)
---
# Travel policy

## Hotels

The hotel cap is $220 per night, before taxes.

## Flights

Book economy class for every flight shorter than six hours.
""",
    "休假制度.md": "# 休假制度\n\n## 婚假\n\n员工依法登记结婚的，可以享受十天婚假。\n",
    "pay.md": """---
readers: ["slack-group:S0MANAGERS"]
---
# Pay bands

The salary band for a staff engineer is $180,000 to $210,000.
""",
    "broken.pdf": "not a PDF",
}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def slack():
    async with Slack() as stand_in:
        stand_in.groups = {"S0MANAGERS": ["UBOSS"]}
        yield stand_in


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def service(tmp_path_factory, slack):
    home = tmp_path_factory.mktemp("service")
    (home / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (home / "docs" / name).write_text(text, "utf-8")
    service = Service(
        home,
        SLACK_BOT_TOKEN=BOT_TOKEN,
        SLACK_APP_TOKEN=APP_TOKEN,
        SLACK_SIGNING_SECRET=SIGNING_SECRET,
        FOOTNOTE_SLACK_API_URL=slack.url,
        FOOTNOTE_HEALTH_INTERVAL_SECONDS="3",
    )
    await service.start("--docs", "docs")
    try:
        await service.wait_until_indexed()
        await until(lambda: slack.sockets)
        yield service
    finally:
        await service.stop()


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_a_mention_gets_one_cited_reply_in_its_thread(service, slack, monkeypatch, transport):
    monkeypatch.setattr(slack, "events_url", f"{service.url}/slack/events" if transport == "http" else None)
    asked = await slack.mention("U1", "C1", "How much can I spend on a hotel per night?")
    await slack.replies(await slack.mention("U1", "C1", "hello"), seconds=30)  # so the first has had all its replies
    (reply,) = slack.posts(asked)
    assert "$220 per night" in reply["text"]
    assert "[1] <https://wiki.example.com/Travel%20%282026%29|Travel policy &gt; Hotels>" in reply["text"]


async def test_a_restricted_document_answers_only_its_readers_and_only_in_private(service, slack):
    question = "What is the salary band for a staff engineer?"
    asked = [
        await slack.write("UBOSS", "DBOSS", question),
        await slack.mention("UBOSS", "C2", question),
        await slack.write("U2", "D2", question),
    ]
    private, public, staff = [(await slack.replies(each, seconds=30))[0]["text"] for each in asked]
    assert "$180,000" in private
    assert public == "I've replied to you in a direct message." and staff.startswith("I couldn't find this")
    await until(lambda: sum("$180,000" in post["text"] for post in slack.posts()) == 2)
    assert {post["channel"] for post in slack.posts() if "180,000" in post["text"]} == {"DBOSS"}


async def test_the_api_answers_in_chinese(service):
    reply = await service.ask("婚假有几天？")
    assert reply["action"] == "answer" and "十天" in reply["text"]
    assert reply["citations"][0]["doc"] == "休假制度.md"


async def test_commands_work_beside_the_service(service):
    code, output, _ = await service.command("reindex")
    assert code == 0 and "agree" in output
    code, output, _ = await service.command("ask", "What is the hotel cap?", "--json", "--docs", "docs")
    assert code == 0 and json.loads(output)["citations"][0]["doc"] == "travel.md"
    code, output, _ = await service.command("status")
    assert code == 0 and "3 documents" in output and "broken.pdf" in output
    code, _, error = await service.command("serve", "--docs", "docs")
    assert code == 1 and "already serving" in error and "Traceback" not in error
    data = service.home / ".footnote"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (data, data / "service.json")] == [0o700, 0o600]


async def test_the_log_tells_of_reach_and_health_and_holds_no_secret(service):
    await until(lambda: "Health check passed" in service.log.read_text(), 30)
    log = service.log.read_text()
    assert "Every employee can now ask about 2 documents" in log and "not inherited" in log
    assert not any(word in log for word in (BOT_TOKEN, APP_TOKEN, SIGNING_SECRET, "180,000", "Traceback", "FAILED"))


async def test_a_message_survives_kill_9_and_sigterm_lets_its_reply_out(service, slack):
    slack.faults["users.info"].extend([429] * 2)  # holds the turn up for two seconds
    stored = await slack.write("U3", "D3", "What is the hotel cap?")
    await service.stop(signal.SIGKILL)
    assert not slack.posts(stored)

    sockets = len(slack.sockets)
    await service.start("--docs", "docs")
    assert "$220" in (await slack.replies(stored, seconds=120))[0]["text"]
    await until(lambda: len(slack.sockets) > sockets)

    slack.faults["chat.postMessage"].append(429)
    last = await slack.write("U3", "D3", "Which class may I book for a flight?")
    service.process.send_signal(signal.SIGTERM)
    await asyncio.sleep(0.1)
    assert await service.stop() == 0
    assert len(slack.posts(stored)) == 1
    assert "economy" in slack.posts(last)[0]["text"]


async def test_with_the_service_stopped_a_command_opens_the_data_itself(service):
    await service.stop()
    code, output, _ = await service.command("ask", "What is the hotel cap?")
    assert code == 0 and "$220" in output and "Travel policy > Hotels" in output
