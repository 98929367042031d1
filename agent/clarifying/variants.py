"""Passages that give different answers for different people: by country, office, role or kind."""

import re
from collections.abc import Sequence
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
_COUNTERPART_REACH = 5.0  # for the section of the same name in another document
_PARALLEL = 0.35  # two excerpts this alike were written from one template
_SAME_ANSWER = 0.5


@dataclass(frozen=True)
class Group:
    """Whom or what a passage is for."""

    name: str
    country: str | None = None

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

    def is_elsewhere(hit: Hit) -> bool:
        own = {group.country for group in groups_of(hit)} - {None}
        return bool(own) and own.isdisjoint([*wanted, *countries(hit.excerpt)])

    def names_one(hit: Hit) -> bool:
        return not {*(group.country for group in groups_of(hit)), *countries(hit.excerpt)}.isdisjoint(wanted)

    if not (wanted and results.hits):
        return results
    # The answer goes by country, and theirs is not among them: what is left is about something else.
    if is_elsewhere(results.hits[0]) and not any(map(names_one, results.hits)):
        return replace(results, hits=())
    return replace(results, hits=tuple(hit for hit in results.hits if not is_elsewhere(hit)))


def variants(hits: Sequence[Hit], question: str) -> dict[Group, Hit]:
    """The best hit and its rivals that say something else for other people; empty if it has none."""
    found: dict[Group, Hit] = {}
    for pivot in (*hits[:1], *(hit for hit in hits[1:] if _is_detail_of(hit, hits[0]))):
        for rival in hits:
            is_counterpart = bool(pivot.passage.headings) and rival.passage.headings[-1:] == pivot.passage.headings[-1:]
            reach = _COUNTERPART_REACH if is_counterpart else _RIVAL_REACH
            if rival.best.score >= pivot.best.score - reach and (
                pair := _told_apart(pivot, rival, question, _PARALLEL if pivot is hits[0] else 0)
            ):
                found.setdefault(pair[0], pivot)
                found.setdefault(pair[1], rival)
        if found:
            break
    return found


def _is_detail_of(hit: Hit, best: Hit) -> bool:
    """A section's opening often matches best, while its subsections hold the figures."""
    is_below = hit.document.id == best.document.id and hit.passage.headings[:-1] == best.passage.headings
    return is_below and not re.search(r"\d", best.excerpt) and hit.best.score >= best.best.score - _COUNTERPART_REACH


def _told_apart(best: Hit, rival: Hit, question: str, parallel: float) -> tuple[Group, Group] | None:
    first, second = Wording(best.excerpt), Wording(rival.excerpt)
    # What is written in the other language is for other people than the asker, and no reason to ask.
    if first.repeats(second, _SAME_ANSWER) or terms.is_chinese(best.excerpt) != terms.is_chinese(rival.excerpt):
        return None
    ours, theirs = groups_of(best), groups_of(rival)
    only_ours, only_theirs = ([g for g in one if g not in other] for one, other in ((ours, theirs), (theirs, ours)))
    if only_ours and only_theirs:
        return only_ours[0], only_theirs[0]
    figures = [re.findall(r"\d+", hit.excerpt) for hit in (best, rival)]
    if first.likeness(second) < parallel or not all(figures) or figures[0] == figures[1]:
        return None
    return _kinds(best, rival, question)


def _kinds(best: Hit, rival: Hit, question: str) -> tuple[Group, Group] | None:
    """Sibling sections, or sibling documents, that the question does not choose between."""
    paths = [(hit.document.title, *hit.passage.headings) for hit in (best, rival)]
    differing = [pair for pair in zip(*paths, strict=False) if pair[0] != pair[1]]
    if len(differing) != 1 or any(DIVISION.match(name) for name in differing[0]):
        return None
    one, other = ({word for word in terms.words(name) if word.isalpha()} for name in differing[0])
    are_siblings = best.document.id == rival.document.id or len(one & other) >= len(one ^ other)
    if are_siblings and one - other and other - one and (one ^ other).isdisjoint(terms.words(question)):
        return Group(differing[0][0]), Group(differing[0][1])
    return None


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
