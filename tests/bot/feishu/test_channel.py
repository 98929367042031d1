import time
from dataclasses import replace

import pytest
import time_machine

from agent.reply import Citation, Reply
from agent.wording import say
from bot.turns.message import ChannelError, Letter, Place
from tests.stand_ins import feishu_cards as cards
from tests.stand_ins import feishu_payloads as payloads

DIRECT = payloads.direct_chat("ou_ann")


def reply_to(feishu, chat):
    """Without a chat, it is a letter to the user."""
    asked = feishu.compose("ou_ann", "Leave?", chat)["event"]["message"]["message_id"]
    place = Place("feishu", chat, asked, private=chat == DIRECT) if chat else Place("feishu")
    return Letter(asked, "feishu:ou_ann", place, Reply("answer", "en", "23 days"))


@pytest.mark.parametrize("chat", ["oc_team", DIRECT, None])
async def test_an_uncertain_post_is_not_doubled_after_the_uuids_hour(outbound, feishu, chat):
    letter = reply_to(feishu, chat)
    feishu.faults["reply" if chat else "send"].append("lost reply")
    with pytest.raises(ChannelError):
        await outbound.post(letter, maybe_posted=False)
    (first,) = feishu.posts()
    for number in range(7):  # it is no longer on the first page
        feishu.compose(
            "ou_ann",
            f"Hello {number}",
            chat,
            thread_of={"message_id": letter.request_id} if chat == "oc_team" else None,
        )
    with time_machine.travel(time.time() + 3700):
        assert await outbound.post(letter, maybe_posted=True) == [first["message_id"]]
    assert feishu.posts() == [first]


async def test_without_the_right_to_read_a_chat_the_uuid_still_prevents_a_double(outbound, feishu):
    letter = reply_to(feishu, "oc_team")
    receipts = await outbound.post(letter, maybe_posted=False)
    feishu.faults["list"].append(230027)
    assert await outbound.post(letter, maybe_posted=True) == receipts and len(feishu.posts()) == 1


async def test_a_group_without_threads_gets_a_plain_reply(outbound, feishu):
    feishu.faults["reply"].append(230071)
    await outbound.post(letter := reply_to(feishu, "oc_team"), maybe_posted=False)
    (post,) = feishu.posts("oc_team")
    assert post["parent_id"] == letter.request_id and "thread_id" not in post


async def test_a_recalled_question_is_answered_in_a_direct_chat_but_not_in_a_groups_open(outbound, feishu):
    direct, shared = reply_to(feishu, DIRECT), reply_to(feishu, "oc_team")
    for letter in (direct, shared):
        feishu.messages[letter.request_id]["deleted"] = True
    await outbound.post(direct, maybe_posted=False)
    with pytest.raises(ChannelError) as raised:
        await outbound.post(shared, maybe_posted=False)
    assert raised.value.permanent and [post["chat_id"] for post in feishu.posts()] == [DIRECT]


@pytest.mark.parametrize(
    ("fault", "permanent", "retry_after"),
    [(429, False, 1), (230020, False, 1), (230049, False, None), ("bad gateway", False, None), (230002, True, None)],
)
async def test_failures_say_whether_and_when_to_try_again(outbound, feishu, fault, permanent, retry_after):
    feishu.faults["send"].append(fault)
    with pytest.raises(ChannelError) as raised:
        await outbound.post(reply_to(feishu, None), maybe_posted=False)
    assert (raised.value.permanent, raised.value.retry_after) == (permanent, retry_after)


async def test_a_spent_quota_fails_the_probe_and_loses_no_letter(outbound, feishu):
    feishu.has_quota = False
    assert "this month's API calls" in (await outbound.probe())["token"]
    with pytest.raises(ChannelError) as raised:
        await outbound.post(reply_to(feishu, None), maybe_posted=False)
    assert not raised.value.permanent and raised.value.retry_after is None


