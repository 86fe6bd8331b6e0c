"""One company's financials: any metric or formula for any period, from the best source at hand."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING

from finance_crew.errors import Meaningless, NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import METRICS, QUOTED, STATEMENTS, Metric
from finance_crew.finance.evaluation import formula_figure
from finance_crew.finance.figures import Doubt, Figure, Gap, Result
from finance_crew.finance.periods import Kind, Period, Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.facts import SLACK
from finance_crew.market.providers import CompanyStatements, Fallbacks, StatementProvider
from finance_crew.market.quotes import Quotes
from finance_crew.market.sec_statements import SecStatements

if TYPE_CHECKING:
    from finance_crew.market.releases import CitedRelease, Releases

#: Reports are due within four months, so after these many days a newer one should exist.
STALE_DAYS: dict[Kind, int] = {"year": 365 + 120, "quarter": 91 + 120, "ttm": 91 + 120}

#: No report gives twelve months' EPS in mid-year, and EPS figures cannot be subtracted.
TRAILING_EPS = {
    "eps_basic": "net_income / shares_basic",
    "eps_diluted": "net_income / shares_diluted",
}

#: The share count behind a market cap that no provider gives.
SHARES = "first(shares_outstanding, shares_diluted)"
#: The reports of foreign companies, whose US listing is often a depositary receipt.
FOREIGN_FORMS = ("20-F", "6-K")
#: A market cap this many times below the public float is more than a fall in the price.
CLASS_GAP = 50


class Financials:
    """A company's metrics, computed from its statements and quotes, each at most once."""

    def __init__(
        self,
        company: Company,
        statements: "Statements",
        quotes: Quotes,
        is_financial: Callable[[], bool],
        today: date,
    ) -> None:
        self.company = company
        self.statements = statements
        self._quotes = quotes
        self.is_financial = is_financial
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
        """Label the latest twelve months TTM, and note the age of an overdue period."""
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
        if metric.not_for_financials and self.is_financial():
            raise Meaningless("not meaningful for a bank or an insurer")
        if metric.name in QUOTED:
            return self._quoted(metric.name, period)
        if metric.yearly and period.kind == "quarter":
            figure = self.figure(metric.name, period.twelve_months())
            note = f"{metric.label} covers the twelve months to the quarter's end"
            return replace(figure, period=str(period), notes=(*figure.notes, note))
        if metric.section not in (*STATEMENTS, "market"):
            assert metric.formula
            figure = self._formula(metric.name, metric.formula, period)
            return (
                replace(figure, notes=(*figure.notes, metric.caveat)) if metric.caveat else figure
            )
        if metric.name in TRAILING_EPS and period.kind == "ttm" and period.quarter < 4:
            return self._formula(metric.name, TRAILING_EPS[metric.name], period)
        try:
            return self.statements.item(metric, period)
        except NoData as error:
            if not metric.formula:
                raise
            try:
                return self._formula(metric.name, metric.formula, period)
            except NoData as missing:
                raise (missing if isinstance(missing, Doubt) else error) from None

    def _formula(self, name: str, text: str, period: Period) -> Figure:
        figure = formula_figure(name, text, _FormulaInputs(self, period), self.company.id, period)
        with suppress(NoData):
            if (end := self.statements.end(period)) != figure.period_end:
                figure = replace(figure, period_end=end)
        return figure

    def _quoted(self, name: str, period: Period) -> Figure:
        """A price or market cap: today's for the latest period, or else at the period's end."""
        if period == self.statements.latest(period.kind):
            return self._live(name)
        end = self.statements.end(period)
        if name == "price":
            return self._quotes.close(self.company, end)
        try:
            return self._quotes.past_market_cap(self.company, end)
        except NoData as lack:
            return self._price_times_shares(period, lack)

    def _live(self, name: str) -> Figure:
        try:
            return self._quotes.live(self.company, name)
        except Unavailable as lack:
            if name != "market_cap":
                raise
            return self._price_times_shares(None, lack)

    def _price_times_shares(self, period: Period | None, lack: Unavailable) -> Figure:
        """A market cap where a provider has the price alone. With no `period`, today's."""
        try:
            price = self.figure("price", period) if period else self._live("price")
        except NoData:
            raise lack from None
        period = period or self.latest_period()
        if doubt := self.share_mismatch(price, self.figure(SHARES, period)):
            raise Meaningless(doubt)
        figure = self._formula("market_cap", f"price * {SHARES}", period)
        return replace(figure, period=price.period, period_end=price.period_end)

    def latest_period(self) -> Period:
        """The latest twelve months or, where quarters are not reported, the latest year."""
        year = self.statements.latest("year")
        with suppress(NoData):
            months = self.statements.latest("ttm")
            if self.statements.end(months) > self.statements.end(year):
                return months
        return year

    def share_mismatch(self, price: Figure, shares: Figure) -> str | None:
        """Why a price may not be that of the shares that the statements count, if it may not."""
        if price.unit.endswith("/ADR") or is_foreign_filed(shares):
            return "the price may be that of a depositary receipt, which is not one share"
        with suppress(Unavailable):
            held = self.figure("public_float", self.statements.latest("year"))
            is_recent = abs(price.period_end - held.period_end).days < 3 * 365
            if is_recent and price.value * shares.value * CLASS_GAP < held.value:
                return "price times shares is far below the public float, as if of two classes"
        return None


def is_foreign_filed(figure: Figure) -> bool:
    """Whether it is from a foreign issuer, whose US listing may be a depositary receipt."""
    return any((source.form or "").startswith(FOREIGN_FORMS) for source in figure.sources())


