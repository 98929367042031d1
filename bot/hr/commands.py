"""What people can see and decide about themselves, by `/footnote` or on the home page."""

from sqlalchemy import Connection

from agent.agent import Agent
from agent.wording import say
from bot.hr.desk import Desk
from bot.hr.notices.following import is_muted
from bot.hr.tables import muted
from bot.people import keeping
from bot.people.own_memory import PersonalMemory
from bot.turns.interactions import Click, Dialog, Response, Section
from bot.turns.message import Button
from index.catalog.database import upsert

_CONFIRMED = "confirmed"


class Commands:
    def __init__(self, desk: Desk, agent: Agent) -> None:
        self._desk = desk
        self._agent = agent

    async def help(self, click: Click) -> Response:
        return say("hr_welcome", click.language) + "\n\n" + say("hr_help", click.language)

    async def welcome(self, click: Click) -> list[Section]:
        return [
            Section(say("hr_welcome", click.language) + "\n" + say("hr_see_help", click.language), title="Footnote")
        ]

    async def memory(self, click: Click) -> tuple[Section, ...]:
        desk, language = self._desk, click.language
        remembered = await PersonalMemory(desk.store, desk.access, click.user).read()
        kinds = (("hr_memory_preferences", remembered.preferences), ("hr_memory_topics", remembered.topics))
        lines = [say(key, language, items=say("list_separator", language).join(items)) for key, items in kinds if items]
        lines = [
            *(lines or [say("hr_memory_none", language)]),
            say("hr_memory_kept", language, days=desk.settings.retention_days),
        ]
        buttons = (Button(say("hr_erase", language), "erase_memory"), Button(say("hr_forget", language), "forget"))
        return (Section("\n".join(lines), buttons, say("hr_memory", language)),)

    async def erase_memory(self, click: Click) -> Response:
        await PersonalMemory(self._desk.store, self._desk.access, click.user).erase()
        self._agent.forget(click.user)
        return say("hr_erased", click.language)

    async def forget(self, click: Click) -> Response:
        language = click.language
        if click.value != _CONFIRMED:
            confirm = Button(say("hr_forget", language), "forget", _CONFIRMED)
            return Dialog(say("hr_forget", language), say("hr_forget_sure", language), language, submit=confirm)
        await self._desk.store.run(keeping.forget, click.user)
        self._agent.forget(click.user)
        return say("hr_forgotten", language)

    async def mute(self, click: Click) -> Response:
        await self._desk.store.run(_set_muted, click.user, True)
        return (_notices(click, are_off=True),)

    async def unmute(self, click: Click) -> Response:
        await self._desk.store.run(_set_muted, click.user, False)
        return (_notices(click, are_off=False),)

    async def notices(self, click: Click) -> list[Section]:
        return [_notices(click, await self._desk.store.run(is_muted, click.user))]


def _notices(click: Click, are_off: bool) -> Section:
    text, label, action = ("hr_notices_off", "hr_start", "unmute") if are_off else ("hr_notices_on", "hr_stop", "mute")
    return Section(say(text, click.language), (Button(say(label, click.language), action),))


def _set_muted(connection: Connection, user: str, wanted: bool) -> None:
    if wanted:
        connection.execute(upsert(connection.engine, muted).on_conflict_do_nothing(), {"user": user})
    else:
        connection.execute(muted.delete().where(muted.c.user == user))
