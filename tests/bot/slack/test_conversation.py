"""Real payloads through the real Bolt app, over both transports."""

import pytest

from agent.reply import Citation, Reply
from bot.turns import inbox, memory
from tests.stand_ins import slack_payloads as payloads
from tests.waiting import until

pytestmark = pytest.mark.parametrize("bot", ["socket", "http"], indirect=True)

WHICH_COUNTRY = Reply("clarify", "en", "Which country?", options=("Canada", "United States"))


async def texts(bot, slack, written=None):
    """Everything the bot has to say, once it is done."""
    await bot.turns.drain()
    return [post["text"] for post in slack.posts(written)]


async def test_a_mention_that_arrives_three_times_is_acknowledged_at_once_and_answered_once(bot, slack, agent):
    slow = agent.hold("Hotel cap?")
    agent.replies["Hotel cap?"] = Reply("answer", "en", "$220 [1]", (Citation("t.md", "Travel > Hotels", "$220"),))
    asked = await slack.mention("U1", "C1", "Hotel cap?")
    assert await slack.deliver(payloads.envelope(payloads.events_for(asked)[0]), retry=1)
    await until(lambda: slack.called("assistant.threads.setStatus"))
    assert slack.called("assistant.threads.setStatus")[0]["thread_ts"] == asked["ts"]
    slow.set()
    assert await texts(bot, slack, asked) == await texts(bot, slack) == ["$220 [1]\n\n[1] Travel &gt; Hotels"]
    assert len(agent.questions) == 1


async def test_one_users_turns_keep_their_order_while_another_user_does_not_wait(bot, slack, agent):
    slow = agent.hold("Marriage leave?")
    first = await slack.mention("UA", "C1", "Marriage leave?")
    await slack.write("UA", "C1", "Is it paid?", thread_ts=first["ts"])
    await slack.replies(await slack.mention("UB", "C1", "VPN?"))
    assert not slack.posts(first)
    slow.set()
    assert await texts(bot, slack, first) == ["About Marriage leave?", "About Is it paid?"]
    assert agent.history() == ["Marriage leave?"]


async def test_only_the_askers_words_in_the_thread_need_no_mention(bot, slack):
    asked = await slack.mention("UA", "C1", "Leave?")
    await slack.write("UA", "C1", "and for interns?", thread_ts=asked["ts"], subtype="thread_broadcast")
    await slack.write("UB", "C1", "thanks", thread_ts=asked["ts"])
    await slack.write("UA", "C1", "<@UB> did you know that?", thread_ts=asked["ts"])
    lunch = await slack.write("UA", "C1", "lunch, anyone?")
    await slack.write("UA", "C1", "noon?", thread_ts=lunch["ts"])
    assert await texts(bot, slack) == ["About Leave?", "About and for interns?"]


async def test_direct_messages_are_one_conversation_and_a_thread_returns_to_its_own_subject(bot, slack, agent):
    await slack.write("U1", "D1", "Vacation?")
    canada = await slack.write("U1", "D1", "and in Canada?")
    await slack.write("U1", "D1", "VPN?")
    await slack.write("U1", "D1", "and for interns?", thread_ts=canada["ts"])
    assert await texts(bot, slack, canada) == ["About and in Canada?", "About and for interns?"]
    assert agent.history() == ["Vacation?", "and in Canada?"]


async def test_after_a_long_pause_only_a_thread_keeps_its_history(bot, slack, agent, monkeypatch):
    monkeypatch.setattr(memory, "SITTING_SECONDS", 0)
    vacation = await slack.write("U1", "D1", "Vacation?")
    await slack.write("U1", "D1", "VPN?")
    await slack.write("U1", "D1", "and in Canada?", thread_ts=vacation["ts"])
    await bot.turns.drain()
    assert [len(question.history) for question in agent.questions] == [0, 0, 2]


async def test_edits_bots_and_other_events_are_acknowledged_and_ignored(bot, slack):
    mention = payloads.message("U1", "C1", f"<@{payloads.BOT_USER}> Leave?")
    for event in (
        payloads.events_for(mention)[0] | {"edited": {"user": "U1", "ts": payloads.new_ts()}},
        {"type": "message", "subtype": "message_changed", "channel": "D1", "message": mention, "ts": "1.1"},
        {"type": "message", "subtype": "message_deleted", "channel": "D1", "deleted_ts": "1.0", "ts": "1.2"},
        mention | {"bot_id": "B0OTHER"},
        payloads.message(payloads.BOT_USER, "D1", "About Leave?", bot_id=payloads.BOT_ID),
        payloads.message("USLACK", "D2", "You have been removed from #general"),
        {"type": "app_home_opened", "user": "U1", "channel": "D1", "tab": "messages"},
    ):
        assert await slack.deliver(payloads.envelope(event))
    assert await texts(bot, slack) == []


async def test_the_agent_gets_what_was_typed(bot, slack, agent):
    await slack.mention("U1", "C1", "R&amp;D &lt;5 days, <mailto:hr@example.com|hr@example.com> or <#C9|people>?")
    await bot.turns.drain()
    assert agent.questions[0].text == "R&D <5 days, hr@example.com or #people?"


async def test_files_bare_mentions_and_essays_get_a_word_of_help(bot, slack, agent):
    files = slack.file_share()
    await slack.write("U1", "D1", "", **files)
    await slack.write("U1", "D1", "Leave?", **files)
    await slack.mention("U1", "C1", "")
    await slack.write("U1", "D1", "假" * 4001)
    file_only, with_question, bare, essay = await texts(bot, slack)
    assert "don't read or keep files" in file_only
    assert with_question == f"About Leave?\n\n{file_only}"
    assert "What would you like to know" in bare
    assert "4000 个字符" in essay
    assert [question.text for question in agent.questions] == ["Leave?"]


async def test_the_askers_click_continues_that_turn_once(bot, slack, agent):
    agent.replies["Vacation?"] = WHICH_COUNTRY
    asked = await slack.mention("UA", "C1", "Vacation?")
    (buttons,) = await slack.replies(asked)
    await slack.write("UA", "C1", "VPN?", thread_ts=asked["ts"])
    for _ in range(2):
        assert await slack.deliver(payloads.click("UA", buttons, "Canada"))
    assert await texts(bot, slack, asked) == ["Which country?", "About VPN?", "About Canada"]
    assert agent.history() == ["Vacation?"]


async def test_a_colleagues_click_gets_only_a_private_word(bot, slack, agent):
    agent.replies["Vacation?"] = WHICH_COUNTRY
    (buttons,) = await slack.replies(await slack.mention("UA", "C1", "Vacation?"))
    assert await slack.deliver(payloads.click("UB", buttons, "Canada"))
    assert await texts(bot, slack) == ["Which country?"]
    assert [call["user"] for call in slack.called("chat.postEphemeral")] == ["UB"]


@pytest.mark.parametrize("broken", ["database", "auth.test"])
async def test_a_message_that_was_not_stored_is_not_acknowledged(bot, slack, monkeypatch, broken):
    event = payloads.envelope(payloads.message("U1", "D1", "Leave?"))
    with monkeypatch.context() as patch:
        if broken == "database":
            patch.setattr(inbox, "_INSERT", None)
        else:
            slack.faults["auth.test"].append("internal_error")
        assert not await slack.deliver(event, wait=0.3)
    assert await slack.deliver(event, retry=1)
    assert await texts(bot, slack) == ["About Leave?"]
