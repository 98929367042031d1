"""Who is who in the Slack workspace, remembered for a minute."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from async_lru import alru_cache

from bot.slack.api import Json, SlackApi
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

CACHE_SECONDS = 60
# A large workspace takes minutes to list, so a list serves on while the next one is fetched.
LIST_FRESH_SECONDS, LIST_USABLE_SECONDS, LIST_PATIENCE_SECONDS = 120, 900, 5
MOST_UNLISTED = 25  # members of one channel who are looked up one by one; Slack allows 100 look-ups a minute
SLACK_ITSELF = ("USLACKBOT", "USLACK")
NOT_AN_EMPLOYEE = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


@dataclass(frozen=True)
class Identity:
    """The bot's own."""

    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str | None


@dataclass(frozen=True)
class People:
    employees: dict[str, str]  # names by id
    is_guest: dict[str, bool]  # for every account, bots' too
    listed_at: float


class Workspace:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        briefly = alru_cache(maxsize=4096, ttl=CACHE_SECONDS)
        self.identity = alru_cache()(self._identity)
        self.is_employee = briefly(self._is_employee)
        self.user = briefly(self._user)
        self.channel = briefly(self._channel)
        self.members_of = briefly(self._members_of)
        self.groups_by_member = briefly(self._groups_by_member)
        self._list = alru_cache(ttl=LIST_FRESH_SECONDS)(self._list_people)
        self._people: People | None = None
        self._listing_since = math.inf

    async def name_of(self, slack_id: str) -> str:
        if slack_id.startswith(("U", "W")):
            return _called(await self.user(slack_id))
        return f"#{(await self.channel(slack_id)).get('name', slack_id)}"

    async def _identity(self) -> Identity:
        found = await self._api.post("auth.test")
        return Identity(found["user_id"], found["bot_id"], found["team_id"], found.get("enterprise_id"))

    async def directory(self) -> dict[str, str]:
        groups = await self._groups()
        names = {f"slack-group:{group['id']}": f"@{group.get('handle', group['id'])}" for group in groups}
        return names | {f"slack:{id_}": name for id_, name in (await self.people()).employees.items()}

    async def people(self) -> People:
        known = (
            self._people if self._people and time.monotonic() - self._people.listed_at < LIST_USABLE_SECONDS else None
        )
        is_slow = LIST_PATIENCE_SECONDS < time.monotonic() - self._listing_since < LIST_USABLE_SECONDS
        try:
            async with asyncio.timeout(0.1 if known and is_slow else LIST_PATIENCE_SECONDS):
                return await asyncio.shield(self._list())
        except TimeoutError:
            if known:
                return known
            raise ChannelError("users.list: still being read") from None

    async def _is_employee(self, user_id: str) -> bool:
        try:
            return _works_for(await self.identity(), await self._user(user_id))
        except ChannelError as error:
            # Slack allows 100 look-ups a minute, and more people than that may be asking.
            with suppress(ChannelError):
                if error.retry_after is not None and user_id in (await self.people()).employees:
                    return True
            raise

    async def _list_people(self) -> People:
        self._listing_since = time.monotonic()
        ours, people = await self.identity(), People({}, {}, time.monotonic())
        async for page in self._api.pages("users.list", patient=True, limit=1000):
            for user in page.get("members", ()):
                people.is_guest[user["id"]] = _is_guest(ours, user)
                if _is_person(user) and _works_for(ours, user):
                    people.employees[user["id"]] = _called(user)
        self._people, self._listing_since = people, math.inf
        return people

    async def guests_in(self, channel_id: str) -> list[str]:
        """The list of people lacks newcomers, and on Enterprise Grid those of other workspaces."""
        try:
            listed, members = (await self.people()).is_guest, await self.members_of(channel_id)
        except ChannelError as error:
            if str(error).endswith("unknown_method"):  # a Slack-compatible server without lists of members
                return []
            raise
        ours, unlisted = await self.identity(), [member for member in members if member not in listed]
        if len(unlisted) > MOST_UNLISTED:
            raise ChannelError(f"{len(unlisted)} of its members are not on this workspace's list")
        guests = [member for member in members if listed.get(member)]
        return guests + [
            user["id"] for user in await asyncio.gather(*map(self.user, unlisted)) if _is_guest(ours, user)
        ]

    async def _members_of(self, channel_id: str) -> list[str]:
        pages = self._api.pages("conversations.members", channel=channel_id, limit=1000)
        return [member async for page in pages for member in page.get("members", ())]

    async def _user(self, user_id: str) -> Json:
        return dict((await self._api.get("users.info", user=user_id))["user"])

    async def _channel(self, channel_id: str) -> Json:
        return dict((await self._api.get("conversations.info", channel=channel_id))["channel"])

    async def _groups(self, **options: object) -> list[Json]:
        try:
            return list((await self._api.get("usergroups.list", **options)).get("usergroups", ()))
        except ChannelError as error:
            if str(error).endswith("plan_upgrade_required"):  # the free plan has no user groups
                return []
            raise

    async def _groups_by_member(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        try:
            for group in await self._groups(include_users=True):
                for member in group.get("users", ()):
                    groups[member].append(group["id"])
        except ChannelError as error:
            log.warning("Documents for Slack user groups are withheld until the groups can be read: %s", error)
        return groups


def _is_person(user: Json) -> bool:
    return not (user.get("is_bot") or user.get("deleted") or user["id"] in SLACK_ITSELF)


def _is_guest(ours: Identity, user: Json) -> bool:
    return _is_person(user) and not _works_for(ours, user)


def _works_for(ours: Identity, user: Json) -> bool:
    if any(user.get(flag) for flag in NOT_AN_EMPLOYEE):
        return False
    if ours.enterprise_id and ours.enterprise_id == user.get("enterprise_user", {}).get("enterprise_id"):
        return True
    return user.get("team_id") in (ours.team_id, None)


def _called(user: Json) -> str:
    return str(user.get("real_name") or user.get("name") or user["id"])
