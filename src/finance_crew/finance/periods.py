"""Fiscal periods, named as the company names them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from finance_crew.errors import UsageError

Kind = Literal["year", "quarter", "ttm"]
MAX_PERIODS = 40
DAYS_IN_QUARTER = 365.25 / 4

_LABEL = re.compile(r"(?P<ttm>TTM )?(?:FY)?(?P<year>(?:19|20)\d\d)(?:Q(?P<quarter>[1-4]))?")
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
        """Read a label: `FY2024`, `2024Q3` or `TTM 2024Q3`. `text.times` reads other spellings."""
        if not (match := _LABEL.fullmatch(text)):
            return None
        if not match["quarter"]:
            return cls(int(match["year"]))
        return cls(int(match["year"]), int(match["quarter"]), "ttm" if match["ttm"] else "quarter")

    def __str__(self) -> str:
        if self.kind == "year":
            return f"FY{self.year}"
        return f"{'TTM ' if self.kind == 'ttm' else ''}{self.year}Q{self.quarter}"

    def years_back(self, count: int) -> "Period":
        return Period(self.year - count, self.quarter, self.kind)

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

    def of_report(self) -> "Period":
        """The period of the report that ends when this one does. A fourth quarter's is the year."""
        return replace(self, kind="year" if self.quarter == 4 else "quarter")

    def year_to_date_label(self) -> str:
        """The name of the fiscal year up to this period's end: `9M FY2024`, or `FY2024`."""
        return f"{3 * self.quarter}M FY{self.year}" if self.quarter < 4 else f"FY{self.year}"


@dataclass(frozen=True, slots=True)
class Timeframe:
    """`count` periods in a row that end with `last`, or else with a company's latest."""

    kind: Kind = "year"
    last: Period | None = None
    count: int = 1

    @classmethod
    def parse(cls, text: str | None = None) -> "Timeframe":
        """Read a label such as `FY2024`, `FY2020-FY2022`, `TTM`, `quarter` or `last 5 years`.

        For a period that a person or a model wrote, use `text.arguments.read_period`.
        """
        text = (text or "").strip()
        if kind := _LATEST.get(text.upper()):
            return cls(kind)
        if recent := re.fullmatch(r"(?i)last (\d{1,3}) (year|quarter|ttm)s?", text):
            return cls(_LATEST[recent[2].upper()], None, int(recent[1]))
        start, dash, end = text.partition("-")
        first, last = Period.parse(start), Period.parse(end if dash else start)
        if first and last and first.kind == last.kind:
            return cls.between(first, last)
        raise UsageError(
            f'"{text[:40]}" is not a period. Write FY2024, 2024Q3, TTM, quarter or FY2020-FY2024.'
        )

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

    def ending(self, last: Period) -> list[Period]:
        """The periods, oldest first."""
        return [last.back(steps) for steps in reversed(range(self.count))]


def count_quarters(ends: Mapping[Period, date], day: date) -> tuple[Period, float]:
    """The quarter that ends nearest a day, counted from the nearest of some quarters' last days.

    Also returns how many days the day lies from where evenly spaced quarters would put that end.
    """
    known = min(ends, key=lambda quarter: abs(ends[quarter] - day))
    steps = round((days := (ends[known] - day).days) / DAYS_IN_QUARTER)
    return known.back(steps), abs(days - steps * DAYS_IN_QUARTER)


def period_label(text: str) -> str:
    """A text with its quarters as people write them: `2027Q1` is `Q1 FY2027`."""
    return re.sub(r"\b((?:19|20)\d\d)(Q[1-4])\b", r"\2 FY\1", text)


def read_day(text: str, setting: str) -> date:
    """Read the date given for a setting. The year comes first, as 01/02/2024 is ambiguous."""
    if parts := re.fullmatch(r"(\d{4})([-/.]?)(\d\d|(?<=\D)\d)\2(\d\d|(?<=\D)\d)", text.strip()):
        with suppress(ValueError):
            return date(int(parts[1]), int(parts[3]), int(parts[4]))
    raise UsageError(f'{setting} "{text[:40]}" is not a date. Write it as 2024-06-30.')
