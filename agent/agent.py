"""One question in, one reply out: the documents' own words, or a model's as far as they can be proved."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from agent.answering.composing import Answer, compose
from agent.answering.context import context, text_with_heading
from agent.caching import Caches, Key, Shelf
from agent.clarifying.resuming import Resumed, resume
from agent.clarifying.variants import groups_of
from agent.deciding import answer_from, question_back
from agent.finding import Finder, Finding
from agent.question import Question, Said
from agent.reasoning.calls import Calls, Limits
from agent.reasoning.evidence import Evidence
from agent.reasoning.model import LanguageModel
from agent.reasoning.reasoner import Reasoner, Start
from agent.reasoning.skill import Skill, load_skill
from agent.reasoning.summary import summarise
from agent.recording import Recorder
from agent.reply import Found, Reply
from agent.tools.registry import Tools
from agent.tools.running import Runner, unconfirmed
from agent.tools.tool import Turn
from agent.understanding.parts import MOST_PARTS, parts
from agent.understanding.small_talk import small_talk, without_greeting
from agent.wording import language_of, say
from index.catalog.records import Document
from index.library import Library
from index.search.results import Hit


class Agent:
    def __init__(
        self,
        library: Library,
        model: LanguageModel | None = None,
        tools: Tools | None = None,
        skill: Skill | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._library = library
        self._model = model
        self._tools = tools or Tools()
        self._skill = skill or load_skill(None)
        self._limits = limits or Limits()
        self._caches = Caches()

    async def answer(self, question: Question) -> Reply:
        if not question.confirmed and (reply := unconfirmed(question.text) or _chat(question.text)):
            return reply
        resumed, recorder = resume(question), Recorder()
        was_reading = self._library.is_reading  # asked first: a file finished during the search was not searched
        view = None if question.fresh else await self._library.view(question.audience, question.filters)
        finder = Finder(
            self._library, resumed.question, recorder, Shelf("search", self._caches.searches, view, recorder)
        )
        turn = Turn(resumed.question, resumed.language, finder, Evidence(), recorder)
        if question.confirmed:
            reply = await Runner(self._tools.offered(question), turn).carry_out(question.confirmed)
            return replace(reply, trace=recorder.trace)
        asked = parts(without_greeting(resumed.question.text))
        findings = await finder.find(asked[:MOST_PARTS])
        start = await self._start(findings, resumed)
        reply = start.plain
        if self._model and self._needs_the_model(start, resumed.question):
            reply = await self._reason(self._model, turn, start, view)
        paragraphs = [reply.body]
        if was_reading and reply.action == "refuse":
            paragraphs.append(say("still_indexing", reply.language))
        if len(asked) > MOST_PARTS:
            paragraphs.append(say("too_many_parts", reply.language, count=MOST_PARTS))
        found = context([finding.results for finding in findings])
        recorder.document_ids.update(reply.document_ids)
        return replace(
            reply,
            body="\n\n".join(paragraphs),
            passages=tuple(Found(hits[0].document.path, "\n\n".join(map(text_with_heading, hits))) for hits in found),
            document_ids=tuple(sorted({*reply.document_ids, *(hits[0].document.id for hits in found)})),
            choice=start.plain.choice,
            llm_calls=len(recorder.calls),
            llm_tokens=recorder.llm_tokens,
            trace=recorder.trace,
        )

    async def summarise(self, summary: str, exchanges: Sequence[Said]) -> str:
        """The old summary and these turns in at most 300 characters; empty without a model, or if it fails."""
        return await summarise(summary, exchanges, Calls(self._model, self._limits, Recorder())) if self._model else ""

    def forget(self, user: str) -> None:
        """Drops the user's cached answers."""
        self._caches.forget(user)

    async def _start(self, findings: Sequence[Finding], resumed: Resumed) -> Start:
        question, alone = resumed.question, len(findings) == 1
        answers = [answer_from(finding, question, alone) for finding in findings]
        # With several parts, asking back would hold up the other answers, so every branch is given instead.
        may_ask = resumed.may_ask and alone
        if may_ask and (reply := question_back(findings[0], resumed)):
            return Start(answers, reply, may_ask)
        coming = await self._coming(question, (hit for answer in answers for hit in answer.hits))
        reply = compose(answers, coming, resumed.language)
        return Start(answers, replace(reply, choice=_worth_remembering(resumed.chosen, answers)), may_ask)

    def _needs_the_model(self, start: Start, question: Question) -> bool:
        """A clause that was asked for by number, or an answer that a person approved, is best as it stands."""
        if all(answer.whole for answer in start.answers):
            return False
        return start.plain.action != "clarify" or self._tools.may_answer(question)

    async def _reason(self, model: LanguageModel, turn: Turn, start: Start, view: Hashable) -> Reply:
        question, recorder = turn.question, turn.recorder
        answers, key = Shelf("answer", self._caches.answers, view, recorder), _answer_key(question, start)
        if reply := answers.get(key):
            return reply
        runner = Runner(self._tools.offered(question), turn)
        rewrites = Shelf("rewrite", self._caches.rewrites, view, recorder)
        calls = Calls(model, self._limits, recorder)
        reasoner = Reasoner(turn, start, self._skill, calls, runner, rewrites, partial(self._coming, question))
        reply = await reasoner.answer()
        used = {*reply.document_ids, *reply.grounds, *(hit.document.id for hit in turn.evidence.hits)}
        reply = replace(reply, document_ids=tuple(used), personal=runner.is_personal)
        if reasoner.may_be_cached:
            answers.put(key, reply)
        return reply

    async def _coming(self, question: Question, cited: Iterable[Hit]) -> list[Document]:
        """The versions of the cited documents that are not yet in effect."""
        ids = {hit.document.id for hit in cited}
        versions = await self._library.versions(ids, question.audience) if ids else []
        return [version for version in versions if version.scope.is_upcoming(question.filters.day)]


def warm_up() -> None:
    """Loads the dictionaries, which would stop the event loop for half a second at the first questions. This blocks."""
    parts("第一条是什么？And in Canada?")


def _chat(text: str) -> Reply | None:
    kind, language = small_talk(text), language_of(text)
    return Reply("chat", language, say(kind, language)) if kind else None


def _answer_key(question: Question, start: Start) -> Key:
    """The conversation counts only for a question that needs it. Otherwise the passages that answer do."""
    said = () if start.stands_alone(question.text) else (question.history, question.summary, question.recalled)
    found = tuple(hit.stored.id for answer in start.answers for hit in answer.hits)
    return question.user, question.is_private, question.text, question.choices, said, found


def _worth_remembering(chosen: str | None, answers: Sequence[Answer]) -> str | None:
    """A country, office or role is; a topic is not."""
    groups = (group for answer in answers for hit in answer.hits for group in groups_of(hit))
    return chosen if chosen and any(group.is_named_in(chosen) for group in groups) else None
