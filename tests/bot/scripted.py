"""The real turns, database and Slack app around an agent and a library that do as a test says."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

from agent.reply import Reply
from bot.slack.api import SlackApi
from bot.slack.app import SlackApp
from bot.slack.channel import SlackChannel
from bot.slack.socket_mode import SocketMode
from bot.slack.workspace import Workspace
from bot.turns.access import Access
from bot.turns.queue import Turns
from bot.turns.rate_limit import RateLimit
from bot.turns.store import Store
from index.catalog.database import open_database
from tests.stand_ins.slack import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET


class ScriptedAgent:
    def __init__(self):
        self.questions = []
        self.replies = {}  # text: a Reply, or an exception to raise; anything else is echoed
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
        return reply

    def history(self):
        """What the user had said before the latest question."""
        return [said.text for said in self.questions[-1].history if said.role == "user"]


class ScriptedLibrary:
    def __init__(self):
        self.readers = {}  # document id: names; documents not listed are open to everyone

    async def may_read(self, document_ids, audience):
        return all(not audience.isdisjoint(self.readers[id]) for id in document_ids if id in self.readers)


@asynccontextmanager
async def running_bot(folder, agent, library, slack=None, per_minute=1000):
    """Leaving it cuts off whatever is under way, as a crash would."""
    async with AsyncExitStack() as stack:
        engine = open_database(f"sqlite:///{folder / 'footnote.db'}")
        stack.callback(engine.dispose)
        store, channels, bot = Store(engine), {}, SimpleNamespace(engine=engine)
        stack.callback(store.close)
        if slack:
            api = SlackApi(BOT_TOKEN, slack.url)
            stack.push_async_callback(api.session.close)
            bot.workspace = Workspace(api)
            channels["slack"] = SlackChannel(api, bot.workspace)
        bot.turns = Turns(store, agent, Access(library, channels), channels, RateLimit(per_minute))
        stack.push_async_callback(bot.turns.close)
        if slack:
            bot.slack = SlackApp(api, bot.workspace, bot.turns, SIGNING_SECRET)
            bot.socket = SocketMode(api, bot.slack, APP_TOKEN)
        await bot.turns.resume()
        bot.turns.can_answer.set()
        yield bot
