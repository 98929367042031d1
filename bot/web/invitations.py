"""Hands out sign-in links: to whoever asks the bot for one, and to the operator of a new deployment."""

import logging
import uuid

from agent.reply import Reply
from agent.wording import Language, language_of, say
from bot.coordination.store import Store
from bot.footnote import Footnote
from bot.settings.fields import Settings
from bot.turns.extension import Extension
from bot.turns.interactions import Click
from bot.turns.message import ChannelError, Letter, Place, Result, Turn
from bot.web import roles, sessions
from bot.web.links import address_of, operator_link
from bot.web.roles import Role

log = logging.getLogger(__name__)

ACTION = "sign_in"
COMMANDS = ("sign in", "sign-in", "signin", "log in", "login", "登录")


class Invitations(Extension):
    def __init__(self, footnote: Footnote, settings: Settings) -> None:
        self._footnote = footnote
        self._settings = settings

    async def instead(self, turn: Turn) -> Result | None:
        message = turn.message
        if not message.user or message.overheard or self._footnote.interactions.command_in(message.text) != ACTION:
            return None
        language = language_of(message.text)
        return Result("chat", Reply("chat", language, await self._send(message.user, message.place, language)))

    async def on_command(self, click: Click) -> str:
        return await self._send(click.user, click.place, click.language)

    async def _send(self, user: str, place: Place, language: Language) -> str:
        """Returns what to tell them. The link is posted past the outbox, so that it is never stored."""
        footnote = self._footnote
        # Only the person's own chat service shows who is asking: the API's token can speak for anyone.
        if not (channel := footnote.channels.get(place.channel)) or not user.startswith(f"{place.channel}:"):
            return say("web_link_only_in_chat", language)
        if await footnote.store.run(roles.role_of, user, footnote.channels) is Role.NONE:
            return say("web_no_role", language)
        link = await footnote.store.run(sessions.new_link, address_of(self._settings), user)
        body = say("web_link", language, link=link, minutes=sessions.LINK_MINUTES)
        if not self._settings.public_url:
            body += f"\n\n{say('web_link_is_local', language)}"
        letter = Letter(uuid.uuid4().hex, user, Place(place.channel), Reply("chat", language, body))
        try:
            await channel.post(letter, maybe_posted=False)
        except ChannelError as error:
            log.warning("A sign-in link could not be sent: %s", error)
            return say("web_link_not_sent", language)
        return say("web_link_sent", language)


class Greeting:
    """Prints the operator's link until an operator has signed in. It goes to standard output, and not to the log."""

    def __init__(self, store: Store, address: str) -> None:
        self._store = store
        self._address = address

    async def __call__(self) -> None:
        if not await self._store.run(roles.has_operator_signed_in):
            link = await self._store.run(operator_link, self._address)
            validity = f"It works once, for {sessions.LINK_MINUTES} minutes; `footnote sign-in` makes another."
            print(f"Open the web pages as the operator: {link}\n{validity}", flush=True)
