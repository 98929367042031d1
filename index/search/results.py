"""What search is asked, and what it finds."""

from dataclasses import dataclass, field
from functools import cached_property

from index.access import EVERYONE, Audience, Filters
from index.catalog.records import Document, StoredPassage
from index.splitting.passage import Passage, Span


@dataclass(frozen=True)
class Query:
    text: str
    audience: Audience = EVERYONE
    filters: Filters = field(default_factory=Filters)
    # For a question that does not stand alone: what was said before, and the question that it continues.
    context: str = ""
    continues: str = ""
    conversation: str = ""  # never searched for: it only favours, among the hits, the documents under discussion
    must: str | None = None  # a code or clause number that every passage has to hold


@dataclass(frozen=True)
class Word:
    """One of the question's keyword terms."""

    term: str
    passages: int  # how many permitted passages hold it
    rarity: float


@dataclass(frozen=True)
class Match:
    """How one excerpt meets the question. Model scores are calibrated: 1 is a typical answer, 0 a typical miss."""

    span: Span
    overlap: float  # the share of the question's words that it holds, by rarity
    closeness: float | None  # of its vector to the question's; None without vectors
    meaning: float  # the same, but with the context if there is one
    fit: float  # all that is known before reranking, as one figure
    verdict: float | None = None  # the reranker's, if it read this excerpt
    score: float = 0.0  # fit and verdict together


@dataclass(frozen=True)
class Hit:
    stored: StoredPassage
    matches: tuple[Match, ...]  # one for each excerpt, in the passage's order
    keywords: float
    overlap: float  # as a match's, for the whole passage
    discussed: float = 0.0  # how well its document fits the conversation, from 0 to 1
    copies: tuple[StoredPassage, ...] = ()  # near-duplicates that were dropped in its favour

    @property
    def document(self) -> Document:
        return self.stored.document

    @property
    def passage(self) -> Passage:
        return self.stored.passage

    @cached_property
    def best(self) -> Match:
        return max(self.matches, key=lambda match: match.score)

    @cached_property
    def text_with_titles(self) -> str:
        return "\n".join((self.document.title, *self.document.applies_to, *self.passage.headings, self.passage.text))

    @property
    def excerpt(self) -> str:
        return self.passage.text[slice(*self.best.span)]


@dataclass(frozen=True)
class Results:
    query: Query
    hits: tuple[Hit, ...]  # best first
    words: tuple[Word, ...]
    upcoming: tuple[Hit, ...] = ()  # from documents that are not yet in effect
    reranked_tokens: int = 0  # an estimate
    fallbacks: tuple[str, ...] = ()  # "vectors" and "reranker", if that part was missing or failed
