"""Each dependency is broken in turn, for real, and on-call hears of it exactly once."""

import asyncio
import shutil
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

from bot.monitoring import history
from tests.bot.monitoring.driving import FILES, VACATION, ask, failing, until_healthy, using
from tests.deployment import deployed
from tests.libraries import write_files
from tests.servers import MilvusServer, Redis
from tests.stand_ins.feishu import Feishu
from tests.stand_ins.gate import Gate
from tests.stand_ins.language_model import LanguageModelServer
from tests.stand_ins.model_server import ModelServer
from tests.waiting import until


@asynccontextmanager
async def shut(gate):
    gate.shut()
    yield
    gate.open()


@asynccontextmanager
async def down(server):
    server.is_down = True
    yield
    server.is_down = False


@asynccontextmanager
async def moved_away(folder):
    folder.rename(elsewhere := folder.with_name("elsewhere"))
    yield
    elsewhere.rename(folder)


@asynccontextmanager
async def unmendable(folder):
    """Footnote builds a missing index anew, so a file takes its folder's place."""
    shutil.rmtree(folder)
    folder.write_text("")
    yield
    folder.unlink()


@asynccontextmanager
async def refusing(slack, method, error):
    slack.faults[method].extend([error] * 10_000)
    if method == "apps.connections.open":
        await slack.sockets[-1].close()
        await asyncio.sleep(0.05)
    yield
    slack.faults[method].clear()


@asynccontextmanager
async def secret_reset(feishu):
    secret, feishu.secret = feishu.secret, "a new one"
    yield
    feishu.secret = secret


async def test_each_broken_dependency_gives_one_alert_that_names_it_and_then_one_recovery(
    tmp_path, postgres, slack, receiver
):
    async with AsyncExitStack() as stack:
        embedder, reranker, model, redis_server, milvus_server = map(
            stack.enter_context, (ModelServer(), ModelServer(), LanguageModelServer(), Redis(), MilvusServer())
        )
        urls = (postgres.new_database(), redis_server.url, milvus_server.url)
        database, redis, milvus = [await stack.enter_async_context(Gate(url)) for url in urls]
        feishu = await stack.enter_async_context(Feishu())
        settings = using(embedder, reranker, model) | receiver.settings | feishu.settings
        settings |= {"database_url": database.url, "redis_url": redis.url, "milvus_uri": milvus.url}
        settings["llm_calls_per_minute"] = 10_000  # a day's rounds pass in seconds here
        footnote = await stack.enter_async_context(deployed(tmp_path, FILES, slack, **settings))
        breakages = [
            ("tantivy", "page", "Tantivy", unmendable(tmp_path / "data/indexes/tantivy")),
            ("milvus", "warning", "Milvus", shut(milvus)),
            ("embedder", "warning", "the embedder", down(embedder)),
            ("reranker", "warning", "the reranker", down(reranker)),
            ("model", "warning", "the language model", down(model)),
            ("redis", "warning", "Redis", shut(redis)),
            ("sources", "warning", "the document sources", moved_away(tmp_path / "docs")),
            ("database", "page", "the database", shut(database)),
            ("slack-token", "page", "Slack's token", refusing(slack, "auth.test", "token_revoked")),
            ("slack-socket", "page", "Slack's socket", refusing(slack, "apps.connections.open", "internal_error")),
            ("feishu-token", "page", "Feishu's token", secret_reset(feishu)),
        ]
        assert {check for check, *_ in breakages} <= (await until_healthy(footnote)).keys()
        assert not receiver.posts

        for check, state, words, breakage in breakages:
            async with breakage:
                assert check in await failing(footnote)
                assert check in await failing(footnote)
                assert receiver.heard == [(state, check)]
                assert len(receiver.paging) == (state == "page")
            await until_healthy(footnote)
            await until(lambda: len(receiver.posts) > 1)
            assert receiver.heard == [(state, check), ("recovered", check)]
            assert not receiver.paging
            alert, recovery = (post["text"] for post in receiver.posts)
            assert words in alert.splitlines()[0] and words in recovery
            assert all(part in alert for part in ("For people: ", "Since: 20", "Runbook: docs/runbook.md#"))
            assert check != "model" or urlsplit(model.url).netloc in alert
            assert ("Trace: footnote trace check-" in alert) == (check != "database")
            receiver.posts.clear()

        past = await footnote.store.run(history.past_incidents)
        assert [incident.check for incident in reversed(past)] == [check for check, *_ in breakages]


async def test_timed_rounds_raise_nothing_at_the_start_under_load_and_during_reindexing(
    tmp_path, slack, receiver, models, caplog
):
    """tests/benchmarks/health.py runs more, with the real models."""
    caplog.set_level("INFO", "bot.monitoring")
    settings = using(models) | receiver.settings | {"health_interval_seconds": 0.1}
    async with deployed(tmp_path, FILES, slack, **settings) as footnote, asyncio.timeout(60):
        await until(lambda: "Health check passed" in caplog.messages, 30)
        while (number := caplog.messages.count("Health check passed")) < 6:
            write_files(tmp_path / "docs", {"rooms.md": f"# Rooms\n\nRoom {number} seats six people."})
            load = [ask(footnote, VACATION, f"slack:U{user}") for user in range(5)]
            await asyncio.gather(footnote.library.reindex(), *load)
        results = await footnote.store.run(history.results_by_check)
    assert len(results["leak"]) >= 5 and receiver.beats >= 5
    assert not any(result.fault for each in results.values() for result in each)
    assert not receiver.posts and not receiver.events
