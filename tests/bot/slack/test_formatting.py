import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.reply import Citation, Reply
from bot.slack.formatting import render
from tests.stand_ins import slack_rules as rules

SOURCES = (Citation("leave.md", "Leave > Vacation", "…", "https://example.com/leave"), Citation("b.md", "Pay", "…"))


def rendered(body, citations=(), options=()):
    messages = render(Reply("answer", "en", body, citations, options), "r1")
    assert not any(rules.refusal(message) or rules.notifies(message) for message in messages)
    return messages


def sections(messages):
    return [block["text"]["text"] for message in messages for block in message["blocks"] if block["type"] == "section"]


@pytest.mark.parametrize("length", [3100, 14_000])
@pytest.mark.parametrize(
    ("sentence", "end"), [("Rule {} gives 1.5 days & more. [1] ", "[1]"), ("第{}条规定了年假。", "。")]
)
def test_a_long_answer_is_split_at_sentence_ends_with_its_sources_last(length, sentence, end):
    body = "".join(sentence.format(number) for number in range(length // len(sentence.format(100)) + 20))
    messages = rendered(body, SOURCES)
    parts = sections(messages)
    assert len(parts) > 1 and all(part.endswith(end) for part in parts)
    assert html.unescape("".join(parts)).replace(" ", "") == body.replace(" ", "")
    assert messages[-1]["text"].endswith("[1] <https://example.com/leave|Leave &gt; Vacation>\n[2] Pay")


def test_links_work_rows_are_readable_and_nobody_is_pinged():
    body = "City: Paris; Cap: €200<br>B&B\nCity: Rome; Cap: €180\nTell <!here>, <@U1> or @here."
    source = Citation("a.pdf", "Leave <2026>", body, "https://example.com/hr?a=1&b=%20|/Leave (2026).pdf")
    (message,) = rendered(body, (source,))
    assert html.unescape(sections([message])[0]).replace("\u200b", "") == body.replace("City", "• City")
    assert "@here" not in message["text"]
    assert "<https://example.com/hr?a=1&amp;b=%20%7C/Leave%20%282026%29.pdf|Leave &lt;2026&gt;>" in message["text"]


def test_what_slack_would_take_for_markup_stays_text_and_the_rest_is_untouched():
    assert "\u200b*\u200bnot bold*" in rendered("*not bold*")[0]["text"]
    plain = "2*3*4 = 24, snake_case_name, 3~5 天, 9:00 to 17:30:00, hr@example.com"
    assert rendered(plain)[0]["text"] == plain
    assert rendered("See https://example.com/_a_?b&c.")[0]["text"] == "See <https://example.com/_a_?b&amp;c>."


def test_long_and_many_quotes_fit():
    long = "".join(f"Step {number}\n" for number in range(900)).strip()
    citations = tuple(Citation("a.md", "A", quote) for quote in (long, *["Yes."] * 60))
    messages = rendered("\n\n".join(f"{each.quote} [{number}]" for number, each in enumerate(citations, 1)), citations)
    lines = "\n".join(sections(messages)).split("\n")
    assert len(lines) == 960 and all(line.startswith(("> Step", "> Yes")) for line in lines)


def test_only_web_addresses_become_links():
    assert rendered("x", (Citation("a.md", "Leave", "x", "!channel"),))[0]["text"] == "x\n\n[1] Leave"


def test_many_long_options_and_sources_fit():
    options = tuple(f"{number} " + "office " * 15 for number in range(30))
    citations = tuple(Citation("a.md", "&" * 900, "x", "https://example.com/" + "a" * 1800) for _ in range(12))
    messages = rendered("Which?", citations, options)
    assert sum(len(block["elements"]) for block in messages[-1]["blocks"] if block["type"] == "actions") == 30
    assert all(option.strip() in "".join(sections(messages)) for option in options)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("a假&<>*_`@:!. \n😀", min_size=1, max_size=12), st.integers(1, 700))
def test_any_text_arrives_whole(pattern, repeats):
    body = "x" + pattern * repeats
    shown = html.unescape("".join(sections(rendered(body)))).replace("\u200b", "")
    assert "".join(shown.split()) == "".join(body.split())
