"""Operators grant roles. They cannot make a link for someone else, which would let them read as that person."""

from aiohttp import web

from bot.web import roles
from bot.web.visit import Visit, see_other


async def show(visit: Visit, fault: str = "") -> web.Response:
    grants, people = await visit.footnote.store.run(roles.grants), await visit.names.directory()
    return await visit.page("people.html", 400 if fault else 200, grants=grants, people=people, fault=fault)


async def grant(visit: Visit) -> web.Response:
    people = await visit.names.directory()
    user, role = people.find(visit.text("person")), roles.BY_WORD.get(visit.text("role"))
    if not user or not roles.is_person(user) or role is None:
        return await show(visit, visit.say("not_a_person", name=visit.text("person")))
    if user == visit.user:
        return await show(visit, visit.say("own_role"))
    if role > roles.Role.EMPLOYEE:
        named = {"person": people.called(user), "role": visit.say(f"role_{role.word}")}
        if question := await visit.ask_first("grant", "/people", **named, rights=visit.say(f"rights_{role.word}")):
            return question
    await visit.footnote.store.run(roles.grant, user, role, visit.user)
    return see_other("/people?done=saved")
