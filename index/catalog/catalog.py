"""Reads the catalog. Each answer comes from one statement, so it never shows half of a change."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, Executable, Row, bindparam, func, select, update

from index.access import Scope
from index.catalog.encoding import decode_passage, decode_scope
from index.catalog.records import CatalogState, Change, Document, StoredPassage
from index.catalog.tables import catalog_state, documents, passages, versions
from index.sources.config import CHECKS
from index.splitting.passage import Passage

_Row = Row[*tuple[Any, ...]]

_DOCUMENT = (
    documents.c.id.label("document_id"),
    documents.c.path,
    documents.c.stale_since,
    versions.c.id.label("version_id"),
    versions.c.title,
    versions.c.scope,
    versions.c.url,
    versions.c.applies_to,
    documents.c.source_id,
    versions.c.owner,
    versions.c.review_every,
    versions.c.modified_on,
)
_PASSAGE = (passages.c.id, passages.c.position, passages.c.body)
_IS_LIVE_VERSION = (versions.c.document_id == documents.c.id) & versions.c.live
_LIVE = select(*_DOCUMENT, *_PASSAGE).select_from(passages.join(versions).join(documents, _IS_LIVE_VERSION))
_LIVE_PASSAGES = _LIVE.where(passages.c.id.in_(bindparam("ids", expanding=True)))


class Totals(NamedTuple):
    passages: int
    excerpts: int


class Catalog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def state(self) -> CatalogState:
        return CatalogState(*self._rows(select(*catalog_state.c["id", "revision", "rebuilt_at", "copy"]))[0])

    def changes(self, after: int, limit: int) -> list[Change]:
        """The first `limit` documents that changed after that revision, oldest change first."""
        changed = select(documents.c.id).where(documents.c.revision > after).order_by(documents.c.revision).limit(limit)
        rows = self._rows(
            select(documents.c.revision, *_DOCUMENT, *_PASSAGE)
            .select_from(documents.outerjoin(versions, _IS_LIVE_VERSION).outerjoin(passages))
            .where(documents.c.id.in_(changed.correlate(None)))
            .order_by(documents.c.revision, passages.c.id)
        )
        return [
            Change(document_id, revision, _stored(row for row in group if row.id is not None))
            for (document_id, revision), group in groupby(rows, lambda row: (row.document_id, row.revision))
        ]

    def count_changes(self, after: int) -> int:
        return int(self._rows(select(func.count()).where(documents.c.revision > after))[0][0])

    def passages(self, ids: Collection[int]) -> dict[int, StoredPassage]:
        """Those of the passages that belong to live versions. The caller checks each one's scope."""
        return {stored.id: stored for stored in _stored(self._rows(_LIVE_PASSAGES, ids=list(ids)))}

    def contents(self, document_id: int) -> tuple[StoredPassage, ...]:
        """The passages of a document's live versions, in order. The caller checks each one's scope."""
        return _stored(self._rows(_LIVE.where(documents.c.id == document_id).order_by(versions.c.id, passages.c.id)))

    def version_passages(self, version_id: int) -> list[Passage]:
        """Of any version, also a past or withdrawn one. The caller checks who may read the document."""
        query = select(*_PASSAGE).where(passages.c.version_id == version_id).order_by(passages.c.position)
        return [decode_passage(row.position, row.body) for row in self._rows(query)]

    def locate(self, passage_id: int) -> tuple[int, int, Passage] | None:
        """A passage of any version, after its document's and its version's id. The caller checks who may read it."""
        query = select(versions.c.document_id, passages.c.version_id, *_PASSAGE).join_from(passages, versions)
        for row in self._rows(query.where(passages.c.id == passage_id)):
            return row.document_id, row.version_id, decode_passage(row.position, row.body)
        return None

    def scopes(self) -> list[Scope]:
        return [
            decode_scope(row.scope) for row in self._rows(select(versions.c.scope).where(versions.c.live).distinct())
        ]

    def documents(self, ids: Collection[int] | None = None) -> list[Document]:
        """Live versions. A document has two while a replacement is coming."""
        query = select(*_DOCUMENT).join_from(documents, versions, _IS_LIVE_VERSION)
        query = query.where(documents.c.source_id != CHECKS if ids is None else documents.c.id.in_(ids))
        return [_document(row) for row in self._rows(query.order_by(documents.c.id, versions.c.id))]

    def totals(self, source: str | None = None) -> Totals:
        sums = (func.coalesce(func.sum(count), 0) for count in (versions.c.passage_count, versions.c.excerpt_count))
        query = select(*sums).where(versions.c.live)
        if source:
            query = query.where(
                versions.c.document_id.in_(select(documents.c.id).where(documents.c.source_id == source))
            )
        return Totals(*self._rows(query)[0])

    def touch_all(self) -> None:
        """Gives every document a new revision, so that the indexes take them all in again."""
        with self._engine.begin() as connection:
            revision = lock_catalog(connection)
            first, last = connection.execute(select(func.min(documents.c.id), func.max(documents.c.id))).one()
            if first is not None:
                connection.execute(update(documents).values(revision=documents.c.id + revision))
                connection.execute(update(catalog_state).values(revision=revision + last, rebuilt_at=revision + first))

    def _rows(self, statement: Executable, **parameters: object) -> Sequence[_Row]:
        with self._engine.connect() as connection:
            return connection.execute(statement, parameters).all()


def lock_catalog(connection: Connection) -> int:
    """Makes other writers wait, so that revisions are committed in order. Returns the latest revision."""
    revision = catalog_state.c.revision
    return int(connection.execute(update(catalog_state).values(revision=revision).returning(revision)).scalar_one())


def _document(row: _Row) -> Document:
    return Document(
        id=row.document_id,
        path=row.path,
        title=row.title,
        scope=decode_scope(row.scope),
        url=row.url,
        applies_to=tuple(row.applies_to),
        stale_since=row.stale_since,
        source=row.source_id,
        owner=row.owner,
        review_every=row.review_every,
        version_id=row.version_id,
        modified_on=row.modified_on,
    )


def _stored(rows: Iterable[_Row]) -> tuple[StoredPassage, ...]:
    stored: list[StoredPassage] = []
    for _, group in groupby(rows, lambda row: row.version_id):
        version = list(group)
        document = _document(version[0])
        stored += (StoredPassage(row.id, document, decode_passage(row.position, row.body)) for row in version)
    return tuple(stored)
