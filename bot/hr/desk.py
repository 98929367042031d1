"""What all of HR's work needs: the database, the calendar, and a way to reach people."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from agent.wording import Language
from bot.footnote import Footnote
from bot.hr.notices.comparing import Versions
from bot.hr.pace import Pace
from bot.settings.fields import Settings
from bot.turns import inbox
from bot.turns.message import ChannelError, destination
from index.access import Audience

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

ROWS_AT_ONCE = 200  # in one transaction; messages wait for the database meanwhile


class Desk:
    def __init__(self, footnote: Footnote, settings: Settings) -> None:
        self.engine, self.store, self.library = footnote.engine, footnote.store, footnote.library
        self.access, self.channels = footnote.access, footnote.channels
        self.settings = settings
        self.zone = ZoneInfo(settings.time_zone)
        self.versions = Versions(footnote.engine)
        self.pace = Pace()
        self._outbox = footnote.turns.outbox

    async def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """On a thread of its own, so that no message waits for it."""

        def run() -> T:
            with self.engine.connect() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def post(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A transaction that may queue letters."""
        result = await self.store.run(work, *args, **kwargs)
        self._outbox.workers.wake()
        return result

    async def write_in_steps(self, work: Callable[[Connection, Sequence[T]], object], rows: Sequence[T]) -> None:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            await self.store.run(work, rows[start : start + ROWS_AT_ONCE])

    def day(self, at: float | None = None) -> date:
        return datetime.fromtimestamp(at or time.time(), self.zone).date()

    def start_of(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp()

    @property
    def rested_before(self) -> float:
        return time.time() - self.settings.notice_delay_seconds

    def is_connected(self, name: str | None) -> bool:
        channel, _, own_id = (name or "").partition(":")
        return channel in self.channels and bool(own_id)

    async def audience_of(self, name: str | None) -> Audience | None:
        """What a person or a conversation may be sent. None if nothing: it is unknown, or outsiders would read it."""
        if name is None or not self.is_connected(name):
            return None
        user, place = destination(name)
        try:
            audience = await self.access.audience(user, place)
        except ChannelError as error:
            if not error.permanent:
                raise
            log.warning("%s cannot be reached (%s).", name, error)
            return None
        if user is None and (audience is None or await self.access.has_guests(place)):
            log.warning("Nothing of HR's goes to %s while guests or another organisation may read it.", name)
            return None
        return audience

    async def responsible_for(self, owner: str | None) -> tuple[str, Audience] | None:
        """The owner, or else the HR channel. For jobs: it may wait for its turn."""
        if self.is_connected(owner):
            await self.pace.wait()
        for name in (owner, self.settings.hr_channel):
            if name and (audience := await self.audience_of(name)) is not None:
                return name, audience
        return None

    async def is_private(self, name: str) -> bool:
        """A person, or a conversation that people cannot simply open or join."""
        user, place = destination(name)
        if user is None and await self.channels[place.channel].is_public(place):
            log.warning("%s is public, so people's questions do not go there. Make it private.", name)
            return False
        return True

    async def may_be_asked(self, name: str | None) -> bool:
        """Whether people's questions may go there."""
        return name is not None and await self.audience_of(name) is not None and await self.is_private(name)

    async def is_among(self, user: str, recipient: str | None) -> bool:
        """Whether they are the person, or now a member of the conversation, that a letter went to."""
        if recipient is None or not self.is_connected(recipient):
            return False
        person, place = destination(recipient)
        try:
            return person == user if person else user in await self.channels[place.channel].members_of(place)
        except ChannelError as error:
            if not error.permanent:  # unacknowledged, a dialog stays open with what was typed
                raise
            log.warning("The members of %s cannot be listed (%s).", recipient, error)
            return False

    async def answers_for(self, user: str, recipient: str | None) -> bool:
        """Whether they may reply to the questions that go there, and approve the replies."""
        return await self.is_among(user, recipient) and await self.is_private(recipient or "")

    async def name_of(self, name: str) -> str:
        try:
            return await self.channels[name.partition(":")[0]].name_of(name) if self.is_connected(name) else name
        except ChannelError:
            return name

    async def language_of(self, name: str) -> Language:
        return await self.store.run(inbox.language_of_user, name) or self.settings.language
