"""What code can say about a claim: whether its quotes exist, and whether its figures and links are theirs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from agent.answering.quoting import joined, with_conditions
from agent.reasoning.evidence import Evidence, Source
from agent.reasoning.moves import Claim, Quote
from agent.verifying.figures import BARE, Figure, agrees, links, stated, vouched_for
from agent.verifying.locating import locate, words
from index.splitting.passage import Span
from index.splitting.sentences import size

_LONGEST_CLAIM = 200
_SURE_TO_BE_IT = 3  # words, for a quote that is found in another source than the one named
_LEAK = 8  # words in a row from the instructions
_FEW_ROWS = 3


@dataclass(frozen=True)
class Support:
    source: Source
    spans: tuple[Span, ...]

    @property
    def text(self) -> str:
        return "\n…\n".join(self.source.passage.text[slice(*span)] for span in self.spans)


@dataclass(frozen=True)
class Checked:
    text: str
    supports: tuple[Support, ...] = ()
    fault: str = ""  # why it failed
    is_verbatim: bool = False  # it is whole sentences of its one source, so the source's text is shown for it


def check(claim: Claim, evidence: Evidence, asked: str = "", instructions: str = "") -> Checked:
    """`asked` is what the asker wrote."""
    text = _cleaned(claim.text)
    if not (words(text) and claim.evidence):
        return Checked(text, fault="it has no text, or no evidence")
    found: list[Support] = []
    for quote in claim.evidence:
        if not (support := _find(quote, text, evidence)):
            where = "its quote is not in" if evidence.get(quote.source) else "there is no"
            return Checked(text, fault=f"{where} source {quote.source}")
        found.append(support)
    supports = tuple(replace(s, spans=tuple(with_conditions(s.source.passage, s.spans))) for s in found)
    if len(found) == 1 and found[0].source.result is None and words(found[0].text) in (words(text), words(claim.text)):
        return Checked(text, supports, is_verbatim=True)
    fault = next(_faults(text, supports, asked, instructions), "")
    return Checked(text, tuple(_narrowed(support, text) for support in supports), fault)


def _cleaned(text: str) -> str:
    """One line, without hidden characters, or source numbers of the model's own."""
    visible = "".join(c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cf", "Cc"))
    return re.sub(r"^\d{1,2}[.)、](?!\d) ?| ?[\[【]\d+(?:, ?\d+)*[\]】]", "", visible)


def _find(quote: Quote, text: str, evidence: Evidence) -> Support | None:
    named, wanted = evidence.get(quote.source), quote.quote or text
    if named and named.result is not None:
        return Support(named, ((0, len(named.passage.text)),))
    others = [source for source in evidence if source.result is None and len(words(wanted)) >= _SURE_TO_BE_IT]
    for source in (named, *others):
        if source and (spans := locate(wanted, source.passage)):
            return Support(source, tuple(spans))
    return None


def _faults(text: str, supports: Sequence[Support], asked: str, instructions: str) -> Iterator[str]:
    if size(text) > _LONGEST_CLAIM:
        yield "it is too long for one claim"
    if _runs(text) & _runs(instructions) - _runs(" ".join(support.text for support in supports)):
        yield "it repeats the instructions"
    known = [figure for support in supports for figure in _known(support, asked)]
    results = [figure for support in supports if support.source.result for figure in stated(support.text)]
    figures = stated(text)
    proved = [figure for figure in figures if agrees(figure, known) or _is_rounded(figure, results)]
    # The asker's own figure may be held against the source's: "9 hours is more than six". Alone it proves nothing.
    compared = [figure for figure in stated(asked) if figure.unit != "link" and figure.unit in {p.unit for p in proved}]
    for figure in figures:
        if figure not in proved and figure not in compared:
            yield f"“{figure.written}” is not in its evidence"


def _known(support: Support, asked: str) -> Iterator[Figure]:
    source = support.source
    yield from vouched_for(support.text)
    yield from (Figure(link, "link") for link in (*links(source.passage.text), source.url) if link)
    if source.hit:
        titles = "\n".join((source.hit.document.title, *source.passage.headings))
        yield from (replace(figure, unit=figure.unit or BARE) for figure in vouched_for(titles))
    # The model chose the arguments, so they count only as far as the asker did.
    given = vouched_for(asked) if source.arguments else []
    yield from (
        replace(f, unit=f.unit or BARE) for f in stated(source.arguments) if f.unit != "link" and agrees(f, given)
    )


def _is_rounded(claimed: Figure, results: Sequence[Figure]) -> bool:
    """A result of 0.12496 may be given as 0.12 or as 12.5%."""
    if not isinstance(value := claimed.value, Decimal):
        return False
    numbers = [figure.value for figure in results if isinstance(figure.value, Decimal) and not figure.unit]
    numbers += [100 * number for number in numbers if claimed.unit == "percent" and number % 1]
    scale = Decimal(10) ** -int(value.as_tuple().exponent)
    return any((number * scale).to_integral_value(ROUND_HALF_UP) == value * scale for number in numbers)


def _narrowed(support: Support, text: str) -> Support:
    """Of a long result, the rows that hold the claim's figures."""
    passage = support.source.passage
    if support.source.result is None or len(passage.blocks) <= _FEW_ROWS:
        return support
    figures = stated(text)
    held = {
        span: {figure for figure in figures if agrees(figure, known)}
        for span in passage.block_spans
        for known in [vouched_for(passage.text[slice(*span)])]
    }
    everywhere = set.intersection(*held.values())
    rows = [span for span, own in held.items() if own - everywhere]
    return replace(support, spans=tuple(joined(passage, rows))) if rows else support


def _runs(text: str) -> set[tuple[str, ...]]:
    said = words(text)
    return {tuple(said[start : start + _LEAK]) for start in range(len(said) - _LEAK + 1)}
