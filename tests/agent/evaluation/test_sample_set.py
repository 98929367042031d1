from collections import Counter
from functools import cache
from pathlib import Path

import bot
from agent.evaluation.cases import load_cases
from agent.evaluation.matching import Text
from index.reading.formats import read_content

SAMPLE = Path(bot.__file__).parent / "sample"
CASES = load_cases(SAMPLE / "questions.jsonl")


@cache
def text_of(doc):
    return "\n".join(block.text for block in read_content(doc, (SAMPLE / "docs" / doc).read_bytes()).blocks)


def evidence_of(case):
    return [evidence for piece in case.evidence for evidence in piece]


def test_every_quote_stands_in_its_document():
    assert [e for case in CASES for e in evidence_of(case) if e.quote not in text_of(e.doc)] == []


def test_every_fact_stands_in_a_document_of_its_evidence():
    for case in CASES:
        sources = Text("\n".join(text_of(evidence.doc) for evidence in evidence_of(case)))
        assert [fact for fact in case.facts if not sources.states(fact)] == [], case.id


def test_one_branch_cannot_pass_for_another():
    for case in CASES:
        for piece in case.evidence:
            lines = [line for e in piece for line in text_of(e.doc).splitlines() if e.quote in line]
            others = [e.quote for other in case.evidence if other != piece for e in other]
            assert not any(Text(line).holds(quote) for line in lines for quote in others), case.id


def test_multi_hop_questions_need_several_documents():
    assert all(len({e.doc for e in evidence_of(case)}) > 1 for case in CASES if case.needs_every_piece)


def test_no_answer_is_expected_from_a_restricted_document():
    assert not any(e.doc.startswith("managers/") for case in CASES for e in evidence_of(case))


def test_the_set_is_large_enough_to_gate_on():
    kinds = Counter(case.kind for case in CASES)
    assert kinds["single"] >= 40
    assert kinds["multi_hop"] >= 30
    assert kinds["refuse_near"] + kinds["refuse_far"] >= 30
