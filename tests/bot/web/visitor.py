"""Someone at the pages, without a browser: it keeps cookies and sends forms."""

import re
import secrets
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from types import SimpleNamespace

import aiohttp
from bs4 import BeautifulSoup

from bot.web import roles, sessions
from bot.web.server import WebServer
from index.ingestion import editing
from tests.deployment import KEYWORDS_ONLY, deployed, indexed
from tests.servers import free_port

API_TOKEN = "a-token-for-the-tests"


@dataclass
class Page:
    status: int
    path: str
    headers: dict
    body: bytes

    @property
    def html(self):
        return BeautifulSoup(self.body, "lxml")

    @property
    def text(self):
        return " ".join(self.html.get_text().split())

    def form(self, label):
        """The address and hidden fields of the last form with that button."""
        form = [button for button in self.html("button") if button.text == label][-1].find_parent("form")
        return form["action"].partition("#")[0], [(f["name"], f["value"]) for f in form("input", type="hidden")]


class Visitor:
    def __init__(self, session):
        self.session, self.token = session, ""

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, **fields):
        """A list is several fields of one name, and a tuple a file's name and bytes."""
        form = aiohttp.FormData(quote_fields=False)
        for name, value in ({"form_token": self.token} | fields).items():
            if isinstance(value, tuple):
                form.add_field(name, value[1], filename=value[0])
            else:
                form.add_fields(*((name, each) for each in (value if isinstance(value, list) else [value])))
        return await self.request("POST", path, data=form)

    async def press(self, page, label, **typed):
        address, hidden = page.form(label)
        return await self.request("POST", address, data=[*hidden, *typed.items()])

    async def ask(self, question, page=None):
        address = page.path if page else f"/chat/{secrets.token_hex(8)}"
        return await self.post(address, question=question, form_id=secrets.token_hex(8))

    async def sign_in(self, link):
        return await self.press(await self.get(re.search(r"/sign-in\?token=\w+", link)[0]), "Sign in")

    async def request(self, method, path, **options):
        async with self.session.request(method, path, **options) as response:
            page = Page(response.status, response.url.path, response.headers, await response.read())
        if found := re.search(rb'name="form_token" value="(\w+)"', page.body):
            self.token = found[1].decode()
        return page


@asynccontextmanager
async def served(folder, files, slack=None, **settings):
    """A whole Footnote with its pages on a loopback port. Its models are off unless the settings name some."""
    port, opened = settings.pop("PORT", None) or free_port(), []
    address = f"http://127.0.0.1:{port}"
    async with (
        deployed(folder, files, slack, **{**KEYWORDS_ONLY, "PORT": port, **settings}) as footnote,
        aclosing(WebServer(API_TOKEN, "local-secret")) as server,
    ):
        await server.start("127.0.0.1", port)
        server.hand_requests_to(footnote)

        def stranger():
            opened.append(aiohttp.ClientSession(address, cookie_jar=aiohttp.CookieJar(unsafe=True)))
            return Visitor(opened[-1])

        async def link_for(user, role=None):
            if role:
                await footnote.store.run(roles.grant, user, roles.BY_WORD[role], "test")
            return await footnote.store.run(sessions.new_link, address, user)

        async def visitor(user, role=None):
            await (someone := stranger()).sign_in(await link_for(user, role))
            return someone

        try:
            yield SimpleNamespace(
                footnote=footnote,
                slack=slack,
                docs=folder / "docs",
                address=address,
                stranger=stranger,
                link_for=link_for,
                visitor=visitor,
                id_of=lambda path: editing.find(footnote.engine, path)[0],
                settled=lambda: indexed(footnote),
            )
        finally:
            for session in opened:
                await session.close()
