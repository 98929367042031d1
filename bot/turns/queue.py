"""The road every message takes: inbox, the user's earlier turns, agent, outbox."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from agent.agent import Agent
from agent.reply import Reply
from agent.wording import language_of, say
from bot.coordination.redis_link import RedisLink
from bot.coordination.store import Store
from bot.coordination.workers import Workers
from bot.people.audit import note_shown
from bot.request_id import current_request_id
from bot.turns import inbox, outbox
from bot.turns.access import Access
from bot.turns.answering import Answering, confirmed, own_words
from bot.turns.extension import Extension
from bot.turns.memory import Memory, recall, remember_choice
from bot.turns.message import CHECK, WAITING_CHANNELS, Channel, ChannelError, Letter, Message, Place, Result, Turn
from bot.turns.tables import turns

log = logging.getLogger(__name__)

WORKERS = 24
PAUSES_BEFORE_TRIES = (0.0, 0.5, 2.0)
ANSWER_SECONDS = 90
STATUS_SECONDS = 2
MOST_ATTEMPTS = 4  # a turn still unfinished after these is probably what kills the process
SURE_ENOUGH_TO_BUTT_IN = 0.85
_LOOK_SECONDS = 0.25  # how often a waiting caller looks for a turn that another replica closed


class Turns:
    def __init__(
        self,
        store: Store,
        redis: RedisLink,
        agent: Agent,
        access: Access,
        channels: Mapping[str, Channel],
        per_minute: int,
    ) -> None:
        self.extensions: list[Extension] = []
        self.outbox = outbox.Outbox(store, redis, channels, access)
        self.can_answer = asyncio.Event()  # until it is set, messages are stored and wait
        self._store = store
        self._access = access
        self._channels = channels
        self._per_minute = per_minute
        self._answering = Answering(agent, access, store)
        self._workers = Workers(store, redis, turns, self._take, WORKERS)
        self._callers: dict[Message, asyncio.Future[Result]] = {}
        self._summaries: set[asyncio.Task[None]] = set()

    async def start(self, *, serving: bool) -> None:
        """A service takes whatever is waiting, and a command only its own questions."""
        await self._workers.start([*self._channels, *WAITING_CHANNELS] if serving else [], when=self.can_answer)
        await self.outbox.workers.start(list(self._channels) if serving else [])

    async def receive(self, message: Message) -> None:
        """Returns once the message is stored. Its channel will be given the reply, once."""
        if (await self._store.in_order(inbox.admit, message, self._per_minute))[1]:
            self._workers.wake()

    async def ask(self, message: Message) -> Result:
        """For callers that wait for the reply. This process answers, unless the request_id is a repeated one."""
        answered = self._callers.setdefault(message, asyncio.get_running_loop().create_future())
        try:
            turn, _ = await self._store.in_order(inbox.admit, message, self._per_minute, self._workers.leases.taken())
            self._workers.wake()
            while not turn.result:
                if (await asyncio.wait([answered], timeout=_LOOK_SECONDS))[0]:
                    return answered.result()
                if not (found := await self._store.run(inbox.load, turn.id)):
                    return own_words("declined", "answer_withdrawn", message)  # erased meanwhile
                turn = found
            if answered.done():
                return answered.result()
        finally:
            self._callers.pop(message, None)
        return replace(turn.result, reply=await self._access.checked(turn.result.reply, message.user, message.place))

    async def has_asked_in(self, user: str, place: Place) -> bool:
        return await self._store.in_order(inbox.has_asked_in, user, place)

    async def picked(self, channel: str, user: str, request_id: str, option: int) -> Message | None:
        """The message that continues a turn with one of its options. None if it is not, or no longer, theirs."""
        turn = await self._store.run(inbox.find, channel, user, request_id)
        if turn is None or turn.result is None or option not in range(len(turn.result.reply.options)):
            return None
        place = Place(channel) if turn.result.diverted else turn.message.place
        if not await self._access.may_be_shown(turn.result.reply, user, place):  # an option can be a title
            return None
        return Message(f"{request_id}-{option}", user, place, turn.result.reply.options[option], follows=turn.id)

    async def drain(self) -> None:
        await self._workers.drain()
        await asyncio.gather(*self._summaries)
        await self.outbox.workers.drain()

    async def close(self, seconds: float = 0) -> None:
        """Finish what can be finished in that time. The rest is stored, for another replica or the next start."""
        for workers, share in ((self._workers, 0.7), (self.outbox.workers, 0.3)):
            with suppress(TimeoutError):
                async with asyncio.timeout(share * seconds / 2 if self.can_answer.is_set() else 0):
                    await workers.drain()
            await workers.close(share * seconds / 2)
        for summary in self._summaries:
            summary.cancel()

    async def _take(self, row: Row[Any]) -> None:
        turn, memory = inbox.turn_of(row), Memory()
        message = turn.message
        current_request_id.set(message.request_id)
        if row.turned_away:
            result = own_words(row.turned_away, row.turned_away, message)
        elif row.attempts > MOST_ATTEMPTS:
            result = _apology(message)
        else:
            async with asyncio.TaskGroup() as status:  # one that arrived after the reply would stay on show
                status.create_task(self._show_working(message))
                if message.user:
                    memory = await self._store.insist(recall, turn)
                result = await self._answer(turn, memory, is_first_attempt=row.attempts == 1)
        if message.overheard and (result.outcome != "answer" or result.reply.confidence < SURE_ENOUGH_TO_BUTT_IN):
            result = Result("silent", replace(result.reply, body="", citations=(), options=(), choice=None))
        await self._store.insist(self._record, turn, result, memory.follows)
        self._hand_on(turn, result, memory)

    async def _answer(self, turn: Turn, memory: Memory, is_first_attempt: bool) -> Result:
        message = turn.message
        acts = confirmed(message, memory) is not None
        for pause in PAUSES_BEFORE_TRIES[:is_first_attempt] if acts else PAUSES_BEFORE_TRIES:  # never act twice
            await asyncio.sleep(pause)
            try:
                if (audience := await self._access.await_audience(message.user, message.place)) is None:
                    return own_words("declined", "employees_only", message)
                async with asyncio.timeout(ANSWER_SECONDS):
                    for extension in self.extensions:
                        if result := await extension.instead(turn):
                            return replace(result, diverted=memory.is_diverted and not message.place.private)
                    result = await self._answering.answer(message, audience, memory)
                    for extension in self.extensions:
                        result = await extension.amend(turn, result)
                    return result
            except ChannelError as error:
                log.error("Could not find out who will see the reply to %r: %s", message.request_id, error)
                break
            except Exception:
                log.exception("Could not answer %r.", message.request_id)
        return own_words("failed", "maybe_done", message, request_id=message.request_id) if acts else _apology(message)

    async def _show_working(self, message: Message) -> None:
        if (channel := self._channels.get(message.place.channel)) and message.place.thread and not message.overheard:
            with suppress(ChannelError, TimeoutError):
                async with asyncio.timeout(STATUS_SECONDS):
                    await channel.show_working(message, say("working", language_of(message.text)))

    def _record(self, connection: Connection, turn: Turn, result: Result, follows: int | None) -> None:
        message, reply, place = turn.message, result.reply, turn.message.place
        self._workers.leases.release(connection, turn.id, **inbox.closing_values(turn, result, follows))
        if place.channel in self._channels:
            for letter in _letters(message, result):
                outbox.put(connection, letter)
        elif place.channel != CHECK:
            shown = reply.grounds if place.channel == "web" else reply.document_ids  # the API returns its passages
            note_shown(connection, message.user, shown, place)
        if inbox.drop_if_forgotten(connection, turn.id):
            return
        if message.user and reply.choice:
            remember_choice(connection, message.user, reply.choice, place.private or result.diverted)
        for extension in self.extensions:
            extension.record(connection, turn, result)

    def _hand_on(self, turn: Turn, result: Result, memory: Memory) -> None:
        message = turn.message
        if (caller := self._callers.get(message)) and not caller.done():
            caller.set_result(result)
        if message.place.channel in self._channels:
            self.outbox.workers.wake()
        log.info("Turn %r (%s): %s", message.request_id, message.place.channel, result.outcome)
        for extension in self.extensions:
            extension.observe(turn, result)
        self._summaries.add(summary := asyncio.create_task(self._answering.summarise(turn, memory)))
        summary.add_done_callback(self._summaries.discard)


def _apology(message: Message) -> Result:
    return own_words("failed", "apology", message, request_id=message.request_id)


def _letters(message: Message, result: Result) -> list[Letter]:
    if result.outcome == "silent":
        return []
    letter = Letter(message.request_id, message.user, message.place, result.reply, result.buttons)
    if not result.diverted:
        return [letter]
    language = result.reply.language
    pointer = replace(letter, reply=Reply("chat", language, say("answered_privately", language)), buttons=())
    private = replace(letter, place=Place(message.place.channel))
    return [private] if message.overheard else [private, replace(pointer, is_notice=True)]
