"""Picks the reader by what the file is, since Office files often carry a sibling's extension."""

import re

from index.reading.content import Cause, Content, UnreadableError
from index.reading.office.open_document import without_hidden_parts
from index.reading.office.package import Package

_OLE = bytes.fromhex("d0cf11e0a1b11ae1")
_ENCRYPTED_STREAMS = ("EncryptedPackage".encode("utf-16-le"), "DRMContent".encode("utf-16-le"))
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|table|meta)", re.I)


def read_office(data: bytes) -> Content:
    if data.startswith(_OLE) and any(name in data for name in _ENCRYPTED_STREAMS):
        raise UnreadableError(Cause.ENCRYPTED, "it is protected by a password or rights management; save an open copy")
    if _WEB_PAGE.match(data):  # what many systems export as .xls or .doc
        from index.reading.html import read_html

        return read_html(data)
    if data.startswith(b"PK"):
        package = Package(data)
        main = package.linked("").get("officeDocument", "")
        if main.startswith("word/"):
            from index.reading.office.word import read_word

            return read_word(package, main)
        if main.startswith("xl/") and main.endswith(".xml"):
            from index.reading.office.workbook import read_workbook

            return read_workbook(package)
        if main.startswith("ppt/"):
            from index.reading.office.slides import read_slides

            return read_slides(package, main)
        if "content.xml" in package.archive.namelist():
            data = without_hidden_parts(package)
    from index.reading.office.legacy import read_legacy

    return read_legacy(data)
