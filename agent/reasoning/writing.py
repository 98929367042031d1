"""Puts checked claims, their quotes and the notes together."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from agent.answering.composing import Answer, grounds_of, notes_on
from agent.answering.confidence import confidence_in
from agent.answering.sources import cite
from agent.clarifying.variants import groups_of
from agent.reasoning.evidence import as_hit
from agent.reply import FROM_A_TOOL, Citation, Reply
from agent.tools.calculator import CALCULATE
from agent.verifying.claims import Checked, Support
from agent.verifying.whole import merged
from agent.wording import Language, say
from index.catalog.records import Document

_LIKELY = 3  # a question's answer is among its first hits


def write(
    claims: Sequence[Checked],
    answers: Sequence[Answer],
    coming: Sequence[Document],
    language: Language,
    as_steps: bool = False,
    in_conflict: bool = False,
) -> Reply:
    """Every quote shows once: in place of a claim that only repeats it, or else below the claims."""
    quoted = merged(claims)
    numbers = {source: number for number, source in enumerate(quoted, 1)}
    citations = tuple(_citation(support, language) for support in quoted.values())
    unshown = dict(enumerate(citations, 1))
    is_numbered = as_steps and len(claims) > 1 and not any(claim.is_verbatim for claim in claims)
    lines = []
    for place, claim in enumerate(claims, 1):
        cited = sorted({numbers[support.source.number] for support in claim.supports})
        if not claim.is_verbatim:
            lines.append(f"{f'{place}. ' * is_numbered}{claim.text} {''.join(f'[{number}]' for number in cited)}")
        elif citation := unshown.pop(cited[0], None):
            lines.append(f"{citation.quote} [{cited[0]}]")
    quotes = [f"“{citation.quote}” [{number}]" for number, citation in unshown.items()]
    hits = {numbers[source]: support.source.hit for source, support in quoted.items() if support.source.hit}
    # A note on what was assumed, or is coming, is due only if that search is what answered.
    used = [answer for answer in answers if any(hit in hits.values() for hit in answer.results.hits)]
    used = [
        answer
        if any(hit in answer.hits or answer.assumed in groups_of(hit) for hit in hits.values())
        else replace(answer, assumed=None)
        for answer in used
    ]
    notes = notes_on(hits, used, coming, language)
    if in_conflict and len({hit.document.id for hit in hits.values()}) > 1:
        notes.insert(0, say("model_conflict", language))
    notes += (say("part_unanswered", language, question=text) for text in _left_out(answers, quoted.values()))
    blocks = (lines, [say("model_quotes", language), *quotes] if quotes else [], list(dict.fromkeys(notes)))
    sure = (confidence_in(hit, a.results) for a in used for hit in a.results.hits if hit in hits.values())
    return Reply(
        "answer",
        language,
        "\n\n".join("\n".join(block) for block in blocks if block),
        citations,
        confidence=max(sure, default=0.0),
        grounds=grounds_of(hits.values(), used),
    )


def _left_out(answers: Sequence[Answer], supports: Collection[Support]) -> list[str]:
    """The message's questions that no claim speaks to. That cannot be told once a tool has brought a source."""
    cited = [support.source.hit for support in supports]
    if len(answers) < 2 or not all(any(hit in answer.results.hits for answer in answers) for hit in cited):
        return []
    likely = ((answer, (*answer.hits, *answer.results.hits[:_LIKELY])) for answer in answers)
    return [answer.results.query.text for answer, hits in likely if not any(hit in cited for hit in hits)]


def _citation(support: Support, language: Language) -> Citation:
    source = support.source
    if source.hit:
        return cite(as_hit(source.hit.stored, support.spans[0]), support.spans, language)
    name = say("tool_calculation", language) if source.tool == CALCULATE.name else source.name
    return Citation(FROM_A_TOOL + source.tool, name, support.text, source.url)
