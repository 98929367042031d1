"""Questions too vague to answer."""

import math

from agent.understanding.subject import subject
from index.search.results import Hit, Results

_NO_RIVAL = 0.8  # with such a share of the likelihood, there is only one thing that can be meant
_SCATTERED = 0.5
_RELATED = 0.3
_CLEAR_MATCH = 1.0
_HITS_SEEN = 6


def topics_to_offer(results: Results) -> list[Hit] | None:
    """A hit for each topic. None if the question is clear enough. An empty list if the documents suggest nothing."""
    query, hits = results.query, results.hits
    own = subject(query.text)
    if query.context or query.must or len(own) > 1:
        return None
    if not hits:
        return None if own else []
    best = hits[0].best
    lead = 1 / sum(math.exp(hit.best.score - best.score) for hit in hits)
    related = [hit for hit in hits[:_HITS_SEEN] if hit.overlap > 0 and (hit.best.closeness or 1) >= _RELATED]
    by_document = {hit.document.id: hit for hit in reversed(related)}
    topics = [hit for hit in related if by_document[hit.document.id] is hit]
    if not own:
        is_plain = lead >= _NO_RIVAL and (best.verdict or 0) >= _CLEAR_MATCH and best.overlap == 1
        return None if is_plain else topics if len(topics) > 1 else []
    is_scattered = lead < _SCATTERED and len(topics) > 2 and (best.closeness or 0) < _CLEAR_MATCH
    return topics if is_scattered and all(word.passages for word in results.words) else None