class Statements:
    """A company's line items: a provider's first, and the SEC's for the rest and as a check."""

    def __init__(
        self,
        company: Company,
        provider: StatementProvider | None,
        load_sec: Callable[[], SecStatements],
        fallbacks: Fallbacks,
        load_releases: Callable[[], "Releases"] | None = None,
    ) -> None:
        self._load_releases = load_releases
        self._provider = provider
        self._provided = provider.statements(company.id) if provider else None
        self._load_sec = load_sec
        self._fallbacks = fallbacks
        self._ends: dict[Kind, dict[Period, date]] = {}
        #: A release whose columns come before the reports, since it may have recast them.
        self.preferred: CitedRelease | None = None

    @property
    def sec(self) -> SecStatements:
        """The SEC's statements alone. Raises `Unavailable` if they cannot be had."""
        if isinstance(self._sec_or_error, Unavailable):
            raise self._sec_or_error
        return self._sec_or_error

    @cached_property
    def releases(self) -> "Releases | None":
        return self._load_releases() if self._load_releases else None

    def ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each period at hand. Releases add quarters, and no years."""
        announced = self.releases.ends(kind) if kind == "quarter" and self.releases else {}
        try:
            return announced | self._reported_ends(kind)
        except NoData:
            if not announced:
                raise
            return announced

    def _reported_ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each year, or of each quarter, that either source has."""
        kind = "year" if kind == "year" else "quarter"
        if kind not in self._ends:
            provided = (
                partial(self._provided_ends, self._provided, kind) if self._provided else None
            )
            ends = self._fallbacks.first_answer(provided, lambda: self.sec.ends(kind))
            with suppress(Unavailable):
                ends |= self.sec.ends(kind)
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
        with suppress(NoData):
            if end := self._reported_ends(period.kind).get(key):
                return end
        if not (end := self.releases.ends(key.kind).get(key) if self.releases else None):
            if isinstance(self._sec_or_error, SourceFailure):
                raise self._sec_or_error
            if key < (earliest := min(self.ends(key.kind))):
                raise NoData(f"the reports at hand go back only to {earliest}")
            raise NoData(
                f"no report for {period} is at hand; the latest is {self.latest(key.kind)}"
            )
        return end

    def item(self, metric: Metric, period: Period) -> Figure:
        """A line item. Where both sources have it and differ, it carries the SEC's value too."""
        releases = self.preferred and self.releases
        if self.preferred and releases and (own := releases.line(self.preferred, metric, period)):
            return own
        self.end(period)
        try:
            return self._reported_item(metric, period)
        except NoData as lack:
            if period.kind == "year" and self._is_filed(period):
                raise
            if not (self.releases and self.releases.covers(metric, period)):
                raise
            return self.releases.item(metric, period, lack)

    def _is_filed(self, year: Period) -> bool:
        return isinstance(self._sec_or_error, SecStatements) and year in self.sec.calendar.spans

    def _reported_item(self, metric: Metric, period: Period) -> Figure:
        if not (provided := self._provided):
            return self.sec.item(metric, period)
        return self._fallbacks.first_answer(
            lambda: self._checked_item(provided, metric, period),
            lambda: self.sec.item(metric, period),
        )

    @cached_property
    def provider_years_ahead(self) -> int:
        """How many years the provider's names for fiscal years are ahead of the company's own."""
        with suppress(Unavailable):
            filed = self.sec.ends("year")
            provided = self._provided.ends("year") if self._provided else {}
            for theirs, end in sorted(provided.items(), reverse=True):
                for ours, filed_end in filed.items():
                    if abs((end - filed_end).days) <= SLACK:
                        return theirs.year - ours.year
        return 0

    @cached_property
    def _sec_or_error(self) -> SecStatements | Unavailable:
        try:
            return self._load_sec()
        except Unavailable as error:
            if self._provider and isinstance(error, SourceFailure):
                self._fallbacks.note_unchecked(self._provider.name, error)
            return error

    def _provided_ends(self, provided: CompanyStatements, kind: Kind) -> dict[Period, date]:
        ends = provided.ends(kind).items()
        return {period.years_back(self.provider_years_ahead): end for period, end in ends}

    def _checked_item(self, provided: CompanyStatements, metric: Metric, period: Period) -> Figure:
        """The provider's figure, compared with the SEC's if the SEC has one."""
        their_period = period.years_back(-self.provider_years_ahead)
        figure = replace(provided.item(metric, their_period), period=str(period))
        try:
            filed = self.sec.tagged_item(metric, period)
        except Unavailable:
            return figure
        if filed.confirms(figure):
            return replace(figure, superseded=filed.superseded)
        return replace(figure, disputed_by=filed)


class _FormulaInputs:
    """The scope of a formula. Where an input is missing, its error names that input."""

    def __init__(self, financials: Financials, period: Period) -> None:
        self._financials = financials
        self._period = period
        self.exchange_rate = financials.exchange_rate

    def figure(self, name: str, period: Period) -> Figure:
        try:
            return self._financials.figure(name, period)
        except _MissingInput:
            raise
        except NoData as error:
            when = "" if period == self._period else f" for {period}"
            kind = _DoubtedInput if isinstance(error, Doubt) else _MissingInput
            raise kind(f"needs {METRICS[name].label}{when}: {error}") from None


class _MissingInput(NoData):
    """An error that names a missing input already, so that outer formulas pass it on."""


class _DoubtedInput(_MissingInput, Doubt):
    """An input that is missing because it does not fit its neighbours."""
