"""Tools for statements, metrics and segments."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from pydantic import BaseModel, Field

from finance_crew.evidence.ledger import Note
from finance_crew.finance import bundles
from finance_crew.finance.catalogue import needs_price, read_metric
from finance_crew.finance.figures import By, Figure
from finance_crew.finance.periods import Timeframe
from finance_crew.market.comparison import aligned
from finance_crew.tools.tool import Names, PeriodArguments, ResearchTool
from finance_crew.tools.workspace import Finding, Workspace, lenient


class MetricsArguments(PeriodArguments):
    metrics: Names
    all_needed: bool = Field(True, description="false if the question names none of them")


class SegmentsArguments(PeriodArguments):
    by: By = "product"


class Metrics(ResearchTool):
    name: str = "metrics"
    description: str = (
        "Any financial metrics for one or more companies, by name (revenue, net_income, "
        "operating_margin, debt_to_equity...) or formula (capex / revenue, growth(ebitda), "
        "cagr(revenue, 3), mean(net_margin, 3)). In every tool, period is null for the latest "
        'year, or "FY2024", "2024Q3", "TTM", "last 5 years", "last 4 quarters", "FY2020-FY2023".'
    )
    args_schema: type[BaseModel] = MetricsArguments

    def find(
        self, companies: list[str], metrics: list[str], period: str | None, all_needed: bool
    ) -> Iterable[Finding]:
        names = [read_metric(metric) for metric in metrics]
        found = compare(self.workspace, companies, names, Timeframe.parse(period))
        return found if all_needed else lenient(found)


class Bundle(ResearchTool):
    """A fixed set of metrics."""

    args_schema: type[BaseModel] = PeriodArguments
    metrics: ClassVar[Sequence[str]]

    def find(self, companies: list[str], period: str | None) -> Iterable[Finding]:
        return lenient(compare(self.workspace, companies, self.metrics, Timeframe.parse(period)))


class IncomeStatement(Bundle):
    name: str = "income_statement"
    description: str = "The income statement."
    metrics: ClassVar = bundles.LINES["income"]


class BalanceSheet(Bundle):
    name: str = "balance_sheet"
    description: str = "The balance sheet."
    metrics: ClassVar = bundles.LINES["balance"]


class CashFlow(Bundle):
    name: str = "cash_flow"
    description: str = "The cash flow statement."
    metrics: ClassVar = [*bundles.LINES["cash_flow"], "free_cash_flow"]


class Ratios(Bundle):
    name: str = "ratios"
    description: str = "Margins, returns, liquidity and leverage."
    metrics: ClassVar = bundles.RATIOS


class KeyMetrics(Bundle):
    name: str = "key_metrics"
    description: str = "Valuation multiples and returns on capital."
    metrics: ClassVar = [*bundles.VALUATION, *bundles.RETURNS]


class Growth(Bundle):
    name: str = "growth"
    description: str = "Growth on the same period a year earlier."
    metrics: ClassVar = bundles.GROWTH


class Segments(ResearchTool):
    name: str = "segments"
    description: str = "Revenue by product line or geography, with shares and growth."
    args_schema: type[BaseModel] = SegmentsArguments

    def find(self, companies: list[str], period: str | None, by: By) -> Iterable[Finding]:
        market, timeframe = self.workspace.market, Timeframe.parse(period)
        return self.workspace.for_each(
            companies, self.name, lambda c: market.segments(c, by, timeframe)
        )


def compare(
    workspace: Workspace, names: Sequence[str], metrics: Sequence[str], timeframe: Timeframe
) -> Iterator[Finding]:
    """Metrics for periods that end as near each other as the companies' calendars allow."""
    market = workspace.market
    companies, gaps = workspace.resolve(names)
    yield from companies
    yield from gaps
    timeframes = aligned([market.books(company) for company in companies], timeframe)
    for company, own in zip(companies, timeframes, strict=True):
        if own == timeframe:
            yield from market.results(company, metrics, timeframe)
            continue
        # Prices and multiples are today's for everyone.
        priced = [metric for metric in metrics if needs_price(metric)]
        filed = [metric for metric in metrics if metric not in priced]
        yield from market.results(company, priced, timeframe)
        yield from market.results(company, filed, own)
        if filed:
            latest = market.books(company).statements.latest(timeframe.kind)
            yield Note(
                f"{company.id} has reported {latest}, but its {own.last} lines up with the others."
            )
        if timeframe.count == 1:
            yield from (
                r for r in market.results(company, filed, timeframe) if isinstance(r, Figure)
            )
