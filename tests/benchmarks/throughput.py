"""Turns a second from inbox to posted reply, when agent and chat service are instant.

python -m tests.benchmarks.throughput [MESSAGES]
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from bot.turns.message import Message, Place
from tests.bot.scripted import ScriptedAgent, ScriptedLibrary, running_bot
from tests.servers import Postgres

USERS = 200


class InstantChannel:
    def __init__(self):
        self.bodies = []

    async def is_employee(self, _):
        return True

    async def groups_of(self, _):
        return frozenset()

    async def show_working(self, *_):
        pass

    async def post(self, letter, **_):
        self.bodies.append(letter.reply.body)
        return []


async def measure(name, folder, count, url=None):
    async def talk(user):
        for number in range(count // USERS):
            await bot.turns.receive(Message(f"r{number}", f"chat:{user}", Place("chat", f"D{user}", "t"), "Leave?"))
            while len(channel.bodies) < number * USERS - 1000:  # noqa: ASYNC110  # or the queue would say "busy"
                await asyncio.sleep(0.2)

    channel = InstantChannel()
    async with running_bot(folder, ScriptedAgent(), ScriptedLibrary(), url=url, channels={"chat": channel}) as bot:
        started = time.perf_counter()
        await asyncio.gather(*map(talk, range(USERS)))
        await bot.turns.drain()
        answered = channel.bodies.count("About Leave?")
        print(f"{name}: {answered} of {count} answered, {answered / (time.perf_counter() - started):.0f} a second")


if __name__ == "__main__":
    messages = int(sys.argv[1]) if sys.argv[1:] else 2000
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        asyncio.run(measure("SQLite", Path(scratch), messages))
        asyncio.run(measure("PostgreSQL", Path(scratch), messages, server.url))
