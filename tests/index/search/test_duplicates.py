import pytest

from index.search.duplicates import Wording

ENGLISH = (
    "Staff may carry over 5 days of leave into the next year, if their manager has agreed to it in writing by June."
)
CHINESE = "第五条 员工经部门负责人书面同意，可以将五天年休假结转到下一年度，并应当在下一年度的六月底之前安排休完。"


def repeats(first, second):
    return Wording(first).repeats(Wording(second), 0.85)


def test_case_punctuation_and_the_clause_number_make_no_difference():
    assert repeats(ENGLISH, ENGLISH.upper().replace(",", ""))
    assert repeats(CHINESE, CHINESE.replace("第五条", "第十二条"))


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (ENGLISH, "5", "6"),
        (ENGLISH, "may", "may not"),
        (ENGLISH, "June", "July"),
        (CHINESE, "五天", "十天"),
        (CHINESE, "可以", "不可以"),
    ],
)
def test_another_figure_date_or_a_negation_is_another_rule(text, old, new):
    assert not repeats(text, text.replace(old, new))
