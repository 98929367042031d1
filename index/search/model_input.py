"""An excerpt as the models read it: under its headings, and a list item after the words that lead to it."""

from index.catalog.records import StoredPassage
from index.splitting.outline import DIVISION
from index.splitting.passage import Passage, Span
from index.splitting.sentences import sentences

_LEAD_IN_SIZE = 40


def excerpt_in_context(stored: StoredPassage, span: Span) -> str:
    path = " > ".join((stored.document.title, *stored.passage.headings))
    return f"{path}: {_with_lead_in(stored.passage, span)}"


def excerpt_in_brief(stored: StoredPassage, span: Span) -> str:
    """With only the title and the nearest named heading, as the reranker pays for each token on each question."""
    names = [name for heading in stored.passage.headings if (name := DIVISION.sub("", heading).strip())]
    path = " > ".join((stored.document.title, *names[-1:]))
    return f"{path}: {_with_lead_in(stored.passage, span)}"


def _with_lead_in(passage: Passage, span: Span) -> str:
    excerpt = passage.text[slice(*span)]
    introducer = passage.introducer(passage.block_at(span[0]))
    if introducer is None:
        return excerpt
    text = passage.blocks[introducer].text
    if not text.endswith((":", "：")):
        return excerpt
    return f"{text[slice(*sentences(text, _LEAD_IN_SIZE)[-1])]} {excerpt}"
