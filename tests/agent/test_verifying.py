"""What code can tell about a claim, without a library or a model."""

import pytest

from agent.reasoning.evidence import Evidence
from agent.reasoning.moves import Claim, Quote
from agent.understanding.sensitive import is_sensitive
from agent.verifying.claims import check
from tests.benchmarks.claims import measure


def checked(source, text, quote=None, asked=""):
    evidence = Evidence()
    evidence.add_page("page", "https://wiki.example/a", [source])
    return check(Claim(text=text, evidence=(Quote(source=1, quote=quote or source),)), evidence, asked)


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        ("Leave is 15 days.", "You get fifteen days.", "You get fifty days."),
        ("Leave is 15 days.", "年假十五天。", "年假十五周。"),
        ("年假为十五天。", "It is a 15-day leave.", "It is a five-day leave."),
        ("Leave is 15 days.", "One of your perks is 15 days.", "You get one day."),
        ("Leave is 15 days.", "一般来说统一是15天。", "只有一天。"),
        ("Leave is 15 days.", "It is 15 calendar days.", "It is 15 working days."),
        ("The cap is $1,500.", "It is 1.5k dollars.", "It is ¥1,500."),
        ("上限为两万五千元。", "上限是2.5万元。", "上限是2.5元。"),
        ("按百分之七十发放。", "You get 70%.", "You get 7%."),
        ("It ends on 31 March 2026.", "2026年三月三十一日到期。", "It ends on 2026-03-30."),
        ("It ends on March 31.", "You may use it until March.", "It ends on March 31, 2027."),
        ("We close at 17:30.", "下午五点半关门。", "We close at 5:30 am."),
        ("Lunch is on Fridays.", "周五有午餐。", "Lunch is on Monday."),
        ("Use form CT-2201.", "请用ＣＴ２２０１。", "Use CT-2210."),
        ("Call 303 555 0142.", "Call 303-555-0142.", "Call 555-303-0142."),
        ("第十条 婚假为3天。", "根据第10条，婚假三天。", "婚假10天。"),
        ("See https://hr.example/a.", "It is at https://hr.example/a", "It is at https://hr.example/a?x=b"),
        ("Ask HR.", "See https://wiki.example/a.", "See evil\u200b.example for more."),
    ],
)
def test_figures_are_compared_by_what_they_mean(source, same, other):
    assert checked(source, same).fault == ""
    assert "is not in its evidence" in checked(source, other).fault


def test_the_askers_figure_may_be_compared_but_not_confirmed():
    source, asked = "The cap is $220.", "Is the cap $500?"
    assert checked(source, "No, $500 is above the cap of $220.", asked=asked).fault == ""
    assert checked(source, "Yes, the cap is $500.", asked=asked).fault


def test_half_a_sentence_is_not_taken_as_proved_and_is_shown_whole():
    source, half = "It is false that leave is unlimited. Ask HR.", "leave is unlimited"
    claim = checked(source, half, half)
    assert not claim.is_verbatim and claim.supports[0].text == "It is false that leave is unlimited."


def test_a_quote_is_found_by_whole_words_and_may_skip_text():
    source = "Leave is 15 days. Ask first. It lapses in May."
    assert checked(source, "Leave is short.", "5 days").fault
    assert (
        checked(source, "It lapses.", "leave is … lapses").supports[0].text == "Leave is 15 days.\n…\nIt lapses in May."
    )


def test_code_stops_every_invented_quote_number_and_source_and_few_true_claims():
    counts, _ = measure(each_kind=25)
    invented = [count for (_, kind), count in counts.items() if kind.startswith("invented")]
    assert len(invented) > 4 and all(count["stopped"] == count.total() > 0 for count in invented)
    assert not any(count["accepted"] for (is_true, _), count in counts.items() if not is_true)
    true = [count for (is_true, _), count in counts.items() if is_true]
    assert sum(count["stopped"] for count in true) < 0.02 * sum(count.total() for count in true)


@pytest.mark.parametrize(
    ("private", "ordinary"),
    [
        ("My manager keeps harassing me", "How do I change my manager in the portal?"),
        ("I’m pregnant, what leave do I get?", "How long is maternity leave?"),
        ("I was diagnosed with depression", "How many sick days do we get?"),
        ("My paycheck is short again", "When do I get paid?"),
        ("I got laid off, what about my insurance?", "Where is the fire exit?"),
        ("怀孕了怎么请假", "我们有几天病假？"),
        ("我的工资被克扣了", "我的工资几号发？"),
        ("同事性骚扰怎么办", "产假多少天？"),
    ],
)
def test_ones_own_troubles_are_sensitive_and_the_policies_on_them_are_not(private, ordinary):
    assert is_sensitive(private) and not is_sensitive(ordinary)
