"""What Footnote remembers about one person, as they and the agent's memory tools may see and change it."""

import time
from collections import Counter

from sqlalchemy import Connection, select

from agent.question import Remembered
from agent.reply import Citation, Reply
from bot.coordination.store import Store, from_json
from bot.turns.access import Access
from bot.turns.memory import CHOICE_SECONDS, chosen, remember_choice
from bot.turns.tables import choices, turns

_RECENT_ANSWERS = 200
_TOPICS = 5
_FREQUENT = 2


class PersonalMemory:
    def __init__(self, store: Store, access: Access, user: str) -> None:
        self._store = store
        self._access = access
        self._user = user

    async def read(self) -> Remembered:
        preferences = await self._store.run(chosen, self._user, private=True)
        cited = Counter((each.document_id, each.heading) for each in await self._store.run(self._first_citations))
        audience = await self._access.own_audience(self._user)
        topics = [
            heading
            for (document_id, heading), count in cited.most_common(_TOPICS)
            if count >= _FREQUENT and document_id and await self._access.may_read([document_id], audience)
        ]
        return Remembered(preferences, tuple(topics))

    async def remember(self, preference: str) -> None:
        await self._store.run(remember_choice, self._user, preference, private=True)

    async def erase(self) -> None:
        await self._store.run(self._erase)

    def _first_citations(self, connection: Connection) -> list[Citation]:
        recent = (turns.c.lane == self._user) & (turns.c.received_at > time.time() - CHOICE_SECONDS)
        answers = select(turns.c.reply).where(recent, turns.c.outcome == "answer", ~turns.c.forgotten)
        replies = connection.scalars(answers.order_by(turns.c.id.desc()).limit(_RECENT_ANSWERS))
        return [citation for reply in replies for citation in from_json(Reply, reply).citations[:1]]

    def _erase(self, connection: Connection) -> None:
        connection.execute(choices.delete().where(choices.c.user == self._user))
        answered = turns.update().where(turns.c.lane == self._user, turns.c.closed_at.is_not(None))
        connection.execute(answered, {"forgotten": True})
