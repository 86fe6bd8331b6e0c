"""A page as lines of phrases with their positions, from a PDF, from HTML or from a grid."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from finance_crew.tables.visible_html import BLOCKS, Element, VisibleHtml

#: The gap that parts two phrases, in heights of the type.
PHRASE_GAP = 0.5
#: The width given to each column of a grid, so that an indent in points is small beside it.
COLUMN = 1000
#: A longer text in a grid's first cell is a paragraph, and not a row's label.
MAX_LABEL = 250
MAX_SPAN = 200
_MARK = re.compile(r"[(\[]?(\d{1,2}|[a-z]|[*\u2020\u2021]+)[)\]]?(,?\(?\w{1,2}\)?)*,?", re.I)
_RAISED = re.compile(r"vertical-align:\s*super|(?<![-\w])top:\s*-", re.IGNORECASE)
_INDENT = re.compile(
    r"(?:(?:padding|margin)-left:|text-indent:|padding:(?:\s*[\w.]+\s){3})\s*(-?\d+(?:\.\d+)?)"
)


class Phrase(NamedTuple):
    """Words that stand together, and how far across the page they reach."""

    text: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlaps(self, other: "Phrase") -> bool:
        return self.left < other.right and other.left < self.right


class Line(NamedTuple):
    page: int
    phrases: tuple[Phrase, ...]
    #: Whether the phrases are a grid's cells, whose edges say exactly which columns they span.
    is_ruled: bool = False
    #: In HTML, each phrase's number among the document's cells, from 0.
    cells: tuple[int, ...] = ()
    #: In a PDF, how far down its page it stands, and the height of its type.
    baseline: float = 0
    height: float = 0

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


def paragraph(page: int, text: str) -> Line:
    """Text outside any table."""
    return Line(page, (Phrase(" ".join(text.split()), 0, math.inf),), is_ruled=True)


def grid_lines(page: int, rows: Iterable[Sequence[str]]) -> Iterator[Line]:
    """The rows of a sheet or of a table whose cells each fill one column."""
    for row in rows:
        cells = [Phrase(c.strip(), n * COLUMN, (n + 1) * COLUMN) for n, c in enumerate(row)]
        if filled := tuple(cell for cell in cells if cell.text):
            yield Line(page, filled, is_ruled=True)


# PDF


@dataclass(slots=True)
class _Word:
    text: str
    left: float
    right: float
    baseline: float
    height: float


def pdf_lines(number: int, page: Any) -> list[Line]:
    """The lines of one of pypdfium2's pages, from the top, without raised footnote marks."""
    rows: list[list[_Word]] = []
    for word in sorted(_pdf_words(page.get_textpage()), key=lambda word: word.baseline):
        if rows and word.baseline - rows[-1][0].baseline < 0.55 * word.height:
            rows[-1].append(word)
        else:
            rows.append([word])
    return [
        Line(number, phrases, baseline=row[-1].baseline, height=row[-1].height)
        for row in rows
        if (phrases := _phrases(row))
    ]


def pdf_box(page: Any, line: Line, phrase: Phrase) -> tuple[float, float, float, float]:
    """Two opposite corners of a phrase, in the page's own coordinates."""
    turn = _upright_turn(page.get_textpage())
    one = complex(phrase.left, -line.baseline - 0.2 * line.height) / turn
    other = complex(phrase.right, -line.baseline + 0.8 * line.height) / turn
    return one.real, one.imag, other.real, other.imag


def _upright_turn(text: Any) -> complex:
    """What a page's points are multiplied by, so that most of its text is upright."""
    from pypdfium2 import raw

    sample = range(0, text.count_chars(), 20)
    angles = Counter(round(raw.FPDFText_GetCharAngle(text, n) / (math.pi / 2)) for n in sample)
    return complex(1j ** max(angles, key=lambda angle: angles[angle], default=0))


def _pdf_words(text: Any) -> Iterator[_Word]:
    """Words, placed as they stand once the page is turned so that most of it is upright."""
    from pypdfium2 import raw

    count, turn = text.count_chars(), _upright_turn(text)
    x, y = ctypes.c_double(), ctypes.c_double()
    word = None
    for index in range(count):
        letter = chr(raw.FPDFText_GetUnicode(text, index)).replace("\x02", "-")
        if letter.isspace() or not letter.isprintable():
            word = None
            continue
        left, bottom, right, top = text.get_charbox(index, loose=True)
        one, other = complex(left, bottom) * turn, complex(right, top) * turn
        left, right = sorted((one.real, other.real))
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        baseline, height = -(complex(x.value, y.value) * turn).imag, abs((other - one).imag)
        if (
            word
            and abs(baseline - word.baseline) < 0.1 * word.height
            and word.left <= left < word.right + PHRASE_GAP * word.height
        ):
            word.text, word.right = word.text + letter, right
        else:
            # The word is yielded at once, and grows as its other letters are read.
            yield (word := _Word(letter, left, right, baseline, height))


