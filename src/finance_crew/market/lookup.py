"""`metrics`, `segments` and `statements`: what was asked for, and what of it was missing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Any, Self

from finance_crew.errors import Unavailable, UsageError
from finance_crew.finance.catalogue import SUMMARY, read_metric, suited_to
from finance_crew.finance.figures import By, Figure, Gap, Result, Status, status_of
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.market.metric_requests import MetricRequests

if TYPE_CHECKING:  # `metrics -m` needs neither, and they load lxml.
    from finance_crew.market.finding import Match
    from finance_crew.market.joined_statements import JoinedStatement

#: How many matches `metrics --find` shows for a company.
MAX_MATCHES = 20


@dataclass(frozen=True)
class Lookup:
    """What `metrics` and `segments` answer."""

    figures: list[Figure]
    gaps: list[Gap]
    companies: dict[str, Company]
    notes: list[str]
    as_of: date | None = None

    @classmethod
    def of(cls, results: Sequence[Result], companies: dict[str, Company], market: Market) -> Self:
        figures = list(dict.fromkeys(result for result in results if isinstance(result, Figure)))
        gaps = [result for result in results if isinstance(result, Gap)] + market.failures()
        return cls(figures, gaps, companies, market.notices(), market.as_of)

    @property
    def status(self) -> Status:
        return status_of(bool(self.figures), self.gaps)

    def to_json(self) -> dict[str, Any]:
        """Subtotals of segments stand apart, so that `figures` can be summed."""
        numbered = [figure.to_json(f"E{n}") for n, figure in enumerate(self.figures, start=1)]
        subtotals = [figure for figure in numbered if figure.get("role") == "subtotal"]
        return {
            "status": self.status,
            "figures": [figure for figure in numbered if figure.get("role") != "subtotal"],
            **({"subtotals": subtotals} if subtotals else {}),
            "gaps": [gap.to_json() for gap in self.gaps],
            "notes": self.notes,
        }


@dataclass(frozen=True)
class StatementsLookup(Lookup):
    """What `statements` answers."""

    statements: Sequence["JoinedStatement"] = ()

    def to_json(self) -> dict[str, Any]:
        ids = {figure: f"E{number}" for number, figure in enumerate(self.figures, start=1)}
        rest = {key: value for key, value in super().to_json().items() if key != "figures"}
        return {"statements": [statement.to_json(ids) for statement in self.statements]} | rest


@dataclass(frozen=True)
class FindLookup(Lookup):
    """What `metrics --find` answers."""

    matches: Sequence["Match"] = ()

    @property
    def status(self) -> Status:
        return status_of(bool(self.matches), self.gaps)

    def to_json(self) -> dict[str, Any]:
        ids = {figure: f"E{number}" for number, figure in enumerate(self.figures, start=1)}
        return super().to_json() | {"matches": [match.to_json(ids) for match in self.matches]}


def look_up_metrics(
    market: Market,
    companies: Sequence[str],
    metrics: Sequence[str],
    timeframe: Timeframe,
    segment: str | None = None,
) -> Lookup:
    """Metrics for each company. A name that fits nothing is a gap, unless none of them fits."""
    requests = MetricRequests(market, metrics)
    if segment is not None and not any(map(str.isalnum, segment)):
        raise UsageError("The segment has no name. `finance-crew segments COMPANY` lists them.")
    found: dict[str, Company] = {}
    errors: list[Unavailable] = []
    results: list[Result] = []
    for text in companies:
        try:
            company = market.companies.resolve(text)
        except Unavailable as error:
            errors.append(error)
            results.append(Gap.of(error, text))
        else:
            if found.setdefault(company.id, company) is not company:
                continue
            if segment:
                results += requests.for_segment(company, segment, timeframe)
            else:
                financials = market.open_financials(company)  # One company in memory at a time.
                results += requests.results(financials, timeframe)
    requests.require_one_known()
    if not found:
        raise errors[0]
    return Lookup.of(results, found, market)


def look_up_summary(market: Market, company: str, timeframe: Timeframe) -> Lookup:
    """The metrics that say most about a company of its kind."""
    business = market.business(market.companies.resolve(company))
    return look_up_metrics(market, [company], suited_to(business, SUMMARY), timeframe)


def find_metrics(
    market: Market, company: str | None, words: str, timeframe: Timeframe
) -> FindLookup:
    """The metrics that some words may mean. With no company, those of the catalogue alone."""
    from finance_crew.market.finding import find

    found = market.companies.resolve(company) if company else None
    matches, gaps = find(market, found, words, timeframe, MAX_MATCHES)
    figures = [match.figure for match in matches if match.figure]
    lookup = FindLookup.of([*figures, *gaps], {found.id: found} if found else {}, market)
    return replace(lookup, matches=matches)


def look_up_statements(
    market: Market, company: str, timeframe: Timeframe | None
) -> StatementsLookup:
    """A company's statements as filed. With no timeframe, for every year at hand."""
    from finance_crew.market.joined_statements import join_statements

    found = market.companies.resolve(company)
    statements, gaps = join_statements(market.reports(found), timeframe)
    figures = [figure for statement in statements for figure in statement.figures]
    lookup = StatementsLookup.of([*figures, *gaps], {found.id: found}, market)
    return replace(lookup, statements=statements)


def look_up_segments(
    market: Market, company: str, by: By, timeframe: Timeframe, metrics: Sequence[str] = ()
) -> Lookup:
    names = list(dict.fromkeys(map(read_metric, metrics)))
    found = market.companies.resolve(company)
    return Lookup.of(market.segments(found, by, timeframe, names), {found.id: found}, market)
