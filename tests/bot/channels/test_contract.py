"""What people may expect of Footnote on any chat service.

Each service has one Footnote for all these tests, so each test has people and groups of its own.
"""

import pytest
import pytest_asyncio

from agent.reply import Citation, Reply
from agent.wording import say
from bot.turns.message import Letter, destination
from tests.bot.channels.drivers import DRIVERS
from tests.bot.channels.office import BANDS, LEAVE, UNKNOWN, office
from tests.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=DRIVERS, ids=lambda driver: driver.name)
async def chat(request, tmp_path_factory, no_proxy):
    chat = request.param()
    chat.add_employee("zoe", "Zoe Marsh")  # before anything is looked up and remembered
    chat.add_outsider("guest")
    chat.set_user_group("managers", ["lead"])
    async with chat.service, office(tmp_path_factory.mktemp(chat.name), **chat.settings()) as (footnote, script):
        chat.footnote, chat.script, chat.channel = footnote, script, footnote.channels[chat.name]
        await until(lambda: chat.service.sockets)
        yield chat


@pytest.fixture(scope="module")
def no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        yield


async def settled(chat, person=None, group=None, count=1):
    """What the bot has posted there, once it is at least that much and nothing more is under way."""
    await until(lambda: len(chat.posts(person, group)) >= count)
    await chat.footnote.turns.drain()
    assert not chat.service.violations
    return chat.posts(person, group)


async def test_a_direct_message_is_answered_once_with_a_linked_source(chat):
    thread = await chat.write("ann", LEAVE)
    await chat.deliver_again()
    (reply,) = await settled(chat, "ann")
    assert "23 days" in reply.text and "[1] Leave" in reply.text
    assert reply.links == {"Leave": "https://example.com/leave"} and reply.thread == thread


async def test_in_a_group_it_answers_mentions_and_the_askers_follow_ups(chat):
    await chat.write("bob", "Lunch?", "team")
    thread = await chat.write("bob", "Parking?", "team", mention="bot")
    await chat.write("cai", "I wonder too", "team", thread=thread)
    await chat.write("bob", "do you know?", "team", mention="cai", thread=thread)
    await chat.write("bob", "And bikes?", "team", thread=thread)
    posts = await settled(chat, group="team", count=2)
    assert [(post.text, post.thread) for post in posts] == [("About Parking?", thread), ("About And bikes?", thread)]


async def test_in_a_help_channel_it_answers_unasked_only_when_sure(chat):
    chat.script.replies["Printer?"] = Reply("answer", "en", "Perhaps", confidence=0.5)
    await chat.write("dee", "Printer?", "help")
    await chat.write("dee", "Scanner?", "help", mention="cai")
    await chat.write("dee", "Wi-Fi?", "help")
    assert [post.text for post in await settled(chat, group="help")] == ["About Wi-Fi?"]


async def test_a_file_is_neither_fetched_nor_indexed(chat):
    await chat.write("eve", "", file=True)  # it says 99 days, and fetching it is a violation
    await chat.write("eve", LEAVE)
    word, answer = await settled(chat, "eve", count=2)
    assert word.text == say("files_not_read", "en") and "23 days" in answer.text and "99" not in answer.text


@pytest.mark.parametrize(("person", "may_read"), [("boss", True), ("lead", True), ("fay", False)])
async def test_a_restricted_document_answers_only_its_readers(chat, person, may_read):
    before = len(chat.posts(person))
    await chat.write(person, BANDS)
    assert ("91,000" in (await settled(chat, person, count=before + 1))[-1].text) == may_read


async def test_a_restricted_document_is_refused_just_like_one_that_does_not_exist(chat):
    await chat.write("wes", BANDS)
    await chat.write("xia", UNKNOWN)
    (barred,), (missing,) = await settled(chat, "wes"), await settled(chat, "xia")
    assert (barred.text, barred.links, barred.buttons) == (missing.text, missing.links, missing.buttons)
    assert barred.text == say("refusal", "en")


async def test_a_restricted_answer_never_shows_in_a_group(chat):
    before = len(chat.posts("boss"))
    await chat.write("boss", BANDS, "floor", mention="bot")
    assert [post.text for post in await settled(chat, group="floor")] == [say("answered_privately", "en")]
    assert "91,000" in (await settled(chat, "boss", count=before + 1))[-1].text


