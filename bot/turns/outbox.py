"""Posts letters, each recipient's in order, and keeps at it through failures and restarts."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from agent.reply import Reply
from agent.trace import Trace
from agent.wording import say
from bot.coordination.leases import LeaseLostError
from bot.coordination.redis_link import RedisLink
from bot.coordination.store import Store, from_json, to_json
from bot.coordination.workers import Workers
from bot.people.audit import note_shown
from bot.turns.access import Access
from bot.turns.message import Channel, ChannelError, Letter, Place
from bot.turns.tables import outbox
from index.catalog.database import upsert
from index.catalog.tables import documents as catalog

log = logging.getLogger(__name__)

WORKERS = 32
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 30.0
SHARED_PATIENCE_SECONDS = 5 * 60  # after that the asker gets it by direct message
PATIENCE_SECONDS = 3 * 24 * 3600
_NOTICE_RANK = 3600  # replies go before notices, however many of those are waiting
_WITHDRAWN = select(catalog.c.id).where(
    catalog.c.id.in_(bindparam("ids", expanding=True)), catalog.c.withdrawn_at.is_not(None)
)


class Outbox:
    def __init__(self, store: Store, redis: RedisLink, channels: Mapping[str, Channel], access: Access) -> None:
        self._store = store
        self._channels = channels
        self._access = access
        self.workers = Workers(store, redis, outbox, self._deliver, WORKERS)

    async def send(self, letter: Letter) -> bool:
        """`put`, in a transaction of its own."""
        is_new = await self._store.run(put, letter)
        self.workers.wake()
        return is_new

    async def _deliver(self, row: Row[Any]) -> None:
        """The row's count of attempts is the record of the intent: it was committed before this began."""
        letter, maybe_posted = from_json(Letter, row.letter), row.attempts - 1 > row.unposted
        try:
            shown, receipts = await self._post(row.id, letter, maybe_posted)
        except LeaseLostError:
            raise
        except ChannelError as error:
            await self._store.insist(self._note_failure, row, letter, error)
        except Exception as error:
            log.exception("Posting %s failed unexpectedly.", letter.request_id)
            await self._store.insist(self._note_failure, row, letter, ChannelError(type(error).__name__))
        else:
            await self._store.insist(self._note_posted, row, letter, shown or maybe_posted, receipts)

    async def _post(self, row_id: int, letter: Letter, maybe_posted: bool) -> tuple[bool, Sequence[str]]:
        """Whether the letter's own text was shown, and the receipts."""
        channel = self._channels[letter.place.channel]
        if letter.retracts:
            for receipt in letter.retracts:
                await channel.retract(receipt)
            return False, ()
        reply = await self._access.checked(letter.reply, letter.user, letter.place)
        if not (shown := reply is letter.reply):
            if letter.is_notice:
                return False, ()
            letter = replace(letter, reply=reply, buttons=())
        self.workers.leases.check(row_id)
        return shown, await channel.post(letter, maybe_posted=maybe_posted)

    def _note_posted(
        self, connection: Connection, row: Row[Any], letter: Letter, shown: bool, receipts: Sequence[str]
    ) -> None:
        self._close(connection, row, error=None, failed_at=None, receipts=list(receipts))
        if shown:
            documents = letter.reply.document_ids if letter.is_notice else letter.reply.grounds
            note_shown(connection, letter.user, documents, letter.place, row.id)
            if documents and connection.scalar(_WITHDRAWN, {"ids": list(documents)}):  # while this was on its way
                retract(connection, [row.id])

    def _note_failure(self, connection: Connection, row: Row[Any], letter: Letter, error: ChannelError) -> None:
        now, place = time.time(), letter.place
        has_way_round = letter.user is not None and not place.private and not letter.is_notice
        failure = {"error": str(error), "failed_at": now}
        if error.permanent or now - row.created_at > (SHARED_PATIENCE_SECONDS if has_way_round else PATIENCE_SECONDS):
            log.error("Gave up posting %s to %s: %s", letter.request_id, place.conversation or letter.user, error)
            if has_way_round:
                self._send_privately(connection, row, letter, failure)
            else:
                self._close(connection, row, **failure)
        elif error.retry_after is not None:
            self.workers.leases.release(connection, row.id, pause=error.retry_after, unposted=row.unposted + 1)
        else:
            pause = min(FIRST_PAUSE_SECONDS * 2 ** min(row.attempts - 1, 16), LONGEST_PAUSE_SECONDS)
            log.warning("Could not post %s (%s); trying again in %.0f s.", letter.request_id, error, pause)
            self.workers.leases.release(connection, row.id, pause=pause, **failure)

    def _send_privately(self, connection: Connection, row: Row[Any], letter: Letter, failure: dict[str, Any]) -> None:
        """The direct message keeps the letter's place in its lane. A closed row keeps the failure, for the checks."""
        body = f"{say('sent_privately', letter.reply.language)}\n\n{letter.reply.body}"
        private = _row_of(replace(letter, place=Place(letter.place.channel), reply=replace(letter.reply, body=body)))
        self.workers.leases.release(connection, row.id, **private, attempts=0, unposted=0, error=None, failed_at=None)
        connection.execute(outbox.insert(), _row_of(letter) | failure | {"letter": None, "closed_at": time.time()})

    def _close(self, connection: Connection, row: Row[Any], **values: object) -> None:
        self.workers.leases.release(connection, row.id, closed_at=time.time(), letter=None, **values)  # type: ignore[arg-type]


def put(connection: Connection, letter: Letter) -> bool:
    """Queues a letter in the transaction that gave rise to it. False if the same one was queued before."""
    insert = upsert(connection.engine, outbox).on_conflict_do_nothing().returning(outbox.c.id)
    return connection.scalar(insert, _row_of(letter)) is not None


def retract(connection: Connection, letter_ids: Collection[int]) -> None:
    """Queues the deletion of what was posted for these letters."""
    posted = connection.execute(select(*outbox.c["id", "channel", "receipts"]).where(outbox.c.id.in_(letter_ids)))
    nothing = Reply("chat", "en", "")
    rows = [
        _row_of(Letter(f"retract-{id_}", None, Place(channel, "retractions"), nothing, (), True, tuple(receipts)))
        for id_, channel, receipts in posted
        if receipts
    ]
    if rows:
        connection.execute(upsert(connection.engine, outbox).on_conflict_do_nothing(), rows)


def _row_of(letter: Letter) -> dict[str, Any]:
    place, now = letter.place, time.time()
    recipient = letter.user or f"{place.channel}:{place.conversation}"
    return {
        "key": f"{letter.request_id} {recipient} {place.conversation or ''}",
        "lane": f"notices {recipient}" if letter.is_notice else recipient,  # a stuck notice holds up no reply
        "channel": place.channel,
        "rank": now + _NOTICE_RANK * letter.is_notice,
        "user": letter.user,
        "letter": to_json(replace(letter, reply=replace(letter.reply, passages=(), trace=Trace()))),
        "created_at": now,
    }
