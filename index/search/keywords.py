"""BM25 over whole passages, in Tantivy."""

import logging
import math
import shutil
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from index.breaker import Breaker
from index.catalog.records import CatalogState, Change, StoredPassage
from index.search import terms
from index.search.results import Word

log = logging.getLogger(__name__)

FORMAT = 1  # raise it when the fields or the terms change: the index is then built anew
_WEIGHTS = {"words": 1.0, "heading_words": 0.5, "characters": 0.3}
_WRITER_BYTES = 64_000_000

Entries = dict[int, list[tantivy.Document]]  # by document


class KeywordIndex:
    """One thread may write while any number search."""

    def __init__(self, folder: Path, catalog: CatalogState) -> None:
        self.breaker = Breaker("Writing to the keyword index", seconds=0)
        self.position = 0  # the catalog revision reached
        self.is_suspect = False
        self._path = folder / f"{catalog.id}{catalog.copy}-{FORMAT}"
        self._built_at = catalog.revision
        self._writing = threading.Lock()
        try:
            with self._guarded():
                self._index = _open(self._path)
                self.position = _position(self._index)
        except ValueError:  # damaged
            self._start_anew()
        if self.position > catalog.revision:  # the database was restored from a backup
            self._start_anew()
        for other in folder.iterdir():
            if other != self._path:
                shutil.rmtree(other, ignore_errors=True)
        self._schema = self._index.schema

    @property
    def is_built(self) -> bool:
        """Whether it has caught up since it was opened, or found damaged."""
        return self.position >= self._built_at

    def count(self) -> int:
        return max(0, self._index.searcher().num_docs - 1)

    def check(self) -> None:
        """Opens it from the disk again and searches it. Raises ValueError if it is damaged or gone."""
        with self._writing, self._guarded():
            if not (self._path / "meta.json").exists():
                raise ValueError("its folder is gone")
            on_disk = tantivy.Index.open(str(self._path))
            if _position(on_disk) != self.position:
                raise ValueError("its files are not the ones that were written")
            on_disk.searcher().search(Query.boolean_query([(Occur.Should, self._term(f, "1")) for f in _WEIGHTS]), 1)

    def mend(self) -> None:
        """Empties it if it is damaged, or has failed: the catalog holds all that belongs in it."""
        with suppress(ValueError):
            self.check()
        if self.is_suspect:
            log.warning("The keyword index is damaged, and is built anew from the catalog")
            with self._writing, self.breaker:
                self._built_at = max(self._built_at, self.position)
                self._start_anew()

    def apply(self, entries: Entries, revision: int) -> None:
        """Replaces what it holds of these documents, and is then at that revision."""
        with self._writing, self.breaker, self._guarded(errors=()):  # a full disk is no damage
            with self._index.writer(_WRITER_BYTES, num_threads=1) as writer:
                writer.delete_documents_by_query(Query.term_set_query(self._schema, "document", [0, *entries]))
                for entry in chain.from_iterable(entries.values()):
                    writer.add_document(entry)
                writer.add_document(tantivy.Document(document=0, revision=revision))
            self._index.reload()
            self.position = revision

    def drop_older_than(self, revision: int) -> None:
        older = Query.range_query(self._schema, "revision", FieldType.Integer, 0, revision, include_upper=False)
        with self._writing, self.breaker:
            with self._index.writer(_WRITER_BYTES, num_threads=1) as writer:
                writer.delete_documents_by_query(older)
            self._index.reload()

    def search(
        self, text: str, barred_scopes: Collection[str], limit: int, must: str | None = None
    ) -> dict[int, float]:
        """Scores by passage id, best first, on a scale that hardly depends on the question's length.

        The query is built, never parsed, so no text is an error. `must` is a term that each passage has to hold.
        """
        searcher = self._index.searcher()
        words = dict.fromkeys(terms.words(text))
        wanted = {"words": words, "heading_words": words, "characters": dict.fromkeys(terms.characters(text))}
        clauses = [
            (Occur.Should, Query.boost_query(self._term(name, term), _WEIGHTS[name]))
            for name, field_terms in wanted.items()
            for term in field_terms
        ]
        if must:
            clauses.append((Occur.Must, self._term("words", must)))
        query = self._within(Query.boolean_query(clauses), barred_scopes)
        with self._guarded():
            at_stake = sum(
                _WEIGHTS[name] * _rarity(searcher.doc_freq(name, term), searcher.num_docs)
                for name in ("words", "characters")
                for term in wanted[name]
            )
            hits = searcher.search(query, limit, count=False).hits
            ids = searcher.fast_field_values("passage", [address for _, address in hits])
        return {int(id_ or 0): score / math.sqrt(at_stake or 1) for id_, (score, _) in zip(ids, hits, strict=True)}

    def weigh(self, text: str, barred_scopes: Collection[str]) -> tuple[Word, ...]:
        searcher = self._index.searcher()
        queries = {term: self._within(self._term("words", term), barred_scopes) for term in terms.words(text)}
        with self._guarded():
            counts = {term: searcher.search(query, 1).count for term, query in queries.items()}  # type: ignore[attr-defined]
        return tuple(Word(term, count, _rarity(count, searcher.num_docs)) for term, count in counts.items())

    def _start_anew(self) -> None:
        shutil.rmtree(self._path, ignore_errors=True)
        self._index, self.position, self.is_suspect = _open(self._path), 0, False

    @contextmanager
    def _guarded(self, errors: tuple[type[Exception], ...] = (ValueError,)) -> Iterator[None]:
        """Takes these errors for damage."""
        try:
            yield
        except BaseException as error:
            # Tantivy meets some damage with a panic, which is no Exception and has no name to import.
            if not isinstance(error, errors) and type(error).__name__ != "PanicException":
                raise
            self.is_suspect = True
            raise ValueError(str(error)) from error

    def _term(self, name: str, term: str) -> Query:
        return Query.term_query(self._schema, name, term, "freq")

    def _within(self, query: Query, barred_scopes: Collection[str]) -> Query:
        if not barred_scopes:
            return query
        return query.and_must_not_match(Query.term_set_query(self._schema, "scope", list(barred_scopes)))


def entries_of(changes: Sequence[Change]) -> Entries:
    """Finding the terms is most of the work of indexing, and takes the interpreter."""
    return {each.document_id: [_entry(stored, each.revision) for stored in each.passages] for each in changes}


def _position(index: tantivy.Index) -> int:
    """It is an entry of the index, so both are committed as one."""
    searcher = index.searcher()
    addresses = [address for _, address in searcher.search(Query.term_query(index.schema, "document", 0), 1).hits]
    return int(searcher.fast_field_values("revision", addresses)[0] or 0) if addresses else 0


def _rarity(count: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))


def _open(path: Path) -> tantivy.Index:
    builder = tantivy.SchemaBuilder()
    for name in ("document", "passage", "revision"):
        builder.add_integer_field(name, indexed=True, fast=True)
    builder.add_text_field("scope", tokenizer_name="raw", index_option="basic")
    for name in _WEIGHTS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    path.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(builder.build(), str(path))
    index.config_reader("manual")
    return index


def _entry(stored: StoredPassage, revision: int) -> tantivy.Document:
    heading = "\n".join((stored.document.title, *stored.passage.headings, *stored.document.applies_to))
    heading_words = terms.words(heading)
    return tantivy.Document(
        document=stored.document.id,
        passage=stored.id,
        revision=revision,
        scope=stored.document.scope.key,
        words=" ".join(heading_words + terms.words(stored.passage.text)),
        heading_words=" ".join(heading_words),
        characters=" ".join(terms.characters(f"{heading}\n{stored.passage.text}")),
    )
