"""What the model may reply."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from agent.reasoning.output import mended


def _strict(schema: dict[str, Any]) -> None:
    """A server that enforces the schema then makes the model fill every key. What comes back is read leniently."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)


def _source_number(value: object) -> int:
    digits = str(value).strip("[] ")
    return int(digits) if digits.isdecimal() and len(digits) < 6 else 0


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_extra=_strict)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Quote(Shape):
    source: Annotated[int, BeforeValidator(_source_number)] = 0
    quote: str = ""


class Claim(Shape):
    evidence: tuple[Quote, ...] = Field((), max_length=4)
    text: str


class ToolCall(Shape):
    name: str
    arguments: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: object) -> object:
        if isinstance(data, dict) and isinstance(text := data.get("arguments"), str):
            arguments = mended(text or "{}")
            return {**data, "arguments": arguments if isinstance(arguments, dict) else {"not a JSON object": text}}
        return data


class Move(Shape):
    intent: Literal["fact", "procedure", "multi", "chat", "out_of_scope"] = "fact"
    tools: tuple[ToolCall, ...] = Field((), max_length=4)
    claims: tuple[Claim, ...] = Field((), max_length=16)
    conflict: bool = False
    ask: tuple[str, ...] = Field((), max_length=5)


class Verdict(Shape):
    id: int
    verdict: Literal["supported", "contradicted", "unsupported", "irrelevant"]


class Verdicts(Shape):
    verdicts: tuple[Verdict, ...] = Field(max_length=17)


class Summary(Shape):
    summary: str
