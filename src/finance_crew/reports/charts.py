"""Which charts a report's figures call for, and where their marks go.

Nothing is drawn here. Every position is a percentage of the plot, from its left or bottom. One axis
never holds two units or two kinds of period.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import groupby, islice
from math import ceil, floor
from typing import ClassVar

from finance_crew.finance.display import brief, first_few, part_noun
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period, period_label
from finance_crew.finance.statistics import is_statistic
from finance_crew.finance.units import currency_of
from finance_crew.reports.content import Content
from finance_crew.reports.tables import Table, basis, grouped, heading, series

MAX_CHARTS = 6
MAX_IN_SECTION = 2
MAX_BARS = 12
#: A table with this header is also drawn.
RANGE_HEADER = ("", "Low", "Middle", "High")
MAX_COLUMNS = 6
#: As many as there are colours that can be told apart.
MAX_LINES = 6
#: Periods that end further apart than this are not the same period.
SAME_PERIOD_DAYS = 14
#: These depend on how many shares there happen to be, so companies are not ranked by them.
PRICES = ("price", "year_high", "year_low")


@dataclass(frozen=True, slots=True)
class Scale:
    """The range of an axis."""

    low: Decimal
    high: Decimal

    @classmethod
    def from_zero(cls, values: Iterable[Decimal]) -> "Scale":
        ends = [Decimal(0), *values]
        return cls(min(ends), max(ends))

    def at(self, value: Decimal | int) -> float:
        return round(float((value - self.low) / ((self.high - self.low) or 1)) * 100, 2)

    def ticks(self) -> list[Decimal]:
        """Three to six round values that enclose it."""
        rough = ((self.high - self.low) or abs(self.high) or Decimal(1)) / 4
        steps = (Decimal(digit).scaleb(rough.adjusted()) for digit in (1, 2, 5, 10))
        step = next(step for step in steps if step >= rough)
        first, last = floor(self.low / step), ceil(self.high / step)
        return [step * n for n in range(first, max(last, first + 1) + 1)]


@dataclass(frozen=True, slots=True)
class Bar:
    """One bar. With no figure, it keeps the place of one that is missing."""

    label: str
    figure: Figure | None
    detail: str = ""
    #: A second number to print beside it, such as a segment's share.
    aside: Figure | None = None
    colour: int = 0


@dataclass(frozen=True, slots=True)
class Bars:
    """Things side by side. Every bar starts at zero."""

    kind: ClassVar[str] = "bars"
    title: str
    caption: str
    bars: Sequence[Bar]

    def placed(self) -> tuple[float, list[tuple[Bar, float, float]]]:
        """Where zero is, and each bar with its start and its length."""
        values = [bar.figure.value if bar.figure else Decimal(0) for bar in self.bars]
        scale = Scale.from_zero(values)
        zero, ends = scale.at(0), map(scale.at, values)
        return zero, [
            (bar, min(zero, end), round(abs(end - zero), 2))
            for bar, end in zip(self.bars, ends, strict=True)
        ]


@dataclass(frozen=True, slots=True)
class Columns(Bars):
    """One thing through a few periods."""

    kind: ClassVar[str] = "columns"


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    slots: Sequence[Figure | None]
    colour: int = 0

    @property
    def figures(self) -> list[Figure]:
        return [figure for figure in self.slots if figure]

    def runs(self) -> list[list[Figure]]:
        """The unbroken stretches of the line, which is never drawn across a missing period."""
        return [[f for f in run if f] for known, run in groupby(self.slots, bool) if known]


@dataclass(frozen=True, slots=True)
class Lines:
    """A line chart, placed by date, so that different fiscal years do not line up."""

    kind: ClassVar[str] = "lines"
    title: str
    caption: str
    lines: Sequence[Line]
    from_zero: bool = True

    def placed(self) -> tuple[Mapping[Figure, tuple[float, float]], list[tuple[str, float]]]:
        """Each figure's x and y, and the label and height of each gridline."""
        figures = [figure for line in self.lines for figure in line.figures]
        x, ticks = self._days(), self._ticks()
        y = Scale(ticks[0], ticks[-1])
        points = {f: (x[f.period_end], y.at(f.value)) for f in figures}
        labels = (re.sub(r"\.0+(?!\d)", "", brief(replace(figures[0], value=t))) for t in ticks)
        return points, list(zip(labels, map(y.at, ticks), strict=True))

    def dates(self) -> list[tuple[str, float]]:
        """The label and x of the first date, the last, and one with a figure near the middle."""
        days = self._days()
        pattern = "%b %Y" if (max(days) - min(days)).days > 150 else "%Y-%m-%d"
        labels = [(day.strftime(pattern), x) for day, x in days.items()]
        middle = min(labels, key=lambda label: abs(label[1] - 50))
        has_room = abs(middle[1] - 50) <= 10
        return [labels[0], *[middle] * has_room, labels[-1]]

    @property
    def omits_zero(self) -> bool:
        return not self.from_zero and self._ticks()[0] > 0

    def _days(self) -> dict[date, float]:
        """The x of each day that has a figure, the earliest first."""
        days = sorted({figure.period_end for line in self.lines for figure in line.figures})
        x = Scale(Decimal(days[0].toordinal()), Decimal(days[-1].toordinal()))
        return {day: x.at(day.toordinal()) for day in days}

    def _ticks(self) -> list[Decimal]:
        values = [figure.value for line in self.lines for figure in line.figures]
        scale = Scale.from_zero(values) if self.from_zero else Scale(min(values), max(values))
        return scale.ticks()


