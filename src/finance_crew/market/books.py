"""One company's books: any metric or formula for any period, from the best source at hand."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date

from finance_crew.errors import Meaningless, NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, QUOTED, STATEMENTS, Metric
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Kind, Period, Timeframe
from finance_crew.market.directory import Company
from finance_crew.market.quotes import Quotes
from finance_crew.market.statements import Statements

#: Reports are due within four months, so after these many days a newer one should exist.
STALE_DAYS: dict[Kind, int] = {"year": 365 + 120, "quarter": 91 + 120, "ttm": 91 + 120}

#: No report gives twelve months' EPS in mid-year, and EPS figures cannot be subtracted.
TRAILING_EPS = {
    "eps_basic": "net_income / shares_basic",
    "eps_diluted": "net_income / shares_diluted",
}


class Books:
    """The `Scope` in which a company's formulas are evaluated."""

    def __init__(
        self,
        company: Company,
        statements: Statements,
        quotes: Quotes,
        is_financial: Callable[[], bool],
        today: date,
    ) -> None:
        self.company = company
        self.statements = statements
        self._quotes = quotes
        self._is_financial = is_financial
        self._today = today
        self._known: dict[tuple[str, Period], Figure] = {}
        self._lock = threading.RLock()

    def results(self, metric: str, timeframe: Timeframe) -> list[Result]:
        """A figure or a gap for each period. `metric` is as `read_metric` returns it."""
        with self._lock:
            try:
                if metric in QUOTED and timeframe == Timeframe(timeframe.kind):
                    return [self._live(metric)]  # This needs no statements.
                last = timeframe.last or self.statements.latest(timeframe.kind)
            except Unavailable as error:
                period = str(timeframe.last) if timeframe.last else None
                return [Gap.of(error, self.company.id, metric, period)]
            *earlier, newest = (self._result(metric, period) for period in timeframe.ending(last))
            return [*earlier, newest if timeframe.last else self._as_latest(newest, last)]

    def figure(self, name: str, period: Period) -> Figure:
        """A catalogue metric or a formula. Raises `Unavailable` with the reason."""
        with self._lock:
            if (name, period) not in self._known:
                metric = METRICS.get(name)
                found = (
                    self._metric(metric, period) if metric else self._formula(name, name, period)
                )
                self._known[name, period] = found
            return self._known[name, period]

    def exchange_rate(self, base: str, quote: str) -> Figure:
        return self._quotes.exchange_rate(base, quote)

    def _result(self, metric: str, period: Period) -> Result:
        try:
            return self.figure(metric, period)
        except Unavailable as error:
            return Gap.of(error, self.company.id, metric, str(period))

    def _as_latest(self, result: Result, period: Period) -> Result:
        if period.kind == "ttm" and result.period == str(period):
            result = replace(result, period="TTM")
        end = self.statements.end(period)
        if (
            isinstance(result, Figure)
            and (age := (self._today - end).days) > STALE_DAYS[period.kind]
        ):
            kind = "year" if period.kind == "year" else "quarter"
            note = f"the latest {kind} at hand ended {age * 12 // 365} months ago"
            return replace(result, notes=(*result.notes, note))
        return result

    def _metric(self, metric: Metric, period: Period) -> Figure:
        if metric.not_for_financials and self._is_financial():
            raise Meaningless("not meaningful for a bank or an insurer")
        if metric.name in QUOTED:
            return self._market(metric.name, period)
        if metric.yearly and period.kind == "quarter":
            figure = self.figure(metric.name, period.twelve_months())
            note = f"{metric.label} covers the twelve months to the quarter's end"
            return replace(figure, period=str(period), notes=(*figure.notes, note))
        if metric.section not in (*STATEMENTS, "market"):
            assert metric.formula
            return self._formula(metric.name, metric.formula, period)
        if metric.name in TRAILING_EPS and period.kind == "ttm" and period.quarter < 4:
            return self._formula(metric.name, TRAILING_EPS[metric.name], period)
        try:
            return self.statements.item(metric, period)
        except NoData:
            if metric.formula:
                with suppress(NoData):
                    figure = self._formula(metric.name, metric.formula, period)
                    return replace(figure, notes=(metric.caveat,)) if metric.caveat else figure
            raise

    def _formula(self, name: str, text: str, period: Period) -> Figure:
        formula = parse(text)
        value = evaluate(formula, _Naming(self, period), period)
        figure = value.as_figure(self.company.id, name, str(period), formula)
        if name in METRICS and METRICS[name].unit in ("percent", "ratio", "days"):
            figure = replace(figure, unit=METRICS[name].unit, in_points=False)
        with suppress(NoData):
            figure = replace(figure, period_end=self.statements.end(period))
        return figure

    def _market(self, name: str, period: Period) -> Figure:
        """Today's for the latest period, as valuation ratios need. Else the period's last."""
        if period == self.statements.latest(period.kind):
            return self._live(name)
        end = self.statements.end(period)
        if name == "price":
            return self._quotes.close(self.company, end)
        return self._quotes.past_market_cap(self.company, end)

    def _live(self, name: str) -> Figure:
        return self._quotes.live(self.company, name)


class _Naming:
    """Says which input of a formula is the one that is missing."""

    def __init__(self, books: Books, period: Period) -> None:
        self._books = books
        self._period = period
        self.exchange_rate = books.exchange_rate

    def figure(self, name: str, period: Period) -> Figure:
        try:
            return self._books.figure(name, period)
        except _MissingInput:
            raise
        except NoData as error:
            when = "" if period == self._period else f" for {period}"
            raise _MissingInput(f"needs {METRICS[name].label}{when}: {error}") from None


class _MissingInput(NoData):
    pass
