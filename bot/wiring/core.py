"""Puts a Footnote together. Its callers hold the data folder (`DataFolder.claim`).

To work on another folder of documents, pass `settings.for_folder(docs)`.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from apscheduler.triggers.interval import IntervalTrigger

from bot.coordination.redis_link import RedisLink
from bot.coordination.schedule import Schedule
from bot.coordination.store import Store
from bot.data_folder import DataFolder
from bot.footnote import INGESTION, Footnote
from bot.people.expiry import expire
from bot.people.groups import NamedGroups
from bot.settings.fields import Settings, reveal
from bot.turns.access import Access
from bot.turns.interactions import Interactions
from bot.turns.message import Channel
from bot.turns.queue import Turns
from bot.wiring.agent import build_agent
from bot.wiring.storage import naming, open_engine, sources_of
from index.catalog.catalog import Catalog
from index.library import Library


@asynccontextmanager
async def open_footnote(settings: Settings, *, serving: bool = False) -> AsyncIterator[Footnote]:
    """Without `serving`, it connects to no chat service and answers only the questions put to it."""
    sources = sources_of(settings)
    with naming("groups"):
        groups = NamedGroups(settings.groups)
    async with AsyncExitStack() as stack:
        engine = await asyncio.to_thread(open_engine, settings)
        stack.callback(engine.dispose)
        store = Store(engine)
        stack.push_async_callback(asyncio.to_thread, store.close)  # it waits for a transaction under way
        deployment = (await asyncio.to_thread(Catalog(engine).state)).id
        with naming("redis_url"):
            redis = RedisLink(reveal(settings.redis_url), deployment)
        stack.push_async_callback(redis.close)
        schedule = Schedule(store)
        await stack.enter_async_context(schedule.keeping_leases())
        schedule.add("expiry", IntervalTrigger(hours=1), partial(expire, store, settings.retention_days))

        indexes, lead = DataFolder(settings.data_dir).indexes, partial(schedule.lead, INGESTION)
        library = Library(engine, indexes, sources, settings.models, reveal(settings.milvus_uri), lead=lead)
        await stack.enter_async_context(library)
        model, agent = build_agent(settings, library, redis, stack)
        channels: dict[str, Channel] = {}
        access = Access(library, channels, groups, settings.allowed_outsiders)
        turns = Turns(store, redis, agent, access, channels, settings.user_turns_per_minute)
        interactions = Interactions(store, access)
        footnote = Footnote(
            engine, store, redis, schedule, library, model, agent, access, turns, interactions, channels
        )
        if serving:
            from bot.wiring import features

            await features.attach(footnote, settings, stack)
        await turns.start(serving=serving)
        stack.push_async_callback(turns.close)
        yield footnote


@asynccontextmanager
async def open_scratch(settings: Settings) -> AsyncIterator[Footnote]:
    """An empty one in a temporary folder, to reach the deployment's other parts while its data cannot be had."""
    with tempfile.TemporaryDirectory() as scratch, DataFolder(Path(scratch)).claim():
        unset = dict.fromkeys(("database_url", "redis_url", "llm_model", "groups"))
        async with open_footnote(settings.model_copy(update={"data_dir": Path(scratch), **unset})) as footnote:
            yield footnote
