"""What a provider of company data must offer, and the records that it answers with.

A provider implements only the protocols that it has data for. Every method raises `NoData` where
the provider has nothing, and `SourceFailure` where it could not be asked or answered badly.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple, Protocol, TypeVar

from finance_crew.errors import NoData, PlanRefusal, SourceFailure, Unavailable
from finance_crew.finance.catalogue import Metric
from finance_crew.finance.figures import By, Figure, Gap, Source
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.company_index import Company

T = TypeVar("T")


class Profile(NamedTuple):
    """What a company does, and where its shares trade."""

    source: Source
    description: str | None = None
    sector: str | None = None
    industry: str | None = None
    website: str | None = None
    exchange: str | None = None
    #: Whether it is a bank or an insurer, for which some ratios mean nothing.
    is_financial: bool = False


class Story(NamedTuple):
    """A news story, with as much of its text as the provider gives."""

    title: str
    text: str
    url: str
    publisher: str | None
    published: str | None


class Announcement(NamedTuple):
    """An earnings announcement. A future one has estimates alone."""

    day: date
    #: Any of `eps_actual`, `eps_estimate`, `revenue_actual` and `revenue_estimate`.
    figures: Sequence[Figure]
    provider: str

    @property
    def has_results(self) -> bool:
        return any(figure.metric.endswith("_actual") for figure in self.figures)


class Breakdown(NamedTuple):
    """One period's revenue by segment, in the currency of the company's statements."""

    period_end: date
    amounts: Mapping[str, Decimal]
    source: Source


class Bound(NamedTuple):
    """A comparison of a metric with an amount of US dollars, such as `market_cap < 5e9`."""

    metric: str
    sign: str
    value: Decimal


class Candidates(NamedTuple):
    """The companies that a screener lets through, the largest first."""

    companies: list[Company]
    #: Whether the provider held back part of the list.
    cut_off: bool
    #: By ticker, the sector and the industry that the provider gives each.
    classes: dict[str, tuple[str | None, str | None]]


class CompanyStatements(Protocol):
    """One company's statements from one source, with periods under that source's names."""

    def ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each year, or of each quarter, that has statements. Never empty."""

    def item(self, metric: Metric, period: Period) -> Figure:
        """One line of a statement."""


class StatementProvider(Protocol):
    name: str

    def statements(self, symbol: str) -> CompanyStatements:
        """A company's statements. Nothing is fetched until they are read."""

    def breakdowns(self, symbol: str, by: By, kind: Kind) -> dict[Period, Breakdown]:
        """Revenue by product or by region, for each year or each quarter."""


class PriceProvider(Protocol):
    def latest(self, symbol: str, metric: str) -> Figure:
        """`price`, `day_change`, `year_high`, `year_low` or `market_cap`, from the latest quote."""

    def closes(self, symbol: str, start: date, end: date) -> list[Figure]:
        """One or more closing prices, oldest first, in today's shares."""


class MarketValueProvider(Protocol):
    def market_cap(self, symbol: str) -> Figure:
        """The latest market capitalization."""

    def past_market_cap(self, symbol: str, end: date) -> Figure:
        """The market capitalization at a fiscal year's end."""

    def exchange_rate(self, base: str, quote: str) -> Figure:
        """How much of `quote` one unit of `base` buys."""


class EstimateProvider(Protocol):
    def estimates(self, symbol: str, currency: str) -> list[Figure]:
        """Analysts' mean `eps_estimate` and `revenue_estimate` for each year, oldest first."""


class RateProvider(Protocol):
    def ten_year_yield(self, day: date) -> Figure:
        """The latest yield of ten-year US government debt, on or before a day."""


class ProfileProvider(Protocol):
    name: str

    def search(self, text: str) -> list[Company]:
        """The listings that a name or a ticker may mean, home exchanges first. May be empty."""

    def profile(self, symbol: str) -> Profile:
        """A company's description and classification."""

    def peers(self, symbol: str) -> list[Company]:
        """One or more comparable companies, the closest first."""


class NewsProvider(Protocol):
    def stories(self, symbol: str) -> list[Story]:
        """One or more recent stories, newest first."""

    def announcements(self, symbol: str, currency: Callable[[], str]) -> list[Announcement]:
        """Recent and coming announcements, newest first. `currency` gives the statements'."""


class ScreenerProvider(Protocol):
    name: str

    @property
    def outage(self) -> str | None:
        """Why the provider is no longer being asked, if it is not."""

    def limit_calls(self, budget: int, patience: int) -> None:
        """Stop after `budget` calls, or after `patience` failures in a row."""

    def industries(self) -> list[str]:
        """The names by which `candidates` knows industries."""

    def candidates(
        self,
        sectors: Sequence[str],
        industries: Sequence[str],
        exchanges: Sequence[str],
        bounds: Sequence[Bound],
    ) -> Candidates:
        """Stocks that pass the filters. Bounds may be ignored, so the caller tests them again."""


class Providers(NamedTuple):
    """Who supplies each kind of data besides the SEC. Prices are asked for in the order given."""

    prices: Sequence[PriceProvider] = ()
    market_values: MarketValueProvider | None = None
    statements: StatementProvider | None = None
    profiles: ProfileProvider | None = None
    news: NewsProvider | None = None
    screener: ScreenerProvider | None = None
    rates: RateProvider | None = None
    estimates: EstimateProvider | None = None


class Fallbacks:
    """Falls back from a provider to the SEC, and remembers why, so that the reader can be told."""

    def __init__(self) -> None:
        self._errors: dict[str, Unavailable] = {}
        self._unchecked: set[str] = set()

    def first_answer(self, from_provider: Callable[[], T] | None, from_sec: Callable[[], T]) -> T:
        """The provider's answer, or else the SEC's. With neither, a failure outranks "no data"."""
        if not from_provider:
            return from_sec()
        try:
            return from_provider()
        except Unavailable as provider_error:
            try:
                answer = from_sec()
            except NoData as sec_error:
                if isinstance(provider_error, SourceFailure):
                    raise provider_error from None
                raise NoData(f"{str(provider_error).rstrip('.')}; {sec_error}") from None
            # A copy, since the original's traceback would keep the company's facts in memory.
            self._errors[str(provider_error)] = type(provider_error)(*provider_error.args)
            return answer

    def note_unchecked(self, provider: str, sec_failure: SourceFailure) -> None:
        self._unchecked.add(f"{sec_failure} {provider}'s figures were not checked against it.")

    def failures(self) -> list[Gap]:
        errors = list(self._errors.values())
        return [Gap.of(error) for error in errors if isinstance(error, SourceFailure)]

    def notices(self) -> set[str]:
        refusals = [e for e in list(self._errors.values()) if isinstance(e, PlanRefusal)]
        return {f"{refusal} The SEC's figures were used." for refusal in refusals} | self._unchecked


def required(provider: T | None) -> T:
    """The provider of something that the SEC does not have. Raises `NoData` if there is none."""
    if not provider:
        raise NoData("the SEC does not publish this. Set FMP_API_KEY to get it from FMP")
    return provider


def symbol_of(company: Company) -> str:
    """The ticker by which providers know a company. Raises `NoData` if it has none."""
    if not company.symbol:
        raise NoData("the company has no ticker")
    return company.symbol


def refuse_as_of(as_of: date | None, what: str) -> None:
    """Raise `NoData` when an earlier day is asked about: providers only know today's data."""
    if as_of:
        raise NoData(f"{what} is left out, as it cannot be stated as of {as_of}")
