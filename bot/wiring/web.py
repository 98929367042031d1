"""The web pages, and the links that lead to them."""

import asyncio
from contextlib import AsyncExitStack

from bot.footnote import Footnote
from bot.settings.fields import Settings, wrong
from bot.setup_error import SetupError
from bot.web import invitations
from bot.web.links import SourceLinks, address_of
from bot.web.server import PAGES
from bot.web.site import Site


async def attach(footnote: Footnote, settings: Settings, stack: AsyncExitStack) -> None:
    if url := settings.public_url:
        if url.path not in (None, "/") or url.query or url.fragment or url.username:
            raise SetupError(wrong("public_url", "it has more than a host and a port, as in https://ask.example.com"))
        footnote.turns.extensions.append(SourceLinks(address_of(settings)))
    inviting = invitations.Invitations(footnote, settings)
    footnote.turns.extensions.insert(0, inviting)
    footnote.interactions.on(invitations.ACTION, inviting.on_command, commands=invitations.COMMANDS, while_paused=True)
    footnote.loops.append(invitations.Greeting(footnote.store, address_of(settings)))
    deployment = (await asyncio.to_thread(footnote.library.catalog.state)).id
    footnote.handlers[PAGES] = Site(footnote, settings, deployment).handle
