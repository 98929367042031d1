"""Who is who in the Slack workspace, remembered for a minute."""

import logging
from collections import defaultdict
from dataclasses import dataclass

from async_lru import alru_cache

from bot.slack.api import SlackApi
from bot.turns.message import ChannelError

log = logging.getLogger(__name__)

CACHE_SECONDS = 60
NOT_AN_EMPLOYEE = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


@dataclass(frozen=True)
class Identity:
    """The bot's own."""

    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str | None


class Workspace:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        briefly = alru_cache(maxsize=4096, ttl=CACHE_SECONDS)
        self.identity = alru_cache()(self._identity)
        self.is_employee = briefly(self._is_employee)
        self.is_shared_outside = briefly(self._is_shared_outside)
        self.groups_by_member = briefly(self._groups_by_member)

    async def _identity(self) -> Identity:
        found = await self._api.post("auth.test")
        return Identity(found["user_id"], found["bot_id"], found["team_id"], found.get("enterprise_id"))

    async def _is_employee(self, user_id: str) -> bool:
        user, ours = (await self._api.get("users.info", user=user_id))["user"], await self.identity()
        if any(user.get(flag) for flag in NOT_AN_EMPLOYEE):
            return False
        if ours.enterprise_id and ours.enterprise_id == user.get("enterprise_user", {}).get("enterprise_id"):
            return True
        return user.get("team_id") in (ours.team_id, None)

    async def _is_shared_outside(self, channel_id: str) -> bool:
        channel = (await self._api.get("conversations.info", channel=channel_id))["channel"]
        return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))

    async def _groups_by_member(self) -> dict[str, list[str]]:
        try:
            listing = await self._api.get("usergroups.list", include_users=True)
        except ChannelError as error:
            log.warning("Documents for Slack user groups are withheld until the groups can be read: %s", error)
            return {}
        groups = defaultdict(list)
        for group in listing.get("usergroups", ()):
            for member in group.get("users", ()):
                groups[member].append(group["id"])
        return groups
