"""What a tool is. A deployment's own tools are made of these."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from agent.finding import Finder
from agent.question import Question
from agent.reasoning.evidence import Evidence
from agent.recording import Recorder
from agent.wording import Language


class ToolError(Exception):
    """Its message goes to the model, which may try again. That of any other error does not."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=500, str_strip_whitespace=True)


class NewSources(BaseModel):
    """The result of a tool that adds to the evidence by itself."""

    sources: list[int]


@dataclass(frozen=True)
class Turn:
    question: Question  # `question.user` is who asks; no tool takes that from the model
    language: Language
    finder: Finder
    evidence: Evidence
    recorder: Recorder

    @property
    def askers_words(self) -> str:
        earlier = (said.text for said in self.question.history if said.role == "user")
        return "\n".join((*earlier, self.question.text))


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A]):
    name: str
    title: str  # names it as a source
    description: str  # when to use it, how to fill it, and how to read its result
    arguments: type[A]
    result: Any  # the type that its result must have
    run: Callable[[A, Turn], Awaitable[object]]
    effect: Literal["reads", "changes"]  # deleting and exporting are changes; they wait for the asker to confirm
    personal: bool = True  # the reply goes to the asker alone
    is_offered: Callable[[Question], bool] = lambda question: question.user is not None
    propose: Callable[[A, Turn], str] | None = None  # what the asker is to confirm; by default the title and arguments
    report: Callable[[Any, Language], str] | None = None  # makes the result the whole reply, and no source


def for_anyone(_: Question) -> bool:
    return True
