"""Decides what one search comes to: passages to quote, a question back, or nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.answering.composing import Answer
from agent.answering.confidence import is_answer
from agent.answering.sources import source_name
from agent.clarifying.resuming import Resumed
from agent.clarifying.vagueness import topics_to_offer
from agent.clarifying.variants import Group, groups_of, variants
from agent.finding import Finding
from agent.question import Question
from agent.reply import Reply
from agent.understanding.follow_up import meets_what_is_new
from agent.wording import Language, say
from index.access import APPROVED_ANSWER
from index.search.duplicates import Wording
from index.search.results import Hit, Results

_SECOND_REACH = 1.3
_MOST_OPTIONS = 5
_REPEATS = 0.5


def question_back(finding: Finding, resumed: Resumed) -> Reply | None:
    results, language = finding.results, resumed.language

    def ask(message: str, options: Iterable[tuple[str, Hit]]) -> Reply:
        reply = asking(message, options, language)
        return replace(reply, document_ids=tuple({hit.document.id for hit in results.hits}))

    if finding.is_lookup:
        titles = {hit.document.title: hit for hit in results.hits}
        return ask("which_topic", titles.items()) if len(titles) > 1 else None
    if approved_answer(results):
        return None
    branches = variants(_answering(results), resumed.question.text)
    if branches and not _meant(branches, resumed.question):
        return ask("which_applies", ((group.label(language), hit) for group, hit in branches.items()))
    if not branches and (topics := topics_to_offer(results)) is not None:
        return ask("which_topic" if topics else "say_more", ((source_name(hit), hit) for hit in topics))
    return None


def asking(message: str, options: Iterable[tuple[str, Hit]], language: Language) -> Reply:
    """Each option comes with the passage that it stands in."""
    offered = list(options)[:_MOST_OPTIONS]
    labels, grounds = tuple(label for label, _ in offered), tuple(sorted({hit.document.id for _, hit in offered}))
    return Reply("clarify", language, say(message, language), options=labels, document_ids=grounds, grounds=grounds)


def answer_from(finding: Finding, question: Question, alone: bool) -> Answer:
    results = finding.results
    if finding.is_lookup:
        return Answer(results, results.hits[:2], whole=True)
    if approved := approved_answer(results):
        return Answer(results, [approved], whole=True)
    hits = _answering(results)
    if branches := variants(hits, question.text):
        meant = _meant(branches, question) or list(branches)[:_MOST_OPTIONS]
        is_assumed = len(meant) == 1 and not meant[0].is_named_in(question.text)
        return Answer(results, [branches[group] for group in meant], meant[0] if is_assumed else None)
    return Answer(results, [*hits[:1], *_also_answers(hits, results)] if alone else hits[:1])


def approved_answer(results: Results) -> Hit | None:
    """An answer that a person wrote and approved, if it fits the question about as well as anything."""
    approved = (
        hit
        for hit in results.hits
        if hit.document.scope.type == APPROVED_ANSWER
        and hit.best.score >= results.hits[0].best.score - _SECOND_REACH
        and meets_what_is_new(hit, results.query)
        and is_answer(results if hit is results.hits[0] else replace(results, hits=(hit,)))
    )
    return next(approved, None)


def for_the_asker(results: Results, question: Question) -> Results:
    """Without the passages for other countries, offices or roles than the one that the asker has named."""
    branches = variants(_answering(results), question.text)
    meant = _meant(branches, question)
    others = {group: hit for group, hit in branches.items() if meant and group not in meant}

    def is_for_others(hit: Hit) -> bool:
        groups = set(groups_of(hit))
        return groups <= others.keys() if groups else hit in others.values()

    return replace(results, hits=tuple(hit for hit in results.hits if not is_for_others(hit)))


def _answering(results: Results) -> Sequence[Hit]:
    """The hits, if the best of them answers."""
    hits = tuple(hit for hit in results.hits if meets_what_is_new(hit, results.query))
    return hits if hits and is_answer(replace(results, hits=hits)) else ()


def _meant(branches: Iterable[Group], question: Question) -> list[Group]:
    """What the question names; failing that, what the asker said last, here or in an earlier conversation."""
    earlier = (turn.text for turn in reversed(question.history) if turn.role == "user")
    for text in (question.text, *earlier, *question.choices):
        if named := [group for group in branches if group.is_named_in(text)]:
            return named
    return []


def _also_answers(hits: Sequence[Hit], results: Results) -> list[Hit]:
    """A second passage, if it answers about as well and says something else."""
    for hit in hits[1:]:
        if hit.best.score < hits[0].best.score - _SECOND_REACH:
            break
        is_new = not Wording(hits[0].excerpt).repeats(Wording(hit.excerpt), _REPEATS)
        if is_new and is_answer(replace(results, hits=(hit,))):
            return [hit]
    return []
