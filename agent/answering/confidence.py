"""How likely it is that the best hit answers the question. Below a threshold, the bot says that it cannot find it.

A logistic regression on a few signals, with one set of weights for each combination of models at hand.
`python -m tests.benchmarks.fit_confidence` fits them.
"""

import math
from dataclasses import replace

from agent.answering.near_miss import is_another_kind, lacks_a_name
from index.search import terms
from index.search.results import Hit, Results

SURE_ENOUGH = 0.5
SURE_ENOUGH_WITHOUT_RERANKER = 0.6
BEYOND_DOUBT = 0.7  # below this about a third of the answers are wrong, so the reply says that it is unsure
_CROWDED = -1.2  # a lead of 30%

# fmt: off
WEIGHTS: dict[str, dict[str, float]] = {
    "both": {"base": -1.98, "verdict": 1.68, "meaning": 1.29, "overlap": 0.56, "follow_up": 0.81, "length": 0.18,
             "lacks_a_name": -1.81, "another_kind": -1.52, "crowded": 2.43},
    "reranker": {"base": -1.58, "verdict": 2.47, "overlap": 0.66, "unknown": -0.92, "follow_up": 0.78,
                 "another_kind": -0.99},
    "vectors": {"base": -0.38, "meaning": 2.25, "overlap": 0.48, "unknown": -0.67, "lead": 0.94, "follow_up": 0.45,
                "another_kind": -2.06},
    "keywords": {"base": 0.47, "characters": 2.62, "unknown": -2.11, "lead": 0.98},
}
# fmt: on


def is_answer(results: Results) -> bool:
    has_verdict = results.hits[0].best.verdict is not None
    return confidence(results) >= (SURE_ENOUGH if has_verdict else SURE_ENOUGH_WITHOUT_RERANKER)


def confidence(results: Results) -> float:
    values = signals(results)
    return 1 / (1 + math.exp(-sum(weight * values[name] for name, weight in WEIGHTS[models_used(results)].items())))


def confidence_in(hit: Hit, results: Results) -> float:
    """As if it were the best hit."""
    return confidence(results if hit is results.hits[0] else replace(results, hits=(hit,)))


def models_used(results: Results) -> str:
    best = results.hits[0].best
    if best.closeness is None:
        return "keywords" if best.verdict is None else "reranker"
    return "vectors" if best.verdict is None else "both"


def signals(results: Results) -> dict[str, float]:
    hit, query = results.hits[0], results.query
    text, length = hit.text_with_titles, len(terms.subject_words(query.text))
    is_same_language = terms.is_chinese(query.text) == terms.is_chinese(hit.passage.text)
    titles = (hit.document.title, *hit.passage.headings)
    unknown = sum(word.rarity for word in results.words if not word.passages)
    asked = {term for term in terms.characters(query.text) if len(term) == 1}
    held = asked.intersection(text)
    lead = -math.log(sum(math.exp(other.best.score - hit.best.score) for other in results.hits))
    return {
        "base": 1,
        "verdict": hit.best.verdict or 0,
        "meaning": hit.best.meaning,
        "overlap": hit.overlap,
        # The share of the question's Chinese characters that the passage holds; 年假 is not the word 年休假.
        "characters": len(held) / len(asked) if asked else hit.overlap,
        # The share of the question's words that stand in no document.
        "unknown": is_same_language * unknown / (sum(word.rarity for word in results.words) or 1),
        # How far ahead of the other hits it is: the logarithm of its share of the likelihood.
        "lead": lead,
        # A wide lead comes easily among few documents and proves little, but a crowd of equals is a bad sign.
        "crowded": min(lead - _CROWDED, 0),
        "follow_up": bool(query.context),
        # The models rate a long, chatty question lower than a terse one with the same answer.
        "length": math.log(1 + length),
        "lacks_a_name": is_same_language and lacks_a_name(query.text, text),
        # One word weighs the more, the fewer there are.
        "another_kind": (is_same_language and is_another_kind(query.text, text, titles, hit.excerpt))
        / max(length / 2, 1),
    }
