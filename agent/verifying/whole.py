"""Checks on the answer as a whole: true claims can still mislead together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent.answering.quoting import joined, steps_around
from agent.clarifying.variants import groups_of
from agent.reasoning.evidence import Evidence, Source
from agent.reasoning.moves import Move
from agent.verifying.claims import Checked, Support
from agent.verifying.figures import agrees, stated
from agent.verifying.locating import statements
from agent.verifying.numerals import in_digits
from index.search import terms
from index.splitting.sentences import size
from index.splitting.split import LIST_SIZE

_FROM_ONE_DOCUMENT = 400  # tokens; a single passage may be longer
_CONDITION = re.compile(
    r"\b(?:but|however|except\w*|unless|only|if|not?|never|must|provided|otherwise)\b|n't|[但除不须仅]|只[有能]|如果|若",
    re.I,
)
_SAME_STATEMENT = 0.6


def merged(claims: Sequence[Checked]) -> dict[int, Support]:
    """All that is quoted from each source, in the order in which the sources are first cited."""
    quoted: dict[int, Support] = {}
    for support in (support for claim in claims for support in claim.supports):
        source = support.source
        spans = joined(source.passage, (*quoted.get(source.number, support).spans, *support.spans))
        quoted[source.number] = Support(source, tuple(spans))
    return quoted


def would_mislead(move: Move, kept: Sequence[Checked], dropped: Sequence[Checked], has_main_point: bool) -> bool:
    """Only a detail of a single fact can be done without."""
    if not (kept and has_main_point):
        return True
    if dropped and (move.intent != "fact" or move.conflict or any(_CONDITION.search(c.text) for c in dropped)):
        return True
    return move.intent == "procedure" and any(map(_skips_a_step, merged(kept).values()))


def quotes_too_much(claims: Sequence[Checked]) -> bool:
    by_document: defaultdict[object, list[float]] = defaultdict(list)
    for support in merged(claims).values():
        if support.source.hit:
            by_document[support.source.hit.document.id].append(size(support.text))
    is_a_dump = any(len(sizes) > 1 and sum(sizes) > _FROM_ONE_DOCUMENT for sizes in by_document.values())
    return is_a_dump or sum(map(sum, by_document.values())) > LIST_SIZE + _FROM_ONE_DOCUMENT


def in_order(steps: Sequence[Checked]) -> list[Checked]:
    """Steps from one passage follow the passage, whatever order the model gave them."""
    sources = list(merged(steps))
    return sorted(steps, key=lambda s: (sources.index(s.supports[0].source.number), s.supports[0].spans[-1][1]))


def rivals(claims: Sequence[Checked], evidence: Evidence, question: str) -> Iterator[Checked]:
    """Where another document says what a quote says, for the same people, but with another figure."""
    for support in merged(claims).values():
        quoted = [
            span for span in statements(support.source.passage) if any(a <= span[0] < b for a, b in support.spans)
        ]
        for other in evidence:
            if _are_peers(support.source, other, question):
                for span in statements(other.passage):
                    theirs = other.passage.text[slice(*span)]
                    if any(_disagree(support.source.passage.text[slice(*own)], theirs) for own in quoted):
                        yield Checked(theirs, (Support(other, (span,)),), is_verbatim=True)


def _skips_a_step(support: Support) -> bool:
    steps = {step for span in support.spans for step in steps_around(support.source.passage, span)}
    return any(all(end <= step[0] or step[1] <= start for start, end in support.spans) for step in steps)


def _are_peers(one: Source, other: Source, question: str) -> bool:
    if not (one.hit and other.hit) or one.hit.document.id == other.hit.document.id:
        return False
    asked = set(terms.subject_words(question))
    ours, theirs = (asked.intersection(terms.words(hit.text_with_titles)) for hit in (one.hit, other.hit))
    return bool(ours) and ours <= theirs and set(groups_of(one.hit)) == set(groups_of(other.hit))


def _disagree(ours: str, theirs: str) -> bool:
    one, other = ({w for w in terms.subject_words(in_digits(text)) if w.isalpha()} for text in (ours, theirs))
    # A word that only one has may make it another rule: "sick leave", "annual leave".
    if not (one <= other or other <= one) or len(one & other) < max(2, _SAME_STATEMENT * len(one | other)):
        return False
    figures, others = stated(ours), stated(theirs)
    return any(not agrees(f, others) and f.unit in {o.unit for o in others if not agrees(o, figures)} for f in figures)
