"""The questions of an evaluation set, and their file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from agent.evaluation.matching import letters
from agent.question import MAX_QUESTION_CHARACTERS, Said
from agent.reply import Action


class EvaluationError(Exception):
    """A set or a saved run cannot be used. The message names the file and the cause."""


def _not_blank(text: str) -> str:
    if not letters(text):
        raise ValueError("holds no letter or digit, so it would match any reply")
    return text


_Label = Annotated[str, AfterValidator(_not_blank)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Evidence(_Entry):
    doc: str
    quote: _Label


Piece = Annotated[tuple[Evidence, ...], Field(min_length=1)]  # any one of its quotes will do


class Case(_Entry):
    id: str
    kind: str = "single"
    history: tuple[Said, ...] = ()
    question: str = Field(pattern=r"\S", max_length=MAX_QUESTION_CHARACTERS)
    expect: Action = "answer"
    evidence: tuple[Piece, ...] = ()
    facts: tuple[_Label, ...] = ()
    draft: bool = False  # still in the document's own words

    @property
    def needs_every_piece(self) -> bool:
        return self.kind == "multi_hop"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.expect == "answer" and not self.evidence:
            raise ValueError("a question that expects an answer needs evidence")
        if self.expect in ("refuse", "chat") and self.evidence:
            raise ValueError(f'a question that expects "{self.expect}" takes no evidence')
        return self


def load_cases(path: Path) -> list[Case]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise EvaluationError(f"{path} cannot be read: {error.strerror}") from error
    cases: dict[str, Case] = {}
    for number, line in enumerate(lines, 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                case = Case.model_validate(json.loads(text))
                if cases.setdefault(case.id, case) is not case:
                    raise ValueError(f"the id {case.id!r} is used twice")
        except ValueError as error:
            raise EvaluationError(f"{path}, line {number}: {cause_of(error)}") from error
    if not cases:
        raise EvaluationError(f"{path} holds no questions")
    return list(cases.values())


def save_cases(path: Path, cases: Iterable[Case]) -> None:
    """Never over an existing file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.writelines(json.dumps(case.model_dump(), ensure_ascii=False) + "\n" for case in cases)
    except OSError as error:
        raise EvaluationError(f"{path} cannot be written: {error.strerror}") from error


def cause_of(error: ValueError) -> str:
    match error:
        case UnicodeDecodeError():
            return "not UTF-8; save the file as UTF-8"
        case json.JSONDecodeError():
            return f"not one JSON object (column {error.colno}: {error.msg})"
        case ValidationError():
            fault = error.errors()[0]
            message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
            message = message.removeprefix("Value error, ").replace("tuple", "list")
            return ": ".join(filter(None, (".".join(map(str, fault["loc"])), message)))
    return str(error)
