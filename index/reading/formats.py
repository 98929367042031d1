"""Reads a file of any supported format into blocks."""

import pkgutil
from dataclasses import replace
from pathlib import PurePosixPath

from index.reading.content import Cause, Content, UnreadableError
from index.reading.headings import rank_headings
from index.reading.limits import MAX_FILE_BYTES, check_limit
from index.reading.units import with_units

__all__ = ["MAX_FILE_BYTES", "is_supported", "read_content"]

# By name, so that a format's libraries load only when such a file turns up.
_READERS = {
    extension: f"index.reading.{reader}"
    for reader, extensions in {
        "markdown:read_markdown": ".md .markdown",
        "plain:read_plain": ".txt .text",
        "html:read_html": ".html .htm .xhtml",
        "delimited:read_delimited": ".csv .tsv",
        "pages.pdf:read_pdf": ".pdf",
        "pages.scans:read_image": ".png .jpg .jpeg .tif .tiff",
        "office.dispatch:read_office": ".docx .docm .xlsx .xlsm .pptx .pptm .ppsx .doc .xls .ppt .odt .ods .odp .rtf",
    }.items()
    for extension in extensions.split()
}
_SPREADSHEETS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"}


def is_supported(name: str) -> bool:
    return _extension(name) in _READERS


def read_content(name: str, data: bytes) -> Content:
    """Raises UnreadableError, and no other error, for a file that gives no text."""
    extension = _extension(name)
    if extension not in _READERS:
        kind = f"{extension} files" if extension else "files without an extension"
        raise UnreadableError(Cause.UNSUPPORTED, f"{kind} are not read; save it as PDF, .docx, .xlsx or .pptx")
    check_limit(len(data), MAX_FILE_BYTES, "bytes")
    if not data:
        raise UnreadableError(Cause.EMPTY, "the file has no content")
    read = pkgutil.resolve_name(_READERS[extension])
    try:
        content: Content = read(data)
    except UnreadableError:
        raise
    except MemoryError as error:
        raise UnreadableError(Cause.TOO_LARGE, "reading it takes too much memory; split it") from error
    except Exception as error:  # parsers fail on damaged files in more ways than they declare
        detail = f"it cannot be read as {extension} ({error or type(error).__name__}); open it and save it again"
        raise UnreadableError(Cause.CORRUPT, detail) from error
    if not content.blocks:
        raise UnreadableError(Cause.EMPTY, " ".join(["it holds no text.", *content.warnings]).rstrip("."))
    blocks = tuple(with_units(rank_headings(content.blocks)))
    return replace(content, blocks=blocks, is_spreadsheet=extension in _SPREADSHEETS)


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
