"""The people and groups that a picker offers, and what they are called."""

import asyncio
import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from bot.footnote import Footnote
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3
_NAME = r"[a-z][a-z-]{0,19}:[\w.@+-]{1,100}"
_PICKED = re.compile(rf"({_NAME})|.*\(({_NAME})\)")


class Directory:
    def __init__(self, called: Mapping[str, str]) -> None:
        self._called = called

    def called(self, name: str) -> str:
        return self._called.get(name, name)

    def all_called(self, names: Iterable[str]) -> list[str]:
        return [self.called(name) for name in names]

    def label(self, name: str) -> str:
        """What stands in a picker's field."""
        return f"{self._called[name]} ({name})" if name in self._called else name

    @property
    def labels(self) -> list[str]:
        return sorted(map(self.label, self._called), key=str.casefold)

    def find(self, text: str) -> str | None:
        """The name as `readers` has it, for a label, such a name, or what exactly one person is called."""
        if match := _PICKED.fullmatch(text):
            return match[1] or match[2]
        namesakes = [name for name, called in self._called.items() if called.casefold() == text.casefold()]
        return namesakes[0] if len(namesakes) == 1 else None


async def load(footnote: Footnote) -> Directory:
    """Without the people of a chat service that does not answer in time. Their ids can still be typed."""
    called = {name: name.removeprefix("group:") for name in footnote.access.groups.names}
    for name, channel in footnote.channels.items():
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                called |= await channel.directory()
        except (ChannelError, TimeoutError) as error:
            log.warning("The people of %s cannot be listed (%s).", name, str(error) or "it is too slow")
    return Directory(called)


async def name_of(footnote: Footnote, name: str) -> str:
    home, _, own = name.partition(":")
    if not (channel := footnote.channels.get(home)):
        return own if home in ("local", "group") else name
    with suppress(ChannelError, TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await channel.name_of(name)
    return name
