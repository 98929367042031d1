"""Any OpenAI-compatible chat server."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field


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


class LanguageModel:
    def __init__(self, settings: ModelSettings, allow: Callable[[], Awaitable[bool]] | None = None) -> None:
        self.settings = settings

    async def probe(self) -> None:
        raise NotImplementedError

    async def close(self) -> None: ...
