"""What is particular to Feishu. tests/bot/channels has what it shares with the other services."""

import time

import time_machine

from agent.wording import say
from bot.people.withdrawal import withdraw
from bot.turns import inbox
from bot.turns.interactions import Section
from bot.turns.message import Button
from index.ingestion import editing
from tests.bot.channels.office import LEAVE
from tests.stand_ins import feishu_cards as cards
from tests.stand_ins import feishu_payloads as payloads


def texts(feishu, chat=None):
    return [cards.text(post["card"]) for post in feishu.posts(chat)]


async def test_what_is_delivered_again_six_hours_later_after_a_restart_gets_no_second_answer(start, feishu):
    async with start() as (footnote, script):
        written = [await feishu.write("ou_ann", text) for text in ("/footnote my things", LEAVE)]
        await footnote.turns.drain()
    assert len(texts(feishu)) == 2 and "23 days" in texts(feishu)[1]
    assert feishu.reactions == [written[1]["message_id"]]
    with time_machine.travel(time.time() + 6 * 3600):
        async with start() as (footnote, script):
            for message in written:
                assert await feishu.deliver(payloads.received("ou_ann", message))  # under a new event_id
            await feishu.write("ou_ann", "Parking?")
            await footnote.turns.drain()
    assert texts(feishu)[2:] == ["About Parking?"] and not script.clicks


async def test_a_message_is_acknowledged_only_once_it_is_stored(start, feishu, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    async with start() as (footnote, _):
        event = feishu.compose("ou_ann", "Parking?")
        with monkeypatch.context() as patch:
            patch.setattr(inbox, "admit", full_disk)
            assert not await feishu.deliver(event)
        assert await feishu.deliver(event)
        assert await feishu.deliver(payloads.envelope("im.chat.updated_v1", {}))
        await footnote.turns.drain()
    assert texts(feishu) == ["About Parking?"]


async def test_another_tenant_gets_nothing_even_if_the_contacts_and_the_chat_pass_for_ours(start, feishu):
    async with start() as (footnote, _):
        await feishu.mention("ou_partner", LEAVE, "oc_team", tenant="another")
        await feishu.write("ou_vendor", LEAVE, tenant="another")
        await footnote.turns.drain()
    assert texts(feishu) == [say("employees_only", "en")] * 2


async def test_a_section_that_was_opened_is_taken_back_with_its_document(start, feishu):
    async with start() as (footnote, _):
        await feishu.mention("ou_ann", LEAVE, "oc_team")
        await footnote.turns.drain()
        toast = await feishu.click("ou_bob", *feishu.posts(), say("hr_show_section", "en"))
        await footnote.turns.drain()
        (section,) = feishu.posts(payloads.direct_chat("ou_bob"))
        assert toast == say("answered_privately", "en") and "23 days" in cards.text(section["card"])
        await feishu.click("ou_bob", section, say("hr_follow", "en"))
        assert say("hr_followed", "en") in (feishu.response["toast"]["content"], *texts(feishu))
        withdraw(footnote.engine, *editing.find(footnote.engine, "leave.md"), None)
        await footnote.turns.drain()
    assert "23 days" not in repr(feishu.posts())


async def test_the_home_page_comes_by_command_and_shows_what_a_click_did(start, feishu):
    async def count_clicks(_):
        return [Section(f"{len(script.clicks)} clicks", (Button("More", "test_thanks"), Button("Note", "test_open")))]

    async with start() as (footnote, script):
        footnote.interactions.on_home(count_clicks)
        await feishu.mention("ou_ann", "／Footnote 主页", "oc_team")
        (home,) = feishu.posts(payloads.direct_chat("ou_ann"))
        assert "0 clicks" in cards.text(home["card"]) and home["card"]["config"]["enable_forward"] is False
        assert await feishu.click("ou_ann", home, "More") == "Thank you."
        assert "1 clicks" in cards.text(home["card"])
        await feishu.click("ou_ann", home, "Note")
        assert "Only HR reads this." in texts(feishu)[1]
        feishu.faults["send"].append(230013)
        assert await feishu.click("ou_ann", home, "Note") == say("feishu_not_shown", "en")
    assert not feishu.posts("oc_team")
