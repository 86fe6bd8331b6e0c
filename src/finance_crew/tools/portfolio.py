"""The user's holdings as a tool."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from pydantic import BaseModel

from finance_crew.errors import Unavailable
from finance_crew.evidence.ledger import Note
from finance_crew.finance import bundles
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure, Gap, Source, combined_source
from finance_crew.finance.periods import Timeframe
from finance_crew.finance.units import currency_of
from finance_crew.market.directory import Company
from finance_crew.market.portfolio import Holding, Portfolio
from finance_crew.tools.tool import Names, ResearchTool
from finance_crew.tools.workspace import Finding, lenient


class PortfolioArguments(BaseModel):
    metrics: Names | None = None
    period: str | None = None


class Holdings(ResearchTool):
    name: str = "portfolio"
    description: str = "The user's holdings: on given metrics, or else their value and health."
    args_schema: type[BaseModel] = PortfolioArguments

    def find(self, metrics: list[str] | None, period: str | None) -> Iterator[Finding]:
        market, timeframe = self.workspace.market, Timeframe.parse(period)
        names = [read_metric(metric) for metric in metrics or bundles.HOLDINGS]
        holdings = Portfolio(self.workspace.settings.home).holdings()
        values: list[Figure] = []
        for holding in holdings:
            companies, gaps = self.workspace.resolve([f"${holding.ticker}"])
            yield from companies
            yield from gaps
            for company in companies:
                results = market.results(company, names, timeframe)
                yield from results if metrics else lenient(results)
                if not metrics:
                    position = list(self._position(company, holding))
                    values += [f for f in position if isinstance(f, Figure) and f.inputs]
                    yield from position
        if values:
            yield from _totals(values, len(holdings))

    def _position(self, company: Company, holding: Holding) -> Iterator[Figure | Gap]:
        if holding.quantity is None:
            return
        source = Source("Your portfolio", holding.file.as_uri(), form=holding.file.name)
        day = holding.day
        held = Figure(company.id, "shares_held", str(day), day, holding.quantity, "shares", source)
        try:
            price = self.workspace.market.quotes.live(company, "price")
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
            notes=(f"the position is {show(held)}",),
        )


def _totals(values: Sequence[Figure], holdings: int) -> Iterator[Note]:
    """One for each currency. The reader can add up the table's column to the same."""
    for currency in dict.fromkeys(value.unit for value in values):
        own = [value for value in values if value.unit == currency]
        total = replace(own[0], value=sum((value.value for value in own), Decimal(0)))
        text = (
            f"{len(own)} of your {holdings} holdings add up to {show(total)} at the latest prices."
        )
        yield Note(text, is_answer=True)
