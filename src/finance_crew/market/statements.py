"""FMP's statements and the SEC's as one set: FMP first, the SEC for the rest and as a check."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import Metric
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.facts import SLACK
from finance_crew.market.fmp_statements import FmpStatements
from finance_crew.market.sec_statements import SecStatements

#: Sources agree within this fraction, which allows for rounding and no more.
AGREEMENT = Decimal("0.001")
T = TypeVar("T")


class Statements:
    """`fell_back` hears of each FMP error that the SEC made up for."""

    def __init__(
        self,
        fmp: FmpStatements | None,
        load_sec: Callable[[], SecStatements],
        fell_back: Callable[[Unavailable], None],
    ) -> None:
        self._fmp = fmp
        self._load_sec = load_sec
        self._fell_back = fell_back
        self._ends: dict[Kind, dict[Period, date]] = {}

    @property
    def sec(self) -> SecStatements:
        if isinstance(self._sec_or_error, Unavailable):
            raise self._sec_or_error
        return self._sec_or_error

    def ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each year, or of each quarter, that either source has."""
        kind = "year" if kind == "year" else "quarter"
        if kind not in self._ends:
            ends = self.either(lambda: self._fmp_ends(kind), lambda: self._sec_ends(kind))
            with suppress(Unavailable):
                ends |= self._sec_ends(kind)
            self._ends[kind] = ends
        return self._ends[kind]

    def latest(self, kind: Kind) -> Period:
        return replace(max(self.ends(kind)), kind=kind)

    def latest_end(self, kind: Kind) -> date | None:
        """The last day of the latest year or quarter that the company has reported."""
        try:
            return self.end(self.latest(kind))
        except Unavailable:
            return None

    def end(self, period: Period) -> date:
        key = period if period.kind == "year" else period.last_quarter()
        if not (end := self.ends(period.kind).get(key)):
            if isinstance(self._sec_or_error, SourceFailure):
                raise self._sec_or_error
            raise NoData(
                f"no report for {period} is at hand; the latest is {self.latest(key.kind)}"
            )
        return end

    def item(self, metric: Metric, period: Period) -> Figure:
        """A line item. Where both sources have it and differ, it carries the SEC's value too."""
        self.end(period)
        figure = self.either(
            lambda: self._fmp_item(metric, period), lambda: self.sec.item(metric, period)
        )
        if figure.source.name == "SEC":
            return figure
        try:
            filed = self.sec.item(metric, period)
        except Unavailable:
            return figure
        if (
            filed.unit == figure.unit
            and abs(filed.value - figure.value) <= abs(filed.value) * AGREEMENT
        ):
            return replace(figure, superseded=filed.superseded)
        return replace(figure, disputed_by=filed)

    def either(self, from_fmp: Callable[[], T], from_sec: Callable[[], T]) -> T:
        """FMP's answer, or else the SEC's. If neither has one, a failure outranks "no data"."""
        if not self._fmp:
            return from_sec()
        try:
            return from_fmp()
        except Unavailable as fmp_error:
            try:
                answer = from_sec()
            except NoData as sec_error:
                if isinstance(fmp_error, SourceFailure):
                    raise fmp_error from None
                both = f"{str(fmp_error).rstrip('.')}; {sec_error}"
                raise NoData(both) from None
            self._fell_back(fmp_error)
            return answer

    @property
    def sec_failure(self) -> SourceFailure | None:
        """Why FMP's figures went unchecked, if the SEC was asked and failed."""
        error = vars(self).get("_sec_or_error")
        return error if self._fmp and isinstance(error, SourceFailure) else None

    def fmp_period(self, period: Period) -> Period:
        """FMP's name for one of the company's periods."""
        return period.years_back(-self._fmp_offset)

    @cached_property
    def _sec_or_error(self) -> SecStatements | Unavailable:
        try:
            return self._load_sec()
        except Unavailable as error:
            return error

    @cached_property
    def _fmp_offset(self) -> int:
        """How many years ahead of the company's own names FMP's are."""
        with suppress(Unavailable):
            named = self._sec_ends("year")
            for theirs, end in sorted(
                self._fmp.ends("year").items() if self._fmp else (), reverse=True
            ):
                for ours, filed_end in named.items():
                    if abs((end - filed_end).days) <= SLACK:
                        return theirs.year - ours.year
        return 0

    def _sec_ends(self, kind: Kind) -> dict[Period, date]:
        ends = {period: end for period, end in self.sec.ends().items() if period.kind == kind}
        if not ends:
            raise NoData(f"the SEC's structured data has no report for a {kind}")
        return ends

    def _fmp_ends(self, kind: Kind) -> dict[Period, date]:
        assert self._fmp
        if not (ends := self._fmp.ends(kind)):
            raise NoData("FMP has no statements for it")
        return {period.years_back(self._fmp_offset): end for period, end in ends.items()}

    def _fmp_item(self, metric: Metric, period: Period) -> Figure:
        assert self._fmp
        return replace(self._fmp.item(metric, self.fmp_period(period)), period=str(period))
