"""Pictures of pages: image files, and the pages of a PDF that have no usable text."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PIL import Image, ImageOps, UnidentifiedImageError

from index.reading.content import Cause, Content, UnreadableError
from index.reading.limits import MAX_PIXELS, MAX_SCANNED_PAGES, check_limit
from index.reading.pages.layout import page_blocks
from index.reading.pages.page import Page


def scan_page(picture: Callable[[], Image.Image], number: int, warnings: list[str]) -> Page:
    """Never fails: a page that cannot be read is empty, and a warning names it."""
    try:
        from index.reading.pages.ocr import recognise

        page, doubtful = recognise(picture(), number)
    except Exception as error:  # from loading the models to running out of memory
        warnings.append(f"OCR failed on page {number}, so its picture was not read ({error or type(error).__name__}).")
        return Page(number, 1, [])
    if not page.spans:
        warnings.append(f"OCR found no text in the picture on page {number}.")
    elif doubtful:
        warnings.append(f"OCR was unsure of {doubtful} of the {len(page.spans)} lines on page {number}: check them.")
    return page


def read_image(data: bytes) -> Content:
    try:
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF"])
    except Image.DecompressionBombError as error:
        raise UnreadableError(Cause.TOO_LARGE, f"it holds more than {MAX_PIXELS:,} pixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise UnreadableError(Cause.CORRUPT, "it is not a PNG, JPEG or TIFF picture") from error
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_limit(count, MAX_SCANNED_PAGES, "scanned pages")
    warnings: list[str] = []
    pages = []
    for index in range(count):
        image.seek(index)
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        image.load()
        pages.append(scan_page(partial(_on_paper, image), index + 1, warnings))
    blocks = page_blocks(pages)
    return Content(tuple(blocks if count > 1 else [replace(b, page=None) for b in blocks]), warnings=tuple(warnings))


def _on_paper(image: Image.Image) -> Image.Image:
    """Upright as the camera held it, and white where it is transparent."""
    upright = ImageOps.exif_transpose(image)
    if not upright.has_transparency_data:
        return upright
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
