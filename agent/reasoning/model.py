"""Any OpenAI-compatible chat server. This is the only module that uses the openai client."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from agent.reasoning.dialect import Dialect
from agent.reasoning.output import has_reasoning
from index.breaker import Breaker, Unavailable
from index.splitting.sentences import size

CALL_SECONDS = 20.0
_CALLS_AT_ONCE = 16
_MOST_ATTEMPTS = 8  # enough to learn every quirk in one call
_LONGEST_PAUSE = 2.0
_UNFINISHED = ("length", "content_filter", "insufficient_system_resource", "abort", "aborted", "error")
_UNDERCOUNT = 1.25  # tokenizers need up to this much more than `size` says


@dataclass(frozen=True)
class ModelSettings:
    name: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    context_tokens: int = 8192


class ModelError(Exception):
    def __init__(self, cause: str, misconfigured: bool = False) -> None:
        super().__init__(cause)
        self.misconfigured = misconfigured


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    recorded: str = ""  # what a trace may keep of it


@dataclass(frozen=True)
class Completion:
    prompt: Prompt
    text: str  # may hold reasoning
    is_cut_off: bool
    prompt_tokens: int
    completion_tokens: int


class _Refusal(ModelError):
    """The server is there, and says no."""

    def __init__(self, status: int, body: str, retry_after: str) -> None:
        no_model = status == 404 or "model_not_found" in body or "model not exist" in body.lower()
        if status in (401, 403):  # its own words may repeat part of the key
            cause = "the key was not accepted"
        else:
            cause = "no such model or address" if no_model else " ".join(body.split())[:200]
        super().__init__(f"HTTP {status}: {cause}", misconfigured=no_model or status in (401, 403))
        self.body = body
        self.pause = float(retry_after) if retry_after.isdecimal() else 0.3
        self.is_about_load = status in (408, 429, 502, 503, 504)  # its "too many tokens" is not about the window
        passes = (self.is_about_load or status == 500) and "insufficient_quota" not in body
        self.is_worth_a_retry = passes and self.pause <= _LONGEST_PAUSE


class LanguageModel:
    def __init__(self, settings: ModelSettings, allow: Callable[[], Awaitable[bool]] | None = None) -> None:
        import openai

        self.settings = settings
        self._allow = allow
        self._dialect = Dialect(settings.context_tokens)
        self._breaker = Breaker("The language model", seconds=15)
        self._slots = asyncio.Semaphore(_CALLS_AT_ONCE)
        # Both are always given, or the client would take them from the environment.
        base_url, key = settings.base_url or "https://api.openai.com/v1", settings.api_key or "none"
        self._client = openai.AsyncOpenAI(base_url=base_url, api_key=key, max_retries=0)

    async def complete(
        self, write: Callable[[float], Prompt], schema: dict[str, Any], seconds: float = CALL_SECONDS
    ) -> Completion:
        """`write` makes a prompt within the room that it is given, measured by `size`."""
        if self._allow and not await self._allow():
            raise ModelError("the limit on calls a minute is reached")
        try:
            async with asyncio.timeout(seconds / 4):
                await self._slots.acquire()
        except TimeoutError:
            raise ModelError("too many calls are waiting") from None
        try:
            with self._breaker:
                return await self._within(seconds, write, schema)
        except Unavailable as error:
            raise ModelError(str(error)) from None
        finally:
            self._slots.release()

    async def probe(self) -> None:
        """One tiny call, whatever the breaker and the rate limit say."""
        prompt = Prompt("Reply in JSON.", 'Reply with {"ok": true}')
        schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "additionalProperties": False}
        await self._within(CALL_SECONDS, lambda _: prompt, schema)
        self._breaker.allow_trial()

    async def close(self) -> None:
        await self._client.close()

    async def _within(self, seconds: float, write: Callable[[float], Prompt], schema: dict[str, Any]) -> Completion:
        try:
            async with asyncio.timeout(seconds):
                return await self._negotiate(write, schema)
        except TimeoutError:
            raise ModelError(f"no reply within {seconds:.3g} seconds") from None

    async def _negotiate(self, write: Callable[[float], Prompt], schema: dict[str, Any]) -> Completion:
        has_retried = False
        for _ in range(_MOST_ATTEMPTS):
            dialect = self._dialect
            prompt = write((dialect.window - dialect.reply_tokens) / _UNDERCOUNT)
            try:
                completion, has_thought = _read(await self._post(prompt, dialect.parameters(schema)), prompt)
            except _Refusal as refusal:
                learnt = dialect if refusal.is_about_load else dialect.after(refusal.body)
                if learnt == dialect:
                    if has_retried or not refusal.is_worth_a_retry:
                        raise
                    has_retried = True
                    await asyncio.sleep(refusal.pause)
            else:
                if dialect.thinks or not (completion.is_cut_off and has_thought):
                    return completion
                learnt = replace(dialect, thinks=True)
            if self._dialect is dialect:  # or another call has learnt more meanwhile
                self._dialect = learnt
        raise ModelError("it refuses every way of asking")

    async def _post(self, prompt: Prompt, parameters: dict[str, Any]) -> Any:
        import openai

        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        body = {"model": self.settings.name, "messages": messages, **parameters}
        try:
            return await self._client.post("/chat/completions", body=body, cast_to=object)
        except openai.APIStatusError as error:
            text = error.response.text.replace(self.settings.api_key or "\0", "…")
            raise _Refusal(error.status_code, text, error.response.headers.get("Retry-After", "")) from None
        except openai.APIError:
            raise ModelError("it cannot be reached") from None
        except ValueError:
            raise ModelError("its reply is not JSON") from None


def _read(body: Any, prompt: Prompt) -> tuple[Completion, bool]:
    """The completion, and whether the model spent tokens on reasoning."""
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        has_thought = not text or has_reasoning(text) or message.get("reasoning") or message.get("reasoning_content")
        has_thought = has_thought or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        if calls := message.get("tool_calls"):  # never asked for, but some servers find them in the model's text
            text = json.dumps({"tools": [call["function"] for call in calls]})
        read = int(usage.get("prompt_tokens") or size(prompt.system + prompt.user))
        written = int(usage.get("completion_tokens") or size(text))
        return Completion(prompt, text, choice.get("finish_reason") in _UNFINISHED, read, written), bool(has_thought)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise ModelError("its reply is not a chat completion") from None
