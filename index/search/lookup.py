"""Passages by id, section or document, as far as an audience may read them. All of these block."""

from collections.abc import Collection
from datetime import date
from itertools import groupby

from index.access import NO_FILTERS, Audience
from index.catalog.catalog import Catalog
from index.catalog.records import StoredPassage


def passages(catalog: Catalog, ids: Collection[int], audience: Audience) -> list[StoredPassage]:
    found = catalog.passages(ids)
    return [found[id_] for id_ in ids if id_ in found and found[id_].document.scope.is_open(audience, NO_FILTERS)]


def section(catalog: Catalog, passage_id: int, audience: Audience) -> list[StoredPassage]:
    if not (found := passages(catalog, [passage_id], audience)):
        return []
    wanted, path = found[0], found[0].passage.headings
    version = (stored for stored in catalog.contents(wanted.document.id) if stored.document == wanted.document)
    # The text before the first heading is a section of its own, and so is each of two that share a heading.
    runs = (list(run) for _, run in groupby(version, lambda stored: stored.passage.headings[: len(path) or 1] == path))
    return next((run for run in runs if wanted in run), [])


def contents(catalog: Catalog, document_id: int, audience: Audience) -> list[StoredPassage]:
    """The version in effect, or else the one that is coming."""
    readable = [s for s in catalog.contents(document_id) if s.document.scope.is_open(audience, NO_FILTERS)]
    return [stored for stored in readable if not stored.document.scope.is_upcoming(date.today())] or readable
