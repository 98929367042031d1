from datetime import date

from agent.evaluation.drafting import draft_cases
from index.access import Scope
from index.catalog.records import Document, StoredPassage
from index.reading.formats import read_content
from index.splitting.split import split

TRAVEL = """# Travel

## Hotels

The cap is $220 per night. Ask first.

## Booking

Plan early.

1. Get your manager's approval.
2. Book in the portal.

## Meals

| Place | Per day | Note |
|---|---|---|
| Europe | $90 | Tips included |
| Asia | $70 | No receipts |

## Can I keep the miles?

Yes, the miles are yours.
"""
RULES = "# 差旅制度\n\n第五条 住宿费凭发票据实报销。超出部分自理。\n"


def stored(path, text, **scope):
    document = split(read_content(path, text.encode()), path)
    return [StoredPassage(0, Document(0, path, document.title, Scope(**scope)), p) for p in document.passages]


def test_headings_steps_rows_faq_entries_and_clauses_become_questions():
    cases = draft_cases(stored("travel.md", TRAVEL) + stored("rules.md", RULES), 100)
    assert {
        ("single", "Travel, Hotels", "The cap is $220 per night.", ()),
        ("process", "Travel, Booking", "1. Get your manager's approval.", ()),
        ("single", "Travel, Meals, Asia, Per day", "Place: Asia; Per day: $70", ("$70",)),
        ("single", "Can I keep the miles?", "Yes, the miles are yours.", ()),
        ("by_number", "差旅制度 第五条", "第五条 住宿费凭发票据实报销。", ()),
    } <= {(case.kind, case.question, case.evidence[0][0].quote, case.facts) for case in cases}
    assert all(case.draft for case in cases)


def test_a_small_set_is_spread_over_the_documents():
    cases = draft_cases(stored("travel.md", TRAVEL) + stored("rules.md", RULES), 2)
    assert sorted(case.evidence[0][0].doc for case in cases) == ["rules.md", "travel.md"]


def test_a_question_that_two_documents_answer_lists_both():
    (case,) = draft_cases(stored("a.md", RULES) + stored("b.md", RULES), 100)
    assert [evidence.doc for evidence in case.evidence[0]] == ["a.md", "b.md"]


def test_restricted_and_expired_documents_are_left_out():
    passages = stored("a.md", TRAVEL, readers=(("slack:U1",),)) + stored("b.md", RULES, expires=date(2020, 1, 1))
    assert draft_cases(passages, 100) == []
