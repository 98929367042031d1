"""Who will see a reply, and whether they may."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping

from agent.reply import Reply
from agent.wording import say
from bot.people.groups import NamedGroups
from bot.turns.message import Channel, ChannelError, Place
from index.access import EVERYONE, Audience
from index.library import Library

log = logging.getLogger(__name__)

PATIENCE_SECONDS, PAUSE_SECONDS = 300, 2.0


class Access:
    def __init__(
        self,
        library: Library,
        channels: Mapping[str, Channel],
        groups: NamedGroups | None = None,
        allowed_outsiders: Collection[str] = (),
    ) -> None:
        self.groups = groups or NamedGroups()
        self.is_paused = False  # a health check has seen a leak, so nothing may show a document
        self._library = library
        self._channels = channels
        self._allowed = frozenset(allowed_outsiders)

    async def is_admitted(self, user: str) -> bool:
        """A user of no connected channel was named by an integration or an operator, who vouches for them."""
        home = self._home_of(user)
        return home is None or user in self._allowed or await home.is_employee(user)

    async def audience(self, user: str | None, place: Place) -> Audience | None:
        """None for guests and other organisations, who may read nothing."""
        channel = self._channels.get(place.channel)
        if channel and not place.private and self._is_allowed(place):
            return EVERYONE
        if user and (channel or place.channel == "web") and not await self.is_admitted(user):
            return None
        if place.private:
            return await self.own_audience(user) if user else EVERYONE
        return None if place.external or (channel and await channel.is_shared_outside(place)) else EVERYONE

    async def own_audience(self, user: str) -> Audience:
        """For what only this user will see."""
        home = self._home_of(user)
        names = frozenset({user, *(await home.groups_of(user) if home else ())})
        if self.groups.is_configured:
            await asyncio.to_thread(self.groups.reload)
        return names | self.groups.of(names)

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

    async def has_guests(self, place: Place) -> bool:
        """Whether someone who may read nothing would see a reply there. In doubt, yes."""
        if not (channel := self._channels.get(place.channel)) or self._is_allowed(place):
            return False
        try:
            return not self._allowed.issuperset(await channel.guests_in(place))
        except ChannelError as error:
            log.warning("Cannot tell whether %s has guests (%s), so replies go privately.", place.conversation, error)
            return True

    async def reads_more(self, audience: Audience) -> bool:
        """Whether any document is open to this audience and not to everyone."""
        return (await self._library.view(audience)).barred != (await self._library.view(EVERYONE)).barred

    async def may_read(self, document_ids: Collection[int], audience: Audience) -> bool:
        return not document_ids or await self._library.may_read(document_ids, audience)

    async def may_be_shown(self, reply: Reply, user: str | None, place: Place) -> bool:
        """Whether a reply made earlier may be shown there now."""
        if not reply.document_ids:
            return True
        audience = await self.audience(user, place)
        return audience is not None and await self.may_read(reply.document_ids, audience)

    async def checked(self, reply: Reply, user: str | None, place: Place) -> Reply:
        """The reply, or else word that it no longer holds."""
        if await self.may_be_shown(reply, user, place):
            return reply
        return Reply("refuse", reply.language, say("answer_withdrawn", reply.language))

    def _home_of(self, user: str) -> Channel | None:
        return self._channels.get(user.partition(":")[0])

    def _is_allowed(self, place: Place) -> bool:
        return f"{place.channel}:{place.conversation}" in self._allowed
