from dataclasses import replace

import pytest

from agent.reply import Citation, Reply
from bot.people.groups import NamedGroups
from bot.turns import outbox
from bot.turns.extension import Extension
from bot.turns.message import ChannelError, Message, Place, Result
from index.access import EVERYONE
from tests.stand_ins import slack_payloads as payloads
from tests.waiting import until

BANDS = Reply("answer", "en", "Level 5 earns 180,000", document_ids=(1, 7), grounds=(7,))
GENERAL = Reply("answer", "en", "Pay is reviewed yearly", document_ids=(1,), grounds=(1,))
POINTER = "I've replied to you in a direct message."


async def posted(bot, slack):
    await bot.turns.drain()
    return sorted((post["channel"], post["text"]) for post in slack.posts())


async def test_only_a_direct_message_searches_with_the_askers_rights(bot, slack, agent):
    slack.groups = {"S0MANAGERS": ["U1"], "S0SALES": ["U2"]}
    await slack.write("U1", "D1", "private")
    await slack.mention("U1", "C1", "in a channel")
    await slack.mention("U1", "G1", "in a group chat")
    await bot.turns.drain()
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


async def test_a_better_restricted_answer_goes_privately_and_stays_out_of_the_thread(bot, slack, agent, library):
    library.readers[7] = {"slack:U1"}
    agent.replies["Pay?"] = lambda question: BANDS if "slack:U1" in question.audience else GENERAL
    asked = await slack.mention("U1", "C1", "Pay?")
    assert await posted(bot, slack) == [("C1", POINTER), ("D1", BANDS.body)]
    await slack.mention("U2", "C1", "what was that?", thread_ts=asked["ts"])
    await bot.turns.drain()
    assert agent.history() == []
    await slack.write("U1", "C1", "and level 6?", thread_ts=asked["ts"])
    assert ("D1", "About and level 6?") in await posted(bot, slack)
    await slack.write("U1", "D1", "and level 7?")
    await bot.turns.drain()
    assert agent.history() == ["Pay?", "and level 6?"]


async def test_an_open_answer_is_made_again_without_restricted_passages_and_given_in_public(bot, slack, agent, library):
    library.readers[7] = {"slack:U1"}
    agent.replies["Pay?"] = lambda q: replace(GENERAL, body="Tainted", document_ids=(1, 7)) if q.audience else GENERAL
    await slack.mention("U1", "C1", "Pay?")
    assert await posted(bot, slack) == [("C1", GENERAL.body)]


@pytest.mark.parametrize("text", ["How many days do I have left?", "My manager is harassing me, what can I do?"])
async def test_personal_data_and_sensitive_matters_go_to_the_asker_alone(bot, slack, agent, text):
    agent.replies[text] = replace(GENERAL, personal="days" in text)
    await slack.mention("U1", "C1", text)
    assert await posted(bot, slack) == [("C1", POINTER), ("D1", GENERAL.body)]


@pytest.mark.parametrize(
    ("allowed", "fault", "shown_in"),
    [((), None, "D1"), (["slack:UG"], None, "C1"), (["slack:UG"], "missing_scope", "D1")],
)
async def test_where_a_guest_would_read_it_the_answer_goes_privately(start_bot, slack, agent, allowed, fault, shown_in):
    slack.users["UG"], slack.members["C1"], agent.replies["Pay?"] = {"is_restricted": True}, ["U1", "UG"], GENERAL
    slack.faults["conversations.members"].append(fault)
    async with start_bot(slack, allowed_outsiders=allowed) as bot:
        await slack.mention("U1", "C1", "Pay?")
        assert [channel for channel, text in await posted(bot, slack) if text == GENERAL.body] == [shown_in]


@pytest.mark.parametrize(
    ("unlisted", "shown_in"),
    [([{"is_restricted": True}], "D1"), ([{}, {"is_bot": True, "team_id": "T0OTHER"}], "C1"), ([{}] * 26, "D1")],
)
async def test_members_whom_the_workspace_does_not_list_are_looked_up(bot, slack, agent, unlisted, shown_in):
    slack.users.update(others := {f"UX{number}": user for number, user in enumerate(unlisted)})
    slack.unlisted, slack.members["C1"], agent.replies["Pay?"] = set(others), ["U1", *others], GENERAL
    await slack.mention("U1", "C1", "Pay?")
    assert [channel for channel, text in await posted(bot, slack) if text == GENERAL.body] == [shown_in]


