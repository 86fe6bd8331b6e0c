"""Tools over many companies at once: the screen engine and the user's holdings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from pydantic import BaseModel, Field

from finance_crew.errors import Unavailable
from finance_crew.evidence import Note
from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure, Gap, Source, combined_source
from finance_crew.finance.units import currency_of
from finance_crew.market.company_index import Company
from finance_crew.portfolio.holdings import Holding, Portfolio
from finance_crew.screens.definition import Screen, read_field
from finance_crew.screens.engine import run_screen
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import Finding, Names, ResearchTool, lenient

MAX_MATCHES = 25
MAX_PROBLEMS = 5
MAX_WEIGHTS = 10
#: Under a minute's worth, since someone is waiting. Asking again continues.
MAX_CALLS = 290


class ScreenArguments(BaseModel):
    where: str
    sector: str | None = None
    industry: str | None = None
    sort: str | None = None
    watchlist: str | None = Field(None, description='Companies, or "portfolio"')
    exclude_sector: str | None = None
    exclude_industry: str | None = None
    exclude_company: str | None = None
    period: str | None = Field(None, description="year or ttm")


class Screener(ResearchTool):
    name: str = "screener"
    description: str = (
        'Companies that meet a condition: "market_cap < $5B and revenue_growth > 20%". '
        'In each of 5 years: "each(net_margin > 20%, 5)".'
    )
    args_schema: type[BaseModel] = ScreenArguments

    def find(self, where: str, **options: str | None) -> Iterator[Finding]:
        fields = {key: read_field(key, value) for key, value in options.items() if value}
        screen = Screen(
            read_field("where", where), limit=MAX_MATCHES, max_calls=MAX_CALLS, **fields
        )
        result = run_screen(screen, self.tool_context.settings, self.tool_context.market.as_of)
        yield Note(result.summary(), is_answer=True)
        if len(result.matching) > MAX_MATCHES:
            yield Note(f"{MAX_MATCHES} matches are shown. `finance-crew screen` lists them all.")
        yield from map(Note, result.notes)
        for verdict in result.shown:
            yield verdict.company
            yield from verdict.all_figures
        yield from result.problems[-MAX_PROBLEMS:]
        if unjudged := result.unjudged():
            reason = f"{unjudged} `finance-crew screen` lists them if given --gaps"
            yield Gap.general(reason, incidental=result.status == "complete")


class PortfolioArguments(BaseModel):
    metrics: Names | None = None
    period: str | None = None


class Holdings(ResearchTool):
    name: str = "portfolio"
    description: str = "The user's holdings: on given metrics, or else their value and health."
    args_schema: type[BaseModel] = PortfolioArguments

    def find(self, metrics: list[str] | None, period: str | None) -> Iterator[Finding]:
        market = self.tool_context.market
        names = [read_metric(metric) for metric in metrics or catalogue.HOLDINGS]
        portfolio = Portfolio(self.tool_context.settings.home)
        holdings = portfolio.holdings()
        timeframe = read_period(period, market, [f"${holding.ticker}" for holding in holdings])
        yield from (Note(text, is_answer=True) for text in portfolio.notes())
        yield from portfolio.gaps()
        values: list[Figure] = []
        for holding in holdings:
            try:
                company = holding.company(market.companies)
            except Unavailable as error:
                yield Gap.of(error)
                continue
            yield company
            results = market.results(company, names, timeframe)
            yield from results if metrics else lenient(results)
            if not metrics:
                position = list(self._position(company, holding))
                values += [f for f in position if isinstance(f, Figure) and f.inputs]
                yield from position
        yield from _totals(values, len(holdings) + len(portfolio.left_out()))

    def _position(self, company: Company, holding: Holding) -> Iterator[Figure | Gap]:
        if holding.quantity is None:
            return
        source = Source("Your portfolio", holding.file.as_uri(), form=holding.file.name)
        day = holding.day
        held = Figure(company.id, "shares_held", str(day), day, holding.quantity, "shares", source)
        try:
            price = self.tool_context.market.quotes.live(company, "price")
        except Unavailable as error:
            yield held
            yield replace(Gap.of(error, company.id, "position_value"), incidental=True)
            return
        yield price
        yield replace(
            price,
            metric="position_value",
            value=price.value * held.value,
            unit=currency_of(price.unit) or price.unit,
            source=combined_source([price, held]),
            formula="price * shares_held",
            inputs=(price, held),
            notes=(f"the position is {show(held)}{', held short' * holding.is_short}",),
        )


def _totals(values: Sequence[Figure], holdings: int) -> Iterator[Note]:
    """The holdings' total value and largest weights, for each currency."""
    for currency in dict.fromkeys(value.unit for value in values):
        own = [value for value in values if value.unit == currency]
        total = f"{len(own)} of your {holdings} holdings add up to {_sum(own)} at the latest prices"
        longs, shorts = [v for v in own if v.value > 0], [v for v in own if v.value < 0]
        if longs and shorts:
            total += f": {_sum(longs)} long and {_sum(shorts)} short"
        yield Note(f"{total}.", is_answer=True)
        if len(longs) + len(shorts) > 1:
            yield Note(_weights(longs + shorts), is_answer=True)


def _sum(values: Sequence[Figure]) -> str:
    return show(replace(values[0], value=sum((value.value for value in values), Decimal(0))))


def _weights(values: Sequence[Figure]) -> str:
    """The largest weights in the gross value. In the net one, a short would swell them all."""
    sizes = [replace(value, value=abs(value.value)) for value in values]
    gross = sum(size.value for size in sizes)
    largest = sorted(values, key=lambda value: -abs(value.value))[:MAX_WEIGHTS]
    weights = ", ".join(
        f"{value.company} {show(replace(value, value=value.value / gross, unit='percent'))}"
        for value in largest
    )
    return f"The largest weights in their gross value of {_sum(sizes)}: {weights}."
