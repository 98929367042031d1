"""How the evidence for a passage becomes its place in the order. Pure functions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from index.catalog.records import StoredPassage
from index.models.ports import Scores
from index.search import terms
from index.search.results import Hit, Match, Word

_FUSION_DAMPING = 10
# Weights of a softmax over the candidates: a lead of 1 makes an excerpt e times as likely to be the answer.
CLOSENESS, KEYWORDS, OVERLAP = 7.0, 1.0, 1.0
FIT_KEPT, VERDICT = 0.6, 3.0
CONTEXT_CLOSENESS_SHARE, CONTEXT_KEYWORDS = 0.5, 0.3
UNREAD_VERDICT = 0.0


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
    above = set(terms.words("\n".join((stored.document.title, *passage.headings))))
    held = [above.union(terms.words(passage.text[slice(*span)])) for span in passage.excerpts]
    matches = []
    for number, span in enumerate(passage.excerpts):
        overlap = _share(words, held[number])
        fit = CLOSENESS * float(meaning[number]) + KEYWORDS * keywords + OVERLAP * overlap
        own = None if closeness is None else float(closeness[number])
        matches.append(Match(span, overlap, own, fit, score=fit))
    return Hit(stored, tuple(matches), keywords, _share(words, set().union(*held)))


def with_verdicts(hit: Hit, verdicts: dict[int, float]) -> Hit:
    """The hit once the reranker has read some of its excerpts, by their numbers."""
    matches = (
        replace(match, verdict=verdicts.get(n), score=FIT_KEPT * match.fit + VERDICT * verdicts.get(n, UNREAD_VERDICT))
        for n, match in enumerate(hit.matches)
    )
    return replace(hit, matches=tuple(matches))


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit.best.score, reverse=True)


def _share(words: Sequence[Word], held: set[str]) -> float:
    return sum(word.rarity for word in words if word.term in held) / (sum(word.rarity for word in words) or 1)
