from agent.evaluation.baseline import compare
from agent.evaluation.figures import Accuracy, Latency, figures_of
from agent.evaluation.report import report
from tests.agent.evaluation.replies import CAP, MINIBAR, VACATION, case, marked, reply

RESULTS = [
    marked(
        case(CAP, id="a", facts=["220", "taxes"]), reply(CAP, "Invented.", timed={"search": 40, "rerank": 300}), 400
    ),
    marked(case(CAP, id="b", question="Hotel\ncap?"), reply(MINIBAR, timed={"search": 60}, llm_calls=2), 100),
    marked(case(VACATION, id="c"), reply(action="refuse", llm_tokens=1500), 200),
    marked(case(id="d", kind="refuse_far", expect="refuse"), reply(action="refuse"), 300),
]


def test_the_figures():
    figures = figures_of(RESULTS)
    assert figures.overall == Accuracy(
        questions=4,
        found=100,
        right=50,
        wrong=25,
        first_place=66.7,
        genuine=66.7,
        facts=50,
        right_refusals=100,
        needless_refusals=33.3,
    )
    assert (figures.by_kind["refuse_far"].right, figures.by_kind["refuse_far"].found) == (100, None)
    assert (figures.llm_calls, figures.llm_tokens, figures.model_tokens) == (2, 1500, 400)
    assert figures.latency["total"] == Latency(300, 400, None)
    assert figures.latency["rerank"] == Latency(300, 300, 200)


def test_the_report_names_failures_flaws_and_budgets():
    text = report(RESULTS)
    assert "Lost in decision: 1\n  c (single) How much?\n    refused" in text
    assert f"Lost in quoting: 1\n  b (single) Hotel cap?\n    answered wrongly: {MINIBAR}" in text
    assert "not genuine: Invented.\n    does not state: taxes" in text
    assert "within the budget of 500 ms" in text
    assert "over the budget of 200 ms" in text


def test_the_report_names_what_changed():
    saved = [marked(case(VACATION, id="c"), reply(VACATION))]
    text = report(RESULTS, compare(saved, RESULTS))
    assert "c How much?\n    right -> missed (refuse)" in text
    assert "Regression: right went from 100.0% to 0.0%" in text
