import itertools

import pytest

from bot.hr.notices.comparing import compare
from bot.hr.notices.sections import sections_of
from bot.hr.owners.due import interval
from index.reading.markdown import read_markdown
from index.splitting.split import split

_ids = itertools.count(1)

LEAVE = """# Leave

## 1. Vacation

You get 1,500 hours. Ask your manager first, as section 2 says.

1. Fill in the form.
2. Wait for approval.

## 2. Sickness

Stay at home.

| Country | Days |
|---|---|
| Canada | 10 |
"""
RULES = "# 考勤办法\n\n第一条 年假为十天，须提前申请。\n\n第二条 病假须提交医院证明，依照第一条办理。\n"


def changes(before, after):
    old, new = (
        sections_of((next(_ids), passage) for passage in split(read_markdown(text.encode()), "a.md").passages)
        for text in (before, after)
    )
    return [(list(fate.gone.values()), list(fate.added.values())) for fate in compare(old, new) if fate.is_change]


def replaced(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "pairs",
    [
        [("You get 1,500 hours.", "You get **1500**\nhours!")],
        [("hours. Ask", "hours; ask")],
        [("hours. Ask", "hours.\n\n- Ask")],
        [("1. Fill", "- Fill"), ("2. Wait", "- Wait")],
        [
            ("## 2. Sick", "## 3. Sick"),
            ("section 2", "section 3"),
            ("## 1. Vac", "## 1. Scope\n\nAll staff.\n\n## 2. Vac"),
        ],
        [("# Leave", "# Time off"), ("Sickness", "When you are ill")],
        [("Stay at home.\n", ""), ("You get", "Stay at home.\n\nYou get")],
        [("## 2. Sickness\n", "")],
        [("| Country | Days |", "| Days | Country |"), ("| Canada | 10 |", "| 10 | Canada |")],
    ],
)
def test_form_is_no_change(pairs):
    assert changes(LEAVE, replaced(LEAVE, *pairs)) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1.5 days accrue each month.", "2.5 days accrue each month."),
        ("The cap is $50.", "The cap is €50."),
        ("The cap is 1.50 a mile.", "The cap is 150 a mile."),
        ("You may travel.", "You may not travel."),
        ("Trips of < 6 hours count.", "Trips of > 6 hours count."),
        ("Work stops at -5 degrees.", "Work stops at 5 degrees."),
        ("补贴为每天 50 元。", "补贴为每月 50 元。"),
    ],
)
def test_the_smallest_change_of_meaning_counts(before, after):
    page = "# Rules\n\n## One\n\n{}\n\nThis stays.\n\n## Two\n\nSo does this."
    assert changes(page.format(before), page.format(after)) == [([before], [after])]


def test_clauses_are_known_by_their_words_when_the_numbers_shift():
    shifted = replaced(
        RULES, ("第二条", "第三条"), ("第一条", "第二条"), ("办法\n", "办法\n\n第一条 本办法适用于全体员工。\n")
    )
    assert changes(RULES, shifted) == []
    assert changes(RULES, shifted.replace("十天", "十五天")) == [
        (["年假为十天，须提前申请。"], ["年假为十五天，须提前申请。"])
    ]


def test_a_heading_with_nothing_under_it_may_be_renumbered():
    page = "# Leave\n\n## {}. To be written\n\n## Sickness\n\nStay at home."
    assert changes(page.format(1), page.format(2)) == []


def test_sections_that_swap_their_figures_have_both_changed():
    page = "# Leave\n\n## Canada\n\nYou get {} days.\n\n## Mexico\n\nYou get {} days."
    assert len(changes(page.format(10, 15), page.format(15, 10))) == 2


def test_a_removed_section_and_an_added_sentence():
    after = LEAVE.partition("## 2.")[0] + "Interns get half."
    assert changes(LEAVE, after) == [([], ["Interns get half."]), (["Stay at home.", "Country: Canada; Days: 10"], [])]


@pytest.mark.parametrize(
    ("text", "days"),
    (
        {"90 days": 90, "90d": 90, "6 Months": 183, "every 2 weeks": 14, "annually": 365, "quarterly": 91}
        | {"每年": 365, "每半年": 183, "6个月": 183, "两年": 730, "每季度一次": 91}
    ).items(),
    ids=str,
)
def test_review_intervals(text, days):
    assert interval(text).days == days


@pytest.mark.parametrize("text", ["", "often", "0 days", "12", "99999 years", "biweekly"])
def test_what_is_no_interval(text):
    assert interval(text) is None
