"""What each person may do in the pages. No role has a bearing on which documents they may read."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any

from sqlalchemy import Connection, Row, select

from bot.people.audit import note
from bot.web.tables import web_roles
from index.catalog.database import upsert

LOCAL_OPERATOR = "local:operator"  # whoever can run commands on the server
_PERSON = re.compile(r"(?![\w-]*group:|check:)[a-z]{1,20}:[\w.@+-]{1,100}")


class Role(IntEnum):
    """Each includes those before it."""

    NONE = 0
    EMPLOYEE = 1
    EDITOR = 2
    OPERATOR = 3

    @property
    def word(self) -> str:
        return self.name.lower()


BY_WORD = {role.word: role for role in Role}


def is_person(name: str) -> bool:
    return _PERSON.fullmatch(name) is not None


def granted(connection: Connection, user: str) -> Role | None:
    word = connection.scalar(select(web_roles.c.role).where(web_roles.c.user == user))
    return BY_WORD[word] if word else None


def role_of(connection: Connection, user: str, channels: Collection[str]) -> Role:
    """Without a grant, only a connected chat service can vouch for someone."""
    if (role := granted(connection, user)) is not None:
        return role
    return Role.EMPLOYEE if user.partition(":")[0] in channels else Role.NONE


def grant(connection: Connection, user: str, role: Role, by: str) -> None:
    if granted(connection, user) is not role:
        insert = upsert(connection.engine, web_roles).values(user=user, role=role.word)
        connection.execute(insert.on_conflict_do_update(index_elements=["user"], set_={"role": role.word}))
        # Two rows, so that each name stands where erasure finds it.
        note(connection, by, "granted a role", role.word)
        note(connection, user, "was granted a role", role.word)


def grants(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(select(web_roles).order_by(web_roles.c.user)).all()


def has_operator_signed_in(connection: Connection) -> bool:
    operators = select(web_roles.c.user).where(web_roles.c.role == Role.OPERATOR.word)
    return connection.scalar(operators.where(web_roles.c.signed_in_at.is_not(None)).limit(1)) is not None
