"""Tells a question that leans on the conversation from one that stands alone, and finds what it leans on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.clarifying.countries import countries, country_name, without_countries
from agent.question import Said
from agent.understanding.small_talk import small_talk
from agent.understanding.subject import subject
from agent.wording import LANGUAGES, language_of, say
from index.search import terms
from index.search.results import Hit, Query, Results
from index.splitting.sentences import pieces

_CONTINUES = re.compile(
    r"""^\W*(?:(?:uh|um|oh|ok|okay|hmm|well|sorry|wait)\W+)*
        (?:and|but|or|so|then|even|same|if|what\ about|how\ about|what\ if|yes|yeah|yep|no|nope|not)\b
      | ^(?:那|要是|是的|对[，,的]|不是|没有[，,。]) | 呢\W*$ | 呢[,，]""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"""\b(?: (?-i:[Ii]t)(?:'?s)? | that(?:'?s)? | this(?!\ (?:year|month|week))
            | those | these | they | them | ones? | instead | too | else | afterwards )\b
      | [这那它也再他她] | 上述""",
    re.IGNORECASE | re.VERBOSE,
)
# "and for interns?", "那婚假呢": the same question about something else.
_SWAPS_SUBJECT = re.compile(
    r"^\W*(?:(?:and|ok|okay|so)\W+)?(?:what about|how about|same for)\b|^\W*and (?:for|in|the|my|an?)\b"
    r"|^[^，,]{1,10}呢\W*$",
    re.IGNORECASE,
)
_REPLIES = re.compile(r"\W*(?:yes|yeah|yep|no|nope)\b[^?]*$|(?:是的|不是|没有|对)[，,。][^？?]*$", re.IGNORECASE)
_FEW_WORDS = 3
_ROOM_FOR_OWN_SUBJECT = 6  # with this many words, "it" is likely something in the question itself
_CLEAR_MATCH, _RELATED, _UNRELATED = 1.05, 0.25, -0.45  # closeness
_TURNS = 4
_TURN_SIZE = 36


def leans_on_context(text: str) -> bool:
    """Whether the wording alone shows it."""
    points_back = len(terms.subject_words(text)) < _ROOM_FOR_OWN_SUBJECT and _POINTS_BACK.search(text)
    return not subject(text) or bool(points_back or _CONTINUES.search(text))


def may_lack_a_subject(results: Results) -> bool:
    """Whether a short question, searched as typed, met nothing that is clearly about it: "没休完的怎么办"."""
    if len(subject(results.query.text)) > _FEW_WORDS or results.query.must:
        return False
    return not any(
        match.overlap == 1 if match.closeness is None else match.closeness >= _CLEAR_MATCH
        for hit in results.hits
        for match in hit.matches
    )


def meets_what_is_new(hit: Hit, query: Query) -> bool:
    """Whether a hit speaks to the follow-up itself. If not, it only answers the earlier question again."""
    text, closeness = query.text, hit.best.closeness
    if not query.context or not (new := subject(text)) or _REPLIES.match(text):
        return True
    if (named := set(countries(text))) and named & set(
        countries(f"{hit.text_with_titles}\n{hit.document.path.upper()}")
    ):
        return True
    words = terms.held_by(hit.text_with_titles)
    words |= {word[:length] for word in words for length in (4, 5)}  # "temp", "tech", "admin"
    held = len(words.intersection(new)) / len(new)
    if _SWAPS_SUBJECT.search(text):
        in_other_language = terms.is_chinese(text) != terms.is_chinese(hit.passage.text)
        return held > 0.5 or (closeness or 0) >= (_RELATED if in_other_language else _CLEAR_MATCH)
    # With no word in common, only the wording can show that it is no new topic.
    return held > 0 or (closeness is not None and closeness >= _UNRELATED and leans_on_context(text))


def in_conversation(query: Query, history: Sequence[Said]) -> Query:
    said = _without_small_talk(history)
    anchor, recent = _anchor(said), said[-_TURNS:]
    return replace(query, conversation=_gist(recent if anchor is None or anchor in recent else [anchor, *recent[1:]]))


def as_follow_up(query: Query, history: Sequence[Said]) -> Query:
    said = _without_small_talk(history)
    asked_back = [turn for turn in said[-1:] if turn.role == "assistant" and turn.text.rstrip().endswith(("?", "？"))]
    continued = [turn for turn in (_anchor(said), *asked_back) if turn]
    return replace(query, context=query.conversation, continues=_gist(continued))


def for_another_country(text: str, history: Sequence[Said]) -> str | None:
    """The whole question that "and in Canada?" stands for, if the one before it stood alone."""
    asked = [
        turn.text for turn in _without_small_talk(history) if turn.role == "user" and not _only_a_country(turn.text)
    ]
    if not (_only_a_country(text) and asked) or leans_on_context(asked[-1]):
        return None
    return f"{without_countries(asked[-1])} ({country_name(countries(text)[0], language_of(asked[-1]))})"


def after_a_refusal(text: str, history: Sequence[Said]) -> str | None:
    """What to search for, without the conversation, if its subject was not found.

    As a follow-up it would be given the benefit of the doubt, and be answered about some earlier subject.
    """
    said = _without_small_talk(history)
    refusals = tuple(say("refusal", language) for language in LANGUAGES)
    if len(said) < 2 or said[-2] is not _anchor(said) or not said[-1].text.startswith(refusals):
        return None
    return f"{_gist(said[-2:-1])} {text}" if leans_on_context(text) and len(subject(text)) < _FEW_WORDS else text


def _only_a_country(text: str) -> bool:
    return len(countries(text)) == 1 and not subject(without_countries(text))


def _without_small_talk(history: Sequence[Said]) -> list[Said]:
    return [turn for turn in history if turn.text.strip() and not (turn.role == "user" and small_talk(turn.text))]


def _anchor(said: Sequence[Said]) -> Said | None:
    """The last question that stood alone, however long ago: it named the subject."""
    asked = [turn for turn in reversed(said) if turn.role == "user"]
    return next((turn for turn in asked if not leans_on_context(turn.text)), asked[0] if asked else None)


def _gist(turns: Sequence[Said]) -> str:
    """The start of each turn, which is where its subject is."""
    texts = (" ".join(turn.text.split()) for turn in turns)
    return " ".join(text[slice(*pieces(text, (0, len(text)), _TURN_SIZE)[0])] for text in texts)
