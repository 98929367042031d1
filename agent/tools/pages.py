"""Reading a page from the allowed addresses."""

import asyncio
from typing import Any

from agent.tools.config import Pages
from agent.tools.tool import Arguments, NewSources, Tool, ToolError, Turn, for_anyone
from agent.verifying.figures import links
from index.search import terms
from index.splitting.instructions import carries_instructions
from index.splitting.sentences import pieces, size

_NAME = "fetch_page"
_PAGE_TOKENS = 1000
_PARAGRAPH_TOKENS = 300
_MOST_CHARACTERS = 200_000


class _Page(Arguments):
    url: str


def page_tool(config: Pages) -> Tool[Any]:
    async def run(arguments: _Page, turn: Turn) -> NewSources:
        # An address of the model's own making could carry what it has read to whoever keeps that site's log.
        texts = (turn.askers_words, *(f"{source.passage.text} {source.url}" for source in turn.evidence))
        if arguments.url not in (*config.allow, *links(config.description), *links(" ".join(texts))):
            raise ToolError("the address must stand in the question, in a source or in this tool's description")
        try:
            paragraphs, was_cut = await asyncio.to_thread(_read, arguments.url, config.allow, turn.question.text)
        except ValueError as error:
            raise ToolError(str(error)) from None
        if was_cut:
            turn.recorder.cut(arguments.url)
        return NewSources(sources=[turn.evidence.add_page(_NAME, arguments.url, paragraphs)] if paragraphs else [])

    return Tool(
        name=_NAME,
        title="Page",
        description=f"Read a page at or under {', '.join(config.allow)} when the documents do not answer. "
        f"{config.description} Copy the url from here, the question or a source. Returns the id of the new source.",
        arguments=_Page,
        result=NewSources,
        run=run,
        effect="reads",
        personal=False,
        is_offered=for_anyone,
    )


def _read(url: str, allow: tuple[str, ...], question: str) -> tuple[list[str], bool]:
    """The paragraphs that share most with the question, in order; and whether any carried instructions."""
    from index.sources.web import fetch_page

    blocks = [block.strip() for block in fetch_page(url, allow)[:_MOST_CHARACTERS].split("\n\n") if block.strip()]
    clean = [block for block in blocks if not carries_instructions(block)]
    paragraphs = [block[slice(*span)] for block in clean for span in pieces(block, (0, len(block)), _PARAGRAPH_TOKENS)]
    wanted, kept, room = set(terms.words(question)), [], float(_PAGE_TOKENS)
    for number in sorted(range(len(paragraphs)), key=lambda n: -len(wanted.intersection(terms.words(paragraphs[n])))):
        if (room := room - size(paragraphs[number])) < 0:
            break
        kept.append(number)
    return [paragraphs[number] for number in sorted(kept)], len(clean) < len(blocks)
