import json

import pytest

from agent.evaluation.cases import EvaluationError, load_cases
from agent.question import Said

FIRST = '{"id": "a", "question": "你好", "expect": "chat"}'
SECOND = json.dumps(
    {
        "id": 2,
        "kind": "follow_up",
        "history": [{"role": "user", "text": "Vacation?"}],
        "question": "and\u2028in Canada?",
        "evidence": [[{"doc": "canada.md", "quote": "18 days"}]],
        "facts": [18],
    },
    ensure_ascii=False,
)


def load(tmp_path, content):
    path = tmp_path / "questions.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_cases(path)


def test_a_set_is_read(tmp_path):
    first, second = load(tmp_path, f"{FIRST}\n{SECOND}\n")
    assert (first.question, first.expect, first.kind) == ("你好", "chat", "single")
    assert (second.id, second.facts, second.history) == ("2", ("18",), (Said("user", "Vacation?"),))
    assert second.evidence[0][0].doc == "canada.md"


def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(tmp_path):
    assert load(tmp_path, f"\ufeff{FIRST}\r\n\r\n  \r\n{SECOND}") == load(tmp_path, f"{FIRST}\n{SECOND}\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "question": "x",', "not one JSON object"),
        ("[1]", "dictionary"),
        ('{"id": "b", "expect": "chat"}', "question: Field required"),
        ('{"id": "b", "question": " ", "expect": "chat"}', "question"),
        ('{"id": "b", "question": "x", "expect": "refusal"}', "expect: Input should be 'answer'"),
        ('{"id": "b", "question": "x", "expect": "chat", "histroy": []}', "histroy: unknown key"),
        ('{"id": "b", "question": "x"}', "needs evidence"),
        ('{"id": "b", "question": "x", "evidence": [{"doc": "d", "quote": "q"}]}', "evidence.0: .* list"),
        ('{"id": "b", "question": "x", "evidence": [[]]}', "evidence.0"),
        ('{"id": "b", "question": "x", "evidence": [[{"doc": "d", "quote": "…"}]]}', "no letter or digit"),
        ('{"id": "b", "question": "x", "expect": "refuse", "evidence": [[{"doc": "d", "quote": "q"}]]}', "no evidence"),
        (FIRST, "'a' is used twice"),
    ],
)
def test_a_malformed_line_is_named_with_its_cause(tmp_path, line, cause):
    with pytest.raises(EvaluationError, match=f"questions.jsonl, line 3: .*{cause}"):
        load(tmp_path, f"{FIRST}\n\n{line}\n")


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(EvaluationError, match="line 1: not UTF-8"):
        load(tmp_path, FIRST.encode("gb18030"))


def test_an_empty_or_missing_file_is_refused(tmp_path):
    with pytest.raises(EvaluationError, match="holds no questions"):
        load(tmp_path, "\n")
    with pytest.raises(EvaluationError, match="cannot be read"):
        load_cases(tmp_path / "absent.jsonl")
