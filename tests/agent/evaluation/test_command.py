"""`footnote eval` with the real indexes and models."""

import json
import os

import pytest
from click.testing import CliRunner
from huggingface_hub.constants import HF_HOME  # the models stay where they are when XDG_CACHE_HOME moves

from agent.evaluation.baseline import load_results, save_results
from agent.evaluation.cases import load_cases
from bot.cli.main import main
from tests.agent.evaluation.replies import CAP, VACATION, marked, reply

QUESTIONS = [
    {
        "id": "cap",
        "question": "What is the hotel cap?",
        "evidence": [[{"doc": "travel.md", "quote": CAP}]],
        "facts": ["$220"],
    },
    {"id": "secret", "kind": "refuse_near", "question": "How large is the signing bonus?", "expect": "refuse"},
    {"id": "gone", "question": "How much vacation?", "evidence": [[{"doc": "leave.md", "quote": VACATION}]]},
]


@pytest.fixture
def folder(tmp_path):
    docs = tmp_path / "set" / "docs"
    (docs / "managers").mkdir(parents=True)
    (docs / "travel.md").write_text(f"# Travel policy\n\n## Hotels\n\n{CAP}\n")
    (docs / "managers" / "pay.md").write_text("# Pay\n\n## Offers\n\nThe signing bonus is $12,000.\n")
    (docs / "managers" / "_footnote.toml").write_text('readers = ["slack:U1"]')
    return docs.parent


@pytest.fixture
def evaluate(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = dict.fromkeys(name for name in os.environ if name.startswith("FOOTNOTE_"))
    env |= {"FOOTNOTE_DOCS": str(folder / "docs"), "XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": HF_HOME}
    return lambda *options: CliRunner().invoke(main, ["eval", str(folder), *options], env=env, catch_exceptions=False)


def test_a_run_is_scored_saved_and_fails_on_a_regression(folder, evaluate, tmp_path):
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, QUESTIONS)))
    cases = load_cases(folder / "questions.jsonl")
    save_results(tmp_path / "before.json", [marked(cases[2], reply(VACATION))])

    ran = evaluate("--json", "--against", "before.json", "--save", "after.json")

    assert ran.exit_code == 1
    run = json.loads(ran.stdout)
    assert [(result["right"], result["lost_in"]) for result in run["results"]] == [
        (True, None),
        (True, None),
        (False, "reading"),
    ]
    assert (run["overall"]["genuine"], run["overall"]["facts"]) == (100, 100)
    assert run["latency"].keys() >= {"total", "search", "rerank"}
    assert run["model_tokens"] > 0
    assert "right went from 100.0% to 0.0%" in run["comparison"]["regressions"]
    assert len(load_results(tmp_path / "after.json", cases)) == 3
    assert not (tmp_path / ".footnote").exists()


def test_a_draft_leaves_out_restricted_documents_and_overwrites_nothing(folder, evaluate):
    assert evaluate("--draft").exit_code == 0
    (case,) = load_cases(folder / "questions.jsonl")
    assert (case.question, case.evidence[0][0].quote, case.draft) == ("Travel policy, Hotels", CAP, True)

    (folder / "questions.jsonl").write_text("reworded")
    again = evaluate("--draft")
    assert again.exit_code == 2
    assert "exists already" in again.stderr
    assert (folder / "questions.jsonl").read_text() == "reworded"


def test_a_malformed_set_is_refused_before_anything_is_indexed(folder, evaluate, tmp_path):
    (folder / "questions.jsonl").write_text(json.dumps(QUESTIONS[0]) + '\n{"id": "b"}')
    refused = evaluate()
    assert refused.exit_code == 2
    assert refused.stderr == f"Error: {folder / 'questions.jsonl'}, line 2: question: Field required\n"
    assert not (tmp_path / "cache").exists()
