"""Finding a cited amount among a page's cells, and cited words in a document's text."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from finance_crew.finance.catalogue import label
from finance_crew.finance.figures import Figure
from finance_crew.tables.grid import Amount, Row, find_grids
from finance_crew.tables.layout import Line
from finance_crew.tables.matching import words_of

#: A shorter piece of a passage could be met anywhere by chance. Lengths count letters and digits.
MIN_PIECE = 8
#: How far apart a passage's pieces may stand, and how many places are tried for the longest.
REACH, MAX_PLACES = 6000, 50
#: The powers of ten in which a table may print an amount.
SCALES, RATE_SCALES = (0, 3, 6, 9), (0, -2, -4)
_LETTER = re.compile(r"[^\W_]")
Range = tuple[int, int]


class PrintedCell(NamedTuple):
    row: Row
    amount: Amount
    #: `Net sales | 2025`
    place: str


def cells_printing(figure: Figure, lines: Sequence[Line], page: int | None) -> list[PrintedCell]:
    """The cell that a figure names or else, the likeliest first, all that print its amount."""
    cells = [
        PrintedCell(row, amount, grid.place(row, position))
        for grid in find_grids(lines)
        for row in grid.rows
        if page in (None, row.page)
        for position, amount in row.amounts.items()
        if _prints(amount.value, figure)
    ]
    if named := [cell for cell in cells if cell.place == figure.source.tag]:
        return named[:1]
    words = words_of(figure.label or label(figure.metric))
    year = str(figure.period_end.year)
    cells.sort(key=lambda cell: (-len(words & words_of(cell.row.label)), year not in cell.place))
    return cells if figure.value else []


def _prints(printed: Decimal, figure: Figure) -> bool:
    scales = RATE_SCALES if figure.unit == "percent" else SCALES
    return any(abs(printed).scaleb(scale) == abs(figure.value) for scale in scales)


class FoundWords(NamedTuple):
    ranges: list[Range]
    is_whole: bool


def find_words(text: str, passage: str, span: str | None = None) -> FoundWords | None:
    """Where a text has a passage or, within that, its span.

    Only letters and digits are compared, since a passage's spaces, quotes and hyphens are tidied.
    """
    letters = _letters(text)
    found, share = _find_pieces(letters, passage, 0, len(letters))
    if span:
        start, end = (found[0][0], found[-1][1]) if found else (0, len(letters))
        own, own_share = _find_pieces(letters, span, start, end)
        found, share = (own, own_share) if own_share >= 0.5 else (found, min(share, 0.5))
    if share < 0.5:
        return None
    places = [letter.start() for letter in islice(_LETTER.finditer(text), found[-1][1])]
    return FoundWords([(places[start], places[end - 1] + 1) for start, end in found], share > 0.9)


def _letters(text: str) -> str:
    return "".join(_LETTER.findall(text))


def _find_pieces(letters: str, words: str, start: int, end: int) -> tuple[list[Range], float]:
    """Where the words are, whole or in sentences and rows, and what share of them that is."""
    if not (whole := _letters(words)):
        return [], 0
    if (at := letters.find(whole, start, end)) >= 0:
        return [(at, at + len(whole))], 1
    pieces = map(_letters, re.split(r" \.\.\.| \| |(?<=[.;:]) ", words))
    known = {p for p in pieces if len(p) >= MIN_PIECE and letters.find(p, start, end) >= 0}
    if not known:
        return [], 0
    longest = max(sorted(known), key=len)
    places = islice(_occurrences(letters, longest, start, end), MAX_PLACES)
    best = max((_around(letters, at, known, start, end) for at in places), key=_length)
    return best, _length(best) / len(whole)


def _around(letters: str, middle: int, pieces: set[str], start: int, end: int) -> list[Range]:
    """The place of each piece that is nearest a point, in order and without overlaps."""
    ranges: list[Range] = []
    start, end = max(start, middle - REACH), min(end, middle + REACH + max(map(len, pieces)))
    for piece in sorted(pieces, key=lambda piece: (-len(piece), piece)):
        free = (
            at
            for at in _occurrences(letters, piece, start, end)
            if all(at + len(piece) <= first or last <= at for first, last in ranges)
        )
        if (at := min(free, key=lambda at: abs(at - middle), default=None)) is not None:
            ranges.append((at, at + len(piece)))
    return sorted(ranges)


def _occurrences(letters: str, piece: str, start: int, end: int) -> Iterator[int]:
    while (start := letters.find(piece, start, end)) >= 0:
        yield start
        start += 1


def _length(ranges: Sequence[Range]) -> int:
    return sum(end - start for start, end in ranges)
