"""One alert for each incident, to every destination, whatever else is broken."""

import asyncio
import sqlite3
import time
from contextlib import AsyncExitStack, closing

import aiohttp
import pytest
from sqlalchemy import select

from bot.monitoring import alerts, canary, checks, history, incidents
from bot.monitoring.tables import deliveries
from bot.turns.extension import Extension
from index.search import model_start
from tests.bot.monitoring.driving import FILES, failing, run_round, until_healthy, using
from tests.deployment import deployed
from tests.servers import Redis, _Server, require
from tests.stand_ins.gate import Gate
from tests.waiting import until


class Alertmanager(_Server):
    def _command(self):
        (self.folder / "config.yml").write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]")
        self.url = f"http://127.0.0.1:{self.port}"
        places = ["--config.file=config.yml", "--storage.path=data", f"--web.listen-address=127.0.0.1:{self.port}"]
        return [require("prometheus-alertmanager"), *places, "--cluster.listen-address="]

    async def active(self):
        async with aiohttp.request("GET", f"{self.url}/api/v2/alerts") as response:
            return await response.json()


async def test_an_incident_reaches_each_destination_once_and_outlasts_a_restart(
    tmp_path, slack, receiver, models, monkeypatch
):
    monkeypatch.setattr(alerts, "REMINDER_SECONDS", 0.2)
    monkeypatch.setattr(model_start, "_FIRST_RETRY_SECONDS", 0.1)
    with Alertmanager() as manager:
        settings = using(models) | receiver.settings | {"alert_channel": "slack:COPS", "alertmanager_url": manager.url}
        async with deployed(tmp_path, FILES, slack, **settings) as footnote:
            await until_healthy(footnote)
            receiver.is_down = models.is_down = True
            assert await failing(footnote) == {"embedder", "reranker"}
            (post,), (first,) = slack.posts(), await manager.active()
            assert "the embedder" in post["text"] and "Failing with it: the reranker" in post["text"]
            assert first["labels"].items() >= {"check": "embedder", "severity": "warning"}.items()

        async with deployed(tmp_path, FILES, slack, **settings) as footnote:
            receiver.is_down = False
            await until(lambda: receiver.posts)  # the destination that was down hears of it late
            await run_round(footnote)
            await asyncio.sleep(2 * alerts.REMINDER_SECONDS)
            assert (await manager.active())[0]["endsAt"] > first["endsAt"]
            assert receiver.heard == [("warning", "embedder")] and len(slack.posts()) == 1

            models.is_down = False
            await until_healthy(footnote)
            assert receiver.heard[1:] == [("recovered", "embedder")]
            assert "recovered" in slack.posts()[1]["text"]
            assert not await manager.active()
            assert not receiver.events  # a warning wakes nobody


async def test_replicas_alert_once_also_when_the_database_is_what_broke(tmp_path, postgres, receiver, models):
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(Gate(postgres.new_database()))
        redis = stack.enter_context(Redis())
        own_way = await stack.enter_async_context(Gate(models.url))
        shared = receiver.settings | {"database_url": database.url, "redis_url": redis.url, "docs": tmp_path / "docs"}
        (tmp_path / "docs").mkdir()
        first = await stack.enter_async_context(deployed(tmp_path / "a", FILES, **using(models), **shared))
        second = await stack.enter_async_context(deployed(tmp_path / "b", **using(models, own_way), **shared))

        async def both():
            await asyncio.gather(run_round(first), run_round(second))

        await until_healthy(first)
        await until_healthy(second)
        own_way.shut()
        await both()
        await both()  # the replica that is well does not close the other's incident
        assert receiver.heard == [("warning", "reranker")]
        own_way.open()
        await until_healthy(second)
        # Until it is noted, too: losing the database between sending and noting repeats an alert.
        recovered = select(deliveries).where(deliveries.c.destination == "webhook", deliveries.c.told == "recovered")
        async with asyncio.timeout(10):
            while not await first.store.run(lambda connection: connection.execute(recovered).all()):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

        database.shut()
        await both()
        await both()
        assert receiver.heard[2:] == [("page", "database")] and len(receiver.events) == 1
        assert (tmp_path / "a/data/outage.json").exists()
        assert b'footnote_incident_open{check="database"' in (await first.handlers["/metrics"](None)).body
        database.open()
        await until_healthy(first)
        await until(lambda: not receiver.paging and not (tmp_path / "b/data/outage.json").exists())
        await both()
        assert receiver.heard[2:] == [("page", "database"), ("recovered", "database")]
        assert [each.check for each in await first.store.run(history.past_incidents)] == ["database", "reranker"]


@pytest.fixture
async def footnote(tmp_path, slack, receiver, models):
    settings = using(models) | receiver.settings | {"alert_channel": "slack:COPS"}
    async with deployed(tmp_path, FILES, slack, **settings) as footnote:
        await until_healthy(footnote)
        yield footnote


async def test_blips_and_silences_send_nothing_and_slack_is_not_needed(footnote, slack, receiver):
    slack.faults["auth.test"].append("internal_error")
    assert not await failing(footnote)

    await footnote.store.run(incidents.silence, "slack-token", time.time() + 3600)
    slack.faults["auth.test"].extend(["token_revoked"] * 2)
    assert await failing(footnote) == {"slack-token"}
    assert not await failing(footnote)
    assert not receiver.posts and not slack.posts()

    for method in ("auth.test", "chat.postMessage"):
        slack.faults[method].extend(["token_revoked"] * 1000)
    await run_round(footnote)
    assert not receiver.posts
    await footnote.store.run(incidents.silence, history.ALL, None)
    await until(lambda: receiver.paging and receiver.posts)
    await run_round(footnote)

    slack.faults["auth.test"].clear()
    await run_round(footnote)
    slack.faults["chat.postMessage"].clear()
    await until(lambda: slack.posts() and not receiver.paging)
    assert receiver.heard == [("page", "slack-token"), ("recovered", "slack-token")]
    assert ["recovered" in post["text"] for post in slack.posts()] == [True]  # too late for the alert itself


async def test_a_database_that_freezes_in_mid_check_is_reported(footnote, receiver, monkeypatch):
    monkeypatch.setattr(checks, "DATABASE_SECONDS", 0.3)
    other = sqlite3.connect(footnote.engine.url.database, isolation_level=None, check_same_thread=False)

    class Locking(Extension):
        async def instead(self, turn):
            if turn.message.user == canary.READER:
                await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")

    footnote.turns.extensions.append(Locking())
    with closing(other):
        assert await failing(footnote) == {"database"}
    assert receiver.heard == [("page", "database")]
