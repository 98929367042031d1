"""What became of each section between two versions of a document."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from sqlalchemy import Engine, select

from bot.hr.notices.sections import Section, sections_of
from index.access import Scope
from index.catalog.encoding import decode_passage, decode_scope
from index.catalog.tables import passages, versions
from index.splitting.passage import Passage

_ALIKE = 0.5
_MOST_PAIRS = 100_000  # past that, sections that lost both heading and wording count as removed


@dataclass(frozen=True)
class Fate:
    old: Section
    new: Section | None
    gone: dict[str, str]  # sentences, as in `Section.sentences`
    added: dict[str, str]

    @property
    def is_change(self) -> bool:
        return bool(self.gone or self.added)


@dataclass(frozen=True)
class Located:
    document_id: int
    version_id: int
    scope: Scope  # as it is, or was when the version was replaced
    recorded_at: float
    passage: Passage


class Versions:
    """Its methods block. The caller checks who may read what they return."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.sections = lru_cache(maxsize=32)(self._sections)  # a version's text never changes
        self.fates = lru_cache(maxsize=16)(self._fates)

    def locate(self, passage_id: int) -> Located | None:
        columns = (*versions.c["document_id", "scope", "recorded_at"], *passages.c["version_id", "position", "body"])
        query = select(*columns).join_from(passages, versions).where(passages.c.id == passage_id)
        with self._engine.connect() as connection:
            row = connection.execute(query).first()
        if not (row and row.scope):
            return None
        passage = decode_passage(row.position, row.body)
        return Located(row.document_id, row.version_id, decode_scope(row.scope), row.recorded_at, passage)

    def sentences(self, version_id: int) -> set[str]:
        return {words for section in self.sections(version_id) for words in section.sentences}

    def _sections(self, version_id: int) -> list[Section]:
        query = select(passages).where(passages.c.version_id == version_id).order_by(passages.c.position)
        with self._engine.connect() as connection:
            return sections_of((row.id, decode_passage(row.position, row.body)) for row in connection.execute(query))

    def _fates(self, old_id: int, new_id: int) -> dict[int, Fate]:
        """By the id of each passage of the old version."""
        compared = compare(self.sections(old_id), self.sections(new_id))
        if self._is_reread(old_id, new_id):
            compared = [Fate(fate.old, fate.new, {}, {}) for fate in compared]
        return {passage_id: fate for fate in compared for passage_id in fate.old.passages}

    def _is_reread(self, old_id: int, new_id: int) -> bool:
        """Whether both are readings of the same file, by two releases of Footnote. Nobody has edited it, then."""
        query = select(*versions.c["document_id", "recorded_at"]).where(versions.c.id.in_((old_id, new_id))).distinct()
        with self._engine.connect() as connection:
            return len(connection.execute(query).all()) == 1


def compare(old: Sequence[Section], new: Sequence[Section]) -> list[Fate]:
    """One fate for each old section. Sentences that only moved to another section are no change."""
    successors = _successors(old, new)
    edits = {section.id: _edit(section, successors.get(section.id)) for section in old}
    continued = {section.id for section in successors.values()}
    arrived = {words: section for section in new if section.id not in continued for words in section.sentences}
    arrived |= {words: successors[id_] for id_, (_, added) in edits.items() for words in added}
    left = {words for gone, _ in edits.values() for words in gone}
    fates = []
    for section in old:
        (gone, added), successor = edits[section.id], successors.get(section.id)
        moved_out, moved_in = gone.keys() & arrived.keys(), added.keys() & left
        if moved_out and not successor:  # merged into another
            successor = arrived[next(words for words in gone if words in moved_out)]
        if not (moved_out and moved_in):  # two sections that swap "10 days" and "15 days" have both changed
            gone = {words: text for words, text in gone.items() if words not in moved_out}
            added = {words: text for words, text in added.items() if words not in moved_in}
        fates.append(Fate(section, successor, gone, added))
    return fates


def _edit(old: Section, new: Section | None) -> tuple[dict[str, str], dict[str, str]]:
    if new is None:
        return old.sentences, {}
    before = [words for words in old.sentences if words not in new.sentences]
    after = [words for words in new.sentences if words not in old.sentences]
    if before and after:  # the same words may only have been cut into sentences elsewhere
        ours, theirs = list(old.sentences), list(new.sentences)
        for _, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
            if " ".join(ours[start:end]) == " ".join(theirs[first:last]):
                same = {*ours[start:end], *theirs[first:last]}
                before, after = ([words for words in side if words not in same] for side in (before, after))
    return {words: old.sentences[words] for words in before}, {words: new.sentences[words] for words in after}


def _successors(old: Sequence[Section], new: Sequence[Section]) -> dict[int, Section]:
    found: dict[int, Section] = {}
    old_left, new_left = ({section.id: section for section in side} for side in (old, new))

    def pair(before: Section, after: Section) -> None:
        found[old_left.pop(before.id).id] = new_left.pop(after.id)

    def pair_by(key: Callable[[Section], Hashable]) -> None:
        """Where one section on each side has the same key."""
        counts, candidates = Counter(map(key, old_left.values())), defaultdict(list)
        for section in new_left.values():
            candidates[key(section)].append(section)
        for section in list(old_left.values()):
            if (mark := key(section)) is not None and counts[mark] == len(candidates[mark]) == 1:
                pair(section, candidates[mark][0])

    pair_by(lambda section: (section.headings, *section.sentences))
    pair_by(lambda section: section.name if all(section.name[-1:]) else None)  # "第五条" names nothing
    pair_by(lambda section: tuple(section.sentences))
    pair_by(lambda section: "".join(section.name[-1:]) or None)
    if len(old_left) * len(new_left) <= _MOST_PAIRS:
        for before, after in _alike(list(old_left.values()), list(new_left.values())):
            if before.id in old_left and after.id in new_left:
                pair(before, after)
    pair_by(lambda section: section.headings)
    return found


def _alike(old: Sequence[Section], new: Sequence[Section]) -> list[tuple[Section, Section]]:
    """The most alike first."""
    words = {section.id: set(" ".join(section.sentences).split()) for section in (*old, *new)}
    shares = (
        (
            2 * len(words[before.id] & words[after.id]) / (len(words[before.id]) + len(words[after.id]) or 1),
            before,
            after,
        )
        for before in old
        for after in new
    )
    return [each[1:] for each in sorted((each for each in shares if each[0] >= _ALIKE), key=lambda each: -each[0])]
