"""The door to every page: the session, the role, the form's token and the headers."""

import hmac
import logging
import uuid

from aiohttp import web
from aiohttp.http import HttpProcessingError
from multidict import MultiDict
from sqlalchemy import exc

from agent.wording import LANGUAGES, Language
from bot.footnote import Footnote
from bot.settings.fields import Settings
from bot.turns.message import ChannelError
from bot.web import roles, sessions
from bot.web.cookies import Cookies
from bot.web.directory import Names
from bot.web.display import rendering
from bot.web.roles import Role
from bot.web.routes import Route, find_route
from bot.web.visit import PageError, Visit, see_other

log = logging.getLogger(__name__)

_YEAR_SECONDS, _WANTED_SECONDS = 365 * 24 * 3600, 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, footnote: Footnote, settings: Settings, deployment: str) -> None:
        self._footnote = footnote
        self._settings = settings
        self._names = Names(footnote)
        self._deployment = deployment
        self._is_secure = settings.public_url is not None and settings.public_url.scheme == "https"

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if (name := request.path.removeprefix("/static/")) in rendering.STATIC_TYPES:
            lasting = _HEADERS | {"Cache-Control": f"max-age={_YEAR_SECONDS}, immutable"}  # its address has its hash
            kind = rendering.STATIC_TYPES[name]
            return web.Response(body=rendering.static_file(name), content_type=kind, charset="utf-8", headers=lasting)
        cookies = Cookies(request, self._deployment, self._is_secure)
        visit = Visit(self._footnote, self._settings, self._names, request, cookies, self._language(request, cookies))
        try:
            response = await self._serve(visit)
        except PageError as error:
            response = await _error_page(visit, error)
        except ChannelError as error:
            log.warning("Cannot tell who may open a page: %s", error)
            response = await _error_page(visit, PageError(503, "chat_service_down"))
        except (exc.OperationalError, exc.TimeoutError) as error:
            log.warning("Could not serve %r: the database failed (%s).", request.path, getattr(error, "orig", error))
            response = await _error_page(visit, PageError(503, "database_down"))
        except Exception:
            log.exception("Could not serve %r (%s).", request.path, reference := uuid.uuid4().hex[:12])
            response = await _error_page(visit, PageError(500, "failed", reference=reference))
        response.headers.update(_HEADERS)
        cookies.send_with(response)
        return response

    async def _serve(self, visit: Visit) -> web.StreamResponse:
        request = visit.request
        found = find_route("GET" if request.method == "HEAD" else request.method, request.path)
        if not found or found[0].role > Role.NONE:
            await _identify(visit)
        if not found:
            raise PageError(404, "not_found")
        route, visit.route = found
        if route.role > Role.NONE and not visit.user:
            if route.method == "GET":
                visit.cookies.set("wanted", request.raw_path, _WANTED_SECONDS)
            return see_other("/sign-in")
        if visit.role < route.role:
            raise PageError(403, "role_needed", role=visit.say(f"role_{route.role.word}"))
        if self._footnote.access.is_paused and not route.is_open_while_paused:
            raise PageError(503, "paused")
        if route.method == "POST":
            await _read_form(visit, route)
        return await route.handler(visit)

    def _language(self, request: web.Request, cookies: Cookies) -> Language:
        if (chosen := request.query.get("language", "")) in LANGUAGES:
            cookies.set("language", chosen, _YEAR_SECONDS)
        accepted = (tag.strip()[:2].lower() for tag in request.headers.get("Accept-Language", "").split(","))
        wishes = (cookies.get("language"), *accepted)
        return next((known for wish in wishes for known in LANGUAGES if known == wish), self._settings.language)


async def _identify(visit: Visit) -> None:
    """Anew on each request, so that a session does not outlast a role, or a place in the company."""
    footnote = visit.footnote
    if not (user := await footnote.store.run(sessions.user_of, visit.cookies.get("session"))):
        return
    role = await footnote.store.run(roles.role_of, user, footnote.channels)
    if role is Role.NONE or not await footnote.access.is_admitted(user):
        raise PageError(403, "no_role")
    visit.audience = await footnote.access.own_audience(user)
    visit.user, visit.role, visit.name = user, role, await visit.names.of(user)


async def _read_form(visit: Visit, route: Route) -> None:
    request, too_large = visit.request, PageError(413, "too_large", megabytes=route.most_bytes >> 20)
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        raise PageError(403, "form_outdated")
    if (request.content_length or 0) > route.most_bytes:
        raise too_large
    try:
        visit.form = MultiDict(await request.clone(client_max_size=route.most_bytes).post())
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ValueError, LookupError, RuntimeError, AssertionError, HttpProcessingError, web.HTTPClientError):
        raise PageError(400, "form_unreadable") from None
    is_ours = hmac.compare_digest(visit.text("form_token").encode(), visit.form_token.encode())
    if not visit.cookies.get("session") or not is_ours:
        raise PageError(403, "form_outdated")


async def _error_page(visit: Visit, error: PageError) -> web.Response:
    return await visit.page("error.html", error.status, code=error.status, cause=visit.say(error.key, **error.values))
