"""Sign-in links, and the sessions that they open. Both are kept in SQL, so any replica serves any of them."""

import hashlib
import secrets
import time

from sqlalchemy import ColumnElement, Connection, select

from bot.people.audit import note
from bot.web.tables import web_roles, web_tokens

LINK_MINUTES = 10
SESSION_SECONDS = 7 * 24 * 3600
_LINK, _SESSION = "link", "session"


def new_link(connection: Connection, address: str, user: str) -> str:
    connection.execute(web_tokens.delete().where(web_tokens.c.expires_at < time.time()))
    return f"{address}/sign-in?token={_issue(connection, _LINK, user, LINK_MINUTES * 60)}"


def invited(connection: Connection, link_token: str) -> str | None:
    """Whom the link would sign in. This does not spend it."""
    return _holder(connection, _LINK, link_token)


def sign_in(connection: Connection, link_token: str) -> str | None:
    """Spends the link. Returns the session's token, or None if the link was no longer good."""
    user = connection.scalar(web_tokens.delete().where(_is_valid(_LINK, link_token)).returning(web_tokens.c.user))
    if user is None:
        return None
    connection.execute(web_roles.update().where(web_roles.c.user == user), {"signed_in_at": time.time()})
    note(connection, user, "signed in", "web")
    return _issue(connection, _SESSION, user, SESSION_SECONDS)


def user_of(connection: Connection, session_token: str) -> str | None:
    return _holder(connection, _SESSION, session_token)


def sign_out(connection: Connection, user: str) -> None:
    """In every browser, so that this also helps when a device is lost or a link was passed on."""
    connection.execute(web_tokens.delete().where(web_tokens.c.user == user))


def new_token() -> str:
    return secrets.token_hex(24)


def form_token(cookie: str) -> str:
    """What a form must send along with this cookie. Another site can neither read it nor work it out."""
    return _hash(f"form {cookie}")


def _issue(connection: Connection, kind: str, user: str, seconds: float) -> str:
    token = new_token()
    row = {"hash": _hash(token), "kind": kind, "user": user, "expires_at": time.time() + seconds}
    connection.execute(web_tokens.insert(), row)
    return token


def _holder(connection: Connection, kind: str, token: str) -> str | None:
    user: str | None = connection.scalar(select(web_tokens.c.user).where(_is_valid(kind, token)))
    return user


def _is_valid(kind: str, token: str) -> ColumnElement[bool]:
    return (web_tokens.c.hash == _hash(token)) & (web_tokens.c.kind == kind) & (web_tokens.c.expires_at > time.time())


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
