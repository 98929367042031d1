"""Passages that give different answers for different people: by country, office, role or kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

from agent.clarifying.countries import countries, country_name
from agent.wording import Language
from index.catalog.records import StoredPassage
from index.search import terms
from index.search.duplicates import Wording
from index.search.results import Hit, Results
from index.splitting.outline import DIVISION

_RIVAL_REACH = 2.5
_PARALLEL = 0.35  # two excerpts this alike were written from one template
_SAME_ANSWER = 0.5


@dataclass(frozen=True)
class Group:
    """People whom a passage is for."""

    name: str
    country: str | None = None
    is_kind: bool = False  # a kind of thing, such as "Sick leave", which is not worth remembering

    def label(self, language: Language) -> str:
        return country_name(self.country, language) if self.country else self.name

    def is_named_in(self, text: str) -> bool:
        if self.country:
            return self.country in countries(text)
        own = set(terms.subject_words(self.name))
        return bool(own) and own <= set(terms.words(text))


def groups_of(hit: Hit) -> tuple[Group, ...]:
    """Empty if the passage, or a copy of it, is for everybody."""
    each = [_groups(stored) for stored in (hit.stored, *hit.copies)]
    return tuple(dict.fromkeys(group for groups in each for group in groups)) if all(each) else ()


def for_countries(results: Results, wanted: Sequence[str]) -> Results:
    """Without the passages that are only about other countries than those asked about."""

    def fits(hit: Hit) -> bool:
        own = {group.country for group in groups_of(hit)} - {None}
        return not own or not own.isdisjoint([*wanted, *countries(hit.passage.text[slice(*hit.best.span)])])

    return replace(results, hits=tuple(filter(fits, results.hits))) if wanted else results


def variants(hits: Sequence[Hit], question: str) -> dict[Group, Hit]:
    """The best hit and its rivals that say something else for other people; empty if it has none."""
    best = hits[0]
    found: dict[Group, Hit] = {}
    for rival in hits[1:]:
        if rival.best.score < best.best.score - _RIVAL_REACH:
            break
        if pair := _told_apart(best, rival, question):
            found.setdefault(pair[0], best)
            found.setdefault(pair[1], rival)
    return found


def named(groups: Iterable[Group], text: str) -> list[Group]:
    return [group for group in groups if group.is_named_in(text)]


def _told_apart(best: Hit, rival: Hit, question: str) -> tuple[Group, Group] | None:
    first, second = (Wording.of(hit.passage.text[slice(*hit.best.span)]) for hit in (best, rival))
    if first.repeats(second, _SAME_ANSWER):
        return None
    ours, theirs = groups_of(best), groups_of(rival)
    only_ours, only_theirs = ([g for g in one if g not in other] for one, other in ((ours, theirs), (theirs, ours)))
    if only_ours and only_theirs:
        return only_ours[0], only_theirs[0]
    if first.likeness(second) < _PARALLEL or first.decisive == second.decisive:
        return None
    paths = [(hit.document.title, *hit.passage.headings) for hit in (best, rival)]
    differing = [pair for pair in zip(*paths, strict=False) if pair[0] != pair[1]]
    if len(differing) != 1 or any(DIVISION.match(name) for name in differing[0]):
        return None
    one, other = differing[0]
    distinctive = set(terms.words(one)) ^ set(terms.words(other))
    if not distinctive.isdisjoint(terms.words(question)):
        return None
    return Group(one, is_kind=True), Group(other, is_kind=True)


def _groups(stored: StoredPassage) -> tuple[Group, ...]:
    document = stored.document
    path = PurePosixPath(document.path)
    shouted_path = " ".join((*path.parent.parts, path.stem)).replace("_", " ").upper()
    return _declared_or_named(document.applies_to, (*reversed(stored.passage.headings), document.title, shouted_path))


@lru_cache(maxsize=10_000)
def _declared_or_named(applies_to: tuple[str, ...], names: tuple[str, ...]) -> tuple[Group, ...]:
    if applies_to:
        return tuple(_group(name) for name in applies_to)
    codes = next(filter(None, map(countries, names)), [])
    return tuple(Group(code, code) for code in codes)


def _group(name: str) -> Group:
    codes = countries(name)
    return Group(codes[0], codes[0]) if len(codes) == 1 else Group(name)
