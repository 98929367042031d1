"""Shows a cited section in full, and lets its reader follow it."""

import asyncio
from collections.abc import Sequence

from sqlalchemy import Connection, Select, select

from agent.wording import Language, say
from bot.hr.clicks import number_in
from bot.hr.desk import Desk
from bot.hr.feedback.recording import topic_of
from bot.hr.shelf import readable, section_name
from bot.hr.tables import follows, muted, topics
from bot.people.audit import note_shown
from bot.turns.interactions import Click, Dialog, Response, Section
from bot.turns.message import Button
from index.access import Audience
from index.catalog.database import upsert
from index.catalog.records import StoredPassage

MOST_LISTED = 20


def section_buttons(passage_ids: Sequence[int | None], language: Language) -> list[Button]:
    """They are numbered like the sources, if there are several."""
    label = say("hr_show_section", language)
    return [
        Button(f"{label} [{number}]" if len(passage_ids) > 1 else label, "section", str(passage_id))
        for number, passage_id in enumerate(passage_ids, 1)
        if passage_id
    ]


class Following:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def show(self, click: Click) -> Response:
        language, cited = click.language, number_in(click.value)
        if not (found := await self._section(cited, await self._desk.access.own_audience(click.user))):
            return say("hr_section_gone", language)
        first, ids = found[0], [stored.id for stored in found]
        paragraphs = [section_name(first.document.title, first.passage.headings)]
        if cited not in ids:
            paragraphs.append(say("hr_section_edited", language))
        if first.document.scope.is_upcoming(self._desk.day()):
            paragraphs.append(say("hr_from", language, date=first.document.scope.effective))
        paragraphs += _paragraphs(found)
        await self._desk.store.run(note_shown, click.user, [first.document.id], click.place)
        submit = None
        if self._desk.is_connected(click.user):
            action = "unfollow" if await self._desk.store.run(_is_following, click.user, first.id) else "follow"
            submit = Button(say(f"hr_{action}", language), action, str(first.id))
        return Dialog(
            say("hr_section", language),
            "\n\n".join(paragraphs),
            language,
            submit=submit,
            document_ids=(first.document.id,),
        )

    async def follow(self, click: Click) -> Response:
        if not (found := await self._section(number_in(click.value), await self._desk.access.own_audience(click.user))):
            return say("hr_section_gone", click.language)
        is_muted = await self._desk.store.run(_follow, click.user, found[0].id)
        return say("hr_followed_muted" if is_muted else "hr_followed", click.language)

    async def unfollow(self, click: Click) -> Response:
        mine = follows.delete().where(
            follows.c.user == click.user, follows.c.topic_id.in_(_topics(number_in(click.value)))
        )
        await self._desk.store.run(lambda connection: connection.execute(mine))
        return say("hr_unfollowed", click.language)

    async def listing(self, click: Click) -> tuple[Section, ...]:
        language = click.language
        names = await self._desk.read(_followed, click.user, await self._desk.access.own_audience(click.user))
        actions = (("hr_show_section", "section"), ("hr_unfollow", "unfollow"))
        listed = [
            Section(name, tuple(Button(say(label, language), action, str(passage_id)) for label, action in actions))
            for passage_id, name in list(names.items())[:MOST_LISTED]
        ]
        if len(names) > MOST_LISTED:
            listed.append(Section(say("hr_more", language, count=len(names) - MOST_LISTED)))
        lead = say("hr_following_some" if names else "hr_following_none", language)
        return Section(lead, title=say("hr_following", language)), *listed

    async def _section(self, passage_id: int, audience: Audience) -> list[StoredPassage]:
        """As it stands now, also when the passage is of an earlier version."""
        library, versions = self._desk.library, self._desk.versions
        if found := await library.section(passage_id, audience):
            return found
        then = await asyncio.to_thread(versions.locate, passage_id)
        if not (then and then.scope.admits(audience) and (now := await library.contents(then.document_id, audience))):
            return []
        fate = (await asyncio.to_thread(versions.fates, then.version_id, now[0].document.version_id))[passage_id]
        return await library.section(fate.new.id, audience) if fate.new else []


def _paragraphs(section: Sequence[StoredPassage]) -> list[str]:
    paragraphs: list[str] = []
    headings = section[0].passage.headings
    for stored in section:
        if stored.passage.headings != headings:
            headings = stored.passage.headings
            paragraphs += (heading for heading in headings[-1:] if not stored.passage.text.startswith(heading))
        paragraphs.append(stored.passage.text)
    return paragraphs


def _topics(passage_id: int) -> Select[int]:
    return select(topics.c.id).where(topics.c.passage_id == passage_id)


def _is_following(connection: Connection, user: str, passage_id: int) -> bool:
    query = select(follows).where(follows.c.user == user, follows.c.topic_id.in_(_topics(passage_id)))
    return connection.execute(query).first() is not None


def _follow(connection: Connection, user: str, passage_id: int) -> bool:
    """Whether they have stopped notices."""
    row = {"user": user, "topic_id": topic_of(connection, passage_id)}
    connection.execute(upsert(connection.engine, follows).on_conflict_do_nothing(), row)
    return is_muted(connection, user)


def is_muted(connection: Connection, user: str) -> bool:
    return connection.scalar(select(muted.c.user).where(muted.c.user == user)) is not None


def _followed(connection: Connection, user: str, audience: Audience) -> dict[int, str]:
    rows = connection.execute(select(topics).join(follows).where(follows.c.user == user).order_by(topics.c.id)).all()
    shelf = readable(connection, {row.document_id for row in rows}, audience)
    return {
        row.passage_id: section_name(shelf[row.document_id].title, [row.heading])
        for row in rows
        if row.document_id in shelf
    }
