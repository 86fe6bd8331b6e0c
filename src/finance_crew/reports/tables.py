"""Figures arranged in tables and series. Code builds these, so a model never retypes a number."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from finance_crew.finance.catalogue import label
from finance_crew.finance.display import capitalized, part_noun
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Period

if TYPE_CHECKING:  # `metrics -m` needs neither, and they load lxml.
    from finance_crew.market.finding import Match
    from finance_crew.market.joined_statements import JoinedStatement

#: More periods than this read better as rows.
MAX_COLUMNS = 6
T = TypeVar("T")
Cell = str | Figure
#: Two points are a change, and not yet a trend.
MIN_TREND = 3
_DAYS = {"year": 365, "ttm": 365, "quarter": 91}


@dataclass(frozen=True, slots=True)
class Table:
    """The first `labels` columns name the row. The others hold values."""

    caption: str
    header: list[str]
    rows: list[list[Cell]]
    labels: int = 1
    #: Whether its rows' names are a filing's, which can run to a paragraph.
    wraps: bool = False
    #: For a statement: the name of its sheet in a workbook, and the places of its subtotals.
    sheet: str | None = None
    totals: frozenset[int] = frozenset()
    #: Whether a tool laid it out. Its rows are then records: no trend, and no chart, is drawn.
    has_records: bool = False

    def as_strings(self, word: Callable[[Figure], str]) -> list[list[str]]:
        """The header and the rows, with each figure put into words."""
        rows = ([c if isinstance(c, str) else word(c) for c in row] for row in self.rows)
        return [self.header, *rows]

    def split(self, most: int) -> list["Table"]:
        """Tables of at most so many columns of values, each with the names of the rows."""
        named = self.labels
        parts: list[Table] = []
        for start in range(named, len(self.header), most):
            header = self.header[:named] + self.header[start : start + most]
            rows = [row[:named] + row[start : start + most] for row in self.rows]
            caption = f"{self.caption}, continued" if parts and self.caption else self.caption
            parts.append(replace(self, caption=caption, header=header, rows=rows))
        return parts


class Tables:
    """Arranges figures in tables. `name` gives a company's name, and a gap shows as `n/a`."""

    def __init__(self, name: Callable[[str], str], gaps: Iterable[Gap]) -> None:
        self._name = name
        self._missing = {(gap.company, gap.metric) for gap in gaps}

    def arrange(self, figures: Sequence[Figure]) -> list[Table]:
        """Companies side by side where each has a period or so, else a history for each."""
        parts = grouped((f for f in figures if f.segment), lambda f: (f.company, f.by))
        tables = [table for own in parts.values() for table in self._parts(own)]
        whole = (figure for figure in figures if not figure.segment)
        for group in grouped(whole, lambda figure: is_dated(figure.period)).values():
            companies = list(grouped(group, lambda figure: figure.company).values())
            columns = [period for own in companies for period in _by_period(own)]
            if len(companies) > 1 and len(columns) < len(companies) * 2:
                tables.append(self._side_by_side(columns, _metrics(group)))
            else:
                tables += map(self._history, companies)
        return tables

    def _side_by_side(self, columns: Sequence[list[Figure]], metrics: list["_Measure"]) -> Table:
        rows: list[list[Cell]]
        if len(metrics) > len(columns) <= MAX_COLUMNS:
            rows = [["Period", *(own[0].period for own in columns)], ["Ended", *map(_end, columns)]]
            rows += [[m.heading, *(self._cell(own, m) for own in columns)] for m in metrics]
            return Table("", ["", *(own[0].company for own in columns)], rows)
        rows = [[self._name(own[0].company), *self._row(own, metrics)] for own in columns]
        return Table("", ["Company", "Period", *(m.heading for m in metrics)], rows, labels=2)

    def _history(self, figures: Sequence[Figure]) -> Table:
        caption, metrics = self._name(figures[0].company), _metrics(figures)
        periods = _by_period(figures)
        if len(metrics) <= 4 or len(periods) > MAX_COLUMNS >= len(metrics):
            rows = [self._row(own, metrics) for own in periods]
            return Table(caption, ["Period", *(m.heading for m in metrics)], rows)
        rows = [] if is_dated(figures[0].period) else [["Ended", *map(_end, periods)]]
        rows += [[m.heading, *(self._cell(own, m) for own in periods)] for m in metrics]
        return Table(caption, ["", *(own[0].period for own in periods)], rows)

    def _parts(self, figures: Sequence[Figure]) -> list[Table]:
        """One part's history, or else a breakdown for each period."""
        if len({figure.segment for figure in figures}) == 1:
            table = self._history(figures)
            return [replace(table, caption=f"{table.caption}, {figures[0].segment}")]
        return [self._breakdown(own) for own in grouped(figures, lambda f: f.period).values()]

    def _breakdown(self, figures: Sequence[Figure]) -> Table:
        metrics = _metrics(figures)
        rows: list[list[Cell]] = [
            [name, *(self._cell(own, metric) for metric in metrics)]
            for name, own in _as_tree(list(grouped(figures, lambda f: f.segment).values()))
        ]
        caption = f"{self._name(figures[0].company)}, {_when(figures)}"
        noun = capitalized(part_noun(figures[0].by or "segment"))
        return Table(caption, [noun, *(m.heading for m in metrics)], rows)

    def _row(self, figures: Sequence[Figure], metrics: Sequence["_Measure"]) -> list[Cell]:
        return [_when(figures), *(self._cell(figures, metric) for metric in metrics)]

    def _cell(self, figures: Sequence[Figure], measure: "_Measure") -> Cell:
        absent = "n/a" if (figures[0].company, measure.metric) in self._missing else ""
        return next((figure for figure in figures if figure.metric == measure.metric), absent)


