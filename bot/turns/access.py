"""Who will see a reply, and whether they may."""

import asyncio
import time
from collections.abc import Mapping

from agent.reply import Reply
from agent.wording import say
from bot.turns.message import Channel, ChannelError, Place
from index.access import EVERYONE, Audience
from index.library import Library

PATIENCE_SECONDS, PAUSE_SECONDS = 300, 2.0


class Access:
    def __init__(self, library: Library, channels: Mapping[str, Channel]) -> None:
        self._library = library
        self._channels = channels

    async def audience(self, user: str | None, place: Place) -> Audience | None:
        """None for guests and other organisations, who may read nothing."""
        if user is None:
            return EVERYONE
        if (channel := self._channels.get(place.channel)) and not await channel.is_internal(user, place):
            return None
        if not place.private:
            return EVERYONE
        home = self._channels.get(user.partition(":")[0])
        return frozenset({user, *(await home.groups_of(user) if home else ())})

    async def await_audience(self, user: str | None, place: Place) -> Audience | None:
        """Sits out a rate limit or a short outage of the channel."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return await self.audience(user, place)
            except ChannelError as error:
                if error.permanent or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(error.retry_after or PAUSE_SECONDS)

    async def may_see(self, reply: Reply, audience: Audience) -> bool:
        return not reply.document_ids or await self._library.may_read(reply.document_ids, audience)

    async def checked(self, reply: Reply, user: str | None, place: Place) -> Reply:
        """A reply made earlier if it may be shown now, or else word that it no longer holds."""
        if not reply.document_ids:
            return reply
        audience = await self.audience(user, place)
        if audience is not None and await self.may_see(reply, audience):
            return reply
        return Reply("refuse", reply.language, say("answer_withdrawn", reply.language))
