"""The people and groups that a picker offers, and what they are called."""

import asyncio
import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from async_lru import alru_cache

from bot.footnote import Footnote
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

_PATIENCE_SECONDS, _CACHE_SECONDS = 3, 60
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
        spellings = ((name, (name, called, self.label(name))) for name, called in self._called.items())
        namesakes = [name for name, texts in spellings if text.casefold() in map(str.casefold, texts)]
        return namesakes[0] if len(namesakes) == 1 else None


class Names:
    """Asks the chat services. One that fails or is slow holds up no page: its people are then shown by their ids."""

    def __init__(self, footnote: Footnote) -> None:
        self._groups, self._channels = footnote.access.groups, footnote.channels
        self._listing = alru_cache(ttl=_CACHE_SECONDS)(self._list)

    async def directory(self) -> Directory:
        called = {name: name.removeprefix("group:") for name in self._groups.names}
        for name in self._channels:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    called |= await asyncio.shield(self._listing(name))  # it goes on, for the next page
            except (ChannelError, TimeoutError) as error:
                log.warning("The people of %s cannot be listed (%s).", name, str(error) or "it is too slow")
        return Directory(called)

    async def of(self, name: str) -> str:
        home, _, own = name.partition(":")
        if not (channel := self._channels.get(home)):
            return own if home in ("local", "web", "group") else name
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await channel.name_of(name)
        return name

    async def _list(self, channel: str) -> Mapping[str, str]:
        return await self._channels[channel].directory()
