"""One turn with the model: it sees what search found, and answers, asks back or calls tools, step by step."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from agent.answering.composing import Answer
from agent.answering.context import context
from agent.caching import Shelf
from agent.deciding import asking, for_the_asker
from agent.reasoning.calls import Calls, Nonsense
from agent.reasoning.evidence import as_hit
from agent.reasoning.model import ModelError
from agent.reasoning.moves import Move, ToolCall
from agent.reasoning.prompting import Request, render
from agent.reasoning.skill import Skill
from agent.reasoning.writing import write
from agent.reply import Reply
from agent.tools.calculator import CALCULATE
from agent.tools.documents import READ_SECTION, SEARCH
from agent.tools.running import Runner
from agent.tools.tool import Turn
from agent.understanding.follow_up import leans_on_context
from agent.verifying.claims import Checked, Support
from agent.verifying.locating import holds
from agent.verifying.verifier import Verifier
from agent.verifying.whole import merged, rivals
from agent.wording import say
from index.catalog.records import Document
from index.search.results import Hit

log = logging.getLogger(__name__)

_ABOUT_THE_LAST_REPLY = re.compile(
    r"\b(?:your (?:\w+ )?(?:point|answer)|you (?:just )?(?:said|mentioned)|elaborate|redo)\b|第.点|你?刚才|你说的|展开",
    re.I,
)
_LONGEST_OPTION = 75
_HARDLY_OFF_TOPIC = 0.9  # confidence
_MOST_IDLE_STEPS = 2


@dataclass(frozen=True)
class Start:
    """What search alone came to."""

    answers: Sequence[Answer]
    plain: Reply  # the quotes, the refusal or the question back
    may_ask: bool

    def stands_alone(self, text: str) -> bool:
        is_found = all(answer.hits and not answer.results.query.context for answer in self.answers)
        return is_found and not (leans_on_context(text) or _ABOUT_THE_LAST_REPLY.search(text))


class Reasoner:
    def __init__(
        self,
        turn: Turn,
        start: Start,
        skill: Skill,
        calls: Calls,
        runner: Runner,
        rewrites: Shelf[tuple[ToolCall, ...]],
        coming: Callable[[Sequence[Hit]], Awaitable[list[Document]]],
    ) -> None:
        self.may_be_cached = False
        self._turn, self._start, self._calls, self._runner = turn, start, calls, runner
        self._rewrites = rewrites
        self._coming = coming
        self._system = render("system", skill=skill.instructions, tools=runner.offered.values())

    async def answer(self) -> Reply:
        await self._gather()
        try:
            reply = await self._steps()
        except ModelError as error:
            log.warning("Answering without the language model: %s", error)
            self._turn.recorder.fallbacks.add("model")
            reply = None
        return reply or self._plain_quote()

    async def _gather(self) -> None:
        turn, question = self._turn, self._turn.question
        found = context([for_the_asker(answer.results, question) for answer in self._start.answers])
        best = [*(hit for answer in self._start.answers for hit in answer.hits), *(hits[0] for hits in found)]
        turn.evidence.add_hits([*best, *(hit for hits in found for hit in hits[1:])])
        if question.recalled and not self._start.stands_alone(question.text):
            turn.evidence.add_hits(map(as_hit, await turn.finder.passages(question.recalled)))

    async def _steps(self) -> Reply | None:
        question = self._turn.question
        # A rewrite is shared with others only if the model knew nothing about its asker.
        known = (question.history, question.summary, question.choices, question.recalled)
        key = (question.user if any(known) else None, question.text, known)
        searches = self._rewrites.get(key) or ()
        for call in searches:
            await self._runner.run(call)
        idle = 0
        while not self._calls.are_spent:
            move = await self._calls.ask("answer", self._request(), Move)
            self._turn.recorder.intent = move.intent
            if not move.tools:
                reply = await self._conclude(move)
                if searches and reply and reply.action == "answer" and not self._runner.is_personal:
                    self._rewrites.put(key, searches)
                return reply
            idle = idle + 1 if all(map(self._runner.has_made, move.tools)) else 0
            if idle == _MOST_IDLE_STEPS:
                raise Nonsense("it keeps repeating its calls")
            searches += tuple(call for call in move.tools if call.name == SEARCH.name and call not in searches)
            for call in move.tools:
                if reply := await self._runner.run(call):
                    return reply
        if self._start.plain.action == "answer" and not any(use.result for use in self._turn.recorder.tools):
            raise Nonsense("it has spent the turn without a result")
        return Reply("refuse", self._turn.language, say("model_gave_up", self._turn.language))

    def _request(self, faults: str = "") -> Request:
        answers, outcomes = self._start.answers, self._runner.outcomes
        gist = " ".join(answer.results.query.text for answer in answers)
        is_weak = not (outcomes or faults or all(answer.hits for answer in answers))
        return Request(self._system, self._turn, gist, outcomes, self._start.may_ask, is_weak, faults)

    async def _conclude(self, move: Move) -> Reply | None:
        turn, plain, language = self._turn, self._start.plain, self._turn.language
        if move.intent in ("chat", "out_of_scope"):
            if plain.confidence >= _HARDLY_OFF_TOPIC:
                return None
            if move.intent == "chat":
                return Reply("chat", language, say("about", language))
            return Reply("refuse", language, say("model_out_of_scope", language))
        if plain.action == "clarify" and not self._used_other_data:
            return plain  # the documents have several answers, and the model has found nothing that decides
        if move.ask and not move.claims:
            return self._question_back(move.ask) if self._start.may_ask else None
        if not move.claims:
            return plain if plain.action == "refuse" else Reply("refuse", language, say("refusal", language))
        verifier = Verifier(turn, self._calls, self._system, plain.citations)
        claims = await verifier.verify(move, lambda faults: self._calls.ask("repair", self._request(faults), Move))
        if claims is None:
            return None
        disagreeing = await asyncio.to_thread(lambda: list(rivals(claims, turn.evidence, turn.question.text)))
        claims += disagreeing
        coming = await self._coming([support.source.hit for support in merged(claims).values() if support.source.hit])
        self.may_be_cached = all(use.name in (SEARCH.name, READ_SECTION.name) for use in turn.recorder.tools)
        in_conflict = move.conflict or bool(disagreeing)
        return write(claims, self._start.answers, coming, language, move.intent == "procedure", in_conflict)

    @property
    def _used_other_data(self) -> bool:
        return any(source.tool not in ("", CALCULATE.name) for source in self._turn.evidence)

    def _question_back(self, asked: Sequence[str]) -> Reply:
        options = {}
        for option in (" ".join(option.split()) for option in asked if len(option) <= _LONGEST_OPTION):
            if hit := next((hit for hit in self._turn.evidence.hits if holds(hit.text_with_titles, option)), None):
                options[option] = hit
        if len(options) < 2:
            return asking("say_more", (), self._turn.language)
        return asking("which_topic", options.items(), self._turn.language)

    def _plain_quote(self) -> Reply:
        """Data that was fetched for this question says more than the policy that search found."""
        reply, language = self._start.plain, self._turn.language
        results = [source for source in self._turn.evidence if source.result and source.tool != CALCULATE.name]
        if rows := [Support(source, ((0, len(source.passage.text)),)) for source in results if source.result != "[]"]:
            reply = write([Checked(row.text, (row,), is_verbatim=True) for row in rows], (), (), language)
        if reply.action != "answer":
            return reply
        return replace(reply, body=f"{reply.body}\n\n{say('model_plain_quote', language)}")