@dataclass(frozen=True, slots=True)
class Ranges:
    """What each approach says that a share is worth, beside its price."""

    kind: ClassVar[str] = "ranges"
    title: str
    caption: str
    #: Each one's label, with its low, middle and high values.
    ranges: Sequence[tuple[str, Sequence[Figure]]]
    price: Figure | None

    @classmethod
    def of(cls, table: Table) -> "Ranges":
        """From a table under `RANGE_HEADER`, in which a row with one value is the price."""
        rows = [
            (str(name), [c for c in cells if isinstance(c, Figure) and "/" in c.unit])
            for name, *cells in table.rows
        ]
        price = next((own[0] for _, own in rows if len(own) == 1), None)
        ranges = [(name, own) for name, own in rows if len(own) == len(RANGE_HEADER) - 1]
        caption = _caption("Projected from assumptions", _unit(ranges[0][1][0]))
        return cls(table.caption, caption, ranges, price)

    def at(self, figure: Figure) -> float:
        drawn = [self.price, *(each for _, own in self.ranges for each in own)]
        return Scale.from_zero(each.value for each in drawn if each).at(figure.value)


Chart = Bars | Lines | Ranges


def choose_charts(content: Content, most: int = MAX_CHARTS) -> list[Chart]:
    """Choose the charts: segments first, then the metrics that the answer cites, then the rest."""
    return list(islice(_Chooser(content).charts(), most))


class _Chooser:
    def __init__(self, content: Content) -> None:
        self._content = content
        # A table with statistics under it compares companies, which a chart can do too.
        uncharted = (table for table in content.tables if table.has_records and not table.totals)
        records = {cell for table in uncharted for row in table.rows for cell in row}
        charted = (f for f in content.figures.values() if not (is_statistic(f) or f.kind))
        self._figures = [figure for figure in charted if figure not in records]
        companies = list(dict.fromkeys(figure.company for figure in self._figures))
        few = len(companies) <= MAX_LINES
        self._colours = {company: n for n, company in enumerate(companies) if few}

    def charts(self) -> Iterator[Chart]:
        yield from (Ranges.of(t) for t in self._content.tables if tuple(t.header) == RANGE_HEADER)
        parts = (figure for figure in self._figures if figure.segment and not figure.role)
        for own in grouped(parts, lambda figure: (figure.company, figure.by)).values():
            yield from _segments(own, self._name(own[0].company))
        metrics = grouped((f for f in self._figures if not f.segment), lambda f: f.metric)
        cited = (each.figure.metric for each in self._content.answer.cited if each.figure)
        for metric in dict.fromkeys([*cited, *metrics]):
            groups = list(grouped(metrics.get(metric, []), basis).values())
            if groups and not self._colours:  # Among many, a stray currency gets no chart.
                groups = [max(groups, key=len)]
            for alike in groups:
                yield from self._metric(alike, metrics[metric])

    def _metric(self, alike: list[Figure], every: list[Figure]) -> Iterator[Chart]:
        companies = grouped(alike, lambda figure: figure.company)
        histories = {company: series(own) for company, own in companies.items()}
        lines = [Line(id, own, self._colours.get(id, 0)) for id, own in histories.items() if own]
        others = [figure for figure in every if figure.unit != alike[0].unit]
        if alike[0].metric in PRICES:
            yield from (_prices(line, self._name(line.label)) for line in lines)
        elif len(lines) == len(companies) == 1:
            yield _trend(lines[0], self._name(lines[0].label), _left_out(others))
        elif 1 < len(lines) <= MAX_LINES:
            others += [own[0] for company, own in companies.items() if not histories[company]]
            caption = _caption("By the day each period ended", _unit(alike[0]), _left_out(others))
            yield Lines(heading(alike[0].metric), caption, lines)
        elif len(companies) > 1:
            yield self._peers(list(companies.values()), others)

    def _peers(self, companies: list[list[Figure]], others: list[Figure]) -> Bars:
        # The latest period that all have reached, and each company's nearest to it.
        anchor = min(max(figure.period_end for figure in own) for own in companies)
        chosen = [min(own, key=lambda f: abs(f.period_end - anchor)) for own in companies]
        drawn = sorted(chosen[:MAX_BARS], key=lambda figure: figure.value, reverse=True)
        first, ends = drawn[0], [figure.period_end for figure in drawn]
        differ = len({f.period for f in drawn}) > 1
        differ |= (max(ends) - min(ends)).days > SAME_PERIOD_DAYS
        bars = [
            Bar(f.company, f, _when(f) if differ else "", colour=self._colours.get(f.company, 0))
            for f in drawn
        ]
        present = {figure.company for figure in [*chosen, *others]}
        lacking = (gap.company for gap in self._content.gaps if gap.metric == first.metric)
        absent = [id for id in dict.fromkeys(lacking) if id in self._content.names]
        bars += [Bar(id, None) for id in absent if id and id not in present]
        caption = _caption(
            "Periods differ" if differ else period_label(first.period),
            _unit(first),
            f"the first {MAX_BARS} of {len(chosen):,}" * (len(chosen) > MAX_BARS),
            _left_out(others),
        )
        return Bars(heading(first.metric), caption, bars[:MAX_BARS])

    def _name(self, company: str) -> str:
        return self._content.labels.get(company) or self._content.names.get(company, company)


