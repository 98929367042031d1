"""One request for a page: who is asking, what they sent, and how to answer."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from aiohttp import web
from multidict import MultiDict

from agent.wording import Language, say
from bot.footnote import Footnote
from bot.hr.clicks import number_in
from bot.settings.fields import Settings
from bot.web import sessions
from bot.web.cookies import Cookies
from bot.web.directory import Names
from bot.web.display import rendering
from bot.web.roles import Role
from index.access import EVERYONE, Audience
from index.storable import storable


class PageError(Exception):
    """Ends the request with a page that says why. `key` names its wording."""

    def __init__(self, status: int, key: str, **values: object) -> None:
        super().__init__(key)
        self.status, self.key, self.values = status, key, values


@dataclass
class Visit:
    footnote: Footnote
    settings: Settings
    names: Names
    request: web.Request
    cookies: Cookies
    language: Language
    # The site fills these in, as far as the request gets.
    route: Mapping[str, str] = field(default_factory=dict)
    user: str = ""
    name: str = ""
    role: Role = Role.NONE
    audience: Audience = EVERYONE
    form: MultiDict[object] = field(default_factory=MultiDict)

    def say(self, key: str, /, **values: object) -> str:
        return say(f"web_{key}", self.language, **values)

    def text(self, name: str) -> str:
        """A field of the form that was posted, or else of the query."""
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        given = (self.form if self.request.method == "POST" else self.request.query).getall(name, [])
        return [storable(value).replace("\r\n", "\n").strip() for value in given if isinstance(value, str)]

    def number(self, name: str) -> int:
        return number_in(self.text(name))

    def here_in(self, language: Language) -> str:
        """This page's address in another language. What a form led to may have none of its own."""
        url = self.request.rel_url
        if self.request.method == "POST" and not url.path.startswith("/chat/"):
            return f"/?language={language}"
        return f"?{url.update_query(language=language).raw_query_string}"

    @property
    def form_token(self) -> str:
        return sessions.form_token(self.cookies.get("session"))

    @property
    def sent_fields(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.form.items() if isinstance(value, str)]

    async def page(self, template: str, status: int = 200, /, **values: object) -> web.Response:
        html = await asyncio.to_thread(rendering.render, template, self, values)
        return web.Response(
            body=html.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
        )

    async def ask_first(self, key: str, back: str, **values: object) -> web.Response | None:
        """A page that sends the same form again once they agree. None if they have."""
        if self.text("confirmed") == key:
            return None
        return await self.page("confirm.html", key=key, back=back, values=values)


def see_other(path: str) -> web.Response:
    return web.Response(status=303, headers={"Location": path})
