"""Who is who in the organisation, remembered briefly. An employee is someone in the app's contact scope."""

import logging
from collections.abc import Sequence

from async_lru import alru_cache
from cachetools import LRUCache

from bot.feishu.api import FeishuApi, Json, RefusalError
from bot.feishu.names import group_name, user_name
from bot.turns.message import ChannelError
from index.access import Audience

log = logging.getLogger(__name__)

CACHE_SECONDS = 60
LIST_SECONDS = 300  # a large group or organisation takes many calls to list
PAGE = 50
UNKNOWN_PERSON = {41012, 41050, 99992351}  # no such id here, or outside the contact scope, as other tenants are
NOT_AT_WORK = ("is_resigned", "is_exited", "is_frozen", "is_unjoin")


class Tenant:
    def __init__(self, api: FeishuApi) -> None:
        self._api = api
        self._strangers: LRUCache[str, None] = LRUCache(4096)
        briefly, longer = (alru_cache(maxsize=4096, ttl=seconds) for seconds in (CACHE_SECONDS, LIST_SECONDS))
        self.bot_id = alru_cache()(self._bot_id)
        self.person = briefly(self._person)
        self.chat = briefly(self._chat)
        self.members_of = briefly(self._members_of)
        self.groups_of = briefly(self._groups_of)
        self.guests_in = longer(self._guests_in)
        self.directory = longer(self._directory)

    async def is_employee(self, open_id: str) -> bool:
        return open_id not in self._strangers and _is_at_work(await self.person(open_id))

    def note_stranger(self, open_id: str) -> None:
        """Someone who wrote from another tenant is no employee, whatever the contacts may say of them."""
        self._strangers[open_id] = None

    async def _bot_id(self) -> str:
        return str((await self._api.get("bot/v3/info"))["bot"]["open_id"])

    async def _person(self, open_id: str) -> Json:
        try:
            person: Json = (await self._api.get(f"contact/v3/users/{open_id}"))["user"]
        except RefusalError as error:
            if error.code in UNKNOWN_PERSON:
                return {}
            raise
        if not person.get("status"):
            log.warning("Feishu does not say that %s works here. Grant contact:user.employee:readonly.", open_id)
        return person

    async def _chat(self, chat_id: str) -> Json:
        return await self._api.get(f"im/v1/chats/{chat_id}")

    async def _groups_of(self, open_id: str) -> Audience:
        try:
            groups = await self._api.items("contact/v3/group/member_belong", "group_list", member_id=open_id)
        except ChannelError as error:
            log.warning("Documents for Feishu user groups are withheld until the groups can be read: %s", error)
            return frozenset()
        return frozenset(map(group_name, groups))

    async def _members_of(self, chat_id: str) -> list[str]:
        members: list[str] = []
        async for page in self._api.pages(f"im/v1/chats/{chat_id}/members", page_size=100):
            if page.get("trigger_security_conf_limit"):
                raise ChannelError("Feishu lists only some of its members", permanent=True)
            members += [member["member_id"] for member in page.get("items") or ()]
        return members

    async def _guests_in(self, chat_id: str) -> list[str]:
        members = await self._members_of(chat_id)
        known = {person["open_id"] for person in await self._people(members)}
        return [user_name(member) for member in members if member not in known]

    async def _directory(self) -> dict[str, str]:
        people, departments = [], []
        async for scope in self._api.pages("contact/v3/scopes", page_size=100):
            people += await self._people(scope.get("user_ids") or ())
            for top in scope.get("department_ids") or ():
                below = self._api.items(f"contact/v3/departments/{top}/children", fetch_child="true", page_size=PAGE)
                departments += [top, *(department["open_department_id"] for department in await below)]
        for id_ in dict.fromkeys(departments):
            people += await self._api.items("contact/v3/users/find_by_department", department_id=id_, page_size=PAGE)
        names = {
            user_name(each["open_id"]): each.get("name") or each["open_id"] for each in people if _is_at_work(each)
        }
        for kind in (1, 2):  # fixed and dynamic
            groups = await self._api.items("contact/v3/group/simplelist", "grouplist", type=kind, page_size=100)
            names |= {group_name(group["id"]): f"@{group['name']}" for group in groups}
        return names

    async def _people(self, open_ids: Sequence[str]) -> list[Json]:
        """Those of them who are in the contact scope."""
        batches = (list(open_ids[start : start + PAGE]) for start in range(0, len(open_ids), PAGE))
        return [each for batch in batches for each in await self._api.items("contact/v3/users/batch", user_ids=batch)]


def _is_at_work(person: Json) -> bool:
    status = person.get("status")
    return bool(status and not any(status.get(flag) for flag in NOT_AT_WORK))
