"""How one server wants to be asked. It is learnt from the server's refusals, once for the life of the process."""

import re
from dataclasses import dataclass, replace
from typing import Any

_TOO_LONG = re.compile(r"context.(?:length|size|window)|model length|too (?:long|many tokens)|range of input length")
_FORMAT = re.compile(r"response_format|json.schema|json.object|json mode|grammar|guided")
_SMALLEST_WINDOW = 3000
_THINKING_TOKENS = 4000


@dataclass(frozen=True)
class Dialect:
    window: int
    format: str = "json_schema"  # then "json_object", then "text"
    cap: str = "max_tokens"  # the only one that Ollama heeds
    takes_temperature: bool = True
    must_not_think: bool = False
    thinks: bool = False  # its reasoning counts against the cap

    @property
    def reply_tokens(self) -> int:
        plain = min(1200, self.window // 5)
        return plain + (min(_THINKING_TOKENS, self.window // 4) if self.thinks else 0)

    def parameters(self, schema: dict[str, Any]) -> dict[str, Any]:
        parameters: dict[str, Any] = {self.cap: self.reply_tokens}
        if self.format == "json_schema":
            parameters["response_format"] = {"type": self.format, self.format: {"name": "reply", "schema": schema}}
        elif self.format == "json_object":
            parameters["response_format"] = {"type": self.format}
        if self.takes_temperature:
            parameters["temperature"] = 0
        if self.must_not_think:
            parameters["enable_thinking"] = False
        return parameters

    def after(self, refusal: str) -> "Dialect":
        """What to try next; the same, if the refusal is not about the way of asking."""
        refusal = refusal.lower()
        if _TOO_LONG.search(refusal):
            return replace(self, window=min(self.window, max(_SMALLEST_WINDOW, self.window * 2 // 3)))
        if "model output limit was reached" in refusal:  # OpenAI's way of saying that reasoning ate the cap
            return replace(self, thinks=True)
        if "enable_thinking" in refusal:
            return replace(self, must_not_think=True)
        if "max_completion_tokens" in refusal:
            return replace(self, cap="max_completion_tokens")
        if "temperature" in refusal:
            return replace(self, takes_temperature=False)
        if _FORMAT.search(refusal):
            return replace(self, format="json_object" if self.format == "json_schema" else "text")
        return self
