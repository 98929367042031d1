"""The check against a real catalog, with an agent that behaves as each case says."""

import logging
from types import SimpleNamespace

import pytest

from agent.reply import Found, Reply
from bot.jobs.health_check import HealthCheck
from index.ingestion.ingester import Ingester
from index.library import Progress
from index.sources.config import SourceConfig

SENTENCE = "The hotel cap is $220 per night, before taxes."
FOUND = Reply("answer", "en", SENTENCE, passages=(Found("travel.md", SENTENCE),))


@pytest.fixture
async def check(bot, tmp_path, caplog):
    docs = tmp_path / "docs"
    docs.mkdir()
    (docs / "travel.md").write_text(f"# Travel\n\n{SENTENCE}\n")
    (docs / "pay.md").write_text('---\nreaders: ["slack:U1"]\n---\n# Pay\n\nA staff engineer earns $180,000 a year.\n')
    ingester = Ingester(bot.engine, [SourceConfig(id="docs", url=str(docs))], on_change=lambda: None)
    await ingester.scan()
    await ingester.close()

    async def progress():
        return Progress(ready=True, indexing=0, reading=False)

    bot.library = SimpleNamespace(progress=progress)
    caplog.set_level(logging.INFO, "bot.jobs")
    return HealthCheck(bot)


async def test_it_fails_for_each_way_of_not_answering_and_never_asks_about_restricted_text(check, agent, caplog):
    elsewhere = Reply("answer", "en", "Other", passages=(Found("other.md", "Other"),))
    for reply, verdict in (
        (FOUND, "Health check passed"),
        (Reply("refuse", "en", "Not found"), "FAILED: a question that a document answers ended in 'refuse'"),
        (RuntimeError(), "FAILED: a question that a document answers ended in 'failed'"),
        (elsewhere, "FAILED: search missed"),
    ) * 3:
        agent.replies[SENTENCE] = reply
        caplog.clear()
        await check.run()
        assert verdict in caplog.messages[-1]
    assert {question.text for question in agent.questions} == {SENTENCE}


async def test_it_fails_while_posting_to_channels_does(check, bot, slack, agent, caplog):
    agent.replies[SENTENCE], slack.closed_channels["C1"] = FOUND, "restricted_action"
    await slack.mention("U1", "C1", "Leave?")
    await bot.turns.drain()
    await check.run()
    assert "FAILED: replies cannot be posted (chat.postMessage: restricted_action)" in caplog.text
    assert "passed" not in caplog.text
    await check.run()
    assert "passed" in caplog.messages[-1]
