"""Tools for statements, metrics and segments."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from finance_crew.evidence import Note
from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import needs_price, read_metric
from finance_crew.finance.figures import By, Figure
from finance_crew.finance.periods import Timeframe
from finance_crew.market import finding
from finance_crew.market.company_index import Company
from finance_crew.market.joined_statements import join_statements
from finance_crew.market.market import aligned
from finance_crew.market.metric_requests import MetricRequest, MetricRequests
from finance_crew.market.own_lines import as_catalogue_metric
from finance_crew.market.statement_tables import StatementKind
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import (
    Finding,
    Names,
    PeriodArguments,
    ResearchTool,
    ToolContext,
    lenient,
)

#: Each match becomes a row of the report's table, so a model is shown only the closest.
MAX_MATCHES = 5


class MetricsArguments(PeriodArguments):
    metrics: Names
    all_needed: bool = Field(True, description="false if the question names none of them")
    segment: str | None = Field(None, description="one product, region or segment")


class FindArguments(PeriodArguments):
    words: str


class StatementsArguments(PeriodArguments):
    statement: Literal["income", "balance", "cash_flow"] = "income"


class SegmentsArguments(PeriodArguments):
    by: By = "product"
    metrics: Names | None = None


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
        self,
        companies: list[str],
        metrics: list[str],
        period: str | None,
        all_needed: bool,
        segment: str | None,
    ) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)
        found: Iterable[Finding]
        if segment:
            requests = MetricRequests(market, metrics)
            requests.require_one_known()
            found = self.tool_context.for_each(
                companies, self.name, lambda c: requests.for_segment(c, segment, timeframe)
            )
        else:
            names = [MetricRequest.read(metric).metric for metric in metrics]
            is_broad = not all_needed and catalogue.is_broad(names)
            found = compare(self.tool_context, companies, metrics, timeframe, is_broad=is_broad)
        return found if all_needed else lenient(found)


class FindMetric(ResearchTool):
    name: str = "find_metric"
    description: str = "Finds any other line that a company reports, notes included, by words."
    args_schema: type[BaseModel] = FindArguments

    def find(self, companies: list[str], words: str, period: str | None) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)

        def matches(company: Company) -> Iterator[Finding]:
            found, gaps = finding.find(market, company, words, timeframe, MAX_MATCHES)
            financials = market.financials(company)
            yield from (as_catalogue_metric(m.figure, financials) for m in found if m.figure)
            yield from gaps
            if found:
                yield f"Their names in the metrics tool: {', '.join(m.name for m in found)}"

        return self.tool_context.for_each(companies, self.name, matches)


class Statements(ResearchTool):
    name: str = "statements"
    description: str = "A statement as filed, with the company's own lines."
    args_schema: type[BaseModel] = StatementsArguments

    def find(
        self, companies: list[str], statement: StatementKind, period: str | None
    ) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)

        def lines(company: Company) -> Iterator[Finding]:
            asked = timeframe
            if not period:  # A quarter's, if no annual report is at hand.
                asked = Timeframe(market.own_lines(company).latest("year").kind)
            statements, gaps = join_statements(market.reports(company), asked, [statement])
            for joined in statements:
                for figure in joined.standalone_figures():
                    yield as_catalogue_metric(figure, market.financials(company))
            yield from gaps

        return self.tool_context.for_each(companies, self.name, lines)


class Bundle(ResearchTool):
    """A fixed set of metrics."""

    args_schema: type[BaseModel] = PeriodArguments
    metrics: ClassVar[Sequence[str]]

    def find(self, companies: list[str], period: str | None) -> Iterable[Finding]:
        timeframe = read_period(period, self.tool_context.market, companies)
        found = compare(self.tool_context, companies, self.metrics, timeframe, is_broad=True)
        return lenient(found)


class IncomeStatement(Bundle):
    name: str = "income_statement"
    description: str = "The income statement."
    metrics: ClassVar = catalogue.LINES["income"]


class BalanceSheet(Bundle):
    name: str = "balance_sheet"
    description: str = "The balance sheet."
    metrics: ClassVar = catalogue.LINES["balance"]


class CashFlow(Bundle):
    name: str = "cash_flow"
    description: str = "The cash flow statement."
    metrics: ClassVar = [*catalogue.LINES["cash_flow"], "free_cash_flow"]


class Ratios(Bundle):
    name: str = "ratios"
    description: str = "Margins, returns, liquidity and leverage."
    metrics: ClassVar = catalogue.RATIOS


class KeyMetrics(Bundle):
    name: str = "key_metrics"
    description: str = "Valuation multiples and returns on capital."
    metrics: ClassVar = [*catalogue.VALUATION, *catalogue.RETURNS]


class Growth(Bundle):
    name: str = "growth"
    description: str = "Growth on the same period a year earlier."
    metrics: ClassVar = catalogue.GROWTH


class Segments(ResearchTool):
    name: str = "segments"
    description: str = "Revenue, growth and profit, or other metrics, for each part of a company."
    args_schema: type[BaseModel] = SegmentsArguments

    def find(
        self, companies: list[str], period: str | None, by: By, metrics: list[str] | None
    ) -> Iterable[Finding]:
        names = [read_metric(metric) for metric in metrics or ()]
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)
        return self.tool_context.for_each(
            companies, self.name, lambda c: market.segments(c, by, timeframe, names)
        )


def compare(
    tool_context: ToolContext,
    names: Sequence[str],
    asked: Sequence[str],
    timeframe: Timeframe,
    *,
    is_broad: bool = False,
) -> Iterator[Finding]:
    """Metrics for periods that end as near each other as the companies' calendars allow.

    In a broad set, a bank, an insurer or a REIT gets its own metrics in place of some.
    """
    market = tool_context.market
    requests = MetricRequests(market, asked)
    companies, gaps = tool_context.resolve(names)
    yield from companies
    yield from gaps
    timeframes = aligned([market.financials(company) for company in companies], timeframe)
    for company, own in zip(companies, timeframes, strict=True):
        financials = market.financials(company)
        wanted = requests.requests
        if is_broad:
            given = {request.metric: request for request in wanted}
            suited = catalogue.suited_to(market.business(company), given)
            wanted = [given.get(metric) or MetricRequest.read(metric) for metric in suited]
        if own == timeframe:
            yield from requests.results(financials, timeframe, wanted)
            continue
        # Prices and multiples are today's for everyone.
        priced = [r for r in wanted if not r.refusal and needs_price(r.metric)]
        filed = [request for request in wanted if request not in priced]
        yield from requests.results(financials, timeframe, priced)
        yield from requests.results(financials, own, filed)
        if filed:
            latest = financials.statements.latest(timeframe.kind)
            yield Note(
                f"{company.id} has reported {latest}, but its {own.last} lines up with the others."
            )
        if timeframe.count == 1:
            newest = requests.results(financials, timeframe, filed)
            yield from (result for result in newest if isinstance(result, Figure))
    requests.require_one_known()
