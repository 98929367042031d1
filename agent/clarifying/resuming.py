"""Continues a question once the asker has answered the bot's question about it."""

import re
from dataclasses import dataclass, replace

from agent.clarifying.countries import countries
from agent.question import Question
from agent.wording import LANGUAGES, Language, language_of, say
from index.search import terms

QUESTIONS_BACK = ("which_applies", "which_topic", "say_more")
_OPTION = re.compile(r"^\d+\. (.+)$", re.MULTILINE)
_BY_PLACE = re.compile(
    r"\W*(?:the |option |number |第|选)?(\d|first|second|third|fourth|fifth|[一二三四五])"
    r"(?:st|nd|rd|th| one|个|项)?\W*",
    re.I,
)
_PLACES = ("1 first 一", "2 second 二", "3 third 三", "4 fourth 四", "5 fifth 五")
_ALL = re.compile(r"\W*(?:both|all|all of them|either|都要|都行|全部|都想知道)\W*", re.IGNORECASE)
_NEW_QUESTION = re.compile(
    r"^(?:how|what|when|where|who|why|can|do|does|is)\b|多少|几|怎么|如何|什么|吗", re.IGNORECASE
)


@dataclass(frozen=True)
class Resumed:
    question: Question
    language: Language
    may_ask: bool  # never twice in a row
    chosen: str | None = None


def resume(question: Question) -> Resumed:
    history = question.history
    openings = tuple(say(key, language) for key in QUESTIONS_BACK for language in LANGUAGES)
    if len(history) < 2 or history[-1].role != "assistant" or not history[-1].text.startswith(openings):
        return Resumed(question, language_of(question.text), may_ask=True)
    picked = _picked(question.text, _OPTION.findall(history[-1].text))
    if question.text.strip() not in picked and _NEW_QUESTION.search(question.text):
        return Resumed(question, language_of(question.text), may_ask=False)
    if not picked and history[-1].text.startswith(tuple(say("which_applies", each) for each in LANGUAGES)):
        # Either a case that was not offered or a new topic; it is told apart as any follow-up is.
        return Resumed(replace(question, history=history[:-1]), language_of(question.text), may_ask=False)
    text = f"{history[-2].text.strip()} ({', '.join(picked) or question.text})"
    chosen = picked[0] if len(picked) == 1 else None
    return Resumed(
        replace(question, text=text, history=history[:-2]), language_of(history[-2].text), may_ask=False, chosen=chosen
    )


def _picked(text: str, options: list[str]) -> list[str]:
    if text.strip() in options:
        return [text.strip()]
    if _ALL.fullmatch(text):
        return options
    if place := _BY_PLACE.fullmatch(text):
        return [option for option, names in zip(options, _PLACES, strict=False) if place[1].lower() in names.split()]
    said = {*terms.words(text), *countries(text)}
    marks = [set(countries(option) or terms.words(option)) for option in options]
    shared = set.intersection(*marks) if marks else set()
    return [option for option, own in zip(options, marks, strict=True) if (own - shared) & said]