async def test_a_plan_without_user_groups_still_has_a_directory(bot, slack):
    slack.users["U1"] = {"real_name": "Ann"}
    slack.faults["usergroups.list"].append("plan_upgrade_required")
    assert await bot.channels["slack"].directory() == {"slack:U1": "Ann"}


async def test_allowed_guests_and_shared_channels_are_answered(start_bot, slack):
    slack.users["UG"], slack.users["UX"] = {"is_restricted": True}, {"team_id": "T0OTHER"}
    slack.channels["C1"] = {"is_ext_shared": True}
    async with start_bot(slack, allowed_outsiders=["slack:UG", "slack:C1"]) as bot:
        await slack.write("UG", "DG", "Leave?")
        await slack.mention("UX", "C1", "VPN?")
        assert await posted(bot, slack) == [("C1", "About VPN?"), ("DG", "About Leave?")]


async def test_named_groups_follow_their_file_and_a_broken_one_grants_nothing(start_bot, slack, tmp_path):
    slack.groups = {"S1": ["U1"]}
    (file := tmp_path / "groups.toml").write_text('leads = ["slack-group:S1"]\npayroll = ["slack:U2"]')
    async with start_bot(slack, groups=NamedGroups(file)) as bot:
        for text, expected in ((None, {"group:leads"}), ('payroll = ["slack:U1"]', {"group:payroll"}), ("x =", set())):
            file.write_text(text or file.read_text())
            assert await bot.access.own_audience("slack:U1") == {"slack:U1", "slack-group:S1", *expected}


async def test_in_a_help_channel_it_speaks_unasked_only_when_sure(start_bot, slack, agent):
    agent.replies |= {"Pay?": replace(GENERAL, confidence=0.95), "Lunch?": replace(GENERAL, confidence=0.6)}
    async with start_bot(slack, help_channels=["slack:C1"]) as bot:
        await slack.write("U1", "C2", "Pay?")
        lunch = await slack.write("U1", "C1", "Lunch?")
        await slack.write("U1", "C1", "noon?", thread_ts=lunch["ts"])
        await slack.write("U1", "C1", "Pay?")
        assert await posted(bot, slack) == [("C1", GENERAL.body)]


async def test_past_slacks_limit_on_look_ups_the_list_of_members_admits_employees_only(bot, slack):
    slack.users["U1"], slack.users["UG"] = {}, {"is_restricted": True}
    slack.faults["users.info"].extend([429, 429])
    assert await bot.access.is_admitted("slack:U1")
    with pytest.raises(ChannelError, match="ratelimited"):
        await bot.access.is_admitted("slack:UG")


async def test_a_features_own_reply_does_not_make_a_private_conversation_public(bot, slack, agent):
    class SignIn(Extension):
        async def instead(self, turn):
            return Result("chat", Reply("chat", "en", "Link sent")) if turn.message.text == "login" else None

    bot.turns.extensions.append(SignIn())
    asked = await slack.mention("U1", "C1", "My manager is harassing me")
    await slack.write("U1", "C1", "login", thread_ts=asked["ts"])
    await bot.turns.drain()
    await slack.mention("U2", "C1", "what was that?", thread_ts=asked["ts"])
    await bot.turns.drain()
    assert agent.history() == []


async def test_a_tools_answer_is_kept_from_guests_too(bot, slack, agent):
    slack.users["UG"], slack.members["C1"] = {"is_restricted": True}, ["U1", "UG"]
    agent.replies["Sales?"] = Reply("answer", "en", "4 million [1]", (Citation("tool:sales", "Sales", "4 million"),))
    await slack.mention("U1", "C1", "Sales?")
    assert [channel for channel, text in await posted(bot, slack) if "million" in text] == ["D1"]


async def test_an_option_lapses_with_the_right_to_its_document(bot, agent, library):
    agent.replies["Pay?"] = Reply("clarify", "en", "Which?", options=("Layoff plan",), document_ids=(7,))
    await bot.turns.ask(Message("r1", "slack:U1", Place("api"), "Pay?"))
    assert await bot.turns.picked("api", "slack:U1", "r1", 0)
    library.readers[7] = {"slack:U2"}
    assert await bot.turns.picked("api", "slack:U1", "r1", 0) is None
