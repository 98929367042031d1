from hypothesis import example, given, settings
from hypothesis import strategies as st

from agent.reply import Citation, Reply
from agent.wording import say
from bot.feishu import views
from bot.feishu.api import to_text
from bot.feishu.cards import render
from bot.turns.interactions import Dialog, Field, Section
from bot.turns.message import Button
from tests.stand_ins import feishu_cards as cards
from tests.stand_ins import feishu_payloads as payloads
from tests.stand_ins.feishu import BODY_BYTES


def accepted(card):
    assert not cards.fault(card) and not cards.markup(card)
    assert len(to_text({"content": to_text(card)}).encode()) < BODY_BYTES - 500
    return card


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(st.sampled_from([*'a假&<*_`#-[]()!"\\. \n😀', "<at id=all>", "http://a.b/"]), min_size=1),
    st.integers(1, 300),
)
@example(['"'], 9000)
@example(["\x01"], 9000)
@example(["http://a.b/", "(" * 1800, "a "], 4)
def test_any_text_arrives_whole_and_as_text(pieces, repeats):
    body = "x" + ("".join(pieces) * repeats)[:9000]
    shown = "".join(cards.text(accepted(card)) for card in render(Reply("answer", "en", body), "om_1"))
    assert "".join(shown.replace("\u200b", "").split()) == "".join(body.split())


def test_many_long_options_and_sources_fit():
    options = tuple(f"{number} " + "办公室 " * 30 for number in range(80))
    citations = tuple(Citation("a.md", "&" * 900, "x", "https://example.com/" + "a" * 1800) for _ in range(12))
    rendered = [accepted(card) for card in render(Reply("clarify", "zh", "哪个？", citations, options), "om_1")]
    numbers = [button["behaviors"][0]["value"]["number"] for button in cards.nodes(rendered, "button")]
    text = "\n".join(map(cards.text, rendered))
    assert numbers == list(range(80)) and all(option.strip() in text for option in options) and "\n[12] &&&" in text


def test_only_web_addresses_become_links():
    (card,) = render(Reply("answer", "en", "x", (Citation("a.md", "Leave", "x", "lark://open"),)), "om_1")
    assert cards.text(card) == "x\n[1] Leave" and not cards.links(card)


def test_a_value_too_long_for_one_box_comes_back_whole():
    draft = "".join(f"第{number}条规定了年假。\n" for number in range(240))
    fields = (Field("the_answer", "Answer", draft), Field("note", "Note", optional=True))
    card = accepted(views.view(Dialog("Approve", "长" * 20_000, "zh", fields, Button("Save", "save"))))
    click = payloads.click("ou_ann", {"card": card, "message_id": "om_1", "chat_id": "oc_1"}, "Save")
    assert views.submitted_fields(click["event"]["action"]["form_value"]) == {"the_answer": draft, "note": ""}
    assert say("cut_short", "zh") in cards.text(card)


def test_a_list_too_long_for_a_card_says_so():
    card = accepted(views.view([Section(f"Item {number}", (Button("Drop", "drop"),), "Title") for number in range(99)]))
    assert cards.text(card).startswith("Title\nItem 0") and cards.text(card).endswith(say("cut_short", "en"))
