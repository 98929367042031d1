"""One question in, one reply out, made of the documents' own words."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agent.answering.composing import Answer, compose
from agent.answering.context import context, text_with_heading
from agent.clarifying.resuming import Resumed, resume
from agent.clarifying.variants import groups_of
from agent.deciding import answer_from, question_back
from agent.finding import Finder, Finding
from agent.question import Question, Said
from agent.reasoning.model import LanguageModel
from agent.reasoning.skill import Skill
from agent.reply import Found, Reply
from agent.tools.registry import Tools
from agent.understanding.parts import MOST_PARTS, parts
from agent.understanding.small_talk import small_talk, without_greeting
from agent.wording import language_of, say
from index.library import Library


class Agent:
    def __init__(
        self,
        library: Library,
        model: LanguageModel | None = None,
        tools: Tools | None = None,
        skill: Skill | None = None,
    ) -> None:
        self._library = library

    async def summarise(self, summary: str, exchanges: Sequence[Said]) -> str:
        return ""

    def forget(self, user: str) -> None:
        """Drops the user's cached answers."""

    async def answer(self, question: Question) -> Reply:
        if kind := small_talk(question.text):
            language = language_of(question.text)
            return Reply("chat", language, say(kind, language))
        resumed = resume(question)
        was_reading = self._library.is_reading  # asked first: a file finished during the search was not searched
        asked = parts(without_greeting(resumed.question.text))
        finder = Finder(self._library, resumed.question)
        findings = await finder.find(asked[:MOST_PARTS])
        # With several parts, asking back would hold up the other answers, so every branch is given instead.
        may_ask = resumed.may_ask and len(findings) == 1
        reply = (may_ask and question_back(findings[0], resumed)) or await self._quote(findings, resumed)
        paragraphs = [reply.body]
        if was_reading and reply.action == "refuse":
            paragraphs.append(say("still_indexing", reply.language))
        if len(asked) > MOST_PARTS:
            paragraphs.append(say("too_many_parts", reply.language, count=MOST_PARTS))
        found = context([finding.results for finding in findings])
        return replace(
            reply,
            body="\n\n".join(paragraphs),
            passages=tuple(Found(hits[0].document.path, "\n\n".join(map(text_with_heading, hits))) for hits in found),
            document_ids=tuple(sorted({*reply.document_ids, *(hits[0].document.id for hits in found)})),
            trace=finder.trace,
        )

    async def _quote(self, findings: Sequence[Finding], resumed: Resumed) -> Reply:
        question = resumed.question
        answers = [answer_from(finding, question, alone=len(findings) == 1) for finding in findings]
        cited = {hit.document.id for answer in answers for hit in answer.hits}
        day = question.filters.on or date.today()
        versions = await self._library.versions(cited, question.audience) if cited else []
        reply = compose(answers, [version for version in versions if version.scope.is_upcoming(day)], resumed.language)
        return replace(reply, choice=_worth_remembering(resumed.chosen, answers))


def _worth_remembering(chosen: str | None, answers: Sequence[Answer]) -> str | None:
    """A country, office or role is; a topic is not."""
    groups = (group for answer in answers for hit in answer.hits for group in groups_of(hit))
    return chosen if chosen and any(group.is_named_in(chosen) for group in groups) else None
