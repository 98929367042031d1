"""Reads a picture of a page, in English and Chinese, with the models that RapidOCR ships."""

import math
from functools import cache
from statistics import median
from typing import Any

import cv2
import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from index.reading.pages.page import Page, Rule, Span

_LONG_SIDE = 2000  # pixels: about 170 dots per inch on A4
_POINTS = 842 / _LONG_SIDE
_SURE = 0.8
_BORDER = 100


def recognise(image: Image.Image, number: int) -> tuple[Page, int]:
    """The page, and how many of its lines are doubtful."""
    scale = min(_LONG_SIDE / max(image.size), 2)
    image = image.convert("RGB").resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    found = _read(image)
    if found and 2 * sum(_is_tall(box) for box, _, _ in found) > len(found):
        image = image.rotate(90, expand=True)
        found = _read(image)
    if _certainty(found) < _SURE:  # perhaps it is upside down
        turned = image.rotate(180)
        image, found = max((image, found), (turned, _read(turned)), key=lambda pair: _certainty(pair[1]))
    if not found:
        return Page(number, image.height * _POINTS, []), 0

    widest = sorted((box for box, _, _ in found), key=lambda box: box[0][0] - box[1][0])[:7]
    tilt = median(math.degrees(math.atan2(box[1][1] - box[0][1], box[1][0] - box[0][0])) for box in widest)
    straighten = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), tilt, 1)
    spans = [_span(cv2.transform(box[None], straighten)[0], text, at) for at, (box, text, _) in enumerate(found)]
    usual = median(span.height for span in spans)
    spans = [span._replace(bold=span.height > 1.4 * usual) for span in spans]
    grey = cv2.warpAffine(np.asarray(image.convert("L")), straighten, image.size, borderValue=(255,))
    page = Page(number, image.height * _POINTS, spans, *_rules(grey, round(1.5 * usual / _POINTS)))
    return page, sum(score < _SURE for _, _, score in found)


@cache
def _engine() -> Any:
    cv2.setNumThreads(1)
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    # Turning single lines is left off: it garbles upright ones, and would hide that the page is upside down.
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.text_score": 0,
            "Det.limit_side_len": 256,
            **threads,
        }
    )


def _read(image: Image.Image) -> list[tuple[Any, str, float]]:
    """Only the inked part is shown to the detector, which overlooks a lone line on an empty page."""
    ink = image.convert("L").point(lambda grey: 255 * (grey < 200)).getbbox()
    if not ink:
        return []
    left, top = max(0, ink[0] - _BORDER), max(0, ink[1] - _BORDER)
    right, bottom = min(image.width, ink[2] + _BORDER), min(image.height, ink[3] + _BORDER)
    result = _engine()(image.crop((left, top, right, bottom)))
    if not getattr(result, "txts", None):
        return []
    found = zip(result.boxes, result.txts, result.scores, strict=True)
    return [
        (np.add(box, (left, top), dtype=np.float32), text.strip(), score) for box, text, score in found if text.strip()
    ]


def _certainty(found: list[tuple[Any, str, float]]) -> float:
    return median(score for _, _, score in found) if found else 1


def _is_tall(box: Any) -> bool:
    return bool(np.ptp(box[:, 1]) > 1.5 * np.ptp(box[:, 0]))


def _span(box: Any, text: str, order: int) -> Span:
    (left, top), (right, bottom) = (box.min(axis=0) * _POINTS).tolist(), (box.max(axis=0) * _POINTS).tolist()
    padding = min(0.15 * (bottom - top), (right - left) / 4)  # the detector draws its boxes loosely
    return Span(text, left + padding, top, right - padding, bottom, order=order)


def _rules(grey: Any, length: int) -> tuple[list[Rule], list[Rule]]:
    """Horizontal and vertical strokes longer than any in a character."""
    ink = cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 15)

    def horizontal(pixels: Any) -> list[Rule]:
        strokes = cv2.morphologyEx(np.ascontiguousarray(pixels), cv2.MORPH_OPEN, np.ones((1, length), np.uint8))
        boxes = (cv2.connectedComponentsWithStats(strokes)[2][1:, :4] * _POINTS).tolist()
        return [Rule(y + height / 2, x, x + width) for x, y, width, height in boxes if height < 6]

    return horizontal(ink), horizontal(ink.T)
