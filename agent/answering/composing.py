"""Puts the quotes, their sources and the notes together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.answering.confidence import BEYOND_DOUBT, confidence_in
from agent.answering.quoting import joined, quote, text_of
from agent.answering.sources import cite
from agent.clarifying.variants import Group, groups_of
from agent.reply import Action, Reply
from agent.wording import Language, say
from index.catalog.records import Document
from index.search.results import Hit, Results
from index.splitting.passage import Span
from index.splitting.sentences import size

_SCREEN = 280  # tokens that a phone shows at once
_SHORTEST = 110
_UPCOMING_REACH = 1.0
_UPCOMING_OVERLAP = 0.5


@dataclass(frozen=True)
class Answer:
    """What one part of the message comes to."""

    results: Results
    hits: Sequence[Hit] = ()  # none if the documents do not say
    assumed: Group | None = None
    whole: bool = False  # quote the passages in full


def compose(answers: Sequence[Answer], coming: Sequence[Document], language: Language) -> Reply:
    """`coming` are the versions of the cited documents that are not yet in effect."""
    quoted = _quotes(answers)
    citations = tuple(cite(hit, spans, language) for hit, spans in quoted)
    lines = [f"{citation.quote} [{number}]" for number, citation in enumerate(citations, 1)]
    notes = notes_on(dict(enumerate((hit for hit, _ in quoted), 1)), answers, coming, language)
    if quoted:
        unanswered = (answer.results.query.text for answer in answers if not answer.hits)
        notes += (say("part_unanswered", language, question=question) for question in unanswered)
    sure = _confidence_by_passage(answers)
    if doubted := "".join(f"[{n}]" for n, (hit, _) in enumerate(quoted, 1) if sure[hit.stored.id] < BEYOND_DOUBT):
        lines.insert(0, say("unsure", language, numbers=doubted))
    body = "\n\n".join((*(lines or [say("refusal", language)]), "\n".join(dict.fromkeys(notes)))).strip()
    used, surest = grounds_of((hit for hit, _ in quoted), answers), max(sure.values(), default=0.0)
    action: Action = "answer" if quoted else "refuse"
    return Reply(action, language, body, citations, document_ids=used, grounds=used, confidence=surest)


def grounds_of(cited: Iterable[Hit], answers: Sequence[Answer]) -> tuple[int, ...]:
    return tuple(sorted({*(hit.document.id for hit in cited), *(document.id for document in _announced(answers))}))


def notes_on(
    cited: Mapping[int, Hit], answers: Sequence[Answer], coming: Sequence[Document], language: Language
) -> list[str]:
    """What the reader should know about the passages that are cited under these numbers."""
    announced = {document.id: document for document in (*_announced(answers), *coming)}
    notes = list(_whom_they_apply_to(cited, language))
    for number, hit in cited.items():
        if hit.document.stale_since:
            notes.append(say("stale", language, number=number, date=hit.document.stale_since))
        for document in list(announced.values()):
            if document.id == hit.document.id or document.title == hit.document.title:
                notes.append(say("replaced_soon", language, number=number, date=document.scope.effective))
                del announced[document.id]
    notes += (say("coming", language, title=d.title, date=d.scope.effective) for d in announced.values())
    return notes + [say("assumed", language, group=a.assumed.label(language)) for a in answers if a.assumed]


def _confidence_by_passage(answers: Sequence[Answer]) -> dict[int, float]:
    sure: dict[int, float] = {}
    for answer in answers:
        is_lookup = answer.whole and answer.results.query.must
        for hit in answer.hits:
            own = 1.0 if is_lookup else confidence_in(hit, answer.results)
            sure[hit.stored.id] = max(own, sure.get(hit.stored.id, 0))
    return sure


def _quotes(answers: Sequence[Answer]) -> list[tuple[Hit, list[Span]]]:
    """One for each passage. Several are kept shorter, so that the reply stays within a phone's screen."""
    wanted = [(answer, hit) for answer in answers for hit in answer.hits]
    quoted: dict[int, tuple[Hit, list[Span]]] = {}
    for number, (answer, hit) in enumerate(wanted, 1):
        used = sum(size(text_of(other.passage, spans)) for other, spans in quoted.values())
        reserved = sum(min(_SHORTEST, size(later.passage.text)) for _, later in wanted[number:])
        limit = max(_SHORTEST, _SCREEN - used - reserved)
        spans = [(0, len(hit.passage.text))] if answer.whole else quote(hit, answer.results.query.text, limit)
        first, earlier = quoted.get(hit.stored.id, (hit, []))
        quoted[hit.stored.id] = (first, joined(hit.passage, earlier + spans))
    return list(quoted.values())


def _whom_they_apply_to(cited: Mapping[int, Hit], language: Language) -> Iterator[str]:
    by_number = {number: groups_of(hit) for number, hit in cited.items()}
    for groups in filter(None, dict.fromkeys(by_number.values())):
        numbers = "".join(f"[{number}]" for number, own in by_number.items() if own == groups)
        names = say("list_separator", language).join(group.label(language) for group in groups)
        yield say("applies_to", language, numbers=numbers, groups=names)


def _announced(answers: Sequence[Answer]) -> list[Document]:
    """Documents not yet in effect that fit the question about as well as the best current one, or better."""
    return [
        hit.document
        for answer in answers
        for hit in answer.results.upcoming[:1]
        if hit.best.overlap >= _UPCOMING_OVERLAP
        and all(hit.best.fit >= current.best.fit - _UPCOMING_REACH for current in answer.results.hits)
    ]
