import pytest

from agent.reply import Reply
from bot.turns import outbox
from bot.turns.message import Message, Place
from index.access import EVERYONE
from tests.stand_ins import slack_payloads as payloads
from tests.stand_ins.slack import until


async def test_only_a_direct_message_searches_with_the_askers_rights(bot, slack, agent):
    slack.groups = {"S0MANAGERS": ["U1"], "S0SALES": ["U2"]}
    await slack.write("U1", "D1", "private")
    await slack.mention("U1", "C1", "in a channel")
    await slack.mention("U1", "G1", "in a group chat")
    await bot.turns.ask(Message("r1", "slack:U1", Place("api"), "through the API"))
    own = {"slack:U1", "slack-group:S0MANAGERS"}
    assert [question.audience for question in agent.questions] == [own, EVERYONE, EVERYONE, own]
    assert len(slack.called("usergroups.list")) == len(slack.called("users.info")) == 1


async def test_a_failed_group_look_up_denies_the_groups(bot, slack, agent):
    slack.groups = {"S0MANAGERS": ["U1"]}
    slack.faults["usergroups.list"].append("internal_error")
    await slack.replies(await slack.write("U1", "D1", "Pay bands?"))
    assert agent.questions[0].audience == {"slack:U1"}


async def test_a_direct_message_stays_out_of_a_shared_thread_where_colleagues_may_follow_up(bot, slack, agent):
    await slack.write("U1", "D1", "Pay bands?")
    asked = await slack.mention("U1", "C1", "Leave?")
    await slack.replies(asked)
    assert agent.history() == []
    await slack.mention("U2", "C1", "and for interns?", thread_ts=asked["ts"])
    await bot.turns.drain()
    assert agent.history() == ["Leave?"]


@pytest.mark.parametrize(
    ("user", "channel", "envelope"),
    [
        ({"is_restricted": True}, {}, {}),
        ({"is_ultra_restricted": True}, {}, {}),
        ({"is_stranger": True}, {}, {}),
        ({"team_id": "T0OTHER"}, {}, {}),
        ({}, {"is_ext_shared": True}, {}),
        ({}, {"is_pending_ext_shared": True}, {}),
        ({}, {}, {"is_ext_shared_channel": True}),
    ],
)
async def test_guests_outsiders_and_shared_channels_get_no_document_text(bot, slack, agent, user, channel, envelope):
    slack.users["U1"], slack.channels["C1"] = user, channel
    asked = payloads.message("U1", "C1", f"<@{payloads.BOT_USER}> Leave?")
    assert await slack.deliver(payloads.envelope(asked, **envelope))
    (reply,) = await slack.replies(asked)
    assert "only with employees" in reply["text"]
    assert not agent.questions


async def test_a_look_up_that_fails_for_a_while_only_delays_the_answer(bot, slack):
    slack.faults["users.info"].extend(["internal_error"] * 5)
    (reply,) = await slack.replies(await slack.write("U1", "D1", "Leave?"))
    assert reply["text"] == "About Leave?"


async def test_someone_who_cannot_be_looked_up_gets_an_apology(bot, slack, agent):
    slack.faults["users.info"].append("missing_scope")
    (reply,) = await slack.replies(await slack.write("U1", "D1", "Leave?"))
    assert reply["text"].startswith("Sorry")
    assert not agent.questions


async def test_a_reply_is_not_posted_late_to_someone_who_has_lost_the_right(bot, slack, agent, library, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 0.2)
    agent.replies["Pay bands?"] = Reply("answer", "en", "Level 5 earns 180,000", document_ids=(7,))
    slack.faults["chat.postMessage"].append("internal_error")
    asked = await slack.write("U1", "D1", "Pay bands?")
    await until(lambda: slack.called("chat.postMessage"))
    library.readers[7] = {"slack:U2"}
    (reply,) = await slack.replies(asked)
    assert reply["text"].startswith("The documents have changed")
