"""The three kinds of chart. Every position is a percentage of the plot, from left or bottom."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from math import ceil, floor
from typing import ClassVar

from finance_crew.finance.display import brief
from finance_crew.finance.figures import Figure


@dataclass(frozen=True, slots=True)
class Scale:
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
    """With no figure, a place is kept for one that is missing."""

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
        """A line is never drawn across a missing period."""
        return [[f for f in run if f] for known, run in groupby(self.slots, bool) if known]


@dataclass(frozen=True, slots=True)
class Lines:
    """Placed by date, so that fiscal years that end in different months do not line up."""

    kind: ClassVar[str] = "lines"
    title: str
    caption: str
    lines: Sequence[Line]
    from_zero: bool = True

    def placed(self) -> tuple[Mapping[Figure, tuple[float, float]], list[tuple[str, float]]]:
        """Each figure's x and y, and the label and height of each gridline."""
        figures = [figure for line in self.lines for figure in line.figures]
        days, ticks = [figure.period_end.toordinal() for figure in figures], self._ticks()
        x, y = Scale(Decimal(min(days)), Decimal(max(days))), Scale(ticks[0], ticks[-1])
        points = {f: (x.at(f.period_end.toordinal()), y.at(f.value)) for f in figures}
        labels = (re.sub(r"\.0+(?!\d)", "", brief(replace(figures[0], value=t))) for t in ticks)
        return points, list(zip(labels, map(y.at, ticks), strict=True))

    @property
    def omits_zero(self) -> bool:
        return not self.from_zero and self._ticks()[0] > 0

    def _ticks(self) -> list[Decimal]:
        values = [figure.value for line in self.lines for figure in line.figures]
        scale = Scale.from_zero(values) if self.from_zero else Scale(min(values), max(values))
        return scale.ticks()


Chart = Bars | Lines
