"""Continues a question once the asker has answered the bot's question about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.clarifying.countries import countries
from agent.question import Question, Said
from agent.wording import LANGUAGES, Language, language_of, say
from index.search import terms

_OPTION = re.compile(r"^\d+\. (.+)$", re.MULTILINE)
_BY_PLACE = re.compile(
    r"\W*(?:the |option |number |第|选)?(\d|first|second|third|fourth|fifth|[一二三四五])"
    r"(?:st|nd|rd|th| one|个|项)?\W*",
    re.IGNORECASE,
)
_PLACES = ("1 first 一", "2 second 二", "3 third 三", "4 fourth 四", "5 fifth 五")
_ALL = re.compile(r"\W*(?:both|all|all of them|either|都要|都行|全部|都想知道)\W*", re.IGNORECASE)
_NEW_QUESTION = re.compile(r"^(?:how|what|when|where|who|why|can|do|does|is)\b|多少|几|怎么|如何|什么|吗", re.I)
_ABOUT_ONESELF = re.compile(r"\W*(?:i'?m|i am|i work|i live|in|from|based)\b|我[在是]", re.IGNORECASE)


@dataclass(frozen=True)
class Resumed:
    question: Question
    language: Language
    may_ask: bool  # never twice in a row
    chosen: str | None = None


def resume(question: Question) -> Resumed:
    history = _settled(question.history)
    if not _ends_asking(history):
        return Resumed(replace(question, history=history), language_of(question.text), may_ask=True)
    if text := _continued(history, question.text):
        picked = _picked(question.text, history[-1])
        chosen = picked[0] if len(picked) == 1 else None
        return Resumed(replace(question, text=text, history=history[:-2]), language_of(history[-2].text), False, chosen)
    # Either a new topic or a case that was not offered. It is told apart as any follow-up is.
    return Resumed(replace(question, history=history[:-1]), language_of(question.text), may_ask=False)


def _settled(history: Sequence[Said]) -> tuple[Said, ...]:
    """The history with each question, question back and choice made into the one question that they came to."""
    settled: list[Said] = []
    for turn in history:
        if turn.role == "user" and _ends_asking(settled) and (text := _continued(settled, turn.text)):
            settled[-2:] = [Said("user", text)]
        else:
            settled.append(turn)
    return tuple(settled)


def _ends_asking(history: Sequence[Said], keys: Sequence[str] = ("which_applies", "which_topic", "say_more")) -> bool:
    openings = tuple(say(key, language) for key in keys for language in LANGUAGES)
    return len(history) > 1 and history[-1].role == "assistant" and history[-1].text.startswith(openings)


def _continued(history: Sequence[Said], answer: str) -> str | None:
    """The original question with the answer worked in; None if the message is no answer."""
    picked = _picked(answer, history[-1])
    if answer.strip() not in picked and _NEW_QUESTION.search(answer):
        return None
    if not picked and _ends_asking(history, ["which_applies"]) and not _ABOUT_ONESELF.match(answer):
        return None
    return f"{history[-2].text.strip()} ({', '.join(picked) or answer.lower()})"


def _picked(text: str, asked: Said) -> list[str]:
    options: list[str] = _OPTION.findall(asked.text)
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
