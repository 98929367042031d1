"""Decides what one search comes to: passages to quote, a question back, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.answering.confidence import confidence
from agent.clarifying.resuming import Resumed
from agent.clarifying.vagueness import topics_to_offer
from agent.clarifying.variants import Group, named, variants
from agent.finding import Finding
from agent.wording import Language
from index.search.duplicates import Wording
from index.search.results import Hit, Results

SURE_ENOUGH = 0.5
SECOND_REACH = 1.0
_MOST_OPTIONS = 5
_REPEATS = 0.5


@dataclass(frozen=True)
class Answer:
    hits: Sequence[Hit]  # none if the documents do not say
    assumed: Group | None = None
    whole: bool = False


@dataclass(frozen=True)
class AskBack:
    message: str
    options: Sequence[str]


def decide(finding: Finding, resumed: Resumed, language: Language) -> Answer | AskBack:
    results = finding.results
    if finding.is_lookup:
        titles = list(dict.fromkeys(hit.document.title for hit in results.hits))
        if len(titles) > 1 and resumed.may_ask:
            return AskBack("which_topic", titles[:_MOST_OPTIONS])
        return Answer(results.hits[:2], whole=True)
    if resumed.may_ask and (topics := topics_to_offer(results)) is not None:
        return AskBack("which_topic" if topics else "say_more", topics[:_MOST_OPTIONS])
    if not results.hits or confidence(results.hits[0], results) < SURE_ENOUGH:
        return Answer(())
    if branches := variants(results.hits, resumed.question.text):
        return _among(branches, resumed, language)
    return Answer([results.hits[0], *_also_answers(results)])


def _among(branches: dict[Group, Hit], resumed: Resumed, language: Language) -> Answer | AskBack:
    question = resumed.question
    if asked := named(branches, question.text):
        return Answer([branches[group] for group in asked])
    earlier = [turn.text for turn in reversed(question.history) if turn.role == "user"]
    for text in (*earlier, *question.choices):
        if len(told := named(branches, text)) == 1:
            return Answer([branches[told[0]]], assumed=told[0])
    if resumed.may_ask:
        return AskBack("which_applies", [group.label(language) for group in branches][:_MOST_OPTIONS])
    return Answer(list(branches.values())[:_MOST_OPTIONS])


def _also_answers(results: Results) -> list[Hit]:
    """A second passage, if it answers about as well and says something else."""
    best = results.hits[0]
    said = Wording.of(best.passage.text[slice(*best.best.span)])
    for hit in results.hits[1:]:
        if hit.best.score < best.best.score - SECOND_REACH:
            break
        if not said.repeats(Wording.of(hit.passage.text[slice(*hit.best.span)]), _REPEATS):
            return [hit]
    return []
