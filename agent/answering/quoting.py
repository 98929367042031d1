"""Chooses the words of a passage that answer: short, but with their conditions, exceptions and steps."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from index.reading.content import Kind
from index.search.results import Hit
from index.splitting.outline import DIVISION
from index.splitting.passage import Passage, Span
from index.splitting.sentences import sentences, size
from index.splitting.split import LIST_SIZE, SENTENCE_SIZE

_SHORT = 150  # the text around the answer is added up to this size
_AS_GOOD = 5.0  # an excerpt this close behind the best one may be the answer instead
_ROW_AS_GOOD = 0.6
_EXCEPTION = re.compile(
    r"""(?:• )?(?:however|but|except|unless|otherwise|note|important|only|provided|if
        |an?\ exception|exceptions?|this|these|that)\b
      | 但|除|前款|前两款|前项|上述|其中|否则|注[：:意]|如果|若|超[过出]""",
    re.IGNORECASE | re.VERBOSE,
)
_WANTS_STEPS = re.compile(
    r"\bhow (?:do|can|should|would|to|does one)\b|\b(?:steps?|process|procedure|what (?:do|should) i do)\b"
    r"|怎么|怎样|如何|咋|流程|步骤|手续",
    re.IGNORECASE,
)
_STEP = re.compile(r"(?:step )?\d{1,2}\s?[.)、:：]|第.{1,2}步", re.IGNORECASE)


def quote(hit: Hit, question: str, limit: float) -> list[Span]:
    """Spans of the passage's text, in order."""
    passage, best = hit.passage, hit.best.span
    first, last = passage.block_at(best[0]), passage.block_at(best[1] - 1)
    chosen = _Selection(passage, best)
    introducer = passage.introducer(first)
    if introducer is not None:
        chosen.add(_excerpts_of(passage, introducer)[-1:])
    if passage.blocks[first].kind is Kind.ROW:
        chosen.add([passage.block_spans[first]])
        for match in hit.matches:
            if match.fit >= hit.best.fit - _ROW_AS_GOOD and match.overlap >= hit.best.overlap:
                chosen.add([match.span], limit)
    else:
        listed = _list_at(passage, last)
        if _WANTS_STEPS.search(question) and (steps := _steps(passage, listed)):
            chosen.add((passage.block_spans[number] for number in steps), LIST_SIZE)
        chosen.add((passage.block_spans[number] for number in listed), limit)
        if passage.blocks[last].text.endswith((":", "：")):  # never a promise without what follows it
            chosen.add_while_it_fits((passage.block_spans[number] for number in listed), limit)
        if passage.headings and DIVISION.match(passage.headings[-1]):  # a clause's parts depend on each other
            chosen.add(passage.excerpts[:1], limit)
            chosen.add([(0, len(passage.text))], limit)
        for match in sorted(hit.matches, key=lambda match: match.score, reverse=True):
            if match.score >= hit.best.score - _AS_GOOD:
                chosen.add([match.span], limit)
        chosen.add([passage.block_spans[first], passage.block_spans[last]], min(limit, _SHORT))
        chosen.add_while_it_fits((span for span in _excerpts_of(passage, last) if span > best), min(limit, _SHORT))
        chosen.add([(chosen.spans[0][0], chosen.spans[-1][1])], limit)  # reads better without gaps
    chosen.add_while_it_fits(_exceptions_after(passage, chosen.spans[-1]), max(limit, chosen.size) + SENTENCE_SIZE)
    return chosen.spans


def with_conditions(passage: Passage, spans: Sequence[Span]) -> list[Span]:
    """With the words that introduce a list's item, and the exceptions that follow."""
    added: list[Span] = []
    for span in spans:
        introducer = passage.introducer(passage.block_at(span[0]))
        if introducer is not None and passage.blocks[introducer].text.endswith((":", "：")):
            added += _excerpts_of(passage, introducer)[-1:]
        added += _exceptions_after(passage, span)
    return joined(passage, [*spans, *added])


def steps_around(passage: Passage, span: Span) -> list[Span]:
    """Every step of the numbered list that the span ends in."""
    number = passage.block_at(span[1] - 1)
    steps = [step for step in _list_at(passage, number) if _STEP.match(passage.blocks[step].text)]
    return [passage.block_spans[step] for step in steps] if number in steps else []


def joined(passage: Passage, spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not passage.text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def text_of(passage: Passage, spans: Sequence[Span]) -> str:
    """Where something is left out between them, or a sentence or a list goes on beyond them, it shows."""
    start, end = spans[0][0], spans[-1][1]
    last = passage.block_at(end - 1)
    list_goes_on = [block.kind for block in passage.blocks[last : last + 2]] == [Kind.ITEM, Kind.ITEM]
    before = "…\n" if _cuts_a_sentence(passage, start) else ""
    after = "\n…" if list_goes_on or _cuts_a_sentence(passage, end) else ""
    return before + "\n…\n".join(passage.text[slice(*span)] for span in spans) + after


def _cuts_a_sentence(passage: Passage, at: int) -> bool:
    start, end = passage.block_spans[passage.block_at(at - 1 if at else 0)]
    return any(first < at - start < last for first, last in sentences(passage.text[start:end], math.inf))


class _Selection:
    def __init__(self, passage: Passage, start: Span) -> None:
        self._passage = passage
        self.spans = [start]

    @property
    def size(self) -> float:
        return self._size_of(self.spans)

    def add(self, spans: Iterable[Span], limit: float = math.inf) -> bool:
        """All of them, or none if that would pass the limit."""
        merged = joined(self._passage, [*self.spans, *spans])
        if fits := self._size_of(merged) <= limit:
            self.spans = merged
        return fits

    def add_while_it_fits(self, spans: Iterable[Span], limit: float) -> None:
        for span in spans:
            if not self.add([span], limit):
                return

    def _size_of(self, spans: Iterable[Span]) -> float:
        return sum(size(self._passage.text[slice(*span)]) for span in spans)


def _excerpts_of(passage: Passage, number: int) -> list[Span]:
    start, end = passage.block_spans[number]
    return [(max(a, start), min(b, end)) for a, b in passage.excerpts if a < end and b > start]


def _list_at(passage: Passage, number: int) -> range:
    """The blocks of the list that this block is in or leads to, or of the table that it announces."""
    blocks = passage.blocks
    announces = blocks[number].text.endswith((":", "："))

    def is_listed(at: int) -> bool:
        return 0 <= at < len(blocks) and (
            blocks[at].kind is Kind.ITEM
            or blocks[at].level > 0
            or (announces and at > number and (at == number + 1 or blocks[at].kind is not Kind.PARAGRAPH))
        )

    start = end = number if is_listed(number) else number + 1
    while is_listed(start) and is_listed(start - 1):
        start -= 1
    while is_listed(end):
        end += 1
    return range(start, end)


def _steps(passage: Passage, listed: range) -> range:
    """The numbered steps at the best excerpt, or else the passage's first."""
    numbered = [n for n, block in enumerate(passage.blocks) if block.kind is Kind.ITEM and _STEP.match(block.text)]
    if not numbered:
        return range(0)
    return listed if any(number in listed for number in numbered) else _list_at(passage, numbered[0])


def _exceptions_after(passage: Passage, quoted: Span) -> Iterator[Span]:
    """What follows and begins like a condition. The rest of a table may lie between."""
    for start, end in passage.excerpts:
        if end > quoted[1] and passage.blocks[passage.block_at(start)].kind is not Kind.ROW:
            start = max(start, quoted[1])
            rest = passage.text[start:end].lstrip()
            if not _EXCEPTION.match(rest):
                return
            yield end - len(rest), end
