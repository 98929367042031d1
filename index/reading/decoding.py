"""Bytes to text, in the encodings that English and Chinese systems save."""

import re

import charset_normalizer

from index.reading.content import Cause, UnreadableError
from index.reading.limits import MAX_TEXT_BYTES, check_limit

_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LEGACY_ENCODINGS = ["gb18030", "big5", "cp1252"]
_LINE_END = re.compile("\r+\n|[\r\x85\u2028\u2029]")


def decode_text(data: bytes) -> str:
    """The text, with every line ending in \\n."""
    check_limit(len(data), MAX_TEXT_BYTES, "bytes of text")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        is_wide = b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))
        guesses = charset_normalizer.from_bytes(data, cp_isolation=_WIDE_ENCODINGS if is_wide else _LEGACY_ENCODINGS)
        text = str(guesses.best() or "\0")
    if "\0" in text:
        raise UnreadableError(Cause.CORRUPT, "it is not text in a known encoding; save it as UTF-8")
    return _LINE_END.sub("\n", text.replace("\ufeff", "").lstrip("\u200b").rstrip("\x1a"))
