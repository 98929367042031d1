import time

import pytest
from sqlalchemy import select

from agent.reply import Citation, Reply
from bot.turns import outbox
from bot.turns.message import ChannelError, Place
from bot.turns.tables import outbox as letters
from tests.stand_ins import slack_payloads as payloads
from tests.waiting import until

LONG = Reply("answer", "en", "Leave is earned monthly. " * 400, (Citation("leave.md", "Leave", "Leave is earned"),))


async def failures(bot):
    failed = select(letters.c.error).where(letters.c.failed_at.is_not(None))
    return await bot.store.run(lambda connection: connection.scalars(failed).all())


@pytest.mark.parametrize("fault", ["internal_error", "bad gateway", "lost reply", "invalid_auth", "team_added_to_org"])
async def test_a_failed_or_uncertain_post_ends_in_exactly_one_reply(bot, slack, fault):
    root = await slack.write("UB", "C1", "a long thread")
    for _ in range(7):
        await slack.write("UB", "C1", "chatter", thread_ts=root["ts"])
    slack.faults["chat.postMessage"].append(fault)
    slack.faults["conversations.replies"].append("internal_error")
    await slack.mention("U1", "C1", "Leave?", thread_ts=root["ts"])
    await bot.turns.drain()
    assert [post["text"] for post in slack.posts(root)] == ["About Leave?"]
    assert await failures(bot) == []


async def test_an_outage_is_reported_with_its_http_status(bot, slack):
    slack.faults["conversations.info"].append("bad gateway")
    with pytest.raises(ChannelError, match=r"not Slack's \(HTTP 502\)"):
        await bot.channels["slack"].is_public(Place("slack", "C1", private=False))


async def test_retry_after_is_waited_out_and_later_replies_stay_behind(bot, slack):
    slack.faults["chat.postMessage"].append(429)
    start = time.monotonic()
    await slack.write("U1", "D1", "first")
    await slack.write("U1", "D1", "second")
    await bot.turns.drain()
    assert time.monotonic() - start >= 1
    assert [post["text"] for post in slack.posts()] == ["About first", "About second"]


@pytest.mark.parametrize("fault", ["lost reply", 429])
async def test_a_long_reply_goes_on_from_the_part_that_failed(bot, slack, agent, fault):
    agent.replies["Leave?"] = LONG
    slack.faults["chat.postMessage"].extend([None, fault])
    await slack.write("U1", "D1", "Leave?")
    await bot.turns.drain()
    assert " ".join(post["text"] for post in slack.posts()).split() == LONG.text.split()


async def test_where_the_thread_cannot_be_read_a_duplicate_is_preferred_to_a_loss(bot, slack):
    slack.faults["chat.postMessage"].append("internal_error")
    slack.faults["conversations.replies"].append("missing_scope")
    await slack.replies(await slack.write("U1", "D1", "Leave?"))


@pytest.mark.parametrize("error", ["restricted_action", "internal_error"])
async def test_when_a_channel_takes_no_posts_the_asker_gets_a_direct_message(bot, slack, monkeypatch, error):
    monkeypatch.setattr(outbox, "SHARED_PATIENCE_SECONDS", 0.05)
    slack.closed_channels["C1"] = error
    await slack.mention("U1", "C1", "Leave?")
    await slack.write("U1", "D1", "VPN?")
    await bot.turns.drain()
    post, later = slack.posts()
    assert later["text"] == "About VPN?"
    assert post["channel"] == "D1"
    assert post["text"].startswith("I couldn't post") and post["text"].endswith("About Leave?")
    assert await failures(bot) == [f"chat.postMessage: {error}"]


async def test_without_a_status_a_reaction_shows_the_work_and_without_either_the_reply_still_comes(bot, slack):
    slack.faults["assistant.threads.setStatus"].append("method_deprecated")
    slack.faults["reactions.add"].append("missing_scope")
    asked = await slack.write("U1", "D1", "Leave?")
    await slack.replies(asked)
    assert slack.called("reactions.add") == [{"channel": "D1", "timestamp": asked["ts"], "name": "eyes"}]


async def test_unfinished_turns_resume_in_order_and_a_late_retry_gets_no_second_answer(start_bot, slack, agent):
    slow = agent.hold("first")
    async with start_bot(slack):
        first = await slack.write("U1", "D1", "first")
        await slack.write("U1", "D1", "second")
    slow.set()
    async with start_bot(slack) as bot:
        assert await slack.deliver(payloads.envelope(first), retry=3)
        await bot.turns.drain()
    assert [post["text"] for post in slack.posts()] == ["About first", "About second"]


@pytest.mark.parametrize("fault", ["internal_error", "lost reply"])
async def test_an_unrecorded_post_is_made_once_after_a_restart(start_bot, slack, agent, monkeypatch, fault):
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 0.5)
    slack.faults["chat.postMessage"].append(fault)
    async with start_bot(slack):
        await slack.write("U1", "D1", "Leave?")
        await until(lambda: slack.called("chat.postMessage"))
    async with start_bot(slack) as bot:
        await bot.turns.drain()
    assert len(slack.posts()) == len(agent.questions) == 1


async def test_a_turn_that_never_survives_its_process_ends_in_an_apology(start_bot, slack, agent):
    agent.hold("fatal")
    async with start_bot(slack):
        asked = await slack.write("U1", "D1", "fatal")
        await slack.write("U1", "D1", "next")
        await until(lambda: agent.questions)
    for _ in range(3):
        agent.questions.clear()
        async with start_bot(slack):
            await until(lambda: agent.questions)
    async with start_bot(slack) as bot:
        await bot.turns.drain()
    apology, following = (post["text"] for post in slack.posts())
    assert apology.startswith("Sorry") and f"D1-{asked['ts']}" in apology
    assert following == "About next"


async def test_closing_finishes_what_is_under_way(bot, slack, agent):
    slow = agent.hold("Leave?")
    await slack.write("U1", "D1", "Leave?")
    slow.set()
    await bot.turns.close(seconds=10)
    assert len(slack.posts()) == 1
