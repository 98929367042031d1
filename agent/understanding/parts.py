"""Takes a message with several questions apart."""

import re

from index.search import terms
from index.splitting.sentences import size

_ASKING = r"(?:how|what|whats|when|where|who|which|why|do|does|did|can|could|is|are|am|will|would|should|must|may)"
_SENTENCE_END = re.compile(r"(?<=[?？。；!！])\s*|(?<=[a-z]{2}[.;])\s+|\n+")
_AND_ANOTHER = re.compile(
    rf""",\s*(?:and|also|plus)\s+(?:also\s+)?(?=(?:if\ (?:so|not),?\ )?{_ASKING}\b)
       | \s+(?:and|also)\s+(?:also\s+)?(?=(?:how|what|whats|when|where|who|which|why)\b|{_ASKING}\ (?:i|we|there|the|my|it)\b)
       | [，,]\s*(?=另外|还有|顺便|以及)""",
    re.IGNORECASE | re.VERBOSE,
)
_IS_QUESTION = re.compile(
    rf"[?？]|(?:^|[,:]\s*|\b(?:and|also)\s){_ASKING}\b|多[少久长大]|几|怎么|如何|什么|哪|谁|吗|啥|是否|(.)不\1", re.I
)
_CONNECTIVE = re.compile(
    r"^(?:(?:and|also|plus|separately|btw|by the way|unrelated)\b\W*|(?:另外|还有|顺便问?一?下?|以及)\W*)+"
    r"|^\W*(?:two|three|\d|a few|quick|[两三几]个)\s*(?:quick )?(?:qs?|questions?|things|问题)\s*[:：]\s*",
    re.IGNORECASE,
)
MOST_PARTS = 4
_LONGEST_PART = 120


def parts(text: str) -> list[str]:
    """Each question with the statements that lead up to it. What follows the last one belongs to it."""
    found: list[list[str]] = []
    lead: list[str] = []
    for sentence in filter(None, _SENTENCE_END.split(text)):
        for clause in _AND_ANOTHER.split(sentence):
            lead.append(_CONNECTIVE.sub("", clause) if found or clause != text else clause)
            if _IS_QUESTION.search(lead[-1]) and terms.words(lead[-1]):
                found.append(lead)
                lead = []
    if len(found) < 2 and size(text) <= _LONGEST_PART:
        return [text]
    found = found or [[]]
    found[-1] += lead
    return [_focus(clauses) for clauses in found]


def _focus(clauses: list[str]) -> str:
    """A long story is left out from its start, as the question comes at its end."""
    while len(clauses) > 1 and size(" ".join(clauses)) > _LONGEST_PART:
        clauses = (
            clauses[:-1] if not _IS_QUESTION.search(clauses[-1]) and _IS_QUESTION.search(clauses[0]) else clauses[1:]
        )
    return " ".join(clauses)
