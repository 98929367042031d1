"""A ticket's status, from a help desk's JSON API."""

import json
from typing import Any

from httpx2 import AsyncClient, HTTPError
from pydantic import Field, JsonValue

from agent.question import Question
from agent.tools.config import Tickets, is_among
from agent.tools.tool import Arguments, Tool, ToolError, Turn

_MOST_BYTES = 1_000_000
_NOT_FOUND = "there is no such ticket that the asker may see"


class _Ticket(Arguments):
    id: str = Field(pattern=r"^[A-Za-z\d][A-Za-z\d_-]{0,39}$", coerce_numbers_to_str=True)


def ticket_tool(config: Tickets, client: AsyncClient) -> Tool[Any]:
    def may_see(ticket: object, question: Question) -> bool:
        named = _field(ticket, config.requester) if config.requester else None
        requesters = named if isinstance(named, list) else [named]
        is_own = any(f"{config.requester_prefix}{name}" == question.user for name in requesters if name)
        return is_own or is_among(config.readers, question)

    async def run(arguments: _Ticket, turn: Turn) -> object:
        ticket = await _fetch(client, config.url.replace("{id}", arguments.id), config.headers)
        if not may_see(ticket, turn.question):
            raise ToolError(_NOT_FOUND)
        return {"id": arguments.id} | {path.replace(".", " "): _field(ticket, path) for path in config.fields}

    return Tool(
        name="ticket_status",
        title=config.title,
        description="Use when the asker wants the state of a ticket. Give its id as they wrote it, without #. "
        "Returns the ticket's fields; null means that a field is empty.",
        arguments=_Ticket,
        result=dict[str, JsonValue],
        run=run,
        effect="reads",
        is_offered=lambda q: q.user is not None and (bool(config.requester) or is_among(config.readers, q)),
    )


async def _fetch(client: AsyncClient, url: str, headers: dict[str, str]) -> object:
    try:
        async with client.stream("GET", url, headers=headers) as response:
            if response.status_code == 404:
                raise ToolError(_NOT_FOUND)
            if response.status_code != 200:
                raise ToolError(f"the help desk answered HTTP {response.status_code}")
            data = bytearray()
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > _MOST_BYTES:
                    raise ToolError("the help desk's reply is too large")
        return json.loads(data)
    except (HTTPError, ValueError):
        raise ToolError("the help desk cannot be reached, or does not answer in JSON") from None


def _field(value: object, path: str) -> object:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
