"""The road every message takes: inbox, the user's earlier turns, agent, outbox."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from agent.agent import Agent
from agent.trace import Trace
from agent.wording import language_of, say
from bot.turns import inbox, outbox
from bot.turns.access import Access
from bot.turns.answering import answer, own_words
from bot.turns.lanes import Lanes
from bot.turns.memory import Memory, recall, remember_choice
from bot.turns.message import Channel, ChannelError, Letter, Message, Place, Result, Turn
from bot.turns.rate_limit import RateLimit
from bot.turns.store import Store

log = logging.getLogger(__name__)

PAUSES_BEFORE_TRIES = (0.0, 0.5, 2.0)
ANSWER_SECONDS = 90
STATUS_SECONDS = 2
MOST_RESUMPTIONS = 3  # a turn still unfinished after these is probably what kills the process


class Turns:
    def __init__(
        self, store: Store, agent: Agent, access: Access, channels: Mapping[str, Channel], limit: RateLimit
    ) -> None:
        self._store = store
        self._agent = agent
        self._access = access
        self._channels = channels
        self._limit = limit
        self._lanes = Lanes()
        self.outbox = outbox.Outbox(store, channels, access)
        self.can_answer = asyncio.Event()  # until it is set, messages are stored and wait

    async def receive(self, message: Message) -> None:
        """Returns once the message is stored. Its channel will be given the reply, once."""
        turn, is_new = await self._store.run(inbox.admit, message)
        if is_new:
            self._enqueue(turn)

    async def ask(self, message: Message) -> Result:
        """For callers that wait for the reply."""
        turn, is_new = await self._store.run(inbox.admit, message)
        task = self._enqueue(turn) if is_new else self._lanes.add(message.user, partial(self._repeat, turn.id))
        return await asyncio.shield(task)

    async def has_asked_in(self, user: str, place: Place) -> bool:
        return await self._store.run(inbox.has_asked_in, user, place)

    async def pick(self, channel: str, user: str, request_id: str, option: int) -> bool:
        """Continue a turn with one of its options. False if the turn is not this user's."""
        turn = await self._store.run(inbox.find, channel, user, request_id)
        if turn is None or turn.result is None:
            return False
        text = turn.result.reply.options[option]
        await self.receive(Message(f"{request_id}-{option}", user, turn.message.place, text, follows=turn.id))
        return True

    async def resume(self) -> None:
        """Take up what the last process left unfinished. Call it before receiving anything."""
        await self.outbox.resume()
        for turn in await self._store.run(inbox.unfinished, list(self._channels)):
            self._lanes.add(turn.message.user, partial(self._take_again, turn))

    async def drain(self) -> None:
        await self._lanes.drain()
        await self.outbox.lanes.drain()

    async def close(self, seconds: float = 0) -> None:
        """Finish what can be finished in that time. The rest is stored, for `resume`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if self.can_answer.is_set() else 0):
                await self.drain()
        await self._lanes.cancel()
        await self.outbox.lanes.cancel()

    def _enqueue(self, turn: Turn) -> asyncio.Task[Result]:
        job = self._take if self._is_within_limit(turn.message) else self._turn_away
        return self._lanes.add(turn.message.user or turn.id, partial(job, turn))

    def _is_within_limit(self, message: Message) -> bool:
        return message.user is None or self._limit.allows(message.user)

    async def _repeat(self, turn_id: int) -> Result:
        turn = await self._store.run(inbox.load, turn_id)
        message, first = turn.message, turn.result
        if first is None or first.outcome in ("limited", "failed"):  # never answered, so there is nothing to repeat
            return await (self._take(turn) if self._is_within_limit(message) else self._turn_away(turn))
        return replace(first, reply=await self._access.checked(first.reply, message.user, message.place))

    async def _take_again(self, turn: Turn) -> Result:
        await self.can_answer.wait()
        if await self._store.insist(inbox.count_resumption, turn) > MOST_RESUMPTIONS:
            return await self._apologise(turn)
        return await self._take(turn)

    async def _take(self, turn: Turn) -> Result:
        message = turn.message
        status = asyncio.create_task(self._show_working(message))
        await self.can_answer.wait()
        memory = await self._store.insist(recall, turn) if message.user else Memory()
        result = await self._answer(message, memory)
        await status  # one that arrived after the reply would stay on show
        return await (self._finish(turn, result, memory.follows) if result else self._apologise(turn))

    async def _answer(self, message: Message, memory: Memory) -> Result | None:
        for pause in PAUSES_BEFORE_TRIES:
            await asyncio.sleep(pause)
            try:
                audience = await self._access.await_audience(message.user, message.place)
                async with asyncio.timeout(ANSWER_SECONDS):
                    return await answer(message, audience, memory, self._agent, self._access)
            except ChannelError as error:
                log.error("Could not find out who will see the reply to %r: %s", message.request_id, error)
                break
            except Exception:
                log.exception("Could not answer %r.", message.request_id)
        return None

    async def _show_working(self, message: Message) -> None:
        if channel := self._channels.get(message.place.channel):
            with suppress(ChannelError, TimeoutError):
                async with asyncio.timeout(STATUS_SECONDS):
                    await channel.show_working(message, say("working", language_of(message.text)))

    async def _turn_away(self, turn: Turn) -> Result:
        return await self._finish(turn, own_words("limited", "slow_down", turn.message))

    async def _apologise(self, turn: Turn) -> Result:
        message = turn.message
        return await self._finish(turn, own_words("failed", "apology", message, request_id=message.request_id))

    async def _finish(self, turn: Turn, result: Result, follows: int | None = None) -> Result:
        # The trace holds text of documents that `document_ids` does not name, so it could not be guarded later.
        message, reply = turn.message, replace(result.reply, trace=Trace())

        def record(connection: Connection) -> outbox.Entry | None:
            inbox.finish(connection, turn, Result(result.outcome, reply), follows)
            if message.user and reply.choice:
                remember_choice(connection, message, reply.choice)
            if message.user and message.place.channel in self._channels:
                return outbox.put(connection, Letter(message.request_id, message.user, message.place, reply))
            return None

        if entry := await self._store.insist(record):
            self.outbox.send(entry)
        log.info("Turn %r (%s): %s", message.request_id, message.place.channel, result.outcome)
        return result
