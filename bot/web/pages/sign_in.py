"""Signing in and out."""

import re

from aiohttp import web

from bot.web import sessions
from bot.web.visit import Visit, see_other

_OWN_PAGE = re.compile(r"/(?!/)[\w/.?&=%+~-]*", re.ASCII)


async def show(visit: Visit) -> web.Response:
    """Opening a link spends nothing, as chat services and mail scanners fetch links by themselves."""
    token = visit.text("token")
    user = await visit.footnote.store.run(sessions.invited, token) if token else None
    if not user:
        return await visit.page("sign_in.html", 410 if token else 200, token=token, invited=None)
    if not visit.cookies.get("session"):  # it signs nobody in, and gives the form its token
        visit.cookies.set("session", sessions.new_token(), sessions.LINK_MINUTES * 60)
    return await visit.page("sign_in.html", token=token, invited=await visit.names.of(user))


async def spend_link(visit: Visit) -> web.Response:
    if not (session := await visit.footnote.store.run(sessions.sign_in, visit.text("token"))):
        return await show(visit)
    wanted = visit.cookies.get("wanted")
    visit.cookies.set("session", session, sessions.SESSION_SECONDS)
    visit.cookies.drop("wanted")
    if not _OWN_PAGE.fullmatch(wanted):
        return see_other("/")
    return see_other(f"{wanted}#quoted" if wanted.startswith("/source/") else wanted)


async def sign_out(visit: Visit) -> web.Response:
    await visit.footnote.store.run(sessions.sign_out, visit.user)
    visit.cookies.drop("session")
    return see_other("/sign-in")
