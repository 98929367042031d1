"""The real turns, database and Slack app around an agent and a library that do as a test says."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

from agent.reply import Reply
from bot.coordination.redis_link import RedisLink
from bot.coordination.store import Store
from bot.slack.api import SlackApi
from bot.slack.app import SlackApp
from bot.slack.channel import SlackChannel
from bot.slack.socket_mode import SocketMode
from bot.slack.workspace import Workspace
from bot.turns.access import Access
from bot.turns.interactions import Interactions
from bot.turns.queue import Turns
from index.catalog.database import open_database
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET


class ScriptedAgent:
    def __init__(self):
        self.questions = []
        self.replies = {}  # text: a Reply, an exception to raise, or a function; anything else is echoed
        self.held = defaultdict(asyncio.Event)  # text: what its answer waits for

    def hold(self, text):
        return self.held[text]

    async def answer(self, question):
        self.questions.append(question)
        if question.text in self.held:
            await self.held[question.text].wait()
        reply = self.replies.get(question.text) or Reply("answer", "en", f"About {question.text}")
        if isinstance(reply, Exception):
            raise reply
        return reply(question) if callable(reply) else reply

    async def summarise(self, summary, exchanges):
        return f"{summary} {exchanges[0].text}".strip()

    def history(self):
        """What the user had said before the latest question."""
        return [said.text for said in self.questions[-1].history if said.role == "user"]


class ScriptedLibrary:
    def __init__(self):
        self.readers = {}  # document id: names; documents not listed are open to everyone

    async def may_read(self, document_ids, audience):
        return all(not audience.isdisjoint(self.readers[id]) for id in document_ids if id in self.readers)

    async def view(self, audience):
        return SimpleNamespace(barred={id for id, names in self.readers.items() if audience.isdisjoint(names)})


@asynccontextmanager
async def running_bot(folder, agent, library, slack=None, per_minute=1000, url=None, redis_url=None, **options):
    """Leaving it cuts off whatever is under way."""
    async with AsyncExitStack() as stack:
        engine = open_database(url or f"sqlite:///{folder / 'footnote.db'}")
        stack.callback(engine.dispose)
        store, redis, channels = Store(engine), RedisLink(redis_url), options.get("channels", {})
        stack.callback(store.close)
        stack.push_async_callback(redis.close)
        stack.callback(asyncio.create_task(redis.listen()).cancel)
        access = Access(library, channels, options.get("groups"), options.get("allowed_outsiders", ()))
        bot = SimpleNamespace(engine=engine, store=store, redis=redis, access=access, channels=channels, handlers={})
        bot.turns = Turns(store, redis, agent, access, channels, per_minute)
        bot.interactions = Interactions(store, access)
        if slack:
            api = SlackApi(BOT_TOKEN, slack.url)
            stack.push_async_callback(api.session.close)
            workspace, help_channels = Workspace(api), options.get("help_channels", ())
            app = SlackApp(api, workspace, bot.turns, bot.interactions, SIGNING_SECRET, help_channels)
            bot.socket = SocketMode(api, app.handle_socket, APP_TOKEN)
            bot.handlers["/slack/events"] = app.handle_http
            channels["slack"] = SlackChannel(api, workspace, bot.socket)
        await bot.turns.start(serving=True)
        stack.push_async_callback(bot.turns.close)
        bot.turns.can_answer.set()
        yield bot
