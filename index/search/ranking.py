"""How the evidence for a passage becomes its place in the order. Pure functions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from index.catalog.records import StoredPassage
from index.models.ports import Scores
from index.search import terms
from index.search.results import Hit, Match, Word

_FUSION_DAMPING = 10
# The weights are those of a softmax over the candidates: a lead of 1 makes an excerpt e times as likely to answer.
_CLOSENESS, _KEYWORDS, _OVERLAP = 6.0, 1.5, 1.0  # make the fit
_FIT, _VERDICT, _DISCUSSED = 0.55, 4.5, 4.0  # make the score
CONTEXT_KEYWORDS = 0.3  # a word of the conversation, against one of the question
_UNREAD_HANDICAP = 0.15  # an excerpt that the reranker did not read counts as this much below those that it did


def fuse(rankings: Iterable[Iterable[int]]) -> list[int]:
    """Reciprocal rank fusion."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, passage_id in enumerate(ranking):
            scores[passage_id] += 1 / (_FUSION_DAMPING + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def appraise(
    stored: StoredPassage, words: Sequence[Word], keywords: float, closeness: Scores | None, meaning: Sequence[float]
) -> Hit:
    """`meaning` is the closeness that counts for each excerpt: with the context's, or a stand-in if there is none."""
    passage = stored.passage
    above = terms.held_by("\n".join((stored.document.title, *passage.headings)))
    held = [above | terms.held_by(passage.text[slice(*span)]) for span in passage.excerpts]
    matches = []
    for number, span in enumerate(passage.excerpts):
        overlap = _share(words, held[number])
        fit = _CLOSENESS * meaning[number] + _KEYWORDS * keywords + _OVERLAP * overlap
        own = None if closeness is None else float(closeness[number])
        matches.append(Match(span, overlap, own, meaning[number], fit, score=fit))
    return Hit(stored, tuple(matches), keywords, _share(words, frozenset().union(*held)))


def with_verdicts(hits: Sequence[Hit], verdicts: Mapping[tuple[int, int], float]) -> list[Hit]:
    """The new order. Verdicts are keyed by the hit's place and the excerpt's number."""
    unread = fmean(verdicts.values()) - _UNREAD_HANDICAP

    def judged(hit: Hit, match: Match, verdict: float | None) -> Match:
        score = _FIT * match.fit + _VERDICT * (unread if verdict is None else verdict) + _DISCUSSED * hit.discussed
        return replace(match, verdict=verdict, score=score)

    return in_order(
        replace(hit, matches=tuple(judged(hit, match, verdicts.get((place, n))) for n, match in enumerate(hit.matches)))
        for place, hit in enumerate(hits)
    )


def across_languages(hits: Sequence[Hit], question: str) -> list[Hit]:
    """A passage in the other language shares no words with the question, through no fault of its own.

    It is credited with the keyword score of the best native passage, as far as that one misses the question's words:
    where the asker's own language has a good match, that is the likelier one to be meant.
    """
    is_chinese = terms.is_chinese(question)
    foreign = {hit.stored.id for hit in hits if terms.is_chinese(hit.passage.text) != is_chinese}
    native = next((hit for hit in hits if hit.stored.id not in foreign), None)
    if not (native and foreign):
        return list(hits)
    credit = _KEYWORDS * native.keywords * (1 - native.overlap)

    def credited(hit: Hit) -> Hit:
        return replace(hit, matches=tuple(replace(m, fit=m.fit + credit, score=m.fit + credit) for m in hit.matches))

    return in_order(credited(hit) if hit.stored.id in foreign else hit for hit in hits)


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit.best.score, reverse=True)


def _share(words: Sequence[Word], held: frozenset[str]) -> float:
    return sum(word.rarity for word in words if word.term in held) / (sum(word.rarity for word in words) or 1)