def _phrases(row: list[_Word]) -> tuple[Phrase, ...]:
    body = max(row, key=lambda word: (word.baseline, len(word.text)))
    phrases: list[Phrase] = []
    for word in sorted(row, key=lambda word: word.left):
        is_raised = body.baseline - word.baseline > 0.12 * body.height
        if is_raised and word.height < 0.9 * body.height and _MARK.fullmatch(word.text):
            continue
        # In a typewriter's face, a space is as wide as a letter.
        space = max(PHRASE_GAP * word.height, 1.1 * (word.right - word.left) / len(word.text))
        if phrases and word.left - phrases[-1].right < min(space, 0.8 * word.height):
            phrases[-1] = Phrase(f"{phrases[-1].text} {word.text}", phrases[-1].left, word.right)
        else:
            phrases.append(Phrase(word.text, word.left, word.right))
    return tuple(phrases)


# HTML


def html_lines(html: str) -> list[Line]:
    """The paragraphs and the rows of a page."""
    reader = _HtmlLines()
    reader.walk(html)
    return reader.lines


class _HtmlLines(VisibleHtml):
    """Collects lines. A cell's edges are those of its grid columns."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._page = 1
        self._text: list[str] = []
        #: Where each open element's text starts.
        self._starts: list[int] = []
        self._row: list[Phrase] = []
        self._cell: Phrase | None = None
        self._row_cells: list[int] = []
        self._column = 0
        #: For each column, how many more rows a cell from above fills.
        self._filled: Counter[int] = Counter()

    def enter(self, element: Element) -> None:
        if element.tag in BLOCKS or element.tag == "br" or element.is_cell:
            self._end_block()
            self._turn_page(element, "before")
        if element.is_cell:
            self._start_cell(element.attributes)
        if self._cell and not "".join(self._text).strip():
            indent = sum(map(float, _INDENT.findall(element.style)))
            self._cell = self._cell._replace(left=self._cell.left + indent)
        self._starts.append(len(self._text))

    def write(self, text: str) -> None:
        self._text.append(text.replace("\u200b", ""))

    def leave(self, element: Element) -> None:
        start = self._starts.pop()
        is_raised = element.tag == "sup" or _RAISED.search(element.style)
        if is_raised and _MARK.fullmatch("".join("".join(self._text[start:]).split())):
            del self._text[start:]
        if element.is_cell:
            self._end_cell()
        elif element.tag == "tr":
            self._end_row()
        elif element.tag in BLOCKS or element.tag == "br":
            self._end_block()
        self._turn_page(element, "after")

    def close(self) -> None:
        self._end_block()

    def _turn_page(self, element: Element, side: str) -> None:
        if side in element.page_breaks and self.lines and self.lines[-1].page == self._page:
            self._page += 1

    def _start_cell(self, attributes: dict[str, str]) -> None:
        across, down = (_span(attributes.get(name, "")) for name in ("colspan", "rowspan"))
        while self._filled[self._column]:
            self._column += 1
        first, self._column = self._column, self._column + across
        self._filled.update(dict.fromkeys(range(first, self._column), down))
        self._cell = Phrase("", first * COLUMN, self._column * COLUMN)

    def _end_cell(self) -> None:
        text = "".join(self._text)
        if self._cell and (words := " ".join(text.split())):
            indent = len(text) - len(text.lstrip("\xa0"))
            self._row.append(Phrase(words, self._cell.left + indent, self._cell.right))
            self._row_cells.append(self.cells_met - 1)
        self._cell, self._text = None, []

    def _end_row(self) -> None:
        if len(self._row) == 1 and len(self._row[0].text) > MAX_LABEL:
            self.lines.append(paragraph(self._page, self._row[0].text))
        elif self._row:
            self.lines.append(Line(self._page, tuple(self._row), True, tuple(self._row_cells)))
        self._row, self._row_cells, self._column = [], [], 0
        self._filled -= Counter(self._filled.keys())

    def _end_block(self) -> None:
        if self._cell:
            self._text += [" "] if self._text else []
            return
        if (text := "".join(self._text)).strip():
            self.lines.append(paragraph(self._page, text))
        self._text = []


def _span(attribute: str) -> int:
    return min(max(int(attribute), 1), MAX_SPAN) if re.fullmatch(r"\d{1,9}", attribute) else 1
