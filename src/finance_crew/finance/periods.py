"""Fiscal periods, named as the company names them."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from finance_crew.errors import UsageError

Kind = Literal["year", "quarter", "ttm"]
MAX_PERIODS = 40

_YEAR = r"(?:FY|FISCAL|FISCALYEAR)?(?P<year>(?:19|20)\d\d)|FY'?(?P<short>\d\d)"
_SPELLINGS = [
    re.compile(rf"(?P<ttm>TTM)?(?:{_YEAR})(?:-?Q(?P<quarter>[1-4]))?"),
    re.compile(rf"(?P<ttm>TTM)?Q(?P<quarter>[1-4])-?(?:{_YEAR})"),
]
_LATEST: dict[str, Kind] = {
    **dict.fromkeys(("", "FY", "ANNUAL", "YEAR", "LATEST"), "year"),
    **dict.fromkeys(("Q", "QUARTER", "QUARTERLY", "MRQ"), "quarter"),
    **dict.fromkeys(("TTM", "LTM"), "ttm"),
}


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """A fiscal year, a fiscal quarter, or the twelve months that end with a quarter."""

    year: int
    quarter: int = 4
    kind: Kind = "year"

    @classmethod
    def parse(cls, text: str) -> "Period | None":
        """Read `FY2024`, `2024`, `FY24`, `2024Q3`, `Q3 2024` or `TTM 2024Q3`."""
        squeezed = "".join(text.upper().split())
        for spelling in _SPELLINGS:
            if match := spelling.fullmatch(squeezed):
                year = int(match["year"] or f"20{match['short']}")
                if not match["quarter"]:
                    return cls(year)
                return cls(year, int(match["quarter"]), "ttm" if match["ttm"] else "quarter")
        return None

    def __str__(self) -> str:
        if self.kind == "year":
            return f"FY{self.year}"
        return f"{'TTM ' if self.kind == 'ttm' else ''}{self.year}Q{self.quarter}"

    def years_back(self, count: int) -> "Period":
        return replace(self, year=self.year - count)

    def back(self, count: int) -> "Period":
        """The period `count` periods earlier, with no overlap between them."""
        if self.kind != "quarter":
            return self.years_back(count)
        year, index = divmod(self.year * 4 + self.quarter - 1 - count, 4)
        return Period(year, index + 1, "quarter")

    def last_quarter(self) -> "Period":
        return replace(self, kind="quarter")

    def twelve_months(self) -> "Period":
        """The twelve months that end when this period does."""
        return replace(self, kind="year" if self.quarter == 4 else "ttm")


@dataclass(frozen=True, slots=True)
class Timeframe:
    """`count` periods in a row that end with `last`, or else with a company's latest."""

    kind: Kind = "year"
    last: Period | None = None
    count: int = 1

    @classmethod
    def parse(cls, text: str | None = None, years: int | None = None) -> "Timeframe":
        """Read a period, a range such as `FY2020-FY2022`, `TTM`, `quarter` or `last 5 years`."""
        text = (text or "").strip()
        if period := Period.parse(text):
            timeframe = cls(period.kind, period)
        elif kind := _LATEST.get(text.upper()):
            timeframe = cls(kind)
        elif recent := re.fullmatch(r"(?i)last (\d{1,3}) (year|quarter|ttm)s?", text):
            timeframe = cls(_LATEST[recent[2].upper()], None, int(recent[1]))
        else:
            timeframe = cls._range(text)
        if years is not None and timeframe.count > 1:
            raise UsageError(f'"{text}" is several periods already. Leave out --years.')
        if years is not None:
            timeframe = replace(timeframe, count=years * (4 if timeframe.kind == "quarter" else 1))
        if not 1 <= timeframe.count <= MAX_PERIODS:
            raise UsageError(f"Ask for 1 to {MAX_PERIODS} periods at a time.")
        return timeframe

    def __str__(self) -> str:
        """The spelling that `parse` reads back."""
        if self.last:
            first = self.last.back(self.count - 1)
            return str(first) if first == self.last else f"{first}-{self.last}"
        if self.kind == "ttm" and self.count == 1:
            return "TTM"
        return f"last {self.count} {self.kind}{'s' * (self.count > 1)}"

    @classmethod
    def between(cls, one: Period, other: Period) -> "Timeframe":
        first, last = sorted((one, other))
        steps = last.year - first.year
        if last.kind == "quarter":
            steps = steps * 4 + last.quarter - first.quarter
        return cls(last.kind, last, steps + 1)

    @classmethod
    def _range(cls, text: str) -> "Timeframe":
        ends = [Period.parse(part) for part in re.split(r"\.\.|[-\u2013:]|\bto\b", text)]
        if len(ends) == 2 and ends[0] and ends[1] and ends[0].kind == ends[1].kind:
            return cls.between(ends[0], ends[1])
        raise UsageError(
            f'"{text[:40]}" is not a period. Write FY2024, 2024Q3, TTM, quarter or FY2020-FY2024.'
        )

    def ending(self, last: Period) -> list[Period]:
        """The periods, oldest first."""
        return [last.back(steps) for steps in reversed(range(self.count))]


def read_day(text: str, setting: str) -> date:
    """Year first only: 01/02/2024 is two different days."""
    if parts := re.fullmatch(r"(\d{4})([-/.]?)(\d\d|(?<=\D)\d)\2(\d\d|(?<=\D)\d)", text.strip()):
        with suppress(ValueError):
            return date(int(parts[1]), int(parts[3]), int(parts[4]))
    raise UsageError(f'{setting} "{text[:40]}" is not a date. Write it as 2024-06-30.')
