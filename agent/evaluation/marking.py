"""Marks one reply, and names the stage that lost the answer."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from agent.evaluation.cases import Case, Piece
from agent.evaluation.matching import Text
from agent.reply import FROM_A_TOOL, Action, Reply

CONTEXT_PASSAGES = 5
CONTEXT_TOKENS = 2000
QUOTE_TOKENS = 300  # padding a reply with guesses earns nothing

Documents = Callable[[str], Text]  # by path; empty for one that cannot be read


class Stage(StrEnum):
    """In the order in which evidence passes through them."""

    READING = "reading"
    SEARCH = "search"
    RANKING = "ranking"
    DECISION = "decision"
    QUOTING = "quoting"


@dataclass(frozen=True)
class Result:
    id: str
    kind: str
    question: str
    expect: Action
    action: Action
    reply: str
    right: bool
    wrong: bool
    found: float | None  # this and the next two are None where they do not apply
    first_place: bool | None
    facts: float | None
    missing_facts: tuple[str, ...]
    quotes: int
    false_quotes: tuple[str, ...]
    lost_in: Stage | None
    llm_calls: int
    llm_tokens: int
    model_tokens: int
    milliseconds: Mapping[str, float]  # "total", and each stage that ran


def mark(case: Case, reply: Reply, milliseconds: float, documents: Documents) -> Result:
    answered, answerable = reply.action == "answer", case.expect == "answer"
    quotes = Text.opening((citation.quote for citation in reply.citations), QUOTE_TOKENS)
    quoted = [_has(quotes, piece) for piece in case.evidence]
    right = _is_right(case, reply.action, quoted)
    context, first = _context(reply, CONTEXT_PASSAGES), _context(reply, 1)
    body = Text(re.sub(r"\[\d+\]", " ", reply.body))
    missing_facts = tuple(fact for fact in case.facts if not (answered and body.states(fact)))
    return Result(
        id=case.id,
        kind=case.kind,
        question=case.question,
        expect=case.expect,
        action=reply.action,
        reply=reply.text,
        right=right,
        wrong=answered and not any(quoted),
        found=sum(_has(context, piece) for piece in case.evidence) / len(case.evidence) if answerable else None,
        first_place=any(_has(first, piece) for piece in case.evidence) if answerable else None,
        facts=1 - len(missing_facts) / len(case.facts) if answerable and case.facts else None,
        missing_facts=missing_facts if answerable else (),
        quotes=len(reply.citations),
        false_quotes=_false_quotes(reply, documents),
        lost_in=None if right else _lost_in(case, reply, quoted, documents),
        llm_calls=reply.llm_calls,
        llm_tokens=reply.llm_tokens,
        model_tokens=reply.trace.model_tokens,
        milliseconds={name: round(ms, 1) for name, ms in {"total": milliseconds, **reply.trace.milliseconds}.items()},
    )


def _is_right(case: Case, action: Action, quoted: list[bool]) -> bool:
    if action != "answer":
        return action == case.expect
    if case.expect == "clarify":
        return len(quoted) > 1 and all(quoted)  # it gave every branch, so there was no need to ask
    return all(quoted) if case.needs_every_piece and quoted else any(quoted)


def _false_quotes(reply: Reply, documents: Documents) -> tuple[str, ...]:
    shown = Text(reply.text)
    return tuple(
        citation.quote
        for citation in reply.citations
        if not citation.doc.startswith(FROM_A_TOOL)
        and not (documents(citation.doc).holds_verbatim(citation.quote) and shown.holds_verbatim(citation.quote))
    )


def _lost_in(case: Case, reply: Reply, quoted: list[bool], documents: Documents) -> Stage:
    if case.expect != "answer" or reply.action == "chat":
        return Stage.DECISION
    missing = [piece for piece, is_quoted in zip(case.evidence, quoted, strict=True) if not is_quoted]
    stages = [_stage_that_lost(piece, reply, documents) for piece in missing]
    # Where any piece would have done, the one that came furthest was the nearest miss.
    pick = min if case.needs_every_piece else max
    return pick(stages, key=list(Stage).index, default=Stage.DECISION)


def _stage_that_lost(piece: Piece, reply: Reply, documents: Documents) -> Stage:
    if _any_has(_cited_passages(reply), piece):
        return Stage.QUOTING
    if _has(_context(reply, CONTEXT_PASSAGES), piece):
        return Stage.DECISION
    if _any_has(reply.trace.candidates, piece):
        return Stage.RANKING
    if any(documents(evidence.doc).holds(evidence.quote) for evidence in piece):
        return Stage.SEARCH
    return Stage.READING


def _cited_passages(reply: Reply) -> list[str]:
    return [
        passage.text
        for passage in reply.passages
        if any(passage.doc == cited.doc and Text(passage.text).holds(cited.quote) for cited in reply.citations)
    ]


def _context(reply: Reply, passages: int) -> Text:
    return Text.opening((passage.text for passage in reply.passages[:passages]), CONTEXT_TOKENS)


def _any_has(texts: Iterable[str], piece: Piece) -> bool:
    return any(_has(Text(text), piece) for text in texts)


def _has(text: Text, piece: Piece) -> bool:
    return any(text.holds(evidence.quote) for evidence in piece)
