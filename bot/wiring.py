"""The one place that builds objects from settings. Its callers hold the data folder (`DataFolder.claim`).

To work on another folder of documents, pass `settings.for_folder(docs)`.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from agent.agent import Agent
from bot.data_folder import DataFolder
from bot.settings import Settings, reveal, wrong
from bot.setup_error import SetupError
from bot.slack.api import SlackApi
from bot.slack.app import SlackApp
from bot.slack.channel import NAME as SLACK
from bot.slack.channel import SlackChannel
from bot.slack.socket_mode import SocketMode
from bot.slack.tokens import try_tokens
from bot.slack.workspace import Workspace
from bot.turns.access import Access
from bot.turns.queue import Turns
from bot.turns.rate_limit import RateLimit
from bot.turns.store import Store, to_json
from index.catalog.database import open_database
from index.library import Library
from index.sources.config import SourceConfig, load_sources


@dataclass(frozen=True)
class Footnote:
    engine: Engine
    library: Library
    agent: Agent
    turns: Turns
    slack: SlackApp | None = None
    socket: SocketMode | None = None

    async def status(self) -> dict[str, Any]:
        status = await self.library.status()
        return {**to_json(status), "agree": status.agree}


@asynccontextmanager
async def open_footnote(settings: Settings, *, with_slack: bool = False) -> AsyncIterator[Footnote]:
    sources = sources_of(settings)
    async with AsyncExitStack() as stack:
        engine = await asyncio.to_thread(open_engine, settings)
        stack.callback(engine.dispose)
        api = None
        if with_slack and (bot_token := reveal(settings.slack_bot_token)):
            api = SlackApi(bot_token, str(settings.slack_api_url))
            stack.push_async_callback(api.session.close)
            await try_tokens(api, settings)
        indexes = DataFolder(settings.data_dir).indexes
        library = Library(engine, indexes, sources, settings.models, reveal(settings.milvus_uri))
        await stack.enter_async_context(library)
        agent, store = Agent(library), Store(engine)
        stack.callback(store.close)
        workspace = Workspace(api) if api else None
        channels = {SLACK: SlackChannel(api, workspace)} if api and workspace else {}
        turns = Turns(store, agent, Access(library, channels), channels, RateLimit(settings.user_turns_per_minute))
        stack.push_async_callback(turns.close)
        slack = socket = None
        if api and workspace:
            slack = SlackApp(api, workspace, turns, reveal(settings.slack_signing_secret))
            if app_token := reveal(settings.slack_app_token):
                socket = SocketMode(api, slack, app_token)
        yield Footnote(engine, library, agent, turns, slack, socket)


def open_engine(settings: Settings) -> Engine:
    own = URL.create("sqlite", database=str(DataFolder(settings.data_dir).database))
    url = reveal(settings.database_url)
    try:
        return open_database(url or own.render_as_string())
    except (ArgumentError, ValueError):
        cause = "it is not a URL that SQLAlchemy knows"
    except ImportError as error:
        cause = f"its driver, {error.name}, is not installed"
    except (DBAPIError, OSError) as error:
        cause = f"the database cannot be opened ({str(getattr(error, 'orig', error)).splitlines()[0]})"
    raise SetupError(wrong("database_url" if url else "data_dir", cause))


def sources_of(settings: Settings) -> list[SourceConfig]:
    try:
        sources = load_sources(settings.sources) if settings.sources else []
    except ValueError as error:
        raise SetupError(wrong("sources", str(error))) from None
    if settings.docs is None:
        return sources
    if any(source.id == "docs" for source in sources):
        raise SetupError('FOOTNOTE_SOURCES has a source with the id "docs", which FOOTNOTE_DOCS takes. Rename it.')
    return [SourceConfig.model_validate({"id": "docs", "url": str(settings.docs)}), *sources]
