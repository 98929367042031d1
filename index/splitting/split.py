"""Cuts sections into passages, and passages into the excerpts that are matched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from index.reading.content import Block, Content, Kind
from index.splitting.outline import DIVISION, sections
from index.splitting.passage import Passage, Span, SplitDocument
from index.splitting.sentences import join_spans, pack, sentences, size

PASSAGE_SIZE = 400  # five of them make a context of 2,000 tokens
LIST_SIZE = 900  # steps belong together
EXCERPT_SIZE = 60
SENTENCE_SIZE = 100


def split(content: Content, name: str) -> SplitDocument:
    title, blocks = _title_and_body(content, name)
    parts = ((_below(title, section.headings), part) for section in sections(blocks) for part in _parts(section.blocks))
    passages = (
        Passage(position, headings, tuple(part), tuple(_excerpts(part)))
        for position, (headings, part) in enumerate(parts)
    )
    return SplitDocument(title, tuple(passages))


def _title_and_body(content: Content, name: str) -> tuple[str, Sequence[Block]]:
    blocks = [block for block in content.blocks if block.text.strip()]
    may_hold_title = len(blocks) > 1 and not content.is_spreadsheet
    if may_hold_title and blocks[0].kind is Kind.HEADING and not DIVISION.match(blocks[0].text):
        first, *rest = blocks
        peers = (block for block in rest if block.kind is Kind.HEADING and block.level <= first.level)
        heads_all = all(DIVISION.match(peer.text) for peer in peers)
        if first.text == content.title or (heads_all and not content.title):
            return first.text, rest
    return content.title or re.sub(r"_|(?<=[a-zA-Z])-(?=[a-zA-Z])", " ", PurePosixPath(name).stem), blocks


def _below(title: str, headings: tuple[str, ...]) -> tuple[str, ...]:
    """A logo or a date above the title keeps it among the headings, where a citation would repeat it."""
    return headings[1:] if headings[:1] == (title,) else headings


def _parts(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    units = (unit for run in _runs(blocks) for unit in _fitted(run))
    for group in pack(units, _size_of, PASSAGE_SIZE):
        yield [block for unit in group for block in unit]


def _runs(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Each paragraph with the list or table that it introduces."""
    run: list[Block] = []
    for block in blocks:
        if run and block.kind is Kind.PARAGRAPH and not block.level and not run[-1].text.endswith((":", "：")):
            yield run
            run = []
        run.append(block)
    yield run


def _fitted(run: list[Block]) -> Iterator[list[Block]]:
    if any(block.kind is Kind.ITEM for block in run) and _size_of(run) <= LIST_SIZE:
        yield run
    else:
        yield from pack((window for block in run for window in _windows(block)), lambda b: size(b.text), PASSAGE_SIZE)


def _windows(block: Block) -> Iterator[Block]:
    """A block too long for one passage, cut at sentence ends. Each window repeats the sentence before it."""
    text = block.text
    if size(text) <= PASSAGE_SIZE or (block.kind is Kind.ROW and size(text) <= LIST_SIZE):
        yield block
        return
    start = 0
    for spans in pack(sentences(text, SENTENCE_SIZE), lambda s: size(text[slice(*s)]), PASSAGE_SIZE - SENTENCE_SIZE):
        yield replace(block, text=text[start : spans[-1][1]], cells=())
        start = spans[-1][0]


def _excerpts(blocks: Sequence[Block]) -> Iterator[Span]:
    """Runs of sentences. Short list items share one; paragraphs and rows never do."""
    text = "\n".join(block.text for block in blocks)
    run: list[Span] = []
    offset = 0
    for block in blocks:
        if block.kind is not Kind.ITEM:
            yield from join_spans(text, run, EXCERPT_SIZE)
            run = []
        run += [(offset + start, offset + end) for start, end in sentences(block.text, SENTENCE_SIZE)]
        offset += len(block.text) + 1
    yield from join_spans(text, run, EXCERPT_SIZE)


def _size_of(blocks: Sequence[Block]) -> float:
    return sum(size(block.text) for block in blocks)
