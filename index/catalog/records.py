"""What the catalog hands to search."""

from dataclasses import dataclass
from datetime import date

from index.access import Scope
from index.splitting.passage import Passage


@dataclass(frozen=True)
class Document:
    """A version of a document that may answer."""

    id: int  # the document's, the same for all its versions
    path: str  # relative to its source
    title: str
    scope: Scope
    url: str | None = None
    applies_to: tuple[str, ...] = ()  # countries, offices and roles
    stale_since: date | None = None  # the date of this version, if the file has since become unreadable
    source: str = ""
    owner: str | None = None
    review_every: str | None = None
    version_id: int = 0
    modified_on: date | None = None


@dataclass(frozen=True)
class StoredPassage:
    id: int  # never reused, and never given other text
    document: Document
    passage: Passage


@dataclass(frozen=True)
class Change:
    """All that a document now contributes to search; nothing, once it is deleted or withheld."""

    document_id: int
    revision: int
    passages: tuple[StoredPassage, ...]


@dataclass(frozen=True)
class CatalogState:
    id: str  # tells this catalog from another one, so that no index is used with the wrong one
    revision: int  # rises with every change to a document
    rebuilt_at: int  # index entries older than this revision are leftovers
    copy: str = ""  # tells a restored backup from the database that it was taken of
