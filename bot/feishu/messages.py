"""Sends, finds and recalls the bot's cards."""

import hashlib
import logging
from collections.abc import Sequence

from agent.wording import LANGUAGES, say
from bot.feishu import cards
from bot.feishu.api import FeishuApi, Json, RefusalError, to_text
from bot.feishu.names import own_id
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

LOOK_BACK = 200  # messages
GONE = {230011, 230110}  # recalled, deleted
TOO_LATE_TO_RECALL = 230009
FILTERED = {230022, 230028}  # as sensitive, or by the tenant's rules against data loss
NO_THREADS = {230071, 230072}  # the group or the message takes none
NO_REPLIES = {*GONE, 230019, 230050, 230054, 230111}  # the message cannot be replied to


def mark_for(*identity: object) -> str:
    """Names one card. Feishu sends one of that `uuid` an hour; after that, the card is found by its `element_id`."""
    return "f" + hashlib.sha256(repr(identity).encode()).hexdigest()[:19]


class Messages:
    def __init__(self, api: FeishuApi) -> None:
        self._api = api

    async def send(self, recipient: str, card: Json, mark: str) -> Json:
        """To a user or a chat."""
        id_ = own_id(recipient)
        kind = {"receive_id_type": "open_id" if id_.startswith("ou_") else "chat_id"}
        return await self._api.call("POST", "im/v1/messages", kind, _body(card, mark) | {"receive_id": id_})

    async def reply(self, message_id: str, card: Json, mark: str, *, in_thread: bool) -> Json:
        path = f"im/v1/messages/{own_id(message_id)}/reply"
        try:
            return await self._api.post(path, **_body(card, mark), reply_in_thread=in_thread)
        except RefusalError as error:
            if not in_thread or error.code not in NO_THREADS:
                raise
        return await self.reply(message_id, card, mark, in_thread=False)

    async def recall(self, message_id: str) -> None:
        """A recall is allowed for a day by default. A card can be overwritten for 14."""
        path = f"im/v1/messages/{own_id(message_id)}"
        try:
            await self._api.call("DELETE", path)
        except RefusalError as error:
            if error.code == TOO_LATE_TO_RECALL:
                text = "\n".join(say("feishu_taken_back", language) for language in LANGUAGES)
                await self._api.call("PATCH", path, body={"content": to_text(cards.card(cards.paragraphs(text), text))})
            elif error.code not in GONE:
                raise

    async def find(self, marks: Sequence[str], chat_id: str, near: str | None = None) -> dict[int, str]:
        """The id of the earliest card with each mark, in the thread of the message `near` or else in the chat."""
        try:
            thread = await self._thread_of(near) if near else None
            recent = await (self._recent("thread", thread) if thread else self._recent("chat", chat_id))
        except ChannelError as error:
            if not error.permanent:
                raise
            log.warning("Cannot read %s to see what was posted (%s); better twice than never.", chat_id, error)
            return {}
        own = [
            each for each in recent if each.get("sender", {}).get("id") == self._api.app_id and not each.get("deleted")
        ]
        numbered = list(enumerate(marks))
        return {
            number: each["message_id"] for each in own for number, mark in numbered if mark in each["body"]["content"]
        }

    async def _thread_of(self, message_id: str) -> str | None:
        try:
            found = await self._api.items(f"im/v1/messages/{own_id(message_id)}")
        except RefusalError as error:
            if error.code not in GONE:
                raise
            return None
        return found[0].get("thread_id") if found else None

    async def _recent(self, kind: str, container: str) -> list[Json]:
        """Newest first."""
        recent: list[Json] = []
        async for page in self._api.pages(
            "im/v1/messages",
            container_id_type=kind,
            container_id=container,
            sort_type="ByCreateTimeDesc",
            card_msg_content_type="user_card_content",  # as it was sent, and not a placeholder
            page_size=50,
        ):
            recent += page.get("items") or ()
            if len(recent) >= LOOK_BACK:
                break
        return recent


def _body(card: Json, mark: str) -> Json:
    first, *rest = card["body"]["elements"]
    marked = card | {"body": {"elements": [first | {"element_id": mark}, *rest]}}
    return {"msg_type": "interactive", "content": to_text(marked), "uuid": mark}
