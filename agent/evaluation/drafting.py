"""Drafts a starter set from the documents' own structure, without a language model."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice, zip_longest

from agent.evaluation.cases import Case, Evidence
from agent.evaluation.matching import letters
from agent.question import MAX_QUESTION_CHARACTERS
from index.access import EVERYONE, Scope
from index.catalog.catalog import Catalog
from index.catalog.records import StoredPassage
from index.reading.content import Block, Kind
from index.splitting.outline import DIVISION
from index.splitting.sentences import sentences

_QUOTE_SIZE = 30
_SHORTEST_QUOTE = 8  # letters; less would be found in unrelated replies
_DECIMAL = re.compile(r"\d+(?:\.\d+)+")


@dataclass(frozen=True)
class _Draft:
    kind: str
    question: str
    quote: str
    fact: str = ""


def draft_cases(passages: Iterable[StoredPassage], count: int) -> list[Case]:
    """At most `count` questions, spread over the documents that everyone may read today."""
    drafts: defaultdict[str, list[_Draft]] = defaultdict(list)
    places: defaultdict[str, dict[Evidence, None]] = defaultdict(dict)
    for stored in passages:
        if not _answers_everyone(stored.document.scope):
            continue
        for draft in filter(_is_usable, _drafts(stored)):
            if draft.question not in places:
                drafts[stored.document.path].append(draft)
            places[draft.question][Evidence(doc=stored.document.path, quote=draft.quote)] = None
    return [
        Case(
            id=f"draft-{number:03}",
            kind=draft.kind,
            question=draft.question,
            evidence=(tuple(places[draft.question]),),
            facts=(draft.fact,) if letters(draft.fact) and len(places[draft.question]) == 1 else (),
            draft=True,
        )
        for number, draft in enumerate(islice(_in_turns(drafts), count), 1)
    ]


def passages_in(catalog: Catalog) -> Iterator[StoredPassage]:
    revision = 0
    while changes := catalog.changes(after=revision, limit=100):
        yield from (stored for change in changes for stored in change.passages)
        revision = changes[-1].revision


def _answers_everyone(scope: Scope) -> bool:
    today = date.today()
    return scope.admits(EVERYONE) and not scope.has_expired(today) and not scope.is_upcoming(today)


def _drafts(stored: StoredPassage) -> Iterator[_Draft]:
    title, passage = stored.document.title, stored.passage
    heading = passage.headings[-1] if passage.headings else ""
    topic = ", ".join((title, *passage.headings))
    opening = _opening(passage.blocks[0].text)
    if heading.endswith(("?", "？")):
        yield _Draft("single", heading, opening)
    elif clause := DIVISION.match(heading) or _DECIMAL.match(heading):
        yield _Draft("by_number", f"{title} {clause[0]}", opening)
    elif step := next(filter(_is_first_step, passage.blocks), None):
        yield _Draft("process", topic, _opening(step.text))
    elif heading:
        yield _Draft("single", topic, opening)
    for row in passage.blocks:
        if len(row.cells) > 1:
            (_, name), (column, value), *_ = row.cells
            quote = row.text[: row.text.index(value, row.text.index(name) + len(name)) + len(value)]
            yield _Draft("single", ", ".join(filter(None, (topic, name, column))), quote, value)


def _is_first_step(block: Block) -> bool:
    return block.kind is Kind.ITEM and block.text.startswith("1. ")


def _opening(text: str) -> str:
    return next((text[start:end] for start, end in sentences(text, _QUOTE_SIZE)), "")


def _is_usable(draft: _Draft) -> bool:
    return len(letters(draft.quote)) >= _SHORTEST_QUOTE and len(draft.question) <= MAX_QUESTION_CHARACTERS


def _in_turns(drafts: dict[str, list[_Draft]]) -> Iterator[_Draft]:
    """One from each document, then a second from each. Shuffled, or every question would be about a preamble."""
    shuffle = random.Random(0).shuffle
    piles = [drafts[path] for path in sorted(drafts)]
    shuffle(piles)
    for pile in piles:
        shuffle(pile)
    return filter(None, chain.from_iterable(zip_longest(*piles)))
