"""Lines of text to blocks: which lines belong together, and which are items or headings."""

import re
import unicodedata
from collections.abc import Iterable

from index.reading.content import Block, Kind

_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_NUMERAL = "[〇零一二三四五六七八九十百千两0-9０-９]"
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")
_WRAP_IN_CJK = re.compile(f"(?<=[{_CJK}])\n|\n(?=[{_CJK}])")
_BULLET = re.compile(r"(?:[-*+–]\s+|[•◦▪■●○‣·\uf000-\uf0ff]\s*)(?=\S)")
_LIST_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\(?(?:[a-z]|[ivx]{1,4})\)|\(\d{1,3}\)|[a-z]\.)\s")
_SURE_MARKER = re.compile(
    rf"""{_BULLET.pattern} | 第{_NUMERAL}+(?:[编章节条]|部分)(?:之{_NUMERAL}+)?[\s【：:]
    | [（(]{_NUMERAL}{{1,3}}[）)] | {_NUMERAL}{{1,3}}[、．](?!\d) | [①-⑳] | \(?[a-z]\)\s
    | (?:[QA]|Question|Answer|问题?|答案?|回答)\s?\d{{0,3}}\s?[:：]""",
    re.X,
)
# These also begin wrapped lines: "by June / 30. Then", "依照 / 第五条的规定".
_LIKELY_MARKER = re.compile(
    rf"""{_LIST_NUMBER.pattern} | 第{_NUMERAL}+[编章节条] | [QA]\d{{0,3}}\.\s
    | \d{{1,3}}(?:\.\d{{1,2}})+\.?\s[A-Z{_CJK}] | \d{{1,3}}[.）][{_CJK}] | (?:Article|Section|Clause|Step)\s\d""",
    re.X,
)
_CLAUSE_END = tuple(".!?:;。！？：；")
_MAX_TITLE_WIDTH = 100


def tidy(text: str) -> str:
    """One line: wraps are joined, without a space inside Chinese, and invisible characters are dropped."""
    text = _INVISIBLE.sub("", text)
    if "\n" in text:
        text = _WRAP_IN_CJK.sub("", "\n".join(filter(None, map(str.strip, text.split("\n")))))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def width(text: str) -> int:
    """Columns on a screen, where a Chinese character takes two."""
    return len(text.encode("gb18030", "replace"))


def has_marker(line: str) -> bool:
    return bool(_SURE_MARKER.match(line) or _LIKELY_MARKER.match(line))


def ends_clause(line: str) -> bool:
    return line.rstrip("\"'”’)） ").endswith(_CLAUSE_END)


def could_be_title(text: str) -> bool:
    """Short, and not a statement. A question can head its answer."""
    if text.endswith(("?", "？")):
        return width(text) <= 2 * _MAX_TITLE_WIDTH
    return width(text) <= _MAX_TITLE_WIDTH and not text.endswith(tuple(".,;!。，；！、")) and "。" not in text


def join_wrapped(lines: Iterable[str]) -> list[str]:
    """Joins the lines of a paragraph, except that a clause, an item, a question or an answer starts afresh."""
    runs: list[list[str]] = []
    for line in filter(None, map(str.strip, lines)):
        if runs and not _starts_afresh(line, runs[-1]):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [text for run in runs if (text := tidy("\n".join(run)))]


def _starts_afresh(line: str, run: list[str]) -> bool:
    if _SURE_MARKER.match(line + " ") or line.startswith("|"):  # a row of a table that is not well formed
        return True
    return has_marker(line) and (ends_clause(run[-1]) or width(run[-1]) < 40 or has_marker(run[0]))


def text_block(text: str, depth: int = 0) -> Block:
    """An item if the text starts with a typed bullet or list number, else a paragraph, `depth` lists deep."""
    if bullet := _BULLET.match(text):
        return Block(Kind.ITEM, "• " + text[bullet.end() :], depth + 1)
    if _LIST_NUMBER.match(text):
        return Block(Kind.ITEM, text, depth + 1)
    return Block(Kind.PARAGRAPH, text, depth)
