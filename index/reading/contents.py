"""Leaves out a table of contents, whose lines match many questions and answer none."""

import re
from collections.abc import Sequence
from itertools import takewhile

from index.reading.content import Block, Kind

_TITLE = re.compile(r"(?:table of )?contents|目\s*[录錄次]", re.I)
_PAGE = re.compile(r"(?:\s|[.…·]{2})(?:\d{1,3}|[ivx]{1,5})$")
_LEADER = re.compile(r"(?:[.…·] ?){3}")
_FEWEST_ENTRIES = 3


def without_contents(blocks: Sequence[Block]) -> list[Block]:
    """For formats that do not mark it: its title, and the lines below that end in a page number."""
    start = next((at for at, block in enumerate(blocks) if _TITLE.fullmatch(block.text)), len(blocks))
    entries = list(takewhile(lambda entry: _PAGE.search(entry.text), blocks[start + 1 :]))
    while entries and entries[-1].kind is Kind.HEADING:  # "Chapter 1" begins the text
        entries.pop()
    rest = blocks[start + 1 + len(entries) :]
    if len(entries) >= _FEWEST_ENTRIES:
        text = "".join(_letters(block.text) for block in rest)
        names = (_letters(_LEADER.split(_PAGE.sub("", entry.text))[0]) for entry in entries)
        if 2 * sum(name in text for name in names if name) > len(entries):  # unlike the contents of a first-aid kit
            return [*blocks[:start], *rest]
    return list(blocks)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()
