"""What every reader produces, whatever the file's format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"  # starts with its marker as displayed: "• ", "2. ", "(a) "
    ROW = "row"  # "column: value; column: value"
    CODE = "code"


@dataclass(frozen=True, slots=True)
class Block:
    """Plain text without markup. Only code holds line breaks."""

    kind: Kind
    text: str
    level: int = 0  # a heading's rank from 1, or how deep in lists the block stands (1 for a top-level item)
    page: int | None = None
    cells: tuple[tuple[str, str], ...] = ()  # a row's (column, value) pairs


@dataclass(frozen=True)
class Content:
    blocks: tuple[Block, ...]
    title: str | None = None  # only if the file declares one
    front_matter: Mapping[str, object] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    is_spreadsheet: bool = False  # its first heading names a sheet or a table, not the whole file


class Cause(StrEnum):
    CORRUPT = "corrupt"
    ENCRYPTED = "encrypted"
    EMPTY = "empty"
    UNSUPPORTED = "unsupported"
    TOO_LARGE = "too large"
    BAD_PROPERTIES = "bad properties"  # who may read it is unknown, so nobody may


class UnreadableError(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"
