"""What is set up wrongly stops `serve` and is named by `doctor`. An outage stops nothing."""

import asyncio
import json
import logging
from contextlib import aclosing
from urllib.parse import urlsplit

import aiohttp
import pytest

from bot.data_folder import DataFolder
from bot.logs import json_formatter
from bot.monitoring import rounds, waiting
from bot.monitoring.doctor import examine
from bot.request_id import current_request_id
from bot.service import run_when_database_answers
from bot.setup_error import SetupError
from bot.web.server import WebServer
from bot.wiring.core import open_footnote
from index.search import model_start
from tests.bot.monitoring.driving import using
from tests.deployment import KEYWORDS_ONLY, settings_in
from tests.servers import Redis, free_port
from tests.stand_ins.gate import Gate
from tests.stand_ins.language_model import LanguageModelServer
from tests.waiting import until


async def start(settings):
    with DataFolder(settings.data_dir).claim():
        async with open_footnote(settings, serving=True):
            pass


async def findings(settings, send_alert=False):
    with DataFolder(settings.data_dir).claim():
        return {each.name: each.fault async for each in examine(settings, None, send_alert=send_alert)}


async def test_serve_names_every_setting_that_is_wrong(tmp_path, models, environment):
    with LanguageModelServer() as model, Redis() as redis:
        environment["DYNO"] = "web.1"
        wrong = {
            "redis_url": redis.url.replace("//", "//nobody:wrong-password@"),
            "llm_model": "no-such-model",
            "model_api_key": "wrong",
            "reranker_url": f"{model.url}/rerank",
            "milvus_uri": "ftp://127.0.0.1",
            "alert_channel": "slack:COPS",
        }
        with pytest.raises(SetupError) as refusal:
            await start(settings_in(tmp_path, **using(models, model=model) | wrong))
    for name in ("DATABASE_URL", "REDIS_URL", "LLM_MODEL", "MODEL_API_KEY", "MILVUS_URI", "ALERT_CHANNEL"):
        assert f"FOOTNOTE_{name}" in str(refusal.value)
    assert "wrong-password" not in str(refusal.value)


async def test_serve_starts_through_an_outage_but_not_at_the_wrong_server(tmp_path, models):
    with LanguageModelServer() as model:
        settings = using(models, model=model) | {"redis_url": f"redis://127.0.0.1:{free_port()}"}
        with pytest.raises(SetupError, match="FOOTNOTE_EMBEDDER_URL"):
            await start(settings_in(tmp_path, **settings | {"embedder_url": f"{models.url}/v2"}))
        models.is_down = model.is_down = True
        await start(settings_in(tmp_path, **settings))


async def test_serve_waits_for_its_database_and_pages_once_but_stops_at_a_wrong_one(
    tmp_path, postgres, receiver, models, monkeypatch, caplog
):
    monkeypatch.setattr(waiting, "PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(rounds, "FOLLOW_UP_SECONDS", 0.1)
    monkeypatch.setattr(model_start, "_FIRST_RETRY_SECONDS", 0.1)
    server, port = WebServer(None, "secret"), free_port()

    async def readiness():
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/readyz") as response:
            return await response.text()

    async with Gate(postgres.new_database()) as database, aclosing(server):
        wrong = settings_in(tmp_path, **KEYWORDS_ONLY, database_url=f"{database.url}_misspelt")
        with pytest.raises(SetupError, match=r"FOOTNOTE_DATABASE_URL.*does not exist"):
            await run_when_database_answers(wrong, server)
        await start(settings := settings_in(tmp_path, **using(models), **receiver.settings, database_url=database.url))

        database.shut()
        await server.start("127.0.0.1", port)
        serving = asyncio.create_task(run_when_database_answers(settings, server))
        try:
            await until(lambda: receiver.paging and receiver.posts)
            assert "waiting for its database" in await readiness()
            database.open()
            await until(lambda: len(receiver.posts) > 1 and not receiver.paging)
            assert receiver.heard == [("page", "database"), ("recovered", "database")]
            assert "database" not in await readiness()

            database.shut()  # no timed round is due
            await until(lambda: receiver.paging and receiver.beats)
            models.is_down, beats = True, receiver.beats  # a symptom that outlasts its cause
            database.open()
            await until(lambda: receiver.beats > beats)
            models.is_down = False
            await until(lambda: not receiver.paging)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
    assert "another database" not in caplog.text
    await start(settings_in(tmp_path, **KEYWORDS_ONLY))  # as from a shell that lacks the URL
    assert "another database" in caplog.text


async def test_the_doctor_reports_every_dependency_though_several_are_broken(tmp_path, slack, receiver, models):
    with LanguageModelServer() as model:
        well = using(models, model=model) | receiver.settings | {"alert_channel": "slack:COPS", "PORT": free_port()}
        found = await findings(settings_in(tmp_path, slack, **well), send_alert=True)
        assert found.keys() >= {"database", "model", "slack", "slack scopes", "tantivy", "milvus", "alerts by chat"}
        assert not any(found.values())
        assert receiver.heard == [("page", "trial"), ("recovered", "trial")] and not receiver.paging

        slack.scopes = set(slack.scopes) - {"usergroups:read"}
        slack.channels["COPS"] = {"is_member": False}
        broken = {
            "database_url": f"postgresql://footnote:secret@127.0.0.1:{free_port()}/footnote",
            "PORT": urlsplit(models.url).port,
            "hr_channel": "slack:CPEOPLE",
            "redis_url": "not a url",
            "OPENAI_API_KEY": "sk-wrong",
            "checks": tmp_path / "missing.jsonl",
            "reranker_url": f"{models.url}/nowhere",
        }
        found = await findings(settings_in(tmp_path, slack, **well | broken))
    remedies = {
        "service": "Change PORT",
        "database": "FOOTNOTE_DATABASE_URL",
        "redis": "FOOTNOTE_REDIS_URL",
        "model": "OPENAI_API_KEY",
        "reranker": "FOOTNOTE_RERANKER_URL",
        "slack scopes": "lacks usergroups:read.",
        "FOOTNOTE_HR_CHANNEL": "is public",
        "FOOTNOTE_CHECKS": "cannot be read",
        "FOOTNOTE_ALERT_CHANNEL": "/invite",
    }
    assert {name for name, fault in found.items() if fault} == remedies.keys()
    assert all(remedy in found[name] for name, remedy in remedies.items())
    assert found.keys() >= {"embedder", "milvus", "sources", "slack"}


def test_a_log_line_is_json_with_the_request_and_without_secrets(environment):
    secrets = {"SLACK_BOT_TOKEN": "xoxb-1234-abcd", "FOOTNOTE_ALERT_WEBHOOK_URL": "https://hooks.example/T1/s3cr3t"}
    environment.update(secrets, FOOTNOTE_DATABASE_URL="postgresql://bot:correct%2Fhorse-battery@db/footnote")
    error = ValueError(f"{list(secrets.values())} correct/horse-battery redis://:hunter2@cache")
    record = logging.LogRecord("bot", logging.ERROR, "", 0, '年假 "%s"\n\x1b[2J', (error,), (ValueError, error, None))
    reset = current_request_id.set("r1")
    line = json_formatter().format(record)
    current_request_id.reset(reset)
    assert json.loads(line).keys() == {"time", "level", "logger", "message", "exception", "request_id"}
    assert "年假" in line and "redis://:[redacted]@cache" in line
    assert not any(text in line for text in ("xoxb-1234", "s3cr3t", "horse", "hunter2", "\n", "u001b"))
