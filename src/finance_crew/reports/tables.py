"""Figures arranged in tables. Code builds these, so a model never retypes a number."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from finance_crew.finance.catalogue import label
from finance_crew.finance.display import capitalized
from finance_crew.finance.figures import Figure, Gap

#: More periods than this read better as rows.
MAX_COLUMNS = 6
T = TypeVar("T")

Cell = str | Figure


@dataclass(frozen=True, slots=True)
class Table:
    """The first `labels` columns name the row. The others hold values."""

    caption: str
    header: list[str]
    rows: list[list[Cell]]
    labels: int = 1

    def worded(self, word: Callable[[Figure], str]) -> list[list[str]]:
        """The header and the rows, with each figure put into words."""
        rows = ([c if isinstance(c, str) else word(c) for c in row] for row in self.rows)
        return [self.header, *rows]

    def split(self, most: int) -> list["Table"]:
        """Tables of at most so many columns of values, each with the names of the rows."""
        named, parts = self.labels, []
        for start in range(named, len(self.header), most):
            header = self.header[:named] + self.header[start : start + most]
            rows = [row[:named] + row[start : start + most] for row in self.rows]
            parts.append(Table(self.caption, header, rows, named))
        return parts


class Tables:
    """`name` words a company. A cell that has a gap says `n/a`."""

    def __init__(self, name: Callable[[str], str], gaps: Iterable[Gap]) -> None:
        self._name = name
        self._missing = {(gap.company, gap.metric) for gap in gaps}

    def arrange(self, figures: Sequence[Figure]) -> list[Table]:
        """Companies side by side where each has a period or so, else a history for each."""
        parts = grouped((f for f in figures if f.segment), lambda f: (f.company, f.period, f.by))
        tables = [self._breakdown(own) for own in parts.values()]
        whole = (figure for figure in figures if not figure.segment)
        for group in grouped(whole, lambda figure: is_dated(figure.period)).values():
            companies = list(grouped(group, lambda figure: figure.company).values())
            columns = [period for own in companies for period in _by_period(own)]
            if len(companies) > 1 and len(columns) < len(companies) * 2:
                tables.append(self._side_by_side(columns, _metrics(group)))
            else:
                tables += map(self._history, companies)
        return tables

    def _side_by_side(self, columns: Sequence[list[Figure]], metrics: list[str]) -> Table:
        rows: list[list[Cell]]
        if len(metrics) > len(columns) <= MAX_COLUMNS:
            rows = [["Period", *(own[0].period for own in columns)], ["Ended", *map(_end, columns)]]
            rows += [[heading(m), *(self._cell(own, m) for own in columns)] for m in metrics]
            return Table("", ["", *(own[0].company for own in columns)], rows)
        rows = [[self._name(own[0].company), *self._row(own, metrics)] for own in columns]
        return Table("", ["Company", "Period", *map(heading, metrics)], rows, labels=2)

    def _history(self, figures: Sequence[Figure]) -> Table:
        caption, metrics = self._name(figures[0].company), _metrics(figures)
        periods = _by_period(figures)
        if len(metrics) <= 4 or len(periods) > MAX_COLUMNS >= len(metrics):
            rows = [self._row(own, metrics) for own in periods]
            return Table(caption, ["Period", *map(heading, metrics)], rows)
        rows = [] if is_dated(figures[0].period) else [["Ended", *map(_end, periods)]]
        rows += [[heading(m), *(self._cell(own, m) for own in periods)] for m in metrics]
        return Table(caption, ["", *(own[0].period for own in periods)], rows)

    def _breakdown(self, figures: Sequence[Figure]) -> Table:
        metrics = _metrics(figures)
        rows: list[list[Cell]] = [
            [segment or "", *(self._cell(own, metric) for metric in metrics)]
            for segment, own in grouped(figures, lambda figure: figure.segment).items()
        ]
        caption = f"{self._name(figures[0].company)}, {_when(figures)}"
        return Table(caption, ["Segment", *map(heading, metrics)], rows)

    def _row(self, figures: Sequence[Figure], metrics: Sequence[str]) -> list[Cell]:
        return [_when(figures), *(self._cell(figures, metric) for metric in metrics)]

    def _cell(self, figures: Sequence[Figure], metric: str) -> Cell:
        absent = "n/a" if (figures[0].company, metric) in self._missing else ""
        return next((figure for figure in figures if figure.metric == metric), absent)


def grouped(figures: Iterable[Figure], key: Callable[[Figure], T]) -> dict[T, list[Figure]]:
    """Figures by key, in order of first appearance."""
    groups: dict[T, list[Figure]] = {}
    for figure in figures:
        groups.setdefault(key(figure), []).append(figure)
    return groups


def _metrics(figures: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(figure.metric for figure in figures))


def _by_period(figures: Sequence[Figure]) -> list[list[Figure]]:
    return sorted(grouped(figures, lambda figure: figure.period).values(), key=_end)


def heading(metric: str) -> str:
    return capitalized(label(metric))


def _end(figures: Sequence[Figure]) -> str:
    return str(max(figure.period_end for figure in figures))


def _when(figures: Sequence[Figure]) -> str:
    period = figures[0].period
    return period if is_dated(period) else f"{period} (ended {_end(figures)})"


def is_dated(period: str) -> bool:
    """A quote's period is a day."""
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", period))