async def test_a_reply_that_the_content_filter_refuses_leaves_word_and_its_sources(outbound, feishu):
    feishu.filtered = "13800138000"
    reply = Reply("answer", "zh", "请致电 13800138000。[1]", (Citation("it.md", "IT 服务台", "…"),))
    await outbound.post(replace(reply_to(feishu, DIRECT), reply=reply), maybe_posted=False)
    assert [cards.text(post["card"]) for post in feishu.posts()] == [f"{say('feishu_filtered', 'zh')}\n[1] IT 服务台"]


@pytest.mark.parametrize(
    ("kind", "words"), [({"about": ("feishu:ou_ann",)}, []), ({"is_notice": True}, []), ({}, ["feishu_filtered"])]
)
async def test_any_other_letter_that_the_content_filter_refuses_has_failed(outbound, feishu, kind, words):
    feishu.filtered = "13800138000"
    letter = Letter("other-1", "feishu:ou_ann", Place("feishu"), Reply("chat", "en", "Call 13800138000."), **kind)
    with pytest.raises(ChannelError) as raised:
        await outbound.post(letter, maybe_posted=False)
    assert raised.value.permanent
    assert [cards.text(post["card"]) for post in feishu.posts()] == [say(key, "en") for key in words]


async def test_a_post_too_old_to_recall_is_overwritten_for_as_long_as_that_is_allowed(outbound, feishu):
    (receipt,) = await outbound.post(reply_to(feishu, DIRECT), maybe_posted=False)
    with time_machine.travel(time.time() + 15 * 86400), pytest.raises(ChannelError, match="230031") as raised:
        await outbound.retract(receipt)
    assert raised.value.permanent and "23 days" in repr(feishu.posts())
    with time_machine.travel(time.time() + 2 * 86400):
        await outbound.retract(receipt)
    assert "23 days" not in repr(feishu.posts()) and say("feishu_taken_back", "zh") in repr(feishu.posts())


async def test_the_token_is_renewed_before_it_expires_and_when_it_is_refused(api, feishu):
    await api.get("bot/v3/info")
    await api.get("bot/v3/info")
    with time_machine.travel(time.time() + 7000):
        await api.get("bot/v3/info")
        feishu.tokens.clear()
        await api.get("bot/v3/info")
    assert feishu.calls == ["token", "bot", "bot", "token", "bot", "bot", "token", "bot"]


async def test_a_secret_that_was_reset_fails_the_probe_and_loses_no_letter(outbound, feishu):
    assert await outbound.probe() == {"token": None, "socket": "there is no connection to Feishu"}
    feishu.secret = "another"
    assert "app secret invalid" in (await outbound.probe())["token"]
    feishu.tokens.clear()
    with pytest.raises(ChannelError) as raised:
        await outbound.post(reply_to(feishu, None), maybe_posted=False)
    assert not raised.value.permanent


async def test_in_doubt_nobody_is_an_employee_and_groups_grant_nothing(outbound, feishu, caplog):
    feishu.contacts.users.update(ou_left={"status": {"is_resigned": True}}, ou_unsaid={"status": None})
    found = [await outbound.is_employee(f"feishu:{id_}") for id_ in ("ou_ann", "ou_left", "ou_unsaid")]
    assert found == [True, False, False] and "contact:user.employee:readonly" in caplog.text
    feishu.faults["user"].append("bad gateway")
    with pytest.raises(ChannelError):
        await outbound.is_employee("feishu:ou_bob")
    feishu.contacts.groups["managers"] = ["ou_ann"]
    feishu.faults["member_belong"].append(99991672)
    assert not await outbound.groups_of("feishu:ou_ann")


async def test_the_directory_reaches_every_department(outbound, feishu):
    feishu.contacts.departments.update({"od-top": None, "od-middle": "od-top", "od-low": "od-middle"})
    feishu.contacts.users.update({f"ou_{number}": {"department_ids": ["od-low"]} for number in range(7)})
    feishu.contacts.users.update(ou_chief={}, ou_head={"department_ids": ["od-top"]})
    assert set(await outbound.directory()) == {f"feishu:{id_}" for id_ in feishu.contacts.users}
    assert await outbound.name_of("feishu:oc_team") == "Team"
