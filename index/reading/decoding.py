"""Bytes to text, in the encodings that English and Chinese systems save."""

import re

import charset_normalizer

from index.reading.content import Cause, UnreadableError
from index.reading.limits import MAX_TEXT_BYTES, check_limit

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "big5", "cp1252"]
_LINE_END = re.compile("\r+\n|[\r\x85\u2028\u2029]")


def decode_text(data: bytes) -> str:
    """The text, with every line ending in \\n."""
    check_limit(len(data), MAX_TEXT_BYTES, "bytes of text")
    text = data.decode("utf-8", "ignore")
    stray = len(data) - len(text.encode())
    if "\0" in text or 4 * stray > len(text) - len(text.encode("ascii", "ignore")):
        text = str(charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best() or "\0")
    elif stray:  # guessing another encoding would garble all the rest
        raise UnreadableError(Cause.CORRUPT, "it mixes UTF-8 with bytes that are not; save it again as UTF-8")
    if "\0" in text:
        raise UnreadableError(Cause.CORRUPT, "it is not text in a known encoding; save it as UTF-8")
    return _LINE_END.sub("\n", text.replace("\ufeff", "").rstrip("\x1a"))
