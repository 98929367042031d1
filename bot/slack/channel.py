"""Slack as a `Channel`."""

import logging
from collections.abc import Collection, Mapping, Sequence

from bot.channels.posting import post_parts
from bot.slack.api import Json, SlackApi
from bot.slack.formatting import render
from bot.slack.socket_mode import SocketMode
from bot.slack.workspace import Workspace
from bot.turns.message import ChannelError, Letter, Message, Place
from index.access import Audience

log = logging.getLogger(__name__)

NAME = "slack"
EVENT_TYPE = "footnote_reply"
SECONDS_BETWEEN_PARTS = 1.0  # Slack takes about one message a second in a channel


class SlackChannel:
    def __init__(self, api: SlackApi, workspace: Workspace, socket: SocketMode | None = None) -> None:
        self.api = api
        self._workspace = workspace
        self._socket = socket

    async def is_employee(self, user: str) -> bool:
        return await self._workspace.is_employee(_slack_id(user))

    async def is_shared_outside(self, place: Place) -> bool:
        channel = await self._workspace.channel(place.conversation)
        return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))

    async def is_public(self, place: Place) -> bool:
        return (await self._workspace.channel(place.conversation)).get("is_private") is False

    async def members_of(self, place: Place) -> Collection[str]:
        return {user_name(member) for member in await self._workspace.members_of(place.conversation)}

    async def guests_in(self, place: Place) -> Sequence[str]:
        return [user_name(guest) for guest in await self._workspace.guests_in(place.conversation or "")]

    async def name_of(self, name: str) -> str:
        return await self._workspace.name_of(_slack_id(name))

    async def directory(self) -> Mapping[str, str]:
        return await self._workspace.directory()

    async def groups_of(self, user: str) -> Audience:
        groups = await self._workspace.groups_by_member()
        return frozenset(f"slack-group:{group}" for group in groups.get(_slack_id(user), ()))

    async def show_working(self, message: Message, status: str) -> None:
        channel, thread = message.place.conversation, message.place.thread
        try:
            await self.api.post("assistant.threads.setStatus", channel_id=channel, thread_ts=thread, status=status)
        except ChannelError:  # it is deprecated, and its successor is for agent apps only
            await self.api.post("reactions.add", channel=channel, timestamp=_ts_of(message), name="eyes")

    async def post(self, letter: Letter, *, maybe_posted: bool) -> Sequence[str]:
        channel = letter.place.conversation or await self._direct_channel(letter.user or "")
        posted = await self._posted_parts(letter, channel) if maybe_posted else {}
        parts = render(letter.reply, letter.request_id, letter.buttons)

        async def post_part(number: int) -> str:
            return await self._post_part(letter, channel, number, parts[number])

        return [f"{channel} {ts}" for ts in await post_parts(len(parts), posted, post_part, SECONDS_BETWEEN_PARTS)]

    async def retract(self, receipt: str) -> None:
        channel, _, ts = receipt.partition(" ")
        try:
            await self.api.post("chat.delete", channel=channel, ts=ts)
        except ChannelError as error:
            if not str(error).endswith("message_not_found"):
                raise

    async def probe(self) -> Mapping[str, str | None]:
        faults: dict[str, str | None] = {"token": None}
        try:
            await self.api.post("auth.test")
        except ChannelError as error:
            if error.retry_after is None:
                faults["token"] = str(error)
        if self._socket:
            faults["socket"] = None if self._socket.connected else "there is no connection to Slack"
        return faults

    async def _post_part(self, letter: Letter, channel: str, number: int, content: Json) -> str:
        posted = await self.api.post(
            "chat.postMessage",
            channel=channel,
            thread_ts=letter.place.thread,
            unfurl_links=False,
            unfurl_media=False,
            metadata={"event_type": EVENT_TYPE, "event_payload": {"request_id": letter.request_id, "part": number}},
            **content,
        )
        return str(posted.get("ts"))

    async def _direct_channel(self, user: str) -> str:
        return str((await self.api.post("conversations.open", users=_slack_id(user)))["channel"]["id"])

    async def _posted_parts(self, letter: Letter, channel: str) -> dict[int, str]:
        try:
            messages = await self._messages(channel, letter.place.thread)
        except ChannelError as error:
            if not error.permanent:
                raise
            log.warning("Cannot tell whether %s was posted (%s); better twice than never.", letter.request_id, error)
            return {}
        bot_id = (await self._workspace.identity()).bot_id
        marks = {m["ts"]: m.get("metadata", {}).get("event_payload", {}) for m in messages if m.get("bot_id") == bot_id}
        return {mark["part"]: ts for ts, mark in marks.items() if mark.get("request_id") == letter.request_id}

    async def _messages(self, channel: str, thread: str | None) -> list[Json]:
        """A whole thread, or else the latest messages outside threads."""
        options = {"channel": channel, "include_all_metadata": True, "limit": 200}
        if thread is None:
            return list((await self.api.get("conversations.history", **options))["messages"])
        pages = self.api.pages("conversations.replies", patient=False, ts=thread, **options)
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
