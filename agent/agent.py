"""One question in, one reply out, made of the documents' own words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import zip_longest

from agent.answering.quoting import QUOTE_SIZE, quote
from agent.answering.sources import cite, notes
from agent.clarifying.resuming import Resumed, resume
from agent.clarifying.variants import groups_of
from agent.deciding import Answer, AskBack, decide
from agent.finding import Finder, Finding
from agent.question import Question
from agent.reply import Citation, Found, Reply
from agent.understanding.parts import MOST_PARTS, parts
from agent.understanding.small_talk import small_talk, without_greeting
from agent.wording import Language, language_of, say
from index.catalog.records import Document
from index.library import Library
from index.search.results import Hit

_PASSAGES_REPORTED = 5
_UPCOMING_REACH = 1.0


class Agent:
    def __init__(self, library: Library) -> None:
        self._library = library

    async def answer(self, question: Question) -> Reply:
        if kind := small_talk(question.text):
            language = language_of(question.text)
            return Reply("chat", language, say(kind, language))
        resumed = resume(question)
        # Asked before the search, as a file that is finished during it was not searched.
        was_reading = self._library.is_reading
        asked = parts(without_greeting(resumed.question.text))
        finder = Finder(self._library, resumed.question)
        findings = await finder.find(asked[:MOST_PARTS])
        reply = await self._reply(findings, resumed)
        remarks = [say("still_indexing", reply.language)] if was_reading and reply.action == "refuse" else []
        if len(asked) > MOST_PARTS and reply.action != "clarify":
            remarks.append(say("too_many_parts", reply.language, count=MOST_PARTS))
        found = _best_of(findings)
        consulted = (hit for finding in findings for hit in (*finding.results.hits, *finding.results.upcoming))
        shown = [hit for hit in consulted if hit.document.title in reply.text or reply.action == "clarify"]
        return replace(
            reply,
            body="\n\n".join((reply.body, *remarks)),
            passages=tuple(Found(hit.document.path, _with_heading(hit)) for hit in found),
            document_ids=tuple(sorted({*reply.document_ids, *(hit.document.id for hit in (*found, *shown))})),
            trace=finder.trace,
        )

    async def _reply(self, findings: Sequence[Finding], resumed: Resumed) -> Reply:
        question, language = resumed.question, resumed.language
        decisions = [decide(finding, resumed, language) for finding in findings]
        if len(decisions) == 1 and isinstance(ask := decisions[0], AskBack):
            return Reply("clarify", language, say(ask.message, language), options=tuple(ask.options))
        if len(decisions) > 1:  # asking back would hold up the other answers, so every branch is given
            decisions = [decide(finding, replace(resumed, may_ask=False), language) for finding in findings]
        answers = [decision for decision in decisions if isinstance(decision, Answer)]
        cited = _citations(findings, answers, language)
        announced = _announced(findings)
        if not cited:
            lines = [say("refusal", language), *_coming(announced, language)]
            return Reply("refuse", language, "\n\n".join(lines))
        ids = {hit.document.id for hit in cited.values()}
        day = question.filters.on or date.today()
        coming = [d for d in await self._library.versions(ids, question.audience) if d.scope.is_upcoming(day)]
        remarks = [
            note for n, hit in enumerate(cited.values(), 1) for note in notes(n, hit, coming + announced, language)
        ]
        titles = {hit.document.title for hit in cited.values()}
        remarks += _coming([d for d in announced if d.id not in ids and d.title not in titles], language)
        for finding, answer in zip(findings, answers, strict=True):
            if answer.assumed:
                remarks.append(say("assumed", language, group=answer.assumed.label(language)))
            if not answer.hits:
                remarks.append(say("part_unanswered", language, question=finding.results.query.text))
        quotes = (f"{citation.quote} [{number}]" for number, citation in enumerate(cited, 1))
        body = "\n\n".join(filter(None, (*quotes, "\n".join(dict.fromkeys(remarks)))))
        is_group = any(group.is_named_in(resumed.chosen or "") for hit in cited.values() for group in groups_of(hit))
        choice = resumed.chosen if is_group else None
        return Reply("answer", language, body, tuple(cited), document_ids=tuple(ids), choice=choice)


def _citations(findings: Sequence[Finding], answers: Sequence[Answer], language: Language) -> dict[Citation, Hit]:
    """The more there is to cite, the shorter each quote, so that the reply stays within a phone's screen."""
    cited: dict[Citation, Hit] = {}
    for finding, answer in zip(findings, answers, strict=True):
        for hit in answer.hits:
            limit = QUOTE_SIZE if sum(len(answer.hits) for answer in answers) == 1 else 0.75 * QUOTE_SIZE
            spans = [(0, len(hit.passage.text))] if answer.whole else quote(hit, finding.results.query.text, limit)
            citation = cite(hit, spans, language)
            if not any(citation.quote in other.quote for other in cited):
                cited[citation] = hit
    return cited


def _announced(findings: Sequence[Finding]) -> list[Document]:
    """Documents not yet in effect that fit the question about as well as the best current one, or better."""
    return [
        hit.document
        for finding in findings
        for hit in finding.results.upcoming[:1]
        if hit.best.overlap > 0.5
        and all(hit.best.fit >= current.best.fit - _UPCOMING_REACH for current in finding.results.hits)
    ]


def _coming(documents: Sequence[Document], language: Language) -> Iterator[str]:
    return (say("coming", language, title=document.title, date=document.scope.effective) for document in documents)


def _best_of(findings: Sequence[Finding]) -> list[Hit]:
    """Each part's best hit, then each part's second, and so on."""
    rows = zip_longest(*(finding.results.hits for finding in findings))
    return list({hit.stored.id: hit for row in rows for hit in row if hit}.values())[:_PASSAGES_REPORTED]


def _with_heading(hit: Hit) -> str:
    heading, text = "".join(hit.passage.headings[-1:]), hit.passage.text
    return text if text.startswith(heading) else f"{heading}\n{text}"
