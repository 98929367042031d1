"""Signs that a passage is about something next to what was asked, which models rate almost as an answer."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from agent.clarifying.countries import countries
from agent.understanding.subject import subject
from index.search import terms

_NAME = re.compile(r"(?<![.?!] )(?<!^)\b[A-Z][\w-]+(?: [A-Z][\w-]+)*", re.ASCII)
_TOKEN = re.compile(r"[\w'-]+")
_LENGTHS = tuple("天日周月个次")  # 三天假 names no kind of leave
_subject_words = lru_cache(20_000)(terms.subject_words)


def lacks_a_name(question: str, text: str) -> bool:
    """Whether the question names something, such as Juneteenth, IVF or a kind of leave, that the text does not."""
    if terms.is_chinese(question) and _lacks_the_leave(question, text):
        return True
    names = [name for name in _NAME.findall(question) if terms.words(name) and not countries(name)]
    is_title_case = len(" ".join(names).split()) > len(question.split()) / 2 and not terms.is_chinese(question)
    held = terms.held_by(text)
    return not is_title_case and any(held.isdisjoint(terms.words(name)) for name in names)


def is_another_kind(question: str, text: str, titles: Sequence[str], excerpt: str) -> bool:
    """Whether the text has the same thing of another kind: "referral bonus" for "signing bonus", 产假 for 婚假."""
    asked = subject(question)
    if terms.is_chinese(question):
        to_the_point = "\n".join((*titles, excerpt))  # a long text has some word of any ending
        endings = {word[-1] for word in terms.subject_words(to_the_point) if len(word) > 1 and word not in question}
        # A short form leaves characters out: 年假 is 年休假.
        return any(
            len(word) > 1 and word[-1] in endings and not re.search(".?".join(map(re.escape, word)), text.casefold())
            for word in asked
        )
    held, pairs = terms.held_by(text), set(_word_pairs(text))
    things, headed = ({thing for _, thing in found} for found in (pairs, _word_pairs(titles[-1])))
    in_titles = set(terms.words("\n".join(titles)))
    # Under "Bereavement leave", a mention of a parent does not make it parental leave.
    return any(
        thing in things
        if kind not in held
        else thing in headed and kind not in in_titles and (kind, thing) not in pairs
        for kind, thing in _word_pairs(question)
        if kind in asked
    )


def _lacks_the_leave(question: str, text: str) -> bool:
    """The segmenter cuts 育儿假 in two, and 假 matches any other leave."""
    endings = (terms.segments(question[: found.end()])[-2:] for found in re.finditer("假(?![如设])", question))
    kinds = (kind for ending in endings for kind, leave in pairwise(ending) if leave == "假" and len(kind) > 1)
    return any(
        subject(kind)
        and not kind.endswith(_LENGTHS)
        and not re.search(f"{re.escape(kind)}|{re.escape(kind[-1])}.?假", text)
        for kind in kinds
    )


def _word_pairs(text: str) -> list[tuple[str, str]]:
    tokens = map(_subject_words, _TOKEN.findall(text))
    return [(first[0], second[0]) for first, second in pairwise(tokens) if first and second]
