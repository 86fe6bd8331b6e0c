"""Prices, market values, exchange rates and yields, from whichever provider has them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from typing import TypeVar

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.figures import Figure
from finance_crew.market.company_index import Company
from finance_crew.market.providers import (
    PriceProvider,
    Providers,
    refuse_as_of,
    required,
    symbol_of,
)

#: A long weekend makes a quote four days old. Beyond that it is stale.
FRESH_DAYS = 4
T = TypeVar("T")


class Quotes:
    """What the stock market says of a company. With `as_of`, only yields can be had."""

    def __init__(self, providers: Providers, as_of: date | None) -> None:
        self._prices = providers.prices
        self._values = providers.market_values
        self._rates = providers.rates
        self._as_of = as_of

    def live(self, company: Company, metric: str) -> Figure:
        """`price`, `day_change`, `year_high`, `year_low` or `market_cap`, from the latest quote."""
        refuse_as_of(self._as_of, "a live quote")
        return _with_age(self._ask_in_turn(lambda p: p.latest(symbol_of(company), metric)))

    def closes(self, company: Company, start: date, end: date) -> list[Figure]:
        """Closing prices, oldest first, in today's shares."""
        refuse_as_of(self._as_of, "price history, which FMP adjusts for later splits,")
        return self._ask_in_turn(lambda provider: provider.closes(symbol_of(company), start, end))

    def close(self, company: Company, day: date) -> Figure:
        """The last closing price on or before a day."""
        return self.closes(company, day - timedelta(days=7), day)[-1]

    def market_cap(self, company: Company) -> Figure:
        refuse_as_of(self._as_of, "today's market cap")
        return _with_age(required(self._values).market_cap(symbol_of(company)))

    def past_market_cap(self, company: Company, end: date) -> Figure:
        """The market capitalization at a fiscal year's end."""
        refuse_as_of(self._as_of, "FMP's market cap")
        return required(self._values).past_market_cap(symbol_of(company), end)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        if self._as_of or not self._values:
            why = "--as-of rules out a live one" if self._as_of else "that needs FMP_API_KEY"
            raise NoData(f"{base} and {quote} cannot be combined without an exchange rate: {why}")
        return _with_age(self._values.exchange_rate(base, quote))

    def ten_year_yield(self) -> Figure:
        """The yield of ten-year US government debt."""
        if not self._rates:
            raise NoData("no source of yields is configured")
        return self._rates.ten_year_yield(self._as_of or date.today())

    def _ask_in_turn(self, ask: Callable[[PriceProvider], T]) -> T:
        """The first price provider's answer. If none has one, a failure outranks "no data"."""
        if not self._prices:
            raise NoData(
                "the SEC does not publish this. Set FMP_API_KEY to get it from FMP, or "
                "TIINGO_API_KEY to get it from Tiingo"
            )
        errors: list[Unavailable] = []
        for provider in self._prices:
            try:
                return ask(provider)
            except Unavailable as error:
                errors.append(error)
        raise next((error for error in errors if isinstance(error, SourceFailure)), errors[0])


def _with_age(figure: Figure) -> Figure:
    """Add a note to an old quote: delisted symbols still return their last one."""
    if (age := (date.today() - figure.period_end).days) <= FRESH_DAYS:
        return figure
    return replace(figure, notes=(*figure.notes, f"the latest quote is {age:,} days old"))