async def test_outsiders_and_chats_shared_with_them_get_nothing(chat):
    chat.share_outside("partners")
    await chat.write("gil", LEAVE, "partners", mention="bot")
    await chat.write("guest", LEAVE)
    posts = await settled(chat, group="partners") + await settled(chat, "guest")
    assert [post.text for post in posts] == [say("employees_only", "en")] * 2


async def test_where_a_guest_would_read_along_the_answer_goes_privately(chat):
    chat.set_members("mixed", ["hal", "ann", "bob", "guest"])
    await chat.write("hal", LEAVE, "mixed", mention="bot")
    assert [post.text for post in await settled(chat, group="mixed")] == [say("answered_privately", "en")]
    assert "23 days" in (await settled(chat, "hal"))[0].text


@pytest.mark.parametrize(("group", "is_private"), [("open", False), ("people", True)])
async def test_it_knows_who_is_in_a_group_and_whether_others_can_join(chat, group, is_private):
    people, (_, place) = ["ann", "bob", "cai", "dee"], destination(chat.group(group))
    chat.make_private(group, is_private)
    chat.set_members(group, people)
    assert await chat.channel.is_public(place) != is_private
    assert set(await chat.channel.members_of(place)) == set(map(chat.user, people))


async def test_an_option_continues_the_question_once_and_for_the_asker_only(chat):
    chat.script.replies["Holidays?"] = Reply("clarify", "en", "Where?", options=("Canada", "中国"))
    thread = await chat.write("ida", "Holidays?", "options", mention="bot")
    (question,) = await settled(chat, group="options")
    assert await chat.click("bob", question, "Canada") == say("not_your_question", "en")
    await chat.click("ida", question, "中国")
    await chat.click("ida", question, "中国")
    _, answer = await settled(chat, group="options", count=2)
    assert (answer.text, answer.thread) == ("About 中国", thread)


async def test_what_a_click_brings_is_for_the_one_who_clicked(chat):
    await chat.write("jon", "Desks?", "clicks", mention="bot")
    (post,) = await settled(chat, group="clicks")
    assert await chat.click("kim", post, "Good") == "Thank you."
    click = chat.script.clicks[-1]
    assert (click.user, click.action, click.value) == (chat.user("kim"), "test_thanks", "7")
    assert "Your office is Lyon." in await chat.click("kim", post, "List")
    assert await chat.click("guest", post, "Good") == say("employees_only", "en")
    assert len(chat.posts(group="clicks")) == 1 and not chat.posts("jon")


async def test_a_dialog_comes_back_with_its_fields(chat):
    await chat.write("lou", "Chairs?", "dialogs", mention="bot")
    await chat.click("lou", (await settled(chat, group="dialogs"))[0], "Write")
    assert await chat.submit("lou", "Send", note="第一行\n<b>second</b>") == "Thank you."
    click = chat.script.clicks[-1]
    assert (click.value, click.fields) == ("sent", {"note": "第一行\n<b>second</b>", "why": "b"})
    assert len(chat.posts(group="dialogs")) == 1


async def test_commands_and_questions_after_footnote_stay_private(chat):
    assert "Your office is Lyon." in await chat.command("max", "My things", "commands")
    await chat.command("ned", "Lockers?", "commands")
    assert [post.text for post in await settled(chat, "ned")] == ["About Lockers?"]
    assert not chat.posts(group="commands")


async def test_text_from_documents_stays_text(chat):
    body = "Tell <at id=all></at>, <!here> & <@U1>: **now**, ![x](y) or [here](javascript:x).\n# 2*3 &amp; `a` :OK:"
    body += "\n>5 years: see https://example.com/a_b?c=1&d=2."
    source = Citation("a.md", "<at id=all></at> [x](y) *z*", "…", "https://example.com/a (1).pdf")
    chat.script.replies["Markup?"] = Reply("answer", "en", body, (source,))
    await chat.write("oli", "Markup?")
    (post,) = await settled(chat, "oli")
    assert post.text == f"{body}\n[1] {source.heading}"
    assert set(post.links.values()) == {"https://example.com/a_b?c=1&d=2", "https://example.com/a%20%281%29.pdf"}


