"""Tells a question that leans on the conversation from one that stands alone, and finds what it leans on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.question import Said
from agent.understanding.small_talk import small_talk
from index.search import terms
from index.search.results import Query, Results
from index.splitting.sentences import pieces

_CONTINUES = re.compile(
    r"""^\W*(?:(?:uh|um|oh|ok|okay|hmm|well|sorry|wait)\W+)*
        (?:and|but|or|so|then|even|same|what\ about|how\ about|what\ if|yes|yeah|yep|no|nope|not)\b
      | ^(?:那|要是|是的|对[，,的]|不是|没有[，,。]) | 呢\W*$ | 呢[,，]""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"""\b(?:(?-i:[Ii]t)(?:'?s)?|that(?:'?s)?|those|these|they|them|this(?!\ (?:year|month|week))|ones?|instead|too|else|afterwards)\b
      | [这那它也再] | 他们 | 上述""",
    re.IGNORECASE | re.VERBOSE,
)
_FEW_WORDS = 3
_ROOM_FOR_OWN_SUBJECT = 6  # with this many words, "it" is likely something in the question itself
_CLEAR_MATCH = 1.05
_TURNS = 4
_TURN_SIZE = 36


def leans_on_context(text: str) -> bool:
    """Whether the wording alone shows it."""
    count = len(terms.subject_words(text))
    return (
        not count
        or bool(_CONTINUES.search(text))
        or (count < _ROOM_FOR_OWN_SUBJECT and bool(_POINTS_BACK.search(text)))
    )


def lacks_a_subject(results: Results) -> bool:
    """Whether a short question, searched as typed, met nothing that is clearly about it: "需要什么材料？"."""
    if len(terms.subject_words(results.query.text)) > _FEW_WORDS or results.query.must:
        return False
    return not any(
        match.overlap == 1 if match.closeness is None else match.closeness >= _CLEAR_MATCH
        for hit in results.hits
        for match in hit.matches
    )


def in_context(query: Query, history: Sequence[Said]) -> Query:
    said = [turn for turn in history if turn.text.strip() and not (turn.role == "user" and small_talk(turn.text))]
    asked = [turn for turn in said if turn.role == "user"]
    # The subject was named by the last question that stood alone, however long ago.
    anchor = next((turn for turn in reversed(asked) if not leans_on_context(turn.text)), None)
    recent = said[-_TURNS:]
    turns = recent if anchor is None or anchor in recent else [anchor, *recent[1:]]
    continued = [anchor] if anchor else asked[-1:]
    return replace(query, context=_gist(turns), continues=_gist(continued))


def _gist(turns: Sequence[Said]) -> str:
    """The start of each turn, which is where its subject is."""
    texts = (" ".join(turn.text.split()) for turn in turns)
    return " ".join(text[slice(*pieces(text, (0, len(text)), _TURN_SIZE)[0])] for text in texts)
