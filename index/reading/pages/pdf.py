"""PDF files. Each page is read from its text layer, or by OCR if it has none worth reading."""

import re
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from index.reading.content import Cause, Content, UnreadableError
from index.reading.limits import MAX_PAGES, MAX_SCANNED_PAGES, check_limit
from index.reading.pages.layout import page_blocks
from index.reading.pages.text_layer import TextLayer

_UNDECODED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uefff\ufffd]")
_RENDERED_SIDE = 2000


def read_pdf(data: bytes) -> Content:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableError(Cause.ENCRYPTED, "it is protected by a password; save an open copy") from error
        raise UnreadableError(Cause.CORRUPT, "it is not a PDF, or is damaged; export it again") from error
    with closing(document):
        check_limit(len(document), MAX_PAGES, "pages")
        pages, scanned, warnings = [], [], []
        for index in range(len(document)):
            with closing(document[index]) as source:
                layer = TextLayer(source, index + 1)
                pages.append(layer.page)
                if document.get_formtype() and _has_fields(source):
                    warnings.append(f"What is filled into the form fields on page {index + 1} was not read.")
                if _needs_ocr(layer):
                    scanned.append(index)
                    check_limit(len(scanned), MAX_SCANNED_PAGES, "scanned pages")
                elif _UNDECODED.search(layer.text):
                    warnings.append(f"Some characters on page {index + 1} could not be decoded.")
                elif 0.15 < layer.picture_share < 0.9:  # a larger one is a background, or a scan with its text
                    warnings.append(f"Any text in the picture on page {index + 1} was not read.")
        for index in scanned:
            from index.reading.pages.scans import scan_page

            page = scan_page(partial(_render, document, index), index + 1, warnings)
            if page.spans or _is_garbled("".join(span.text for span in pages[index].spans)):
                pages[index] = page
    return Content(tuple(page_blocks(pages)), warnings=tuple(warnings))


def _has_fields(page: Any) -> bool:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if kind == pdfium.FPDF_ANNOT_WIDGET:
            return True
    return False


def _is_garbled(text: str) -> bool:
    return 10 * len(_UNDECODED.findall(text)) > len(text)


def _needs_ocr(layer: TextLayer) -> bool:
    """A scan may carry a line of real text, such as a stamp or a page number. Letters may also be drawn as curves."""
    length = len("".join(layer.text.split()))
    if length < 200 and (layer.picture_share > 0.4 or layer.drawings > 2000):
        return True
    return (length < 60 and (layer.picture_share > 0.05 or layer.drawings > 200)) or _is_garbled(layer.text)


def _render(document: Any, index: int) -> Any:
    with closing(document[index]) as page:
        return page.render(scale=_RENDERED_SIDE / max(page.get_size()), draw_annots=False).to_pil().copy()
