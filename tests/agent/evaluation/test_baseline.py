import pytest

from agent.evaluation.baseline import Change, compare, load_results, save_results
from agent.evaluation.cases import EvaluationError
from tests.agent.evaluation.replies import CAP, VACATION, case, marked, reply

GOOD, REFUSAL = reply(CAP), reply(action="refuse")


def run(*odd_replies, milliseconds=10):
    replies = [*odd_replies, *[GOOD] * (100 - len(odd_replies))]
    return [marked(case(CAP, id=number), given, milliseconds) for number, given in enumerate(replies)]


def test_a_saved_run_is_read_back(tmp_path):
    results = run(REFUSAL, reply("Invented."))
    save_results(tmp_path / "run.json", results)
    assert load_results(tmp_path / "run.json", [case(CAP, id=number) for number in range(100)]) == results


def test_another_file_is_refused(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    with pytest.raises(EvaluationError, match="not a run saved with --save: results"):
        load_results(tmp_path / "run.json", [case(CAP)])


def test_a_small_drift_is_named_but_passes():
    comparison = compare(run(), run(REFUSAL, reply(VACATION)))
    assert comparison.changes == (
        Change("0", "How much?", "right", "missed (refuse)"),
        Change("1", "How much?", "right", "wrong"),
    )
    assert comparison.regressions == ()


@pytest.mark.parametrize(
    ("before", "after", "regression"),
    [
        (GOOD, REFUSAL, "right went from 100.0% to 97.0%"),
        (REFUSAL, reply(VACATION), "wrong went from 0.0% to 3.0%"),
        (REFUSAL, reply(action="refuse", passages=()), "found went from 100.0% to 97.0%"),
        (GOOD, reply(CAP, body="Hidden."), "genuine went from 100.0% to 97.0%"),
    ],
)
def test_a_larger_one_is_a_regression_and_the_reverse_is_not(before, after, regression):
    better, worse = run(*[before] * 3), run(*[after] * 3)
    assert compare(better, worse).regressions == (regression,)
    assert len(compare(better, worse).changes) == 3
    assert compare(worse, better).regressions == ()


def test_time_is_no_regression():
    assert compare(run(), run(milliseconds=60_000)).regressions == ()


def test_only_questions_in_both_runs_are_compared(tmp_path):
    save_results(tmp_path / "run.json", run())
    reworded, same = case(CAP, id=0, question="Something harder?"), case(CAP, id=1)
    saved = load_results(tmp_path / "run.json", [reworded, same])
    comparison = compare(saved, [marked(reworded, REFUSAL), marked(same, GOOD)])
    assert (comparison.after.questions, comparison.regressions) == (1, ())
    with pytest.raises(EvaluationError, match="none of these questions"):
        load_results(tmp_path / "run.json", [reworded])
