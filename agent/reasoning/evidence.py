"""The turn's working evidence: numbered sources, and nothing else, can prove a claim."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from agent.answering.sources import source_name
from index.catalog.records import StoredPassage
from index.reading.content import Block, Kind
from index.search.results import Hit, Match
from index.splitting.passage import Passage, Span


@dataclass(frozen=True)
class Source:
    number: int
    name: str
    passage: Passage
    rank: int = 0  # among those that came with it
    hit: Hit | None = None  # for a document's passage
    tool: str = ""  # for a page or a result
    url: str | None = None
    result: str | None = None  # a tool's JSON, which is cited whole
    arguments: str = ""  # what the tool was called with


class Evidence:
    def __init__(self) -> None:
        self._sources: dict[int, Source] = {}

    def __iter__(self) -> Iterator[Source]:
        return iter(self._sources.values())

    def get(self, number: int) -> Source | None:
        return self._sources.get(number)

    @property
    def hits(self) -> list[Hit]:
        return [source.hit for source in self if source.hit]

    @property
    def by_priority(self) -> list[Source]:
        """The best of every search before the second best of any, and the latest first."""
        return sorted(self, key=lambda source: (source.rank, -source.number))

    def add_hits(self, hits: Iterable[Hit]) -> list[int]:
        known = {source.hit.stored.id: source for source in self if source.hit}
        numbers = []
        for rank, hit in enumerate(hits):
            new = Source(self._next, source_name(hit), hit.passage, rank, hit, url=hit.document.url)
            source = known.setdefault(hit.stored.id, new)
            numbers.append(self._put(replace(source, rank=min(rank, source.rank))))
        return numbers

    def add_page(self, tool: str, url: str, paragraphs: Iterable[str]) -> int:
        return self._put(Source(self._next, url, _passage(Kind.PARAGRAPH, paragraphs), -1, tool=tool, url=url))

    def add_result(self, tool: str, title: str, arguments: str, result: Any) -> int:
        passage, text = _passage(Kind.ROW, lines_of(result)), json.dumps(result, ensure_ascii=False)
        return self._put(Source(self._next, title, passage, -2, tool=tool, result=text, arguments=arguments))

    @property
    def _next(self) -> int:
        return len(self._sources) + 1

    def _put(self, source: Source) -> int:
        self._sources[source.number] = source
        return source.number


def as_hit(stored: StoredPassage, span: Span = (0, 1)) -> Hit:
    """A passage that was looked up, not searched for."""
    return Hit(stored, (Match(span, overlap=0, closeness=None, meaning=0, fit=0),), keywords=0, overlap=0)


def lines_of(result: Any) -> list[str]:
    """JSON as people read it, in the form of a table's rows."""
    if isinstance(result, list):
        return [line for row in result for line in lines_of(row)] or ["—"]
    if isinstance(result, dict):
        cells = (f"{key.replace('_', ' ')}: {', '.join(lines_of(value))}" for key, value in result.items())
        return ["; ".join(cells) or "—"]
    return ["—" if result is None else " ".join(str(result).split())]


def _passage(kind: Kind, texts: Iterable[str]) -> Passage:
    passage = Passage(0, (), tuple(Block(kind, text) for text in texts), ())
    return replace(passage, excerpts=passage.block_spans)