def _trend(line: Line, name: str, left_out: str) -> Chart:
    first = line.figures[0]
    title, caption = heading(first.metric), _caption(name, _unit(first), left_out)
    if len(line.slots) > MAX_COLUMNS:
        return Lines(title, caption, [line])
    bars: list[Bar] = []
    for figure in line.slots:
        before = Period.parse(bars[-1].label) if bars else None
        label = figure.period if figure else str(before.back(-1)) if before else ""
        bars.append(Bar(label, figure, colour=line.colour))
    return Columns(title, caption, [replace(b, label=period_label(b.label)) for b in bars])


def _prices(line: Line, name: str) -> Lines:
    first = line.figures[0]
    sampled = f"sampled on {len(line.figures)} days"
    return Lines(heading(first.metric), _caption(name, _unit(first), sampled), [line], False)


def _segments(figures: Sequence[Figure], company: str) -> Iterator[Chart]:
    """The latest mix, its growth, and each part's history."""
    newest = max(figures, key=lambda figure: figure.period_end)
    latest = grouped((f for f in figures if f.period == newest.period), lambda f: f.metric)
    shares = {figure.segment: figure for figure in latest.pop("revenue_share", [])}
    names = list(dict.fromkeys(f.segment for own in latest.values() for f in own))
    colours = {name: n for n, name in enumerate(names) if len(names) <= MAX_LINES}
    noun = part_noun(newest.by)
    for metric, own in latest.items():
        found = {figure.segment: figure for figure in own}
        asides = shares if metric == "revenue" else {}
        bars = [Bar(n or "", found.get(n), "", asides.get(n), colours.get(n, 0)) for n in names]
        shared = "with each one's share" * bool(asides)
        caption = _caption(company, period_label(newest.period), _unit(own[0]), shared)
        if len(own) > 1 and len(set(map(basis, own))) == 1:
            yield Bars(f"{heading(metric)} by {noun}", caption, bars)
    revenues = [figure for figure in figures if figure.metric == "revenue"]
    histories = {name: series(own) for name, own in grouped(revenues, lambda f: f.segment).items()}
    lines = [Line(name or "", histories.get(name, []), n) for name, n in colours.items()]
    if lines and all(line.slots for line in lines) and len(set(map(basis, revenues))) == 1:
        caption = _caption(company, _unit(revenues[0]))
        yield Lines(f"Revenue by {noun}, over time", caption, lines)


def _when(figure: Figure) -> str:
    is_day = basis(figure)[2] == "day"
    return figure.period if is_day else f"{period_label(figure.period)}, {figure.period_end:%b %Y}"


def _unit(figure: Figure) -> str:
    """The unit for a caption. Empty for dollars, percentages and ratios, which labels show."""
    plain = figure.unit in ("percent", "ratio") or currency_of(figure.unit) == "USD"
    return "" if plain else f"in {figure.unit}"


def _left_out(figures: Sequence[Figure]) -> str:
    names = list(dict.fromkeys(f"{figure.company} ({figure.unit})" for figure in figures))
    return f"not drawn: {first_few(names, 3)}" if names else ""


def _caption(*parts: str) -> str:
    return " \N{MIDDLE DOT} ".join(filter(None, parts))
