"""One page of a PDF as a picture, with boxes around a cell or some words."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2

from finance_crew.documents.formats import PDFIUM
from finance_crew.errors import Unreadable
from finance_crew.originals.matching import PrintedCell, Range
from finance_crew.tables.layout import Line, pdf_box, pdf_lines

#: How many pixels the longer side of a page is drawn with.
PIXELS = 2000
Corners = tuple[float, float, float, float]


class Box(NamedTuple):
    """In percent of the picture's width and height."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Picture:
    png: bytes
    size: tuple[int, int]
    page: int
    pages: int
    boxes: list[Box]


class MarkedPdf:
    """One page of a PDF to mark and show. It has the same methods as `MarkedHtml`."""

    def __init__(self, data: bytes, page: int) -> None:
        self._data, self.page = data, page
        self._corners: list[Corners] = []

    def lines(self) -> list[Line]:
        with self._opened() as (page, _):
            return pdf_lines(self.page, page)

    def text(self) -> str:
        """A character for each of the page's, so that places in both agree."""
        with self._opened() as (page, _):
            text = page.get_textpage()
            return "".join(_letter(text, n) for n in range(text.count_chars()))

    def mark_cell(self, cell: PrintedCell) -> None:
        with self._opened() as (page, _):
            self._corners.append(pdf_box(page, cell.row.line, cell.amount.place))

    def mark_text(self, ranges: Sequence[Range]) -> None:
        with self._opened() as (page, _):
            text = page.get_textpage()
            for start, end in ranges:
                inked = (n for n in range(start, end) if _letter(text, n).strip())
                self._corners += _by_line(text.get_charbox(n, loose=True) for n in inked)

    def shown(self) -> Picture:
        with self._opened() as (page, pages):
            bitmap = page.render(scale=PIXELS / max(page.get_size()))
            bitmap.to_pil().save(png := io.BytesIO(), "PNG", compress_level=3)
            boxes = [_box(bitmap, page, corners) for corners in self._corners]
            size = bitmap.width, bitmap.height
            bitmap.close()
        return Picture(png.getvalue(), size, self.page, pages, boxes)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, int]]:
        try:
            with PDFIUM, pypdfium2.PdfDocument(self._data) as pdf:
                if not 1 <= self.page <= len(pdf):
                    raise Unreadable(f"It has no page {self.page}. It may have been replaced.")
                yield pdf[self.page - 1], len(pdf)
        except pypdfium2.PdfiumError:
            raise Unreadable("It is no longer a PDF that can be opened.") from None


def _letter(text: Any, index: int) -> str:
    return chr(pypdfium2.raw.FPDFText_GetUnicode(text, index))


def _by_line(letters: Iterable[Corners]) -> list[Corners]:
    """One box for each run of letters that stand side by side."""
    lines: list[Corners] = []
    for left, bottom, right, top in letters:
        if lines and lines[-1][1] < (bottom + top) / 2 < lines[-1][3]:
            last = lines.pop()
            left, bottom, right, top = min(left, last[0]), last[1], max(right, last[2]), last[3]
        lines.append((left, bottom, right, top))
    return lines


def _box(bitmap: Any, page: Any, corners: Corners) -> Box:
    to_pixels = bitmap.get_posconv(page).to_bitmap
    across, down = map(sorted, zip(to_pixels(*corners[:2]), to_pixels(*corners[2:]), strict=True))
    left, right = (100 * x / bitmap.width for x in across)
    top, bottom = (100 * y / bitmap.height for y in down)
    return Box(left, top, right - left, bottom - top)
