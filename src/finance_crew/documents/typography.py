"""A filing's paragraphs with their type: what is bold or italic, and what only heads a page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from finance_crew.documents.formats import decode, tidy
from finance_crew.tables.visible_html import BLOCKS, Element, VisibleHtml

_BULLET = re.compile(r"[\u2022\u25aa\u25a0\u25cf\u25e6\u00b7\u2013\u2014-] ?(?=[^\d ])")
_POINTS = {"pt": 1.0, "px": 0.75}
#: How many paragraphs at each end of a page may be its header or footer, and how long they are.
MARGIN, MAX_MARGINAL = 4, 150
#: A header or a footer stands on at least so many pages.
MIN_REPEATS = 4


class Font(NamedTuple):
    is_bold: bool = False
    is_italic: bool = False
    is_underlined: bool = False
    size: float = 10
    colour: bytes = bytes(3)


class Run(NamedTuple):
    text: str
    font: Font


@dataclass(frozen=True)
class Typeset:
    """A paragraph, a list's item or a table's row."""

    runs: tuple[Run, ...]
    page: int
    #: Whether it is a row with words in several cells. One cell only lays out a paragraph.
    is_row: bool = False

    @cached_property
    def text(self) -> str:
        return " ".join(tidy("".join(run.text for run in self.runs)).split())

    @property
    def item(self) -> str | None:
        """Its words, if it starts with a bullet."""
        return self.text[bullet.end() :] if (bullet := _BULLET.match(self.text)) else None


def read_typeset(document: bytes) -> list[Typeset]:
    """A page's paragraphs, without running heads or page numbers, and whole across page breaks."""
    reader = _Typesetter()
    reader.walk(decode(document))
    paragraphs: list[Typeset] = []
    for paragraph in _without_margins(reader.paragraphs):
        if paragraphs and _runs_on(before := paragraphs[-1], paragraph):
            runs = (*before.runs, Run(" ", before.runs[-1].font), *paragraph.runs)
            paragraphs[-1] = replace(before, runs=runs, page=paragraph.page)
        else:
            paragraphs.append(paragraph)
    return paragraphs


def main_font(runs: Sequence[Run]) -> Font:
    """The font that most of the letters are in."""
    letters: Counter[Font] = Counter()
    for run in runs:
        letters[run.font] += len(run.text.strip())
    return max(letters, key=letters.__getitem__, default=Font())


def _without_margins(paragraphs: Sequence[Typeset]) -> Iterator[Typeset]:
    """Leave out what stands at the top or the foot of many pages, with whatever number."""

    def pattern(paragraph: Typeset) -> str:
        return re.sub(r"\d+", "0", paragraph.text)

    pages = [list(page) for _, page in groupby(paragraphs, lambda paragraph: paragraph.page)]
    edges = (set(map(pattern, page[:MARGIN] + page[-MARGIN:])) for page in pages)
    counts = Counter(text for edge in edges for text in edge if len(text) < MAX_MARGINAL)
    for page in pages:
        for end in (0, -1):
            while page and counts[pattern(page[end])] >= MIN_REPEATS:
                del page[end]
        yield from page


def _runs_on(before: Typeset, after: Typeset) -> bool:
    """Whether a page broke a paragraph in the middle of a sentence."""
    if before.page == after.page or before.is_row or after.is_row or after.item:
        return False
    if after.text[0].islower():
        return True
    is_open = len(before.text) > MAX_MARGINAL / 2 and not re.search(r"[.:;?!]\W?$", before.text)
    return is_open and main_font(before.runs) == main_font(after.runs)


class _Typesetter(VisibleHtml):
    """Collects paragraphs. A row's cells make one paragraph."""

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[Typeset] = []
        self._runs: list[Run] = []
        self._page = 1
        #: How many letters the row had at the end of each of its cells.
        self._cell_ends = {0}
        self._fonts = [Font()]

    def enter(self, element: Element) -> None:
        self._fonts.append(_font(self._fonts[-1], element.tag, element.style.replace(" ", "")))
        self._edge(element, "before")

    def write(self, text: str) -> None:
        font = self._fonts[-1]
        if self._runs and (self._runs[-1].font == font or not re.search(r"\w", text)):
            self._runs[-1] = Run(self._runs[-1].text + text, self._runs[-1].font)
        elif text.strip():
            self._runs.append(Run(text, font))

    def leave(self, element: Element) -> None:
        self._edge(element, "after")
        if element.is_cell:
            self._cell_ends.add(sum(len(re.findall(r"\w", run.text)) for run in self._runs))
        self._fonts.pop()

    def close(self) -> None:
        self._end_paragraph()

    def _edge(self, element: Element, side: str) -> None:
        if element.tag in BLOCKS and not self.cells_open:
            self._end_paragraph()
        elif element.tag in BLOCKS or element.tag == "br" or element.is_cell:
            self.write(" ")
        self._page += side in element.page_breaks

    def _end_paragraph(self) -> None:
        paragraph = Typeset(tuple(self._runs), self._page, is_row=len(self._cell_ends) > 2)
        self._runs, self._cell_ends = [], {0}
        if re.search(r"\w", paragraph.text):
            self.paragraphs.append(paragraph)


@lru_cache(maxsize=1024)
def _font(outer: Font, tag: str, style: str) -> Font:
    """The font within an element."""
    said = dict(re.findall(r"([\w-]+):([^;]*)", style))
    short = said.get("font", "")
    weight = said.get("font-weight", "bold" if "bold" in short else "")
    slant = said.get("font-style", "italic" if "italic" in short else "")
    size = re.search(r"(\d+(?:\.\d+)?)(pt|px)", said.get("font-size", short))
    colour = re.fullmatch("#([0-9a-f]{6})", said.get("color", ""))
    is_bold = outer.is_bold or tag in ("b", "strong") or bool(re.fullmatch(r"h\d", tag))
    return Font(
        bool(re.match("bold|[6-9]00", weight)) if weight else is_bold,
        slant != "normal" if slant else outer.is_italic or tag in ("i", "em"),
        outer.is_underlined or tag == "u" or "underline" in said.get("text-decoration", ""),
        float(size[1]) * _POINTS[size[2]] if size else outer.size,
        bytes.fromhex(colour[1]) if colour else outer.colour,
    )
