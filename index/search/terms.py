"""Text as keyword search sees it. Documents and questions go through the same functions."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise
from types import ModuleType

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from index.splitting.outline import NUMERAL

_HAN = re.compile(r"[一-鿿]+")
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_一-鿿]+(?:'[a-z]+)?")
_CODE = re.compile(r"(?<![a-z\d])[a-z]{1,8}(?:[-_]?\d+[a-z]?)(?:[-_/][a-z]{0,4}\d+[a-z]?)*(?![a-z\d])")
_CLAUSE = re.compile(
    rf"""第\s?({NUMERAL})\s?([章节条]) | (?:\b(?:article|section|clause)\ |§\ ?|第(?=\d+\.\d))(\d+(?:\.\d+)*)条?
       | ^(\d+(?:\.\d+)+)(?![\d%])""",
    re.VERBOSE | re.MULTILINE,
)
_DASHES = str.maketrans("‐‑‒–—−’", "------'")

# Words that shape a question and say nothing of its subject.
_FILLERS = frozenset(
    """a about am an and any anything are as at be been but by can could did do does for from had has have hello hey
    hi how i i'd i'll i'm i've if im in into is it it's its just know like many me much my of ok okay on or our please
    should so tell than thanks that the their them then there these they this those to u us was we were what what's
    whats when where which who whom why will with would you your
    的 了 吗 呢 吧 啊 呀 么 是 在 有 和 与 或 及 我 我们 你 你们 他 她 它 这 那 这个 那个 这样 什么
    怎么 怎样 怎么样 怎么办 如何 哪 哪些 哪个 哪里 多少 几 谁 为什么 是否 能 可以 要 请
    请问 一下 还 就 都 也 给 把 被 会 想 啥 是不是 能不能 有没有
    """.split()  # noqa: SIM905
)


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_DASHES)


def is_chinese(text: str) -> bool:
    """Chinese sentences borrow English words far more often than the reverse."""
    return sum(map(len, _HAN.findall(text))) > len(re.findall(r"[A-Za-z]+", text))


def words(text: str) -> list[str]:
    """Stemmed English words, segmented Chinese words with their parts, whole codes and clause numbers."""
    return _words(text, _jieba().cut_for_search) + codes(text) + clause_numbers(text)


@lru_cache(maxsize=4096)
def held_by(text: str) -> frozenset[str]:
    """A document's `words`. The same passages come up again and again."""
    return frozenset(words(text))


def subject_words(text: str) -> list[str]:
    """Each word that carries meaning, once."""
    return list(dict.fromkeys(_words(text, _jieba().cut)))


def segments(text: str) -> list[str]:
    """Every Chinese word and sign, in order."""
    return list(_jieba().cut(normalise(text)))


def characters(text: str) -> list[str]:
    """Chinese characters and their pairs, which catch short forms (年假, 年休假) and words cut another way."""
    runs = _HAN.findall(text)
    singles = [character for run in runs for character in run if character not in _FILLERS]
    return singles + [first + second for run in runs for first, second in pairwise(run)]


def codes(text: str) -> list[str]:
    """CT-2201, ct2201 and ＣＴ－２２０１ give the same term, which no other code shares."""
    return ["#" + re.sub(r"(?<=[a-z])[-_]", "", code) for code in _CODE.findall(normalise(text))]


def clause_numbers(text: str) -> list[str]:
    """第38条, 第三十八条 and "article 38" give the same term."""
    found = _CLAUSE.findall(normalise(text))
    return [f"§{named or leading or _number(numeral)}{unit or '条'}" for numeral, unit, named, leading in found]


def without_clause_numbers(text: str) -> str:
    return _CLAUSE.sub(" ", normalise(text))


def _words(text: str, segment: Callable[[str], list[str]]) -> list[str]:
    text = normalise(re.sub(r"\bUS\b|\bU\.S\.(?!A)", "USA", text))  # not the pronoun
    english = [_stem(word) for word in _WORD.findall(text) if word not in _FILLERS]
    return english + [word for run in _HAN.findall(text) for word in segment(run) if word not in _FILLERS]


@lru_cache(maxsize=4096)
def _number(numeral: str) -> str:
    import cn2an

    try:
        return str(int(cn2an.cn2an(numeral, "smart")))
    except (ValueError, KeyError):
        return numeral


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    return "".join(_stemmer().analyze(word.replace(",", "")))


@cache
def _jieba() -> ModuleType:
    return import_module("rjieba")  # it loads its dictionary, which most commands do not need


@cache
def _stemmer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()
