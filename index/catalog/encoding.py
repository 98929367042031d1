"""How passages and scopes are written in their columns."""

import json
from datetime import date
from functools import lru_cache

from index.access import Scope
from index.reading.content import Block, Kind
from index.splitting.passage import Passage


def encode_passage(passage: Passage) -> str:
    blocks = [(block.kind, block.text, block.level, block.page, block.cells) for block in passage.blocks]
    return json.dumps([passage.headings, blocks, passage.excerpts], ensure_ascii=False, separators=(",", ":"))


def decode_passage(position: int, body: str) -> Passage:
    headings, rows, excerpts = json.loads(body)
    blocks = (Block(Kind(kind), text, level, page, tuple(map(tuple, cells))) for kind, text, level, page, cells in rows)
    return Passage(position, tuple(headings), tuple(blocks), tuple(map(tuple, excerpts)))


def encode_scope(scope: Scope) -> str:
    """Scopes with the same key get the same text."""
    readers = sorted({tuple(sorted(rule)) for rule in scope.readers})
    return json.dumps([readers, scope.department, scope.type, scope.effective, scope.expires], default=str)


@lru_cache(maxsize=4096)
def decode_scope(text: str) -> Scope:
    readers, department, kind, *days = json.loads(text)
    effective, expires = (date.fromisoformat(day) if day else None for day in days)
    return Scope(tuple(map(tuple, readers)), department, kind, effective, expires)
