"""One turn's calls to the model: counted, limited, recorded, and read into the shape that was asked for."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from agent.reasoning.model import CALL_SECONDS, LanguageModel, ModelError, Prompt
from agent.reasoning.moves import Shape
from agent.reasoning.output import json_in, without_reasoning
from agent.recording import Recorder
from agent.trace import ModelCall

S = TypeVar("S", bound=Shape)


@dataclass(frozen=True)
class Limits:
    """No further step begins once one of the first three is reached. The checks then have one call's time."""

    steps: int = 8
    seconds: float = 40
    tokens: int = 40_000
    call_seconds: float = CALL_SECONDS


class Nonsense(ModelError):
    """The model replied, but with nothing that can be used."""


class Calls:
    def __init__(self, model: LanguageModel, limits: Limits, recorder: Recorder) -> None:
        self._model = model
        self._limits = limits
        self._recorder = recorder
        self._started = time.monotonic()

    @property
    def are_spent(self) -> bool:
        limits, recorder = self._limits, self._recorder
        is_late = time.monotonic() - self._started >= limits.seconds
        return is_late or len(recorder.calls) >= limits.steps or recorder.llm_tokens >= limits.tokens

    async def ask(self, purpose: str, write: Callable[[float], Prompt], shape: type[S]) -> S:
        started, limits = time.perf_counter(), self._limits
        left = limits.seconds + limits.call_seconds - (time.monotonic() - self._started)
        if left < limits.call_seconds / 4:
            raise ModelError("it has taken too long")
        with self._recorder.timed("model"):
            completion = await self._model.complete(write, _schema(shape), min(left, limits.call_seconds))
        # An answer that was cut off may lack the very condition that matters.
        found = None if completion.is_cut_off else json_in(completion.text, shape.model_fields)
        text = json.dumps(found, ensure_ascii=False) if found else without_reasoning(completion.text)
        text = text.encode(errors="replace").decode()  # JSON can hold half a character
        tokens, milliseconds = (completion.prompt_tokens, completion.completion_tokens), time.perf_counter() - started
        self._recorder.calls.append(
            ModelCall(purpose, completion.prompt.recorded, text, *tokens, round(1000 * milliseconds))
        )
        try:
            return shape.model_validate_json(text if found else "")
        except ValidationError:
            raise Nonsense("its reply was cut off" if completion.is_cut_off else "its reply is not as asked") from None


@cache
def _schema(shape: type[Shape]) -> dict[str, Any]:
    return shape.model_json_schema()
