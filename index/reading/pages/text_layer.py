"""The words and ruled lines of a PDF page, from PDFium."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from index.reading.pages.page import Page, Rule, Span

Box = tuple[float, float, float, float]  # left, top, right, bottom

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")  # PDFium marks a hyphen at the end of a line
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|simhei|cmbx|sfbx|-medi\b", re.I)
_FILLED_AND_STROKED = 2  # how Word makes a Chinese font bold
_LOOKALIKES = re.compile("[\u2e80-\u2fdf\ufb00-\ufb06]")  # radicals and ligatures that stand in for characters
_THIN = 3


class TextLayer:
    """Reads a page turned so that most of its text is upright."""

    def __init__(self, page: Any, number: int) -> None:
        self._source = page
        self._textpage = page.get_textpage()
        self._handle = self._textpage.raw
        self._rect = pdfium.FS_RECTF()
        self._frame: Box = page.get_bbox()
        self.text = self._all_text()
        starts = range(0, len(self.text), max(1, len(self.text) // 15))
        turns = Counter(self._turns_at(at) for at in starts if not self.text[at].isspace()).most_common(1)
        self._turn = round(turns[0][0]) % 4 if turns else 0
        width, self._height = self._frame[2] - self._frame[0], self._frame[3] - self._frame[1]
        self._area = max(1.0, width * self._height)
        self.page = Page(number, width if self._turn % 2 else self._height, [])
        self.picture_share = 0.0  # of the page's area
        self.drawings = 0
        self._read_graphics()
        self.page.spans = list(self._spans())

    def _all_text(self) -> str:
        """One character for each of PDFium's indexes."""
        count = self._textpage.count_chars()
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        if pdfium.FPDFText_GetText(self._handle, 0, count, buffer) - 1 == count:
            return "".join(map(chr, buffer[:count]))
        return "".join(chr(min(pdfium.FPDFText_GetUnicode(self._handle, at), 0x10FFFF)) for at in range(count))

    def _turns_at(self, index: int) -> float:
        """Quarter turns of a character's baseline, anticlockwise."""
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._handle, index, matrix)
        return round(math.atan2(matrix.b, matrix.a) / (math.pi / 2), 1)

    def _upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = self._frame
        if self._turn == 0:
            return left - x0, y1 - top, right - x0, y1 - bottom
        if self._turn == 1:
            return bottom - y0, left - x0, top - y0, right - x0
        if self._turn == 2:
            return x1 - right, bottom - y0, x1 - left, top - y0
        return y1 - top, x1 - right, y1 - bottom, x1 - left

    def _box(self, index: int) -> Box:
        rect = self._rect
        pdfium.FPDFText_GetLooseCharBox(self._handle, index, rect)
        return self._upright(rect.left, rect.bottom, rect.right, rect.top)

    def _spans(self) -> Iterator[Span]:
        """Words are gathered until the line ends, a wide gap opens or a table's rule passes between them."""
        run: list[tuple[int, int, Box]] = []
        walls: list[float] = []
        for start, end, box in self._words():
            if run:
                last, height = run[-1][2], max(box[3] - box[1], run[0][2][3] - run[0][2][1])
                same_line = abs(box[3] - last[3]) < 0.6 * height and -0.6 * height < box[0] - last[2] < 0.8 * height
                if same_line and not any(last[2] - 1 < wall < box[0] + 1 for wall in walls):
                    run.append((start, end, box))
                    continue
                yield from self._span(run)
            run = [(start, end, box)]
            walls = [rule.at for rule in self.page.verticals if rule.start < (box[1] + box[3]) / 2 < rule.end]
        if run:
            yield from self._span(run)

    def _words(self) -> Iterator[tuple[int, int, Box]]:
        end = 0
        while word := _WORD.search(self.text, end):
            start, end = word.span()
            first, last = self._box(start), self._box(end - 1)
            height = first[3] - first[1]
            in_line = abs(last[3] - first[3]) < 0.2 * height and 0 <= last[2] - first[0] < 1.1 * height * (end - start)
            if in_line and not (self.page.verticals and self._is_walled(first, last)):
                yield start, end, (first[0], min(first[1], last[1]), last[2], max(first[3], last[3]))
            elif round(self._turns_at(start)) % 4 != self._turn:  # such as a column's name set on its side
                while (word := _WORD.match(self.text, end + 1)) and abs(self._box(word.start())[0] - first[0]) < 1:
                    end = word.end()
                corners = list(zip(first, self._box(end - 1), strict=True))
                yield start, end, (min(corners[0]), min(corners[1]), max(corners[2]), max(corners[3]))
            else:  # it hides a gap, a line break or a raised figure
                yield from ((at, at + 1, self._box(at)) for at in range(start, end))

    def _is_walled(self, first: Box, last: Box) -> bool:
        return any(
            first[2] - 1 < at < last[0] + 1 and start < first[1] + 2 < end for at, start, end in self.page.verticals
        )

    def _span(self, run: list[tuple[int, int, Box]]) -> Iterator[Span]:
        start, end = run[0][0], run[-1][1]
        if 0.15 < self._turns_at(start) % 1 < 0.85:  # a slanting watermark
            return
        _, top, _, bottom = max(run, key=lambda word: word[1] - word[0])[2] if len(run) > 2 else run[0][2]
        text, previous = "", run[0]
        for word in run:
            box, height = word[2], bottom - top
            touching = box[0] - previous[2][2] < 0.05 * height
            if word[0] > previous[1] and not touching:
                text += " "
            if touching and text and self.text[word[0]].isdigit() and previous[2][3] - box[3] > 0.2 * height:
                text += "^"  # 15 with footnote 1 is not 151
            text, previous = text + self.text[word[0] : word[1]], word
        text = re.sub("[\x02\ufffe]", "-", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _LOOKALIKES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        left, right = min(run[0][2][0], run[-1][2][0]), max(run[0][2][2], run[-1][2][2])
        if bottom > 0 and top < self.page.height and right > 0:
            probe = run[len(run) // 2][0]
            bold = self._is_bold(end - 1) and self._is_bold(probe) and self._is_bold(start)
            yield Span(text, left, top, right, max(bottom, top + 1), self._size(probe), bold, start)

    def _size(self, index: int) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._handle, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.a, matrix.b)
        return float(round(2 * size) / 2)

    def _is_bold(self, index: int) -> bool:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(self._handle, index))
        return bool(_BOLD_FONT.search(name.value)) or mode == _FILLED_AND_STROKED

    def _read_graphics(self) -> None:
        handle = self._source.raw
        pending = [(pdfium.FPDFPage_GetObject(handle, at), ()) for at in range(pdfium.FPDFPage_CountObjects(handle))]
        outer: tuple[Any, ...]
        while pending:
            item, outer = pending.pop()
            kind = pdfium.FPDFPageObj_GetType(item)
            if kind == pdfium.FPDF_PAGEOBJ_TEXT:
                continue
            matrices = (pdfium.FS_MATRIX(), *outer)
            pdfium.FPDFPageObj_GetMatrix(item, matrices[0])
            if kind == pdfium.FPDF_PAGEOBJ_FORM:
                inner = range(pdfium.FPDFFormObj_CountObjects(item))
                pending += [(pdfium.FPDFFormObj_GetObject(item, at), matrices) for at in inner]  # type: ignore[misc]
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                (x0, y0), (x1, y1) = self._place(0, 0, matrices), self._place(1, 1, matrices)
                self.picture_share += abs((x1 - x0) * (y1 - y0)) / self._area
            elif kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._read_path(item, matrices)

    def _place(self, x: float, y: float, matrices: tuple[Any, ...]) -> tuple[float, float]:
        for m in matrices:
            x, y = m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f
        return self._upright(x, y, x, y)[:2]

    def _read_path(self, path: Any, matrices: tuple[Any, ...]) -> None:
        """A rule is a straight stroke, or a filled shape that is thin."""
        fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
        pdfium.FPDFPath_GetDrawMode(path, fill, stroked)
        figures: list[list[tuple[float, float]]] = []
        for at in range(pdfium.FPDFPath_CountSegments(path)):
            segment = pdfium.FPDFPath_GetPathSegment(path, at)
            kind = pdfium.FPDFPathSegment_GetType(segment)
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            self.drawings += kind == pdfium.FPDF_SEGMENT_BEZIERTO
            if kind != pdfium.FPDF_SEGMENT_LINETO or not figures:
                figures.append([])
            figures[-1].append(self._place(x.value, y.value, matrices))
        for points in figures:
            for part in pairwise(points) if stroked.value else [points]:
                xs, ys = sorted(point[0] for point in part), sorted(point[1] for point in part)
                if ys[-1] - ys[0] < _THIN < xs[-1] - xs[0]:
                    self.page.horizontals.append(Rule((ys[0] + ys[-1]) / 2, xs[0], xs[-1]))
                elif xs[-1] - xs[0] < _THIN < ys[-1] - ys[0]:
                    self.page.verticals.append(Rule((xs[0] + xs[-1]) / 2, ys[0], ys[-1]))
