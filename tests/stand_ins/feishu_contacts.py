"""The contacts of the Feishu stand-in. Each call gives its `data`, or an error code."""

from collections import defaultdict

PAGE_SIZE = 3  # far below what is asked for: a short page is not the end


def page(query, items, key="items"):
    start = int(query.get("page_token", 0))
    has_more = start + PAGE_SIZE < len(items)
    found = {key: items[start : start + PAGE_SIZE]} if items else {}
    return found | {"has_more": has_more} | ({"page_token": str(start + PAGE_SIZE)} if has_more else {})


class Contacts:
    def __init__(self):
        self.users = defaultdict(dict)  # id: what differs from an employee who is at work, in no department
        self.outsiders = set()  # of other tenants, or outside the app's contact scope
        self.groups = {}  # id: members
        self.departments = {}  # id: its parent, or None

    def user(self, _, id):
        status = dict.fromkeys(("is_frozen", "is_resigned", "is_exited", "is_unjoin"), False) | {"is_activated": True}
        found = {"open_id": id, "name": id.removeprefix("ou_").title(), "status": status, **self.users.get(id, {})}
        return 41050 if id in self.outsiders else {"user": found}

    def batch(self, query):
        ids = query.getall("user_ids")
        return 40001 if len(ids) > 50 else {"items": self._known(ids)}

    def member_belong(self, query):
        return page(query, [id for id, members in self.groups.items() if query["member_id"] in members], "group_list")

    def simplelist(self, query):
        groups = [{"id": id, "name": id.title()} for id in self.groups]
        return page(query, groups if query.get("type", "1") == "1" else [], "grouplist")

    def scopes(self, _):
        tops = [id for id, parent in self.departments.items() if parent is None]
        return {"department_ids": tops, "user_ids": self._in(None), "group_ids": list(self.groups), "has_more": False}

    def children(self, query, id):
        below = [child for child, parent in self.departments.items() if parent == id]
        for found in below if query.get("fetch_child") == "true" else ():
            below += [child for child, parent in self.departments.items() if parent == found]
        return page(query, [{"open_department_id": child} for child in below])

    def find_by_department(self, query):
        return page(query, self._known(self._in(query["department_id"])))

    def _in(self, department):
        return [id for id, user in self.users.items() if department in user.get("department_ids", [None])]

    def _known(self, ids):
        return [self.user(None, id)["user"] for id in ids if id not in self.outsiders]
