import pytest

from bot.feishu.events import after_command, read_event
from tests.stand_ins import feishu_payloads as payloads
from tests.stand_ins.feishu_payloads import BOT

DIRECT = payloads.direct_chat("ou_ann")


def heard(chat, content, sender_type="user", **extra):
    event = payloads.received("ou_ann", payloads.message(chat, content, **extra), sender_type=sender_type)
    return read_event(event, BOT, ["feishu:oc_help"])


def test_mentions_are_taken_out_and_the_rest_is_as_typed():
    mentions = [BOT, *(f"ou_{number}" for number in range(9))]
    found = heard("oc_team", "@_user_1，@_user_10 年假 <b> &amp; a@b.c\0?", mentions=mentions)
    assert (found.message.text, found.addressed) == ("年假 <b> &amp; a@b.c?", True)


@pytest.mark.parametrize("wrap", [lambda post: post, lambda post: {"zh_cn": post}])
def test_rich_text_is_read_with_its_title_links_and_pictures(wrap):
    paragraphs = [
        [{"tag": "at", "user_id": "@_user_1", "user_name": "Footnote"}, {"tag": "text", "text": " 请看"}],
        [{"tag": "a", "text": "这份制度", "href": "https://example.com"}, {"tag": "emotion", "emoji_type": "OK"}],
        [{"tag": "img", "image_key": "img_1"}],
        [{"tag": "code_block", "language": "TEXT", "text": "E-42"}],
    ]
    message = heard("oc_team", wrap({"title": "报销", "content": paragraphs}), kind="post", mentions=[BOT]).message
    assert (message.text, message.has_files) == ("报销\n 请看\n这份制度\nE-42", True)


@pytest.mark.parametrize(("kind", "is_file"), [("image", True), ("audio", True), ("sticker", False), ("new", False)])
def test_other_kinds_get_a_word_in_a_direct_chat_and_none_in_a_group(kind, is_file):
    message = heard(DIRECT, {"file_key": "1"}, kind=kind).message
    assert (message.text, message.has_files) == ("", is_file)
    assert not heard("oc_help", {"file_key": "1"}, kind=kind)


def test_bots_and_announcements_are_not_questions():
    assert not heard(DIRECT, "Leave?", sender_type="app")
    assert not heard("oc_help", "@_all The office closes at five")
    everyone = [[{"tag": "at", "user_id": "all"}, {"tag": "text", "text": "The office closes"}]]
    assert not heard("oc_help", {"title": "", "content": everyone}, kind="post")


def test_a_quoting_reply_joins_the_quoted_conversation_only_in_a_direct_chat():
    assert heard(DIRECT, "And?", root_id="om_1").message.place.thread == "om_1"
    quoting = heard("oc_help", "I agree", root_id="om_1")
    assert quoting.message.place.thread == quoting.message.request_id and not quoting.addressed


def test_a_command_is_the_word_itself():
    typed = ("/footnote", "/footnote忘记我", "/FOOTNOTE  a\nb", "/footnotes", "What is /footnote?")
    assert [after_command(text) for text in typed] == ["", "忘记我", "a\nb", None, None]
