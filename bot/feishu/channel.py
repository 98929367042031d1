"""Feishu as a `Channel`."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from agent.wording import say
from bot.channels.posting import post_parts
from bot.feishu.api import FeishuApi, Json, RefusalError
from bot.feishu.cards import render
from bot.feishu.connection import LongConnection
from bot.feishu.messages import FILTERED, NO_REPLIES, Messages, mark_for
from bot.feishu.names import message_id_in, own_id, user_name
from bot.feishu.tenant import Tenant
from bot.turns.message import ChannelError, Letter, Message, Place
from index.access import Audience

log = logging.getLogger(__name__)

SECONDS_BETWEEN_PARTS = 0.2  # a chat takes five messages a second


class FeishuChannel:
    def __init__(self, api: FeishuApi, tenant: Tenant, connection: LongConnection) -> None:
        self._api = api
        self._tenant = tenant
        self._connection = connection
        self._messages = Messages(api)

    async def is_employee(self, user: str) -> bool:
        return await self._tenant.is_employee(own_id(user))

    async def is_shared_outside(self, place: Place) -> bool:
        return (await self._tenant.chat(own_id(place.conversation or ""))).get("external") is not False

    async def is_public(self, place: Place) -> bool:
        return (await self._tenant.chat(own_id(place.conversation or ""))).get("chat_type") == "public"

    async def members_of(self, place: Place) -> Collection[str]:
        return {user_name(member) for member in await self._tenant.members_of(own_id(place.conversation or ""))}

    async def guests_in(self, place: Place) -> Sequence[str]:
        return await self._tenant.guests_in(own_id(place.conversation or ""))

    async def groups_of(self, user: str) -> Audience:
        return await self._tenant.groups_of(own_id(user))

    async def name_of(self, name: str) -> str:
        id_ = own_id(name)
        found = await (self._tenant.chat(id_) if id_.startswith("oc_") else self._tenant.person(id_))
        return str(found.get("name") or id_)

    async def directory(self) -> Mapping[str, str]:
        return await self._tenant.directory()

    async def show_working(self, message: Message, status: str) -> None:
        """A bot has no status line in Feishu, so it reacts."""
        if (asked := message_id_in(message.request_id)) and not message.follows:
            await self._api.post(f"im/v1/messages/{asked}/reactions", reaction_type={"emoji_type": "OnIt"})

    async def post(self, letter: Letter, *, maybe_posted: bool) -> Sequence[str]:
        chat = letter.place.conversation
        cards = _cards(letter)
        marks = [mark_for(letter.request_id, letter.user, chat, number) for number in range(len(cards))]
        posted = await self._messages.find(marks, chat, _replied_to(letter)) if maybe_posted and chat else {}

        async def post_part(number: int) -> str:
            try:
                sent = await self._send(letter, cards[number], marks[number])
            except RefusalError as error:
                if error.code not in FILTERED or letter.is_notice or letter.about:  # its sender has to learn of that
                    raise
                log.warning("Feishu's content filter refused %s (%s).", letter.request_id, error)
                word = replace(letter.reply, body=say("feishu_filtered", letter.reply.language), options=())
                sent = await self._send(letter, _cards(replace(letter, reply=word))[0], marks[number])
                if not message_id_in(letter.request_id):  # whoever clicked knows why, but only a turn is settled so
                    raise
            return await self._keep_earliest(sent, marks[number]) if maybe_posted and not chat else sent["message_id"]

        return await post_parts(len(cards), posted, post_part, SECONDS_BETWEEN_PARTS)

    async def retract(self, receipt: str) -> None:
        await self._messages.recall(receipt)

    async def probe(self) -> Mapping[str, str | None]:
        faults = {"token": None, "socket": None if self._connection.connected else "there is no connection to Feishu"}
        try:
            await self._api.renew_token()  # the one in hand would outlast a secret that was reset
            await self._api.get("bot/v3/info")
        except ChannelError as error:
            if error.retry_after is None:
                faults["token"] = str(error)
        return faults

    async def _send(self, letter: Letter, card: Json, mark: str) -> Json:
        place = letter.place
        if question := _replied_to(letter):
            try:
                return await self._messages.reply(question, card, mark, in_thread=not place.private)
            except RefusalError as error:
                if error.code not in NO_REPLIES or not place.private:  # from a group, the outbox goes to the asker
                    raise
        return await self._messages.send(place.conversation or letter.user or "", card, mark)

    async def _keep_earliest(self, sent: Json, mark: str) -> str:
        """Only sending tells which chat is a user's, so there an earlier copy can only be looked for afterwards."""
        earliest = (await self._messages.find([mark], sent["chat_id"])).get(0) or str(sent["message_id"])
        if earliest != sent["message_id"]:
            await self._messages.recall(sent["message_id"])
        return earliest


def _cards(letter: Letter) -> list[Json]:
    return render(letter.reply, letter.request_id, letter.buttons, "direct" if letter.place.private else "shared")


def _replied_to(letter: Letter) -> str | None:
    """In a group the thread's first message. In a direct chat the question itself, which the reply then quotes."""
    place = letter.place
    return (message_id_in(letter.request_id) or place.thread) if place.private and place.thread else place.thread
