"""Hands Feishu's events to the bot, and shows the response to a click to the one who clicked."""

import time
from collections.abc import Collection

from agent.reply import Reply
from agent.wording import Language, language_of, say
from bot.channels.layout import has_link
from bot.channels.patience import responding
from bot.channels.reception import Reception
from bot.feishu import views
from bot.feishu.api import FeishuApi, Json
from bot.feishu.events import after_command, read_event
from bot.feishu.messages import Messages, mark_for
from bot.feishu.names import NAME, own_id, user_name
from bot.feishu.tenant import Tenant
from bot.turns.interactions import Click, Dialog, Interactions, Response
from bot.turns.message import Letter, Place
from bot.turns.queue import Turns
from index.storable import storable

HOME_COMMANDS = ("home", "主页", "首页")
COMMAND_SECONDS = 600  # commands are not stored, so an older one may be a repeated delivery, and is not run
TOAST_CHARACTERS = 160  # it shows for a moment only


class FeishuApp:
    def __init__(
        self, api: FeishuApi, tenant: Tenant, turns: Turns, interactions: Interactions, help_channels: Collection[str]
    ) -> None:
        self._tenant = tenant
        self._outbox = turns.outbox
        self._interactions = interactions
        self._help_channels = help_channels
        self._reception = Reception(NAME, turns, interactions)
        self._messages = Messages(api)

    async def handle(self, body: Json) -> Json | None:
        """Returns once the event is stored, with what a click is answered with."""
        kind = body.get("header", {}).get("event_type")
        if kind == "card.action.trigger":
            return await self._on_click(body["header"]["event_id"], body["event"])
        if kind == "im.message.receive_v1":
            await self._on_message(body)
        return None

    async def _on_message(self, body: Json) -> None:
        if not (heard := read_event(body, await self._tenant.bot_id(), self._help_channels)):
            return
        message, user = heard.message, heard.message.user or ""
        if message.place.external and message.place.private:
            self._tenant.note_stranger(own_id(user))
        if (text := after_command(message.text)) is None:
            await self._reception.hear(message, heard.addressed)
            return
        is_home = text.casefold() in HOME_COMMANDS
        if not is_home and await self._reception.ask_privately(message.request_id, user, text):
            return
        if time.time() - int(body["event"]["message"]["create_time"]) / 1000 > COMMAND_SECONDS:
            return
        if is_home:
            card = await self._home(user, language_of(text))
        else:
            response = await self._interactions.command(user, Place(NAME), text)
            card = views.view(response or say("feishu_done", language_of(text)))
        await self._show(user, card, message.request_id)

    async def _on_click(self, event_id: str, event: Json) -> Json | None:
        user, button = user_name(event["operator"]["open_id"]), event["action"].get("value") or {}
        language: Language = "zh" if button.get("language") == "zh" else "en"
        typed = views.submitted_fields(event["action"].get("form_value") or {})
        fields = {name: storable(text) for name, text in typed.items()}
        click = Click(user, Place(NAME), button.get("action", ""), button.get("value", ""), fields)
        response = await self._reception.press(click, int(button.get("number", 0)), language)
        surface = button.get("on")
        if surface == "dialog":  # what comes of it takes its place, so it is not submitted twice
            return _replacement(views.view(response or say("feishu_done", language)))
        answer = await self._respond(user, response, event_id, is_shared=surface == "shared")
        if surface == "home" and not isinstance(response, Dialog):  # the page itself shows what the click did
            answer |= _replacement(await self._home(user, language))
        return answer

    async def _respond(self, user: str, response: Response, event_id: str, *, is_shared: bool) -> Json:
        if not response:
            return {}
        if isinstance(response, str) and len(response) <= TOAST_CHARACTERS and not has_link(response):
            return _toast(response)
        language = views.language_in(response)
        if isinstance(response, Dialog) and response.document_ids:
            await self._outbox.send(_as_letter(response, user, event_id))
        elif not await self._show(user, views.view(response), event_id):
            return _toast(response if isinstance(response, str) else say("feishu_not_shown", language))
        return _toast(say("answered_privately", language)) if is_shared else {}

    async def _home(self, user: str, language: Language) -> Json:
        return views.view(await self._interactions.home(user, Place(NAME)) or say("empty_message", language), "home")

    async def _show(self, user: str, card: Json, cause: str) -> bool:
        async with responding():
            await self._messages.send(user, card, mark_for(cause))
            return True
        return False


def _as_letter(dialog: Dialog, user: str, event_id: str) -> Letter:
    """A document's text stays in the chat, so it goes the way that a withdrawal can follow."""
    reply = Reply("chat", dialog.language, dialog.text, document_ids=dialog.document_ids, grounds=dialog.document_ids)
    return Letter(f"dialog-{event_id}", user, Place(NAME), reply, (dialog.submit,) if dialog.submit else ())


def _toast(text: str) -> Json:
    return {"toast": {"type": "info", "content": text}}


def _replacement(card: Json) -> Json:
    return {"card": {"type": "raw", "data": card}}
