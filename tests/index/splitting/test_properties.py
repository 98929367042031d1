"""Whatever the blocks, splitting loses no text and invents none."""

import re
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from index.reading.content import Block, Content, Kind
from index.splitting.sentences import sentences, size
from index.splitting.split import LIST_SIZE, SENTENCE_SIZE, split

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

WORDS = ["leave ", "Days ", "Mr. Li ", "3.5 ", "e.g. ", "员工", "年休假", "申请", "é", "😀", " "]
STOPS = [". ", "? ", "! ", "; ", ", ", ": ", "。", "？", "；", "，", "：", "、", "”", ") "]
OPENINGS = ["第一章 ", "第二节 ", "第三条 ", "3.2 ", "Article 4 ", "一、", "（一）", "1. ", "A: "]
texts = st.builds(
    lambda parts, times: "".join(parts * times).strip() or "x",
    st.lists(st.sampled_from(WORDS + STOPS) | st.characters(categories=["L", "N", "P"]), min_size=1, max_size=12),
    st.sampled_from([1, 1, 1, 4, 30, 300]),
)
blocks = st.builds(
    lambda kind, opening, text, level: Block(kind, opening + text, level * (kind in (Kind.HEADING, Kind.ITEM))),
    st.sampled_from([*Kind, Kind.PARAGRAPH, Kind.PARAGRAPH]),
    st.just("") | st.sampled_from(OPENINGS),
    texts,
    st.integers(1, 3),
)


def numbered(block, number):
    """Gives each word of the block a tag of its own, so that no other text can be mistaken for it."""
    places = iter(range(len(block.text) + 1))
    text = re.sub("leave|申请|$", lambda word: f"{word[0]}{number}x{next(places)}", block.text)
    return Block(block.kind, text, block.level)


def letters(text):
    return "".join(text.split())


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part)


def check_excerpts(passage):
    assert letters("".join(passage.text[start:end] for start, end in passage.excerpts)) == letters(passage.text)
    assert all(first[1] <= second[0] for first, second in pairwise(passage.excerpts))
    assert all(0 < size(passage.text[start:end]) <= SENTENCE_SIZE for start, end in passage.excerpts)
    assert sum(size(block.text) for block in passage.blocks) <= LIST_SIZE


@seeded
@given(st.lists(blocks, min_size=1, max_size=12))
def test_no_text_is_lost_or_invented_and_excerpts_cover_each_passage(drawn):
    source = [numbered(block, number) for number, block in enumerate(drawn)]
    document = split(Content(tuple(source)), "name.md")
    headings = {document.title} - {"name"} | {name for passage in document.passages for name in passage.headings}
    shown = [block.text for passage in document.passages for block in passage.blocks]
    assert all(any(text in block.text for block in source) for text in [*headings, *shown])
    body = "".join(letters(passage.text) for passage in document.passages)
    assert is_subsequence(letters("".join(block.text for block in source if block.text not in headings)), body)
    assert [passage.position for passage in document.passages] == list(range(len(document.passages)))
    for passage in document.passages:
        check_excerpts(passage)


@seeded
@given(texts | st.text(max_size=300), st.integers(20, 100))
@example("a" * 999 + "\n" * 999 + "员" * 999, 20)
def test_sentences_are_the_whole_text_once_and_within_the_limit(text, limit):
    found = [text[start:end] for start, end in sentences(text, limit)]
    assert letters("".join(found)) == letters(text)
    assert all(0 < size(sentence) <= limit for sentence in found)


@pytest.mark.parametrize("pattern", ["{}", "word{} ", "员工{}", "Rule {} holds. "])
def test_a_huge_paragraph_comes_whole_in_overlapping_windows(pattern):
    text = "".join(map(pattern.format, range(20_000))).strip()
    start = end = 0
    for passage in split(Content((Block(Kind.PARAGRAPH, text),)), "a.txt").passages:
        check_excerpts(passage)
        start = text.index(passage.text, start)
        assert start < end or end == 0
        end = start + len(passage.text)
    assert end == len(text)


@pytest.mark.parametrize(
    ("kind", "pattern", "count"), [(Kind.ROW, "City: Rome {}; Cap: 150", 50_000), (Kind.ITEM, "• Form {}", 10_000)]
)
def test_a_huge_table_or_list_keeps_each_entry_whole_and_once(kind, pattern, count):
    entries = [Block(kind, pattern.format(number)) for number in range(count)]
    passages = split(Content(tuple(entries)), "a.csv").passages
    assert [block for passage in passages for block in passage.blocks] == entries
    for passage in passages:
        check_excerpts(passage)
