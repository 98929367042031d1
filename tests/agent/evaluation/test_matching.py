import pytest

from agent.evaluation.matching import Text

POLICY = Text("You earn 15 days a year. Ask first. Pay is 1.5 times $1,200.\nCity: Paris; Cap: $90; Meals: $40")


def test_evidence_is_held_despite_markup_and_a_cut_edge():
    assert POLICY.holds("you **earn** 15 DAYS a year")
    assert POLICY.holds("all: You earn 15 days a year. Ask first")
    assert Text("婚假 10 天。").holds("婚假１０天")
    assert not POLICY.holds("earn 18 days a year")


@pytest.mark.parametrize(
    "quote", ["You earn 15 days a year. Pay is 1.5 times", "You earn … a year", "City: Paris; Meals: $40"]
)
def test_a_quote_may_skip(quote):
    assert POLICY.holds_verbatim(quote)


@pytest.mark.parametrize(
    "quote", ["You earn 40 days a year.", "You never earn 15 days", "5 days a year", "is 15 times", "…"]
)
def test_a_quote_may_not_change_anything(quote):
    assert not POLICY.holds_verbatim(quote)


def test_facts_are_whole_words_and_numbers():
    assert POLICY.states("1200")
    assert Text("享受婚假 10 天").states("10天")
    assert not POLICY.states("5 days")
    assert not POLICY.states("ear")


def test_the_opening_counts_a_chinese_character_as_four_others():
    assert Text.opening(["abc", "defg", "h"], 2).holds_verbatim("abc defg")
    assert not Text.opening(["abc", "defg", "h"], 2).holds_verbatim("h")
    assert Text.opening(["一二三"], 2).holds_verbatim("一二")
    assert not Text.opening(["一二三"], 2).holds_verbatim("三")
