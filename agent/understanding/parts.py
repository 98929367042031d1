"""Takes a message with several questions apart."""

import re
from collections.abc import Iterator

from agent.clarifying.countries import countries, with_one_country
from agent.understanding.subject import subject
from index.search import terms
from index.splitting.sentences import size

MOST_PARTS = 4
_LONGEST_PART = 120

_WH = r"(?:how|what|whats|when|where|who|which|why)"
_VERB = r"(?:do|does|did|can|could|is|are|am|will|would|should|must|may)"
_CHINESE_ASKING = r"(?:多[少久长大]|几|怎么|如何|什么|哪|谁|吗|啥|是否|[是能要有可算][不没][是能要有可算])"
_SENTENCE_END = re.compile(r"(?<=[?？。；!！])\s*|(?<=[a-z]{2}[.;])\s+|\n+")
_NEXT_QUESTION = re.compile(
    rf""",\s*(?:and|also|plus)\s+(?:also\s+)?(?=(?:if\ (?:so|not),?\ )?(?:{_WH}|{_VERB})\b)
       | \s+(?:and|also)\s+(?:also\s+)?(?={_WH}\b|{_VERB}\ (?:i|we|there|the|my|it)\b)
       | [，,]\s*(?=[^，,]*{_CHINESE_ASKING})""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS = re.compile(rf"[?？]|(?:^|[,:-]\s*|\b(?:and|also)\s)(?:{_WH}|{_VERB})\b|{_CHINESE_ASKING}", re.IGNORECASE)
_ASKS_FOR_STEPS = re.compile(r"steps|process|procedure|步骤|流程", re.IGNORECASE)
_CONNECTIVE = re.compile(
    r"""^(?: (?:and|also|plus|separately|btw|by\ the\ way|unrelated)\b\W* | (?:另外|还有|顺便问?一?下?|以及)\W* )+
      | ^\W*(?:two|three|\d|a\ few|[两三几]个)\s*(?:quick\ )?(?:qs?|questions?|things|问题)\s*[:：]\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_RESPECTIVELY = re.compile(
    r"(.*[，,。])?([^，,。]{2,12}?)[和与跟及、]([^，,。]{2,12}?)"
    r"(?:分别|各自?)(?=[是有要在能为多放可])(.+)"
)
_VERSUS = re.compile(r"(.+?)\s+(?:vs\.?|versus|compared (?:to|with))\s+(.+)", re.IGNORECASE)
_COMPARING = re.compile(
    r"\b(?:vs\.?|versus|compared?(?: to| with)?|differ(?:ent|ence)?|between|than|and|or)(?!\w)"
    r"|[和与跟]|分别|有什么(?:区别|不同)",
    re.IGNORECASE,
)


def parts(text: str) -> list[str]:
    """Each question with the statements that lead up to it. A comparison becomes a question for each side."""
    return [side for question in _questions(text) for side in _sides(question)]


def _questions(text: str) -> list[str]:
    found: list[list[str]] = []
    lead: list[str] = []
    for sentence in filter(None, _SENTENCE_END.split(text)):
        for clause in _NEXT_QUESTION.split(sentence):
            lead.append(_CONNECTIVE.sub("", clause))
            restates = not subject(lead[-1]) and _ASKS_FOR_STEPS.search(lead[-1])
            if _ASKS.search(lead[-1]) and terms.words(lead[-1]) and not (found and restates):
                found.append(lead)
                lead = []
    if len(found) < 2 and size(text) <= _LONGEST_PART:
        return [text]
    found = found or [[]]
    found[-1] += lead
    return [_focus(clauses) for clauses in found]


def _focus(clauses: list[str]) -> str:
    """Of a long story, what stands nearest to its question."""
    asking = next((number for number, clause in enumerate(clauses) if _ASKS.search(clause)), len(clauses) - 1)
    kept: list[int] = []
    room = float(_LONGEST_PART)
    for number in sorted(range(len(clauses)), key=lambda number: abs(number - asking)):
        room -= size(clauses[number])
        if room < 0 and kept:
            break
        kept.append(number)
    return " ".join(clauses[number] for number in sorted(kept))


def _sides(question: str) -> Iterator[str]:
    named = countries(question)
    if len(named) > 1 and _COMPARING.search(question):
        yield from (with_one_country(_COMPARING.sub(" ", question), code) for code in named)
    elif both := _RESPECTIVELY.fullmatch(question):
        yield from (f"{both[1] or ''}{side}{both[4]}" for side in (both[2], both[3]))
    elif (both := _VERSUS.fullmatch(question)) and all(map(subject, both.groups())):
        yield from both.groups()
    else:
        yield question
