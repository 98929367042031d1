"""Clicks, commands and the home page. Features register handlers here, and channels only translate."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.wording import Language, language_of, say
from bot.coordination.store import Store
from bot.turns import inbox
from bot.turns.access import Access
from bot.turns.message import Button, Place

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Click:
    """A press of a button, a submitted dialog, a command, or a visit to the home page."""

    user: str
    place: Place
    action: str
    value: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)  # of a dialog
    language: Language = "en"  # filled in before a handler is called


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # values and labels; without any, it takes text of up to 3,000 characters
    optional: bool = False


@dataclass(frozen=True)
class Dialog:
    title: str  # Slack shows 24 characters of it, and of the submit button's label
    text: str
    language: Language
    fields: tuple[Field, ...] = ()
    submit: Button | None = None
    document_ids: tuple[int, ...] = ()  # whose text it shows; where a dialog is a message, withdrawal takes it back


@dataclass(frozen=True)
class Section:
    text: str
    buttons: tuple[Button, ...] = ()
    title: str = ""


# Only the one who clicked sees it, and it may get lost. Whatever must arrive goes through the outbox.
Response = str | Dialog | tuple[Section, ...] | None
Handler = Callable[[Click], Awaitable[Response]]


class Interactions:
    """A handler has about two seconds, stores what it does before it returns, and may get the same click twice."""

    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._access = access
        self._handlers: dict[str, Handler] = {}
        self._commands: dict[str, str] = {}
        self._harmless: set[str] = set()
        self._home: list[Callable[[Click], Awaitable[Sequence[Section]]]] = []

    def on(self, action: str, handler: Handler, *, commands: Sequence[str] = (), while_paused: bool = False) -> None:
        """`commands` are the words, in either language, that call it after `/footnote`.

        Only an action that shows no document may work `while_paused` after a leak.
        """
        if while_paused:
            self._harmless.add(action)
        self._handlers[action] = handler
        self._commands |= dict.fromkeys(commands, action)

    def on_home(self, part: Callable[[Click], Awaitable[Sequence[Section]]]) -> None:
        self._home.append(part)

    async def click(self, click: Click, language: Language | None = None) -> Response:
        click = await self._with_language(click, language)
        if not await self._access.is_admitted(click.user):
            return say("employees_only", click.language)
        if (
            self._access.is_paused and not click.fields and click.action not in self._harmless
        ):  # nobody's typing is lost
            return say("answering_paused", click.language)
        if handler := self._handlers.get(click.action):
            return await handler(click)
        return say("button_outdated", click.language)

    def command_in(self, text: str) -> str | None:
        """The action that the text after `/footnote` names. Anything else is a question."""
        return self._commands.get(" ".join(text.casefold().split()).strip(".?!。？！") or "help")

    async def command(self, user: str, place: Place, text: str) -> Response:
        return await self.click(Click(user, place, self.command_in(text) or ""), language_of(text) if text else None)

    async def home(self, user: str, place: Place) -> tuple[Section, ...]:
        click = await self._with_language(Click(user, place, "home"), None)
        if not await self._access.is_admitted(user):
            return (Section(say("employees_only", click.language)),)
        if self._access.is_paused:
            return (Section(say("answering_paused", click.language)),)
        return tuple([section for part in self._home for section in await part(click)])

    async def _with_language(self, click: Click, language: Language | None) -> Click:
        return replace(click, language=language or await self._store.run(inbox.language_of_user, click.user) or "en")
