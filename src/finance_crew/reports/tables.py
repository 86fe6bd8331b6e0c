"""Figures arranged in tables. Code builds these, so a model never retypes a number."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from finance_crew.finance.catalogue import label
from finance_crew.finance.display import capitalized
from finance_crew.finance.figures import Figure

#: More periods than this read better as rows.
MAX_COLUMNS = 6
ABSENT = "n/a"
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Table:
    """The first `labels` columns name the row. The others hold values."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def arrange(
    figures: Sequence[Figure], cell: Callable[[Figure], str], name: Callable[[str], str]
) -> list[Table]:
    """Companies side by side where each has one period, else a history for each company."""
    tables = [
        _breakdown(f"{name(company)}, {period}", parts, cell)
        for (company, period), parts in grouped(
            (f for f in figures if f.segment), lambda f: (f.company, f.period)
        ).items()
    ]
    whole = [figure for figure in figures if not figure.segment]
    for group in grouped(whole, lambda figure: _is_dated(figure.period)).values():
        companies = grouped(group, lambda figure: figure.company)
        periods = {(figure.company, figure.period) for figure in group}
        if len(companies) > 1 and len(periods) <= len(companies) * 1.5:
            tables.append(_side_by_side(group, cell, name))
        else:
            tables += [_history(name(company), own, cell) for company, own in companies.items()]
    return tables


def grouped(figures: Iterable[Figure], key: Callable[[Figure], T]) -> dict[T, list[Figure]]:
    """Figures by key, in order of first appearance."""
    groups: dict[T, list[Figure]] = {}
    for figure in figures:
        groups.setdefault(key(figure), []).append(figure)
    return groups


def _side_by_side(
    figures: Sequence[Figure], cell: Callable[[Figure], str], name: Callable[[str], str]
) -> Table:
    metrics = list(dict.fromkeys(figure.metric for figure in figures))
    columns = list(grouped(figures, lambda figure: (figure.company, figure.period)).values())
    if len(metrics) > len(columns) <= MAX_COLUMNS + 1:
        rows = [["Period", *(own[0].period for own in columns)], ["Ended", *map(_end, columns)]]
        rows += [[_heading(m), *(_cell(own, m, cell) for own in columns)] for m in metrics]
        return Table("", ["", *(own[0].company for own in columns)], rows)
    rows = [
        [name(own[0].company), _when(own), *(_cell(own, metric, cell) for metric in metrics)]
        for own in columns
    ]
    return Table("", ["Company", "Period", *map(_heading, metrics)], rows, labels=2)


def _history(caption: str, figures: Sequence[Figure], cell: Callable[[Figure], str]) -> Table:
    metrics = list(dict.fromkeys(figure.metric for figure in figures))
    periods = sorted(grouped(figures, lambda figure: figure.period).values(), key=_end)
    if len(metrics) <= 3 or len(periods) > MAX_COLUMNS >= len(metrics):
        rows = [[_when(own), *(_cell(own, metric, cell) for metric in metrics)] for own in periods]
        return Table(caption, ["Period", *map(_heading, metrics)], rows)
    rows = [] if _is_dated(figures[0].period) else [["Ended", *map(_end, periods)]]
    rows += [[_heading(m), *(_cell(own, m, cell) for own in periods)] for m in metrics]
    return Table(caption, ["", *(own[0].period for own in periods)], rows)


def _breakdown(caption: str, figures: Sequence[Figure], cell: Callable[[Figure], str]) -> Table:
    metrics = list(dict.fromkeys(figure.metric for figure in figures))
    rows = [
        [segment or "", *(_cell(own, metric, cell) for metric in metrics)]
        for segment, own in grouped(figures, lambda figure: figure.segment).items()
    ]
    return Table(f"{caption} (ended {_end(figures)})", ["Segment", *map(_heading, metrics)], rows)


def _cell(figures: Sequence[Figure], metric: str, cell: Callable[[Figure], str]) -> str:
    return next((cell(figure) for figure in figures if figure.metric == metric), ABSENT)


def _heading(metric: str) -> str:
    return capitalized(label(metric))


def _end(figures: Sequence[Figure]) -> str:
    return str(max(figure.period_end for figure in figures))


def _when(figures: Sequence[Figure]) -> str:
    period = figures[0].period
    return period if _is_dated(period) else f"{period} (ended {_end(figures)})"


def _is_dated(period: str) -> bool:
    """A quote's period is a day."""
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", period))
