"""Tools for what the stock market says: quotes, price history and earnings announcements."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from pydantic import BaseModel, Field

from finance_crew.errors import NoData
from finance_crew.evidence import Note
from finance_crew.finance.evaluation import growth_rate
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.tools.tool import CompaniesArguments, Finding, ResearchTool, lenient

#: How many evenly spaced closes a history shows, besides its highest and its lowest.
SAMPLES = 13


class HistoryArguments(CompaniesArguments):
    start: date | None = Field(None, description="Default: a year before the end")
    end: date | None = None


class Quote(ResearchTool):
    name: str = "quote"
    description: str = "The latest share price, its change and its 52-week range."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return lenient(self.tool_context.for_each(companies, "price", self._quote))

    def _quote(self, company: Company) -> Iterator[Finding]:
        quotes = self.tool_context.market.quotes
        yield quotes.live(company, "price")
        for metric in ("day_change", "year_high", "year_low"):
            try:
                yield quotes.live(company, metric)
            except NoData as error:
                yield Gap.of(error, company.id, metric)


class MarketCap(ResearchTool):
    name: str = "market_cap"
    description: str = "The latest market capitalization."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return self.tool_context.for_each(companies, self.name, self._market_cap)

    def _market_cap(self, company: Company) -> Iterator[Finding]:
        market = self.tool_context.market
        try:
            yield market.quotes.market_cap(company)
        except NoData as error:
            [computed] = market.results(company, [self.name], Timeframe())  # From a price alone.
            if isinstance(computed, Figure):
                yield computed
                return
            yield Gap.of(error, company.id, self.name)
            yield from market.results(company, ["public_float"], Timeframe())


class PriceHistory(ResearchTool):
    name: str = "price_history"
    description: str = "Closing prices on a day or between two dates, and the change."
    args_schema: type[BaseModel] = HistoryArguments

    def find(self, companies: list[str], start: date | None, end: date | None) -> Iterable[Finding]:
        last = end or date.today()
        first = start or last - timedelta(days=365)
        return self.tool_context.for_each(
            companies, self.name, lambda c: self._history(c, first, last)
        )

    def _history(self, company: Company, start: date, end: date) -> Iterator[Finding]:
        if start == end:
            yield self.tool_context.market.quotes.close(company, end)
            return
        closes = self.tool_context.market.quotes.closes(company, start, end)
        shown = {closes[n * (len(closes) - 1) // (SAMPLES - 1)] for n in range(SAMPLES)}
        shown |= {extreme(closes, key=lambda close: close.value) for extreme in (min, max)}
        yield from (close for close in closes if close in shown)
        first, last = closes[0], closes[-1]
        yield replace(
            last,
            metric="price_change",
            value=growth_rate(last.value, first.value),
            unit="percent",
            formula="price / first price - 1",
            inputs=(last, first),
            notes=(f"the price change is since {first.period}, without dividends",),
        )


class Earnings(ResearchTool):
    name: str = "earnings"
    description: str = "Recent earnings against analysts' estimates, and the next date."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return self.tool_context.for_each(companies, self.name, self._earnings)

    def _earnings(self, company: Company) -> Iterator[Finding]:
        for announcement in self.tool_context.market.earnings(company):
            if not announcement.has_results:
                yield Note(
                    f"{announcement.provider} lists an announcement by {company.id} on "
                    f"{announcement.day}, with no results yet."
                )
            yield from announcement.figures