class _Measure(NamedTuple):
    """A row or a column of figures."""

    metric: str
    heading: str


def statement_table(statement: "JoinedStatement") -> Table:
    """A statement with its printed labels, and its periods across."""
    from finance_crew.market.statement_tables import TITLES

    rows: list[list[Cell]] = [["Ended", *map(str, statement.periods.values())]]
    rows += [[r.label, *(r.figures.get(p, "") for p in statement.periods)] for r in statement.rows]
    totals = frozenset(number for number, row in enumerate(statement.rows, start=1) if row.parts)
    header = ["", *statement.periods]
    return Table(
        statement.title, header, rows, sheet=TITLES[statement.kind], totals=totals, wraps=True
    )


def matches_table(matches: Sequence["Match"]) -> Table:
    """What `metrics --find` found, each with the name that fetches it."""
    rows: list[list[Cell]] = []
    for match in matches:
        line = f"{match.name}: {capitalized(match.label)} ({match.where})"
        rows.append([line, match.figure.period, match.figure] if match.figure else [line, "", ""])
    return Table("", ["Name and label", "Period", "Value"], rows, labels=2, wraps=True)


def grouped(figures: Iterable[Figure], key: Callable[[Figure], T]) -> dict[T, list[Figure]]:
    """Figures by key, in order of first appearance."""
    groups: dict[T, list[Figure]] = {}
    for figure in figures:
        groups.setdefault(key(figure), []).append(figure)
    return groups


def heading(metric: str) -> str:
    return capitalized(label(metric))


def is_dated(period: str) -> bool:
    """Whether a period is a single day, as a quote's is."""
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", period))


def basis(figure: Figure) -> tuple[str, bool, str]:
    """A figure's unit and kind of period, which must match for figures to share an axis."""
    period = Period.parse(figure.period)
    kind = period.kind if period else "ttm" if figure.period == "TTM" else "day"
    return figure.unit, figure.in_points, kind


def series(figures: Sequence[Figure]) -> list[Figure | None]:
    """One thing through time, oldest first, with None for a missing period.

    Empty if the figures are too few, or do not all measure one thing on one basis.
    """
    ordered = sorted({f.period_end: f for f in figures}.values(), key=lambda f: f.period_end)
    subjects = {(f.company, f.segment, f.metric, basis(f)) for f in figures}
    if len(ordered) < MIN_TREND or len(subjects) > 1:
        return []
    step = _DAYS.get(basis(ordered[0])[2])
    slots: list[Figure | None] = [ordered[0]]
    for before, figure in pairwise(ordered):
        # Some retailers have one quarter of 16 weeks, which is not two.
        skipped = round((figure.period_end - before.period_end).days / step) - 1 if step else 0
        slots += [*[None] * skipped, figure]
    return slots


def _as_tree(
    rows: Sequence[list[Figure]], parent: str | None = None, depth: int = 0
) -> Iterator[tuple[str, list[Figure]]]:
    """Each segment's figures under a label: a subtotal, then its parts, set in by a dot."""
    shown = {row[0].segment for row in rows}
    under = [row for row in rows if (row[0].part_of if row[0].part_of in shown else None) == parent]
    for row in sorted(under, key=lambda row: row[0].role == "reconciling"):
        name, role = row[0].segment, row[0].role
        yield f"{'· ' * depth}{name}{f' ({role})' if role else ''}", row
        yield from _as_tree(rows, name, depth + 1)


def _metrics(figures: Sequence[Figure]) -> list[_Measure]:
    """Each metric once, under the label of its latest figure that has one."""
    labels = {f.metric: f.label for f in sorted(figures, key=lambda f: f.period_end) if f.label}
    metrics = dict.fromkeys(figure.metric for figure in figures)
    return [_Measure(m, capitalized(labels.get(m) or label(m))) for m in metrics]


def _by_period(figures: Sequence[Figure]) -> list[list[Figure]]:
    return sorted(grouped(figures, lambda figure: figure.period).values(), key=_end)


def _end(figures: Sequence[Figure]) -> str:
    return str(max(figure.period_end for figure in figures))


def _when(figures: Sequence[Figure]) -> str:
    period = figures[0].period
    if is_dated(period):
        return period
    # The float is measured on a day within the year.
    word = "as of" if all(figure.metric == "public_float" for figure in figures) else "ended"
    return f"{period} ({word} {_end(figures)})"
