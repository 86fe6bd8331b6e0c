"""Finding the one cell that a row's and a column's names mean, or the cells that they might."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from finance_crew.errors import NoData, UsageError
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.periods import Period
from finance_crew.tables.cells import Cell
from finance_crew.tables.headings import Timing, is_adjusted, read_timing

MAX_CANDIDATES = 5
#: Words that do not change which row or column is meant.
_NEUTRAL = frozenset("a an the of and in for to as at by from s amount consolidated".split())
#: A column with only these words is the company's own whole figure.
_WHOLE = frozenset("total gaap reported worldwide actual".split())
#: Words of a name that need not be printed anywhere.
IMPLIED = frozenset({"total", "gaap", "reported"})
_ASIDES = re.compile(
    r"\((loss(es)?|income|expenses?|benefits?|used [a-z]+|deficit)\)|\(notes? .*?\)"
)


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    """A name's words, in a form that ignores case, punctuation, plurals and asides."""
    text = re.sub(r"non.?gaap|\badj\b", "adjusted", _ASIDES.sub(" ", text.lower()))
    text = re.sub(r"\bnon[ -]", "non", text)
    text = re.sub(r"\beps\b", "earnings per share", text.replace("%", " percent "))
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\b\w)\.(?=\w\b)|['\u2019]", "", text))
    stems = (re.sub(r"(?<=\w\w[^s])s$", "", re.sub(r"ies$", "y", word)) for word in words)
    return frozenset(stems) - _NEUTRAL


@dataclass(frozen=True)
class Wanted:
    """A cell as someone names it: by words, and by a period unless any will do."""

    words: frozenset[str]
    timing: Timing

    @classmethod
    def read(cls, row: str, column: str) -> "Wanted":
        """The period may be in either name, since some tables have years for rows."""
        timing, rest = read_timing(column)
        if not timing.year:
            own, label = read_timing(row)
            if own.year and (not label or own.end):
                timing, row = timing.within(own), label
        return cls(words_of(f"{row} {rest}"), timing)

    def fits_period(self, cell: Cell) -> bool:
        timing, period = self.timing, cell.period
        if not timing.is_stated or not period:
            return bool(period)
        if timing.mixed:
            return False
        months = timing.months or (3 if timing.quarter else None)
        if months and period.months not in (months, None):
            return False
        if timing.day:
            return period.end == timing._replace(year=timing.year or period.end.year).end
        if not timing.year:
            return bool(period.months)
        if timing.quarter:
            quarter = Period(timing.year, timing.quarter, "quarter")
            return period.label in (str(quarter), str(quarter.twelve_months()))
        if months == 3:
            return period.label.startswith(f"{timing.year}Q")
        return period.label == f"{f'{months}M ' * (months in (6, 9))}FY{timing.year}"


class Match(NamedTuple):
    """How closely a cell is named. The least is the closest."""

    #: Whether a title was needed to account for the words, and whether "total" was left out.
    needs_title: bool
    lacks_total: bool
    #: An income statement or a balance sheet is 0. Cash flows, whose rows may be changes, are 1.
    table: int


def named_cells(cells: Iterable[Cell], wanted: Wanted) -> list[Cell]:
    """The cells that are named most closely: by all of their own words, and by no foreign one."""
    matches = {
        cell: match
        for cell in cells
        if (match := _match(cell, wanted)) and wanted.fits_period(cell)
    }
    # A statement's total outranks a segment's row that happens to lack the word.
    rank = {c: (m.needs_title, m.table, m.lacks_total) for c, m in matches.items()}
    closest = min(rank.values(), default=None)
    return [cell for cell in rank if rank[cell] == closest]


def the_one(cells: Sequence[Cell]) -> Cell | None:
    """The cell to cite, if all of these say the same."""
    readable, values = [], set()
    for cell in cells:
        with suppress(NoData):
            values.add((cell.period and cell.period.label, *cell.measured()[:2]))
            readable.append(cell)
    printed = {cell.amount.value for cell in cells if cell not in readable}
    if not readable:
        return cells[0] if len(printed) == 1 else None
    return readable[0] if len(values) == 1 and printed <= {readable[0].amount.value} else None


def nearest(cells: Iterable[Cell], wanted: Wanted) -> list[Cell]:
    """A few cells of different rows or columns that share most of the words."""

    def likeness(cell: Cell) -> tuple[float, bool, bool]:
        own = words_of(f"{cell.label} {cell.column}")
        shared = len(wanted.words & (own | _around(cell))) / len(wanted.words | own or "-")
        is_near = shared >= 0.3 and wanted.words & own
        return shared if is_near else 0, wanted.fits_period(cell), bool(cell.table.statement)

    scored = {cell: likeness(cell) for cell in cells if cell.period}
    ranked = sorted((c for c in scored if scored[c][0]), key=lambda c: scored[c], reverse=True)
    if ranked and scored[ranked[0]][1]:
        ranked = [cell for cell in ranked if scored[cell][1]]
    return ranked[:MAX_CANDIDATES]


def offered(cells: Sequence[Cell]) -> str:
    """Cells as a caller would name them in order to get them."""
    names = (
        f'row "{": ".join((*cell.row.sections[-1:], cell.row.label))}", '
        f'column "{_column_name(cell)}", page {cell.row.page}'
        + f" ({cell.table.title[:50]})"
        * bool(cell.table.title)
        for cell in cells
    )
    return "; ".join(list(dict.fromkeys(names))[:MAX_CANDIDATES])


def name_of(cell: Cell) -> str:
    """What a figure from this cell is called: its printed words, and never a catalogue metric."""
    rows, title = cell.table.grid.rows, cell.table.title
    is_repeated = sum(row.label == cell.row.label for row in rows) > 1
    needs_section = is_repeated or len(cell.label.split()) <= 2 or not cell.table.statement
    sections = [s for s in cell.row.sections[-1:] if needs_section and read_timing(s)[1]]
    name = ": ".join(filter(None, (*sections, cell.label)))
    name = ", ".join(filter(None, (name, cell.column)))
    if cell.is_adjusted and not is_adjusted([name]):
        name = f"Non-GAAP {name}"
    # Outside the statements, only a table's title may say what its row is a part of.
    is_titled = not words_of(title) <= words_of(name) | {"gaap"}
    where = title if is_titled else f"page {cell.row.page}"
    if not cell.label and is_titled:
        name = f"{title}: {name}".strip(": ")
    elif (is_titled and not cell.table.statement) or _is_metric(name):
        name = f"{name} ({where})"
    return re.sub(r"[{}]", "", name or where)


def _is_metric(name: str) -> bool:
    with suppress(UsageError):
        return bool(read_metric(name))
    return False


def _match(cell: Cell, wanted: Wanted) -> Match | None:
    label, column = words_of(cell.label), words_of(cell.column)
    # A word of the table's title tells none of its columns from another.
    own = label | (column - _WHOLE - words_of(cell.table.title))
    if {"per", "share"} <= wanted.words and "basic" not in wanted.words:
        own -= {"diluted"}
    if not (label | column) & wanted.words or not own - {"total"} <= wanted.words:
        return None
    near = label | column | words_of(" ".join(cell.row.sections))
    if cell.is_adjusted:
        near |= {"adjusted"}
        if not is_adjusted([" ".join(sorted(wanted.words))]) and not is_adjusted([cell.label]):
            return None
    elif "adjusted" in wanted.words - label:
        return None
    else:
        near |= {"gaap", "reported"}
    if not wanted.words - {"total"} <= near | _around(cell):
        return None
    lacks_total = ("total" in label) != ("total" in wanted.words - column)
    table = {"income": 0, "balance": 0, "cash_flow": 1}.get(cell.table.statement or "", 2)
    return Match(not wanted.words - {"total"} <= near, lacks_total, table)


def _around(cell: Cell) -> frozenset[str]:
    table = cell.table
    return words_of(" ".join((*cell.row.sections, *table.grid.stub, table.title, table.sentence)))


def _column_name(cell: Cell) -> str:
    return " ".join(filter(None, (cell.period and cell.period.label, cell.column)))
