"""Every page, and the role that it needs."""

import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from aiohttp import web

from bot.web.pages import chat, document_changes, documents, health, insights, people, sign_in, source, uploads
from bot.web.roles import Role
from bot.web.server import MAX_BODY_BYTES
from bot.web.visit import Visit

_ID = "(?P<id>[0-9]{1,9})"
_CONVERSATION = "(?P<conversation>[0-9a-f]{16})"
_UPLOAD_BYTES = uploads.MOST_BYTES + (64 << 10)  # with the form around the file


class Route(NamedTuple):
    method: str
    path: str
    role: Role
    handler: Callable[[Visit], Awaitable[web.StreamResponse]]
    most_bytes: int = MAX_BODY_BYTES

    @property
    def is_open_while_paused(self) -> bool:
        """After a leak, only what helps to end it."""
        return self.role in (Role.NONE, Role.OPERATOR) or self.handler in (sign_in.sign_out, document_changes.withdraw)


ROUTES = (
    Route("GET", "/sign-in", Role.NONE, sign_in.show),
    Route("POST", "/sign-in", Role.NONE, sign_in.spend_link),
    Route("POST", "/sign-out", Role.EMPLOYEE, sign_in.sign_out),
    Route("GET", "/", Role.EMPLOYEE, chat.show),
    Route("GET", f"/chat/{_CONVERSATION}", Role.EMPLOYEE, chat.show),
    Route("POST", f"/chat/{_CONVERSATION}", Role.EMPLOYEE, chat.send),
    Route("GET", "/me", Role.EMPLOYEE, chat.show_home),
    Route("POST", "/me", Role.EMPLOYEE, chat.show_home),
    Route("GET", f"/source/{_ID}", Role.EMPLOYEE, source.show),
    Route("GET", "/documents", Role.EDITOR, documents.show_list),
    Route("GET", "/documents/add", Role.EDITOR, uploads.show),
    Route("POST", "/documents/add", Role.EDITOR, uploads.add, _UPLOAD_BYTES),
    Route("GET", f"/documents/{_ID}", Role.EDITOR, documents.show_one),
    Route("POST", f"/documents/{_ID}", Role.EDITOR, document_changes.save),
    Route("POST", f"/documents/{_ID}/approve", Role.EDITOR, document_changes.approve),
    Route("POST", f"/documents/{_ID}/withdraw", Role.EDITOR, document_changes.withdraw),
    Route("POST", f"/documents/{_ID}/restore", Role.EDITOR, document_changes.restore),
    Route("POST", f"/documents/{_ID}/replace", Role.EDITOR, uploads.replace, _UPLOAD_BYTES),
    Route("POST", f"/documents/{_ID}/delete", Role.EDITOR, uploads.delete),
    Route("GET", "/insights", Role.EDITOR, insights.show),
    Route("GET", r"/insights/(?P<table>[a-z]+)\.csv", Role.EDITOR, insights.export),
    Route("POST", f"/insights/answers/{_ID}/retire", Role.EDITOR, insights.retire),
    Route("GET", "/health", Role.OPERATOR, health.show),
    Route("POST", "/health", Role.OPERATOR, health.check_now),
    Route("GET", "/health/trace", Role.OPERATOR, health.show_trace),
    Route("POST", "/health/trace", Role.OPERATOR, health.show_trace),
    Route("GET", "/people", Role.OPERATOR, people.show),
    Route("POST", "/people", Role.OPERATOR, people.grant),
)


def find_route(method: str, path: str) -> tuple[Route, dict[str, str]] | None:
    for route in ROUTES:
        if route.method == method and (match := re.fullmatch(route.path, path)):
            return route, match.groupdict()
    return None
