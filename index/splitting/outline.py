"""Finds a document's sections: its headings, and the chapters, clauses and FAQ entries typed as plain text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from index.reading.content import Block, Kind
from index.reading.lines import could_be_title
from index.splitting.sentences import size

NUMERAL = r"[零〇一二两三四五六七八九十百千\d]{1,8}"
DIVISION = re.compile(rf"第\s?{NUMERAL}\s?(分编|编|章|节|条)(?:之{NUMERAL})?")
_DIVISION_RANKS = {"编": 1, "分编": 2, "章": 3, "节": 4, "条": 8}
_REFERENCE = re.compile(r"规定|所[称述列指]|中[的所]|[的第至和及与或，]|、第")  # 第五条规定的… only mentions a clause
_CHINESE_POINT = re.compile(r"[一二三四五六七八九十]{1,3}、")
_DECIMAL_CLAUSE = re.compile(r"\d{1,2}(?:\.\d{1,2}){1,4}(?=\.?\s+(?:[A-Z]|(?![倍天个万元年小])[一-鿿]))")
_CHAPTER = re.compile(r"(\d{1,2})(?:[.、]\s*|\s+)(?=[^\d\s])")
_ENGLISH_CLAUSE = re.compile(r"(?:Article|Section|Clause) (?:\d+(?:\.\d+)*|[IVX]+)(?=[.:]?\s+[A-Z(–—-])")
_TYPED_ITEM = re.compile(rf"[(（](?:{NUMERAL}|[a-z]|[ivx]+)[)）]|\d{{1,2}}(?:[、．)]|\.(?!\d))")
_FAQ_QUESTION = re.compile(r"(?:Q|Question|问题?)\s?\d*\s?[:：]\s*(?=\S)|Q\d*[.、]\s*(?=\S)")
_FAQ_ANSWER = re.compile(r"(?<=[?？\s])(?=(?:A|Answer|答)\s?[:：])")
_POINT_RANK, _CLAUSE_RANK, _FAQ_RANK = 5, 8, 20
_TYPED = 99  # the level of a heading that was typed as body text: below all real ones
_LONGEST_HEADING = 24


@dataclass
class Section:
    headings: tuple[str, ...]
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class _Opening:
    label: str
    level: int
    rank: int  # orders 章, 节 and 条 within one level; 0 for an ordinary heading
    block: Block
    has_text: bool = False  # a clause, whose block is its first paragraph too

    def contains(self, other: "_Opening") -> bool:
        if self.level == other.level:
            return 0 < self.rank < other.rank
        return self.level < other.level


def sections(blocks: Iterable[Block]) -> Iterator[Section]:
    path: list[_Opening] = []
    section = Section(())
    apart = list(_questions_apart(blocks))
    for block, following in zip(apart, [*apart[1:], None], strict=False):
        opening = _opening(block, path) or _chapter(block, following)
        if opening is None:
            is_item = block.kind is Kind.PARAGRAPH and _TYPED_ITEM.match(block.text)
            section.blocks.append(replace(block, kind=Kind.ITEM, level=block.level + 1) if is_item else block)
            continue
        yield from _closed(section, path, opening)
        while path and not path[-1].contains(opening):
            path.pop()
        path.append(opening)
        section = Section(tuple(step.label for step in path), [block] if opening.has_text else [])
    yield from _closed(section, path, None)


def _closed(section: Section, path: list[_Opening], following: _Opening | None) -> Iterator[Section]:
    if section.blocks:
        yield section
    elif path and not (following and path[-1].contains(following)):
        # A heading with nothing under it may itself be the statement.
        yield Section(section.headings[:-1], [replace(path[-1].block, kind=Kind.PARAGRAPH, level=0)])


def _questions_apart(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind is Kind.PARAGRAPH and _FAQ_QUESTION.match(block.text):
            yield from (replace(block, text=part.strip()) for part in _FAQ_ANSWER.split(block.text, maxsplit=1))
        else:
            yield block


def _opening(block: Block, path: list[_Opening]) -> _Opening | None:
    text = block.text
    if block.kind in (Kind.ROW, Kind.CODE):
        return None
    if question := _FAQ_QUESTION.match(text):
        level = block.level if block.kind is Kind.HEADING else _TYPED
        return _Opening(text[question.end() :], level, _FAQ_RANK, block)
    label, rank = _numbering(text, inside_clause=any(step.rank == _CLAUSE_RANK for step in path))
    if block.kind is Kind.HEADING:
        return _Opening(text, block.level, rank, block)
    if not label:
        return None
    if size(text) <= _LONGEST_HEADING and not re.search(r"[。.；;：:，,！!]", text[len(label) + 1 :]):
        return _Opening(text, _TYPED, rank, block)
    return _Opening(label, _TYPED, rank, block, has_text=True)


def _chapter(block: Block, following: Block | None) -> _Opening | None:
    """A line such as "2. Sick leave" looks like a list item, until 2.1 follows."""
    number = _CHAPTER.match(block.text)
    if not (number and following and following.text.startswith(f"{number[1]}.1")) or block.kind is Kind.ROW:
        return None
    if size(block.text) > _LONGEST_HEADING or not could_be_title(block.text):
        return None
    return _Opening(block.text, _TYPED, _CLAUSE_RANK, block) if _DECIMAL_CLAUSE.match(following.text) else None


def _numbering(text: str, inside_clause: bool) -> tuple[str, int]:
    if (match := DIVISION.match(text)) and not _REFERENCE.match(text, match.end()):
        return match[0], _DIVISION_RANKS[match[1]]
    if match := _ENGLISH_CLAUSE.match(text) or _DECIMAL_CLAUSE.match(text):
        return match[0], _CLAUSE_RANK + match[0].count(".")
    if (match := _CHINESE_POINT.match(text)) and not inside_clause:
        return match[0], _POINT_RANK
    return "", 0
