"""The addresses that lead into the pages."""

from dataclasses import replace

from sqlalchemy import Connection

from agent.reply import Citation
from bot.settings.fields import Settings
from bot.turns.extension import Extension
from bot.turns.message import Result, Turn
from bot.web import roles, sessions
from bot.web.roles import LOCAL_OPERATOR, Role


def address_of(settings: Settings) -> str:
    """Where a browser reaches the service: the public address, or else the one on this machine."""
    return str(settings.public_url or settings.local_url).rstrip("/")


def operator_link(connection: Connection, address: str) -> str:
    roles.grant(connection, LOCAL_OPERATOR, Role.OPERATOR, LOCAL_OPERATOR)
    return sessions.new_link(connection, address, LOCAL_OPERATOR)


def source_path(citation: Citation) -> str:
    """It holds only numbers, so whoever is handed the link learns nothing from it."""
    path = f"/source/{citation.document_id}"
    if citation.passage_id is None:
        return path
    spans = ".".join(f"{start}-{end}" for start, end in citation.spans)
    return f"{path}?passage={citation.passage_id}{f'&quote={spans}' if spans else ''}#quoted"


class SourceLinks(Extension):
    """Links each citation whose document has no address of its own to the source view."""

    def __init__(self, address: str) -> None:
        self._address = address

    async def amend(self, turn: Turn, result: Result) -> Result:
        citations = tuple(
            cited if cited.url or not cited.document_id else replace(cited, url=self._address + source_path(cited))
            for cited in result.reply.citations
        )
        return replace(result, reply=replace(result.reply, citations=citations))
