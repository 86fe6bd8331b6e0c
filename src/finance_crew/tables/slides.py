"""Tables on slides, which a filing has as pictures with each one's words in a single paragraph."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from finance_crew.tables.grid import read_amount
from finance_crew.tables.layout import Line, Phrase, grid_lines, paragraph

_QUARTER = r"(?:Q[1-4]|[1-4]Q)-?(?:20)?\d\d"
#: A column of changes is left blank in some rows, which would shift their other cells.
_HEADINGS = re.compile(rf"\b(?:{_QUARTER} ){{3,}}+(?!YoY|QoQ|[YQ]/[YQ]|%|Change)")
_MARK = re.compile(r"\(\d\)")
_SECTION = re.compile(r"((?:[A-Z]{2,} )*[A-Z]{5,}) ([A-Z][a-z].*)")


def with_slide_tables(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines, with a paragraph that is a table of quarters put back into rows."""
    for line in lines:
        if len(line.phrases) == 1 and (headings := _HEADINGS.search(line.text)):
            quarters = headings[0].split()
            rows = list(_rows(line.text[headings.end() :], len(quarters)))
            if len(rows) > 1:
                yield paragraph(line.page, line.text[: headings.start()].strip() or "Table")
                yield from grid_lines(line.page, [["", *quarters], *rows])
                continue
        yield line


def _rows(text: str, columns: int) -> Iterator[list[str]]:
    """Each label that is followed by one amount for each column, and by no other."""
    label = ""
    words = text.replace("$ ", "$").split()
    for is_amount, run in groupby(words, lambda word: bool(read_amount(Phrase(word, 0, 0)))):
        if not is_amount:
            label = " ".join(run)
            continue
        amounts = list(run)
        marks, amounts = amounts[:-columns], amounts[-columns:]
        # Without a mark before it, `(1)` may be one itself, in a row that lacks a cell.
        is_plain = all(map(_MARK.fullmatch, marks)) if marks else not _MARK.fullmatch(amounts[0])
        if len(amounts) == columns and is_plain:
            if section := _SECTION.fullmatch(label):
                yield [section[1]]
            yield [section[2] if section else label, *amounts]
