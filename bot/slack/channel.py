"""Slack as a `Channel`."""

import asyncio
import logging

from bot.slack.api import Json, SlackApi
from bot.slack.formatting import render
from bot.slack.workspace import Workspace
from bot.turns.message import ChannelError, Letter, Message, Place
from index.access import Audience

log = logging.getLogger(__name__)

NAME = "slack"
EVENT_TYPE = "footnote_reply"
SECONDS_BETWEEN_PARTS = 1.0  # Slack takes about one message a second in a channel


class SlackChannel:
    def __init__(self, api: SlackApi, workspace: Workspace) -> None:
        self._api = api
        self._workspace = workspace

    async def is_internal(self, user: str, place: Place) -> bool:
        if place.external or not await self._workspace.is_employee(_slack_id(user)):
            return False
        return place.private or not await self._workspace.is_shared_outside(place.conversation)

    async def groups_of(self, user: str) -> Audience:
        groups = await self._workspace.groups_by_member()
        return frozenset(f"slack-group:{group}" for group in groups.get(_slack_id(user), ()))

    async def show_working(self, message: Message, status: str) -> None:
        channel, thread = message.place.conversation, message.place.thread
        try:
            await self._api.post("assistant.threads.setStatus", channel_id=channel, thread_ts=thread, status=status)
        except ChannelError:  # Slack has deprecated that method; a reaction works for every app
            await self._api.post("reactions.add", channel=channel, timestamp=_ts_of(message), name="eyes")

    async def post(self, letter: Letter, *, maybe_posted: bool) -> None:
        channel = letter.place.conversation or await self._direct_channel(letter.user)
        posted = await self._posted_parts(letter, channel) if maybe_posted else set()
        missing = [part for part in enumerate(render(letter.reply, letter.request_id)) if part[0] not in posted]
        for number, content in missing:
            if number == missing[0][0]:
                await self._post_part(letter, channel, number, content)
                continue
            await asyncio.sleep(SECONDS_BETWEEN_PARTS)
            try:
                await self._post_part(letter, channel, number, content)
            except ChannelError as error:
                # No longer "turned away unperformed": the next try has to look for the earlier parts.
                await asyncio.sleep(error.retry_after or 0)
                raise ChannelError(str(error), permanent=error.permanent) from error

    async def _post_part(self, letter: Letter, channel: str, number: int, content: Json) -> None:
        await self._api.post(
            "chat.postMessage",
            channel=channel,
            thread_ts=letter.place.thread,
            unfurl_links=False,
            unfurl_media=False,
            metadata={"event_type": EVENT_TYPE, "event_payload": {"request_id": letter.request_id, "part": number}},
            **content,
        )

    async def _direct_channel(self, user: str) -> str:
        return str((await self._api.post("conversations.open", users=_slack_id(user)))["channel"]["id"])

    async def _posted_parts(self, letter: Letter, channel: str) -> set[int]:
        try:
            messages = await self._messages(channel, letter.place.thread)
        except ChannelError as error:
            if not error.permanent:
                raise
            log.warning("Cannot tell whether %s was posted (%s); better twice than never.", letter.request_id, error)
            return set()
        bot_id = (await self._workspace.identity()).bot_id
        marks = (m.get("metadata", {}).get("event_payload", {}) for m in messages if m.get("bot_id") == bot_id)
        return {mark["part"] for mark in marks if mark.get("request_id") == letter.request_id}

    async def _messages(self, channel: str, thread: str | None) -> list[Json]:
        """A whole thread, or else the latest messages outside threads."""
        options = {"channel": channel, "include_all_metadata": True, "limit": 200}
        if thread is None:
            return list((await self._api.get("conversations.history", **options))["messages"])
        pages = self._api.pages("conversations.replies", ts=thread, **options)
        return [message async for page in pages for message in page["messages"]]


def user_name(slack_id: str) -> str:
    return f"{NAME}:{slack_id}"


def request_id_of(channel: str, ts: str) -> str:
    """The same for a mention's two events and for their retries."""
    return f"{channel}-{ts}"


def _ts_of(message: Message) -> str:
    return message.request_id.split("-")[1]


def _slack_id(user: str) -> str:
    return user.removeprefix(f"{NAME}:")
