"""Fills the prompt files, within the room that the model has. The instructions are never what is cut."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel

from agent.clarifying.variants import groups_of
from agent.question import Question, Said
from agent.reasoning.evidence import Source
from agent.reasoning.model import ModelError, Prompt
from agent.tools.tool import Turn
from index.splitting.sentences import size

FIRST_SOURCES, ALL_SOURCES = 2000, 5000  # tokens, before and after tools are used
_CONVERSATION = 900
_EARLIER_TURN = 80
_SOURCE_TAGS = 8
_SHORTEST_SOURCE = 40
# It may hold text from documents that this turn knows nothing of, so no trace could guard it.
_NOT_RECORDED = "(not recorded)"


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.md").render(values).strip()


@dataclass(frozen=True)
class Request:
    """One request for the model's next move."""

    system: str
    turn: Turn
    gist: str  # of the question, should the whole not fit
    outcomes: Sequence[str]
    may_ask: bool
    is_weak: bool
    faults: str = ""

    def __call__(self, room: float) -> Prompt:
        question = self.turn.question
        room -= size(self.system)
        said = conversation(question, min(room / 5, _CONVERSATION))
        values = {
            "question": question.text if size(question.text) <= room / 4 else clipped(self.gist, room / 4),
            "outcomes": clipped("\n".join(self.outcomes)[::-1], room / 6)[::-1],  # the latest are kept
            "faults": clipped(self.faults, room / 4),
            "today": question.filters.day,
            "language": self.turn.language,
            "may_ask": self.may_ask,
            "is_weak": self.is_weak,
        }
        room -= size(render("answer", sources=(), conversation=said, **values))
        if room < _SHORTEST_SOURCE:
            raise ModelError("its context window is too small for the instructions", misconfigured=True)
        values["sources"] = _fitting(
            self.turn.evidence.by_priority, min(room, ALL_SOURCES if self.outcomes else FIRST_SOURCES)
        )
        return with_conversation(self.system, "answer", said, **values)


def with_conversation(system: str, name: str, said: str, **values: object) -> Prompt:
    user, recorded = (render(name, conversation=text, **values) for text in (said, said and _NOT_RECORDED))
    return Prompt(system, user, recorded)


def conversation(question: Question, room: float) -> str:
    """The latest turns first claim the room; "your second point" needs the last reply whole."""
    lines = transcript(question.history, room * 0.8)
    remembered = "; ".join(question.choices) if question.is_private else ""
    for label, text in (("earlier", question.summary), ("the asker's preferences", remembered)):
        if text and (left := room - size("\n".join(lines))) > _SHORTEST_SOURCE / 2:
            lines.insert(0, clipped(f"{label}: {text}", left))
    return "\n".join(lines)


def transcript(turns: Sequence[Said], room: float) -> list[str]:
    lines: list[str] = []
    for said in reversed(turns):
        if room < _SHORTEST_SOURCE / 4:
            break
        lines.insert(0, clipped(f"{said.role}: {said.text}", min(room, _EARLIER_TURN) if lines else room * 0.75))
        room -= size(lines[0]) + 1
    return lines


def label(source: Source) -> str:
    if source.result is not None:
        return f"Result of {source.arguments}"
    groups = groups_of(source.hit) if source.hit else ()
    return source.name + (f" (applies to {', '.join(group.label('en') for group in groups)})" if groups else "")


def clipped(text: str, room: float) -> str:
    if size(text) <= room:
        return text
    while text and size(text) > room - 1:
        text = text[: max(0, min(len(text) - 1, int(len(text) * (room - 1) / size(text))))]
    return f"{text}…"


def _fitting(sources: Sequence[Source], room: float) -> list[tuple[Source, str]]:
    kept = []
    for source in sources:
        text = f"{label(source)}\n{source.result or source.passage.text}"
        if size(text) + _SOURCE_TAGS > room:
            if source.result is not None or room < _SHORTEST_SOURCE:  # part of a result would pass for all of it
                continue
            text = clipped(text, room - _SOURCE_TAGS)
        kept.append((source, text))
        room -= size(text) + _SOURCE_TAGS
    return sorted(kept, key=lambda pair: pair[0].number)


def _as_data(text: str) -> str:
    """No text can close its fence, or speak in a chat template's own marks."""
    return re.sub(r"<(?=\s*[/|｜]|[A-Za-z])", "‹", text)


def _signature(arguments: type[BaseModel]) -> str:
    schema = arguments.model_json_schema()
    described = []
    for name, field in schema["properties"].items():
        kind = "|".join(map(str, field.get("enum", ()))) or field.get("format") or field.get("type", "")
        words = " ".join(filter(None, (kind, field.get("description"))))
        described.append(name + "?" * (name not in schema.get("required", ())) + (f": {words}" if words else ""))
    return ", ".join(described)


@cache
def _templates() -> Environment:
    loader = PackageLoader("agent.reasoning", "prompts")
    templates = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True, auto_reload=False
    )
    templates.filters.update(data=_as_data, signature=_signature)
    return templates
