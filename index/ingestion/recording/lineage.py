"""Recognises a document that turns up in another place, so that its restrictions come along."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from index.catalog.tables import documents, marks
from index.ingestion.entry import Entry
from index.ingestion.recording.restrictions import Rule
from index.sources.config import CHECKS
from index.sources.listing import name_of

MOVE_SECONDS = 600  # a document that is back within this time is the same one, with its history
SUSPICION_SECONDS = 7 * 24 * 3600  # for this long, a faint likeness to a restricted document that went is enough

_BYTES = "bytes:"
_RARE = 20
_MARKS_OF = select(marks.c.mark).where(marks.c.document_id == bindparam("document"))
_BEARERS = select(marks).where(marks.c.mark.in_(bindparam("marks", expanding=True)))
_COUNTS = _BEARERS.with_only_columns(marks.c.mark, func.count(), func.max(marks.c.document_id)).group_by(marks.c.mark)


def update_marks(connection: Connection, entry: Entry) -> None:
    stored = set(connection.scalars(_MARKS_OF, {"document": entry.id}))
    wanted: set[str] = set()
    if entry.rules_for_copies and entry.source_id != CHECKS:
        wanted = {_name_mark(entry.path), *entry.reading.sketch, *(mark for mark in stored if mark.startswith(_BYTES))}
        if entry.content_hash:
            wanted.add(_BYTES + entry.content_hash)
    if stored - wanted:
        connection.execute(delete(marks).where(marks.c.document_id == entry.id, marks.c.mark.in_(stored - wanted)))
    if wanted - stored:
        connection.execute(insert(marks), [{"mark": mark, "document_id": entry.id} for mark in wanted - stored])


def moved_from(connection: Connection, entry: Entry, content_hash: str) -> Entry | None:
    """The document with these bytes that has just gone from elsewhere."""
    just_gone = documents.c.gone_at > time.time() - MOVE_SECONDS
    return max(
        Entry.load(connection, (documents.c.content_hash == content_hash) & just_gone),
        key=lambda gone: (name_of(gone.path) == name_of(entry.path), gone.gone_at, bool(gone.rules_for_copies)),
        default=None,
    )


def restricted_namesakes(connection: Connection, paths: Collection[str]) -> list[tuple[int, str, str]]:
    """The id, source and path of restricted documents that have one of these names and are thought to be in place."""
    query = select(documents.c.id, documents.c.source_id, documents.c.path).join(marks)
    named = marks.c.mark.in_({_name_mark(path) for path in paths})
    return [tuple(row) for row in connection.execute(query.where(named, documents.c.gone_at.is_(None)))]


def inherited_rules(
    connection: Connection,
    entry: Entry,
    content_hash: str,
    sketch: Collection[str],
    *,
    departed: Collection[int],
    first_indexing: bool,
) -> list[Rule]:
    """The rules of the restricted documents that this new content comes from.

    `departed` are documents that have gone although the catalog does not say so yet. In a source's first indexing
    nothing tells an edited copy from its original, so there a likeness counts only to documents that have gone.
    """
    exact, name, paragraphs = _BYTES + content_hash, _name_mark(entry.path), set(sketch)
    bearers = _bearers(connection, [exact, name, *paragraphs])
    if not bearers:
        return []
    since = max(time.time() - SUSPICION_SECONDS, entry.reading.at)
    has_gone = (documents.c.gone_at > since) | documents.c.id.in_(departed)
    namesakes = set(connection.scalars(select(documents.c.id).join(marks).where(marks.c.mark == name, has_gone)))
    # An edit of an open document does not make it a copy of its restricted look-alikes.
    added = paragraphs - set(entry.reading.sketch)
    is_edit = 2 * len(added) < len(paragraphs)

    def is_origin(other: Entry) -> bool:
        shared = paragraphs & set(other.reading.sketch)
        smaller, larger = sorted([len(paragraphs), len(other.reading.sketch)])
        if other.id in bearers.get(exact, ()):
            return True
        if other.id in departed or (other.gone_at or 0) > since:
            if is_edit and not added & shared:
                return False
            return other.id in namesakes or 2 * len(shared) >= max(smaller, 1)
        return not (is_edit or first_indexing) and 2 * len(shared) > larger

    others = Entry.load(connection, documents.c.id.in_(namesakes.union(*bearers.values()) - {entry.id}))
    return [rule for other in others if is_origin(other) for rule in other.rules_for_copies]


def _bearers(connection: Connection, wanted: list[str]) -> dict[str, set[int]]:
    """The documents with each mark. For boilerplate that many share, one stands for all."""
    counted = connection.execute(_COUNTS, {"marks": wanted}).all()
    bearers = {mark: {latest} for mark, _, latest in counted}
    if rare := [mark for mark, count, _ in counted if 1 < count <= _RARE]:
        for mark, document in connection.execute(_BEARERS, {"marks": rare}):
            bearers[mark].add(document)
    return bearers


def _name_mark(path: str) -> str:
    """Without the extension, which changes when a file is saved in another format."""
    name = name_of(path).casefold()
    return "name:" + (name.rpartition(".")[0] or name)
