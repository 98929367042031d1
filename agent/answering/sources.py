"""Names a quote's source."""

import re
from collections.abc import Sequence

from agent.answering.quoting import text_of
from agent.reply import Citation
from agent.wording import Language, say
from index.search.results import Hit
from index.splitting.outline import DIVISION
from index.splitting.passage import Span


def cite(hit: Hit, spans: Sequence[Span], language: Language) -> Citation:
    passage = hit.passage
    quote = text_of(passage, spans)
    # "Yes." means nothing without the question that it answers, which may not be the one asked.
    if passage.headings and passage.headings[-1].endswith(("?", "？")):
        quote = passage.headings[-1] + ("\n…\n" if spans[0][0] else "\n") + quote.removeprefix("…\n")
    heading = source_name(hit)
    if page := passage.blocks[passage.block_at(hit.best.span[0])].page:
        heading = say("on_page", language, source=heading, page=page)
    return Citation(hit.document.path, heading, quote, hit.document.url, hit.document.id, hit.stored.id, tuple(spans))


def source_name(hit: Hit) -> str:
    """ "Travel policy > Hotels", or "《差旅管理制度》第三章第五条"."""
    title, headings = hit.document.title, hit.passage.headings
    if headings and DIVISION.match(headings[-1]):
        numbers = (match[0] for heading in headings if (match := DIVISION.match(heading)))
        return f"《{re.sub('^《|》$', '', title)}》{''.join(numbers)}"
    return " > ".join(dict.fromkeys((title, *headings)))
