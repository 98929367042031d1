"""The parts of one running Footnote, as bot/wiring puts them together."""

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from sqlalchemy import Engine

from agent.agent import Agent
from agent.reasoning.model import LanguageModel
from bot.coordination.redis_link import RedisLink
from bot.coordination.schedule import Schedule
from bot.coordination.store import Store, to_json
from bot.turns.access import Access
from bot.turns.interactions import Interactions
from bot.turns.message import Channel
from bot.turns.queue import Turns
from index.library import Library

INGESTION = "ingestion"  # the lease of the one process that reads the sources


@dataclass(frozen=True)
class Footnote:
    engine: Engine
    store: Store
    redis: RedisLink
    schedule: Schedule
    library: Library
    model: LanguageModel | None
    agent: Agent
    access: Access
    turns: Turns
    interactions: Interactions
    channels: dict[str, Channel]
    # Features add to these while they are wired. `serve` runs each loop until it stops.
    loops: list[Callable[[], Coroutine[Any, Any, None]]] = field(default_factory=list)
    handlers: dict[str, Callable[[web.Request], Awaitable[web.StreamResponse]]] = field(default_factory=dict)  # by path

    async def status(self) -> dict[str, Any]:
        status = await self.library.status()
        return {**to_json(status), "agree": status.agree}
