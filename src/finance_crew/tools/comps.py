"""A table of comparable companies: a row for each, then their median and quartiles."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pydantic import BaseModel, Field

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.evidence import Note, RecordTable
from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import Business, read_metric
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.finance.statistics import STATISTICS, statistic
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.reports.labels import listed
from finance_crew.reports.tables import heading
from finance_crew.text.arguments import read_calendar_year, read_period
from finance_crew.tools.tool import Finding, Names, PeriodArguments, ResearchTool

MAX_PEERS = 8
#: Every fiscal calendar has one quarter that ends this near to any day.
NEAR_YEAR_END = 46
#: A period that ended this long before the latest of the others is not the same one.
MAX_APART = 340
TRAILING = Timeframe("ttm")
LATEST_YEAR = Timeframe()


class CompsArguments(PeriodArguments):
    metrics: Names | None = None
    by_industry: dict[Business, Names] = Field({}, description="in place of `metrics`")
    exclude: Names | None = Field(None, description="companies that are not to be peers")


@dataclass(frozen=True)
class Row:
    company: Company
    end: date | None
    figures: Mapping[str, Figure]
    gaps: Sequence[Gap]


class Comps(ResearchTool):
    name: str = "comps"
    description: str = (
        "A row for each of several companies, or for one and its peers, with the median and "
        'quartiles. period is "TTM" (the default), "CY2024" or "FY2024".'
    )
    args_schema: type[BaseModel] = CompsArguments

    def find(
        self,
        companies: list[str],
        period: str | None,
        metrics: list[str] | None,
        by_industry: Mapping[Business, list[str]],
        exclude: list[str] | None,
    ) -> Iterator[Finding]:
        market = self.tool_context.market
        when = read_calendar_year(period) or read_period(period or "TTM", market, companies)
        if isinstance(when, Timeframe) and when.count > 1:
            raise UsageError("A comps table is of one period, such as TTM, CY2024 or FY2024.")
        named, unknown = self.tool_context.resolve(companies)
        yield from unknown
        if not named:
            return
        wanted = _suited_metrics(market, named, metrics, by_industry)
        rows = [_row(market, company, wanted, when) for company in named]
        if has_peers := len(companies) == 1:
            try:
                peers, basis = market.peers(named[0])
            except Unavailable as error:
                yield Gap.of(error, named[0].id, "peers")
            else:
                excluded, unknown = self.tool_context.resolve(exclude or [])
                yield from unknown
                peers = [peer for peer in peers if peer.id not in {c.id for c in excluded}]
                others = (_row(market, peer, wanted, when) for peer in peers[:MAX_PEERS])
                rows += [row for row in others if row.figures]
                less = f", without {listed([c.id for c in excluded])}" if excluded else ""
                yield Note(f"The peers are from {basis}{less}.")
                if len(rows) > 2:
                    yield Note(f"The statistics leave {named[0].id} out.")
        yield from (row.company for row in rows)
        for row in rows:  # Without their periods, which the table gives, like gaps share a line.
            yield from (replace(gap, period=None, incidental=bool(row.figures)) for gap in row.gaps)
        if columns := [m for m in wanted if any(m in row.figures for row in rows)]:
            yield from _table(rows, rows[has_peers:], columns, when)


def _suited_metrics(
    market: Market,
    companies: Sequence[Company],
    metrics: Sequence[str] | None,
    by_industry: Mapping[Business, list[str]],
) -> list[str]:
    """Those of banks, insurers or REITs, where most of the companies are of that kind."""
    [(business, count)] = Counter(map(market.business, companies)).most_common(1)
    business = business if 2 * count > len(companies) else None
    own = by_industry.get(business) if business else None
    wanted = own or metrics or catalogue.suited_to(business, catalogue.OVERVIEW)
    return list(dict.fromkeys(map(read_metric, wanted)))


def _row(market: Market, company: Company, metrics: Sequence[str], when: Timeframe | int) -> Row:
    statements = market.financials(company).statements
    try:
        timeframe = _calendar_year(market, company, when) if isinstance(when, int) else when
        if timeframe == TRAILING and not _has_quarters(market, company):
            timeframe = LATEST_YEAR
        last = timeframe.last or statements.latest(timeframe.kind)
        end = statements.end(last)
    except Unavailable as error:
        return Row(company, None, {}, [Gap.of(error, company.id)])
    results = market.results(company, metrics, timeframe)
    figures = {found.metric: found for found in results if isinstance(found, Figure)}
    gaps = [found for found in results if isinstance(found, Gap)]
    return Row(market.with_common_name(company), end, figures, gaps)


def _has_quarters(market: Market, company: Company) -> bool:
    """Whether its latest twelve months can be had from quarters. Foreign filers have only years."""
    statements = market.financials(company).statements
    quarter, year = statements.latest_end("ttm"), statements.latest_end("year")
    return bool(quarter and quarter >= (year or quarter))


def _calendar_year(market: Market, company: Company, year: int) -> Timeframe:
    """The twelve months that a company reported which end nearest to December 31."""
    statements, last_day = market.financials(company).statements, date(year, 12, 31)
    quarters = statements.ends("ttm") if _has_quarters(market, company) else {}
    for period, end in (statements.ends("year") | quarters).items():
        if abs((end - last_day).days) <= NEAR_YEAR_END:
            twelve_months = period.twelve_months()
            return Timeframe(twelve_months.kind, twelve_months)
    raise NoData(f"it has reported no twelve months that end near December 31, {year}")


def _table(
    rows: Sequence[Row], compared: Sequence[Row], metrics: Sequence[str], when: Timeframe | int
) -> Iterator[Finding]:
    """The table, with the statistics of the rows that are `compared`."""
    newest = max(row.end for row in rows if row.end)
    stale = [row for row in rows if row.end and (newest - row.end).days > MAX_APART]
    for row in stale:
        how = "left out of" if row in compared else "not comparable with"
        said = f"{row.company.id} is {how} the statistics: its period ended {row.end}."
        yield Note(said, is_answer=row not in compared)
    columns = [
        [row.figures[metric] for row in compared if metric in row.figures and row not in stale]
        for metric in metrics
    ]
    if any(len({figure.unit for figure in column}) > 1 for column in columns):
        yield Note("Amounts in different currencies are not converted, and so have no median.")
    ended = {row.company: f"{row.end:%b %Y}" if row.end else "n/a" for row in rows}
    cells: list[tuple[str | Figure, ...]] = [
        (
            row.company.label,
            *(row.figures.get(metric, "n/a") for metric in metrics),
            ended[row.company],
        )
        for row in rows
    ]
    for name in STATISTICS:
        if any(found := [statistic(name, column, _period_name(when)) for column in columns]):
            cells.append((name, *(figure or "" for figure in found), ""))
    caption, header = _caption(when), ("Company", *map(heading, metrics), "Ended")
    if len(set(ended.values())) == 1:
        caption, header = f"{caption}, ended {newest:%B %Y}", header[:-1]
    if len(cells) > len(rows) > len(compared):
        caption += f". The statistics leave {rows[0].company.id} out"
    yield RecordTable(caption, header, tuple(row[: len(header)] for row in cells))


def _period_name(when: Timeframe | int) -> str:
    if isinstance(when, int):
        return f"CY{when}"
    return str(when) if when.last or when == TRAILING else f"the latest {when.kind}"


def _caption(when: Timeframe | int) -> str:
    if isinstance(when, int):
        return f"The twelve months nearest to calendar {when}"
    if when == TRAILING:
        return "Trailing twelve months"
    return f"Each company's own {when.last or f'latest fiscal {when.kind}'}"
