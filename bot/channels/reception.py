"""Takes in one service's messages, clicks and commands. Each is stored on return, and may then be acknowledged."""

import asyncio
from weakref import WeakValueDictionary

from agent.wording import Language, say
from bot.channels.layout import OPTION_ACTION
from bot.turns.interactions import Click, Interactions, Response
from bot.turns.message import Message, Place
from bot.turns.queue import Turns


class Reception:
    def __init__(self, channel: str, turns: Turns, interactions: Interactions) -> None:
        self._channel = channel
        self._turns = turns
        self._interactions = interactions
        self._in_order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def hear(self, message: Message, addressed: bool) -> None:
        assert message.user
        async with self._in_order.setdefault(message.user, asyncio.Lock()):
            if addressed or await self._turns.has_asked_in(message.user, message.place):
                await self._turns.receive(message)

    async def press(self, click: Click, number: int, language: Language) -> Response:
        """`number` is the button's place in its list, and `language` that of the message it is in."""
        if click.action != OPTION_ACTION:
            return await self._interactions.click(click)
        if not (message := await self._turns.picked(self._channel, click.user, click.value, number)):
            return say("not_your_question", language)
        await self._turns.receive(message)
        return None

    async def ask_privately(self, request_id: str, user: str, text: str) -> bool:
        """Takes the text after `/footnote` as a question. False if it names a command instead."""
        if not text or self._interactions.command_in(text):
            return False
        await self.hear(Message(request_id, user, Place(self._channel), text), addressed=True)
        return True
