"""Searching and reading the documents. The audience is always the turn's own."""

import re
from dataclasses import replace

from pydantic import Field

from agent.answering.context import context
from agent.clarifying.countries import countries, without_countries
from agent.deciding import for_the_asker
from agent.reasoning.evidence import as_hit
from agent.tools.tool import Arguments, NewSources, Tool, ToolError, Turn, for_anyone
from agent.verifying.locating import holds


class _Search(Arguments):
    query: str = Field(min_length=1)
    department: str | None = None
    type: str | None = None


class _Section(Arguments):
    source: int


async def _search(arguments: _Search, turn: Turn) -> NewSources:
    own = turn.question.filters
    filters = replace(own, department=own.department or arguments.department, type=own.type or arguments.type)
    results = await turn.finder.search(_without_memory(arguments.query, turn), filters)
    found = context([for_the_asker(results, turn.question)])
    return NewSources(sources=turn.evidence.add_hits(hits[0] for hits in found))


def _without_memory(query: str, turn: Turn) -> str:
    said = turn.askers_words
    for choice in turn.question.choices:
        if set(countries(choice)).intersection(countries(query)).difference(countries(said)):
            query = without_countries(query)
        if not holds(said, choice):
            query = re.sub(rf"(?<![a-z]){re.escape(choice)}(?![a-z])", " ", query, flags=re.IGNORECASE)
    return " ".join(query.split())


async def _read_section(arguments: _Section, turn: Turn) -> NewSources:
    source = turn.evidence.get(arguments.source)
    if not (source and source.hit):
        raise ToolError(f"source {arguments.source} is not a passage of a document")
    return NewSources(sources=turn.evidence.add_hits(map(as_hit, await turn.finder.section(source.hit.stored.id))))


SEARCH = Tool(
    name="search",
    title="Documents",
    description="Search the documents, when the sources lack something. One subject for each query. Set department or "
    "type only if the asker names one. Returns the ids of the sources found, best first.",
    arguments=_Search,
    result=NewSources,
    run=_search,
    effect="reads",
    personal=False,
    is_offered=for_anyone,
)
READ_SECTION = Tool(
    name="read_section",
    title="Documents",
    description="Read all of the section that a source belongs to, when it is cut short or more detail is wanted. "
    "Give the source's id. Returns the ids of the section's passages, in order.",
    arguments=_Section,
    result=NewSources,
    run=_read_section,
    effect="reads",
    personal=False,
    is_offered=for_anyone,
)
