import pytest

from agent.evaluation.marking import Stage
from agent.reply import Found
from tests.agent.evaluation.replies import CAP, HOTELS, LEAVE, MINIBAR, VACATION, case, marked, reply

REFUSAL = reply(action="refuse")


@pytest.mark.parametrize(
    ("asked", "given", "right", "wrong"),
    [
        (case(CAP), reply(CAP), True, False),
        (case(CAP), reply(VACATION), False, True),
        (case(CAP), REFUSAL, False, False),
        (case(CAP), reply("Padding. " * 140, CAP), False, True),
        (case(CAP, VACATION), reply(CAP), True, False),
        (case(CAP, VACATION, kind="multi_hop"), reply(CAP), False, False),
        (case(CAP, VACATION, kind="multi_hop"), reply(CAP, VACATION), True, False),
        (case(expect="refuse"), REFUSAL, True, False),
        (case(expect="refuse", kind="multi_hop"), reply(CAP), False, True),
        (case(expect="chat"), REFUSAL, False, False),
        (case(CAP, VACATION, expect="clarify"), reply(action="clarify"), True, False),
        (case(CAP, VACATION, expect="clarify"), reply(CAP, VACATION), True, False),
        (case(CAP, VACATION, expect="clarify"), reply(CAP), False, False),
        (case(expect="clarify"), reply(CAP), False, True),
    ],
)
def test_right_and_wrong(asked, given, right, wrong):
    result = marked(asked, given)
    assert (result.right, result.wrong) == (right, wrong)
    assert (result.lost_in is None) == right


def test_found_is_the_share_of_pieces_in_five_passages_and_2000_tokens():
    both = case(CAP, VACATION)
    assert marked(both, reply(passages=(HOTELS,) * 4 + (LEAVE,))).found == 1
    assert marked(both, reply(passages=(HOTELS,) * 5 + (LEAVE,))).found == 0.5
    assert marked(both, reply(passages=(Found("long.md", "字" * 2000), HOTELS))).found == 0
    assert marked(case(expect="refuse"), REFUSAL).found is None


def test_first_place_looks_at_the_first_passage_only():
    assert marked(case(CAP), REFUSAL).first_place is True
    assert marked(case(VACATION), REFUSAL).first_place is False


def test_a_quote_is_genuine_if_it_is_in_the_document_and_shown():
    altered = CAP.replace("220", "250")
    assert marked(case(CAP), reply(CAP, altered)).false_quotes == (altered,)
    assert marked(case(CAP), reply(CAP, body="It is capped. [1]")).false_quotes == (CAP,)


def test_a_source_number_is_no_fact():
    result = marked(case(CAP, facts=["$220", "1"]), reply(CAP))
    assert (result.facts, result.missing_facts) == (0.5, ("1",))


@pytest.mark.parametrize(
    ("asked", "given", "stage"),
    [
        (case("Pets may not come along."), REFUSAL, Stage.READING),
        (case(CAP), reply(VACATION, passages=(LEAVE,), candidates=(LEAVE.text,)), Stage.SEARCH),
        (case(CAP), reply(VACATION, passages=(LEAVE,), candidates=(LEAVE.text, HOTELS.text)), Stage.RANKING),
        (case(CAP), REFUSAL, Stage.DECISION),
        (case(CAP), reply(VACATION), Stage.DECISION),
        (case(CAP), reply(action="chat", passages=()), Stage.DECISION),
        (case(expect="refuse"), reply(CAP), Stage.DECISION),
        (case(CAP), reply(MINIBAR), Stage.QUOTING),
        (case(CAP, VACATION), reply(MINIBAR, passages=(HOTELS,)), Stage.QUOTING),
        (case(CAP, VACATION, kind="multi_hop"), reply(MINIBAR, passages=(HOTELS,)), Stage.SEARCH),
    ],
)
def test_the_stage_that_lost_the_answer(asked, given, stage):
    assert marked(asked, given).lost_in is stage
