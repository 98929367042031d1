"""The tools that a deployment has: the built-in ones, those in its file, and those of installed packages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from httpx2 import AsyncClient
from sqlalchemy import Engine

from agent.question import Question
from agent.tools.business import open_database, query_tool
from agent.tools.calculator import CALCULATE
from agent.tools.config import read_config
from agent.tools.documents import READ_SECTION, SEARCH
from agent.tools.memory import ABOUT_MEMORY, ERASE_MEMORY, READ_MEMORY, REMEMBER
from agent.tools.pages import page_tool
from agent.tools.tickets import ticket_tool
from agent.tools.tool import Tool
from index.library import Library

_BUILT_IN: tuple[Tool[Any], ...] = (SEARCH, READ_SECTION, CALCULATE, READ_MEMORY, REMEMBER, ERASE_MEMORY)


class Tools:
    def __init__(self, added: Sequence[Tool[Any]] = (), resources: AsyncExitStack | None = None) -> None:
        self._added = added
        self._resources = resources or AsyncExitStack()
        for name, count in Counter(tool.name for tool in (*_BUILT_IN, *added)).items():
            if count > 1:
                raise ValueError(f"Two tools are named {name}")

    def offered(self, question: Question) -> dict[str, Tool[Any]]:
        return {tool.name: tool for tool in (*_BUILT_IN, *self._added) if tool.is_offered(question)}

    def may_answer(self, question: Question) -> bool:
        """Whether the answer may lie outside the documents."""
        is_about_memory = question.memory is not None and ABOUT_MEMORY.search(question.text)
        return bool(is_about_memory) or any(tool.is_offered(question) for tool in self._added)

    async def close(self) -> None:
        await self._resources.aclose()


def load_tools(config: Path | None, library: Library) -> Tools:
    resources = AsyncExitStack()
    return Tools([*(_configured(config, resources) if config else ()), *_installed(library)], resources)


def _configured(path: Path, resources: AsyncExitStack) -> Iterator[Tool[Any]]:
    config = read_config(path)
    engines: dict[str, Engine] = {}
    for query in config.query:
        try:
            if query.database not in engines:
                engines[query.database] = open_database(query.database, path.parent)
                resources.callback(engines[query.database].dispose)
            yield query_tool(query, engines[query.database])
        except ValueError as error:
            raise ValueError(f"{path}, query {query.name}: {error}") from None
    if config.tickets:
        client = AsyncClient(follow_redirects=False)
        resources.push_async_callback(client.aclose)
        yield ticket_tool(config.tickets, client)
    if config.pages:
        yield page_tool(config.pages)


def _installed(library: Library) -> Iterator[Tool[Any]]:
    """An entry point names a tool, or a function that takes the library and returns several."""
    for entry in entry_points(group="footnote.tools"):
        try:
            loaded = entry.load()
            tools = [loaded] if isinstance(loaded, Tool) else list(loaded(library))
        except Exception as error:
            raise ValueError(f"The tool {entry.name} ({entry.value}) cannot be loaded: {error}") from error
        if not all(isinstance(tool, Tool) for tool in tools):
            raise ValueError(f"The tool {entry.name} ({entry.value}) is not a Tool")
        yield from tools
