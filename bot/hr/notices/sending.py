"""Sends each person their notices, together and only so often."""

import logging
import random
import time
from collections.abc import Sequence

from sqlalchemy import Connection, Row, func, select

from agent.wording import Language, say
from bot.hr.desk import Desk
from bot.hr.letters import delivery_of, letter_to, put_tracked
from bot.hr.notices.following import section_buttons
from bot.hr.notices.news import News, news_of
from bot.hr.tables import muted, notices
from bot.turns.message import Button, ChannelError, Letter
from index.access import Audience

log = logging.getLogger(__name__)

LETTERS_A_DAY = 3
NEWS_IN_A_LETTER = 8

_UNSENT = (notices.c.is_open == True) & notices.c.letter_id.is_(None)  # noqa: E712


class Telling:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def run(self) -> None:
        desk = self._desk
        if ended := await desk.read(_ended):
            await desk.store.run(_settle, ended)
        for user, is_muted in await desk.read(_waiting, desk.start_of(desk.day())):
            if not (is_muted or desk.pace.take()):
                return
            try:
                audience = None if is_muted else await desk.audience_of(user)
            except ChannelError as error:
                log.warning("Notices wait, because their recipients cannot be looked up (%s).", error)
                return
            letter, told, dropped = await desk.read(self._compose, user, audience, await desk.language_of(user))
            if told or dropped:
                await desk.post(_note_sent, letter, told, dropped)

    def _compose(
        self, connection: Connection, user: str, audience: Audience | None, language: Language
    ) -> tuple[Letter | None, list[int], list[int]]:
        """The letter, the notices that it tells of, and those that have nothing to tell."""
        sections: dict[int, News] = {}
        told, dropped, kinds = [], [], set()
        for notice in connection.execute(
            select(notices).where(_UNSENT, notices.c.user == user).order_by(notices.c.id)
        ).all():
            news = None if audience is None else news_of(connection, self._desk, notice, audience, language)
            if news and news.is_resting:
                continue
            if not news or not sections.setdefault(news.section, news).text:  # the oldest covers the whole change
                dropped.append(notice.id)
            elif sum(bool(each.text) for each in sections.values()) > NEWS_IN_A_LETTER:
                del sections[news.section]
            else:
                told.append(notice.id)
                kinds.add("hr_lead_answered" if notice.why == "answered" else "hr_lead_changed")
        if not (items := [news for news in sections.values() if news.text]):
            return None, told, dropped
        lead = say(kinds.pop() if len(kinds) == 1 else "hr_lead_both", language)
        texts = (
            f"[{number}] {news.text}" if len(items) > 1 else f"{news.text}" for number, news in enumerate(items, 1)
        )
        buttons = [*section_buttons([news.shows for news in items], language), Button(say("hr_stop", language), "mute")]
        documents = [news.document_id for news in items if news.document_id]
        request_id = f"hr-notice-{told[0]}-{time.time():.0f}"
        letter = letter_to(user, request_id, language, "\n\n".join((lead, *texts)), buttons, documents=documents)
        return letter, told, dropped


def _waiting(connection: Connection, midnight: float) -> Sequence[Row[str, bool]]:
    """Who has notices and room for a letter today, and whether they have stopped them."""
    sent = select(notices.c.user).where(notices.c.sent_at >= midnight).group_by(notices.c.user)
    capped = sent.having(func.count(notices.c.letter_id.distinct()) >= LETTERS_A_DAY).correlate(None)
    query = select(notices.c.user, notices.c.user.in_(select(muted.c.user))).where(
        _UNSENT, notices.c.user.not_in(capped)
    )
    waiting = connection.execute(query.distinct()).all()
    return random.sample(waiting, len(waiting))  # or those whose news is still resting would take every turn


def _note_sent(connection: Connection, letter: Letter | None, told: list[int], dropped: list[int]) -> None:
    connection.execute(notices.update().where(notices.c.id.in_(dropped)), {"is_open": False})
    still_there = notices.update().where(notices.c.id.in_(told))  # "forget me" may have come in between
    if letter and connection.execute(still_there, {"sent_at": time.time()}).rowcount:
        connection.execute(still_there, {"letter_id": put_tracked(connection, letter)})


def _ended(connection: Connection) -> dict[int, str]:
    under_way = select(notices.c.letter_id).where(notices.c.is_open == True, notices.c.letter_id.is_not(None))  # noqa: E712
    deliveries = {id_: delivery_of(connection, id_) for id_ in connection.scalars(under_way.distinct()).all()}
    return {letter_id: delivery for letter_id, delivery in deliveries.items() if delivery != "waiting"}


def _settle(connection: Connection, ended: dict[int, str]) -> None:
    """One document that they may no longer read stops the whole letter, so the rest of it is put together again."""
    for letter_id, delivery in ended.items():
        values = {"letter_id": None, "sent_at": None} if delivery == "dropped" else {"is_open": False}
        connection.execute(notices.update().where(notices.c.letter_id == letter_id), values)
