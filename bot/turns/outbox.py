"""Posts letters, each user's in order, and keeps at it through failures and restarts."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from agent.wording import say
from bot.turns.access import Access
from bot.turns.lanes import Lanes
from bot.turns.message import Channel, ChannelError, Letter, Place
from bot.turns.store import Store, from_json, to_json
from bot.turns.tables import outbox

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 30.0
SHARED_PATIENCE_SECONDS = 5 * 60  # after that the asker gets it by direct message
PRIVATE_PATIENCE_SECONDS = 3 * 24 * 3600


@dataclass(frozen=True)
class Entry:
    id: int
    letter: Letter


class Outbox:
    def __init__(self, store: Store, channels: Mapping[str, Channel], access: Access) -> None:
        self._store = store
        self._channels = channels
        self._access = access
        self.lanes = Lanes()

    def send(self, entry: Entry, *, maybe_posted: bool = False) -> None:
        self.lanes.add(entry.letter.user, lambda: self._deliver(entry, maybe_posted))

    async def resume(self) -> None:
        for entry in await self._store.run(_unsent, list(self._channels)):
            self.send(entry, maybe_posted=True)

    async def failures(self, since: float) -> list[str]:
        """Why letters are stuck now, or were given up after that time."""
        return await self._store.run(_failures, since)

    async def _deliver(self, entry: Entry, maybe_posted: bool) -> None:
        error = await self._keep_trying(entry, maybe_posted)
        if fallback := await self._store.insist(_close, entry, error):
            await self._deliver(fallback, maybe_posted=False)

    async def _keep_trying(self, entry: Entry, maybe_posted: bool) -> str | None:
        """Returns the last error if it gave up."""
        letter, pause = entry.letter, FIRST_PAUSE_SECONDS
        deadline = time.monotonic() + (PRIVATE_PATIENCE_SECONDS if letter.place.private else SHARED_PATIENCE_SECONDS)
        while error := await self._try(letter, maybe_posted):
            if error.permanent or time.monotonic() > deadline:
                log.error("Gave up posting %s to %s: %s", letter.request_id, letter.place.conversation, error)
                return str(error)
            if error.retry_after is None:
                log.warning("Could not post %s (%s); trying again in %.0f s.", letter.request_id, error, pause)
                await self._store.insist(_note_error, entry, str(error))
                await asyncio.sleep(pause)
                maybe_posted, pause = True, min(2 * pause, LONGEST_PAUSE_SECONDS)
            else:
                await asyncio.sleep(error.retry_after)
        return None

    async def _try(self, letter: Letter, maybe_posted: bool) -> ChannelError | None:
        try:
            reply = await self._access.checked(letter.reply, letter.user, letter.place)
            await self._channels[letter.place.channel].post(replace(letter, reply=reply), maybe_posted=maybe_posted)
        except ChannelError as error:
            return error
        except Exception as error:
            log.exception("Posting %s failed unexpectedly.", letter.request_id)
            return ChannelError(type(error).__name__)
        return None


def put(connection: Connection, letter: Letter) -> Entry:
    """Store a letter in the transaction that gave rise to it; `Outbox.send` it once that is committed."""
    letter = replace(letter, reply=replace(letter.reply, passages=()))
    row = {"channel": letter.place.channel, "user": letter.user, "letter": to_json(letter), "created_at": time.time()}
    return Entry(connection.execute(outbox.insert().returning(outbox.c.id), row).scalar_one(), letter)


def _unsent(connection: Connection, channels: Collection[str]) -> list[Entry]:
    query = select(outbox).where(outbox.c.closed_at.is_(None), outbox.c.channel.in_(channels)).order_by(outbox.c.id)
    return [Entry(row.id, from_json(Letter, row.letter)) for row in connection.execute(query)]


def _note_error(connection: Connection, entry: Entry, error: str) -> None:
    connection.execute(outbox.update().where(outbox.c.id == entry.id), {"error": error})


def _close(connection: Connection, entry: Entry, error: str | None) -> Entry | None:
    """Returns the direct message that replaces a letter which a shared place would not take."""
    connection.execute(outbox.update().where(outbox.c.id == entry.id), {"error": error, "closed_at": time.time()})
    letter, reply = entry.letter, entry.letter.reply
    if error is None or letter.place.private:
        return None
    explained = replace(reply, body=f"{say('sent_privately', reply.language)}\n\n{reply.body}")
    return put(connection, replace(letter, place=Place(letter.place.channel), reply=explained))


def _failures(connection: Connection, since: float) -> list[str]:
    recent = outbox.c.closed_at.is_(None) | (outbox.c.closed_at > since)
    return list(connection.scalars(select(outbox.c.error).where(recent, outbox.c.error.is_not(None)).distinct()))
