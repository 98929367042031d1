"""The browser as a channel. Like the others it only translates: forms to messages and clicks, replies to HTML."""

import asyncio
import hashlib
import re
import secrets
from dataclasses import dataclass, replace

from aiohttp import web

from agent.question import MAX_QUESTION_CHARACTERS
from agent.reply import Citation, Reply
from bot.turns.interactions import Click, Dialog, Response, Section
from bot.turns.message import Button, Message, Place, Turn
from bot.web import conversations
from bot.web.conversations import CHANNEL
from bot.web.display.rendering import web_address
from bot.web.links import address_of, source_path
from bot.web.visit import PageError, Visit, see_other

MOST_FIELD_CHARACTERS = 3000
_FIELD = "field."  # begins the name of a dialog's field in its form
_SOURCE_NUMBER = re.compile(r"(\[\d{1,3}\])")


@dataclass(frozen=True)
class Exchange:
    request_id: str
    question: str
    reply: Reply | None = None  # None while it is being answered
    buttons: tuple[Button, ...] = ()
    links: tuple[str | None, ...] = ()  # one for each citation

    @property
    def pieces(self) -> list[tuple[str, str | None]]:
        """The reply's body, with a link for each source's number."""
        links = {f"[{number}]": link for number, link in enumerate(self.links, 1)}
        return [(piece, links.get(piece)) for piece in _SOURCE_NUMBER.split(self.reply.body if self.reply else "")]


async def show(visit: Visit, response: Response = None) -> web.Response:
    engine, conversation = visit.footnote.engine, visit.route.get("conversation") or secrets.token_hex(8)
    turns = await asyncio.to_thread(conversations.turns_in, engine, visit.user, conversation)
    return await visit.page(
        "chat.html",
        conversation=conversation,
        recent=await asyncio.to_thread(conversations.recent, engine, visit.user),
        exchanges=[await _exchange(visit, turn) for turn in turns],
        form_id=secrets.token_hex(8),
        most_characters=MAX_QUESTION_CHARACTERS,
        **_shown(response),
    )


async def send(visit: Visit) -> web.Response:
    """A question, one of a reply's options, or a press of one of its buttons."""
    footnote, place, text = visit.footnote, Place(CHANNEL, visit.route["conversation"]), visit.text("question")
    if visit.text("action"):
        return await _open_section(visit) or await show(visit, await _click(visit, place))
    if option := visit.text("option"):
        number = visit.number("option")
        message = await footnote.turns.picked(
            CHANNEL, visit.user, visit.text("turn"), number if option == str(number) else -1
        )
        if not message:
            raise PageError(404, "option_outdated")
    elif text and footnote.interactions.command_in(text):
        return await show(visit, await footnote.interactions.command(visit.user, place, text))
    else:
        # A form that is sent twice is answered once, unless its question was changed in between.
        request_id = hashlib.sha256(f"{place} {visit.text('form_id')} {text}".encode()).hexdigest()[:16]
        message = Message(request_id, visit.user, place, text[: MAX_QUESTION_CHARACTERS + 1])
    await footnote.turns.ask(message)
    return see_other(f"/chat/{message.place.conversation}#turn-{message.request_id}")


async def show_home(visit: Visit) -> web.Response:
    """What a chat service shows on the bot's home tab."""
    if opened := await _open_section(visit):
        return opened
    response = await _click(visit, Place(CHANNEL)) if visit.form else None
    home = await visit.footnote.interactions.home(visit.user, Place(CHANNEL))
    return await visit.page("home.html", home=home, **_shown(response))


async def _click(visit: Visit, place: Place) -> Response:
    names = (name for name in visit.form if name.startswith(_FIELD))
    fields = {name.removeprefix(_FIELD): visit.text(name) for name in names}
    if any(len(value) > MOST_FIELD_CHARACTERS for value in fields.values()):
        raise PageError(400, "field_too_long", limit=MOST_FIELD_CHARACTERS)
    click = Click(visit.user, place, visit.text("action"), visit.text("value"), fields)
    return await visit.footnote.interactions.click(click, visit.language)


async def _open_section(visit: Visit) -> web.Response | None:
    """Where a chat service shows the section in a dialog, the browser has the source view."""
    if visit.text("action") != "section":
        return None
    passage_id, library = visit.number("value"), visit.footnote.library
    found = await asyncio.to_thread(library.catalog.locate, passage_id)
    if not found or not await library.may_read([found[0]], visit.audience):
        raise PageError(404, "no_such_document")
    return see_other(source_path(Citation("", "", "", document_id=found[0], passage_id=passage_id)))


def _shown(response: Response) -> dict[str, object]:
    if isinstance(response, Dialog):
        return {"dialog": response, "sections": ()}
    return {"dialog": None, "sections": (Section(response),) if isinstance(response, str) else response or ()}


async def _exchange(visit: Visit, turn: Turn) -> Exchange:
    exchange = Exchange(turn.message.request_id, turn.message.text)
    if not turn.result:
        return exchange
    reply = await visit.footnote.access.checked(turn.result.reply, visit.user, turn.message.place)
    buttons = turn.result.buttons if reply is turn.result.reply else ()
    return replace(exchange, reply=reply, buttons=buttons, links=tuple(_link(visit, c) for c in reply.citations))


def _link(visit: Visit, citation: Citation) -> str | None:
    own = web_address(citation.url)
    if citation.document_id and (not own or own.startswith(f"{address_of(visit.settings)}/source/")):
        return source_path(citation)
    return own