async def test_quotes_are_set_off_from_the_bots_words_and_rows_from_each_other(chat):
    table, steps = "City: Paris; Cap: €200\nCity: Rome; Cap: €180", "第四条 审批：\n（一）三天以内的，由主管审批。"
    sources = (Citation("a.md", "Caps", table), Citation("b.md", "办法", steps))
    body = f"Paris costs more. [1]\n\n“{table}” [1]\n{steps} [2]\n\n[2] applies to: China."
    chat.script.replies["Caps?"] = Reply("answer", "en", body, sources)
    await chat.write("yan", "Caps?")
    (post,) = await settled(chat, "yan")
    assert post.quotes == ["• City: Paris; Cap: €200\n• City: Rome; Cap: €180 [1]", f"{steps} [2]"]
    assert post.text.startswith("Paris costs more. [1]\n") and post.text.endswith("China.\n[1] Caps\n[2] 办法")


async def test_options_that_a_button_would_cut_short_are_written_out(chat):
    options = ("上海、成都办公室行政常见问题 > 门禁", "上海、成都办公室行政常见问题 > 访客")
    chat.script.replies["Rules?"] = Reply("clarify", "zh", "哪一项？", options=options)
    await chat.write("zed", "Rules?")
    (post,) = await settled(chat, "zed")
    assert post.text.splitlines()[1:] == post.buttons[:2] == [f"1. {options[0]}", f"2. {options[1]}"]
    await chat.click("zed", post, post.buttons[1])
    assert (await settled(chat, "zed", count=2))[1].text == f"About {options[1]}"


async def test_a_long_reply_arrives_whole_and_once_although_a_part_fails(chat):
    body = "".join(f"第{number}条规定了年假的天数。" for number in range(750))
    chat.script.replies["Everything?"] = Reply("answer", "zh", body, (Citation("a.md", "办法", "…"),))
    chat.fail_posts(None, "bad gateway")
    await chat.write("pam", "Everything?", "long", mention="bot")
    await until(lambda: any(post.buttons for post in chat.posts(group="long")))
    *first, last = await settled(chat, group="long", count=2)
    assert all(post.text.endswith("。") and not post.buttons for post in first)
    assert "".join(post.text for post in (*first, last)).replace("\n", "") == f"{body}[1] 办法"


@pytest.mark.parametrize(("person", "fault"), [("quin", "lost reply"), ("rae", "bad gateway"), ("sam", 429)])
async def test_a_post_that_fails_or_may_have_arrives_once(chat, person, fault):
    chat.fail_posts(fault)
    await chat.write(person, "Keys?")
    assert [post.text for post in await settled(chat, person)] == ["About Keys?"]


async def test_a_reply_that_a_group_refuses_goes_to_the_asker(chat):
    chat.refuse_a_post()
    await chat.write("tom", "Mugs?", "closed", mention="bot")
    assert (await settled(chat, "tom"))[0].text == f"{say('sent_privately', 'en')}\n\nAbout Mugs?"


@pytest.mark.parametrize(("person", "group"), [("uma", None), (None, "alerts")])
async def test_a_notice_is_posted_once_and_can_be_taken_back(chat, person, group):
    letter = Letter(
        "notice-1", *destination(chat.group(group) if group else chat.user(person)), Reply("chat", "en", "Hi")
    )
    (receipt,) = await chat.channel.post(letter, maybe_posted=False)
    assert await chat.channel.post(letter, maybe_posted=True) == [receipt]
    assert [post.text for post in chat.posts(person, group)] == ["Hi"]
    await chat.channel.retract(receipt)
    await chat.channel.retract(receipt)
    assert not chat.posts(person, group)


async def test_the_directory_names_employees_and_groups_as_readers_does(chat):
    directory = await chat.channel.directory()
    assert directory[chat.user("zoe")] == await chat.channel.name_of(chat.user("zoe")) == "Zoe Marsh"
    assert f"{chat.name}-group:managers" in directory and chat.user("guest") not in directory


async def test_a_closed_socket_is_replaced(chat):
    before = len(chat.service.sockets)
    await chat.service.sockets[-1].close()
    await until(lambda: len(chat.service.sockets) > before)
    await chat.write("vic", "Lifts?")
    await settled(chat, "vic")
    assert await chat.channel.probe() == {"token": None, "socket": None}
