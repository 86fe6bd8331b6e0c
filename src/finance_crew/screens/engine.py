"""Testing one condition on every candidate company."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from finance_crew.errors import NoData
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.formula import Call, Name, Node, Number, parse
from finance_crew.finance.periods import Timeframe
from finance_crew.market.directory import Company
from finance_crew.market.market import Market
from finance_crew.market.sectors import read_sectors, sector_of

#: Each of FMP's candidates costs several calls of the daily quota.
MAX_FMP_CANDIDATES = 25
PUSHED_DOWN = {"market_cap": "marketCap", "price": "price"}


@dataclass
class Screening:
    condition: str
    matches: dict[Company, Sequence[Figure]] = field(default_factory=dict)
    screened: int = 0
    gaps: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def screen(market: Market, where: str, sector: str | None = None) -> Screening:
    """A company that lacks a metric is a gap. It neither passes nor fails."""
    result = Screening(read_metric(where))
    sectors = read_sectors(sector) if sector else []
    try:
        candidates = _from_fmp(market, sectors, result)
    except NoData:
        candidates = _stored(market, sectors, result)
    for company in candidates:
        [outcome] = market.results(company, [result.condition], Timeframe())
        result.screened += 1
        if isinstance(outcome, Gap):
            result.gaps.append(
                Gap(company.id, None, outcome.period, outcome.reason, outcome.kind, True)
            )
        elif outcome.value:
            result.matches[company] = outcome.inputs
    return result


def _from_fmp(market: Market, sectors: Sequence[str], result: Screening) -> list[Company]:
    if not market.fmp or market.as_of:
        raise NoData("FMP's screener cannot be used")
    filters = {"isEtf": "false", "isFund": "false", "isActivelyTrading": "true", "limit": "1000"}
    filters |= _bounds(parse(result.condition))
    queries = [filters | {"sector": sector} for sector in sectors] or [filters]
    rows = [row for query in queries for row in market.fmp.rows("company-screener", **query)]
    rows = [row for row in rows if not (row.fields.get("isFund") or row.fields.get("isEtf"))]
    rows.sort(key=lambda row: row.number("marketCap") or 0, reverse=True)
    if (left := len(rows) - MAX_FMP_CANDIDATES) > 0:
        reason = f"only the largest {MAX_FMP_CANDIDATES} candidates were tested, and {left} remain"
        result.gaps.append(Gap(None, None, None, reason))
    return [
        market.companies.by_ticker(symbol) or Company(symbol, row.text("companyName") or symbol)
        for row in rows[:MAX_FMP_CANDIDATES]
        if (symbol := row.text("symbol"))
    ]


def _bounds(condition: Node) -> dict[str, str]:
    """The parts of a condition that FMP's screener can apply itself."""
    match condition:
        case Call("and", (left, right)):
            return _bounds(left) | _bounds(right)
        case Call("<" | "<=" | ">" | ">=" as sign, (Name(name), Number(value))) if (
            name in PUSHED_DOWN
        ):
            return {PUSHED_DOWN[name] + ("LowerThan" if "<" in sign else "MoreThan"): f"{value:f}"}
    return {}


def _stored(market: Market, sectors: Sequence[str], result: Screening) -> list[Company]:
    if not (stored := market.companies.directory.with_facts()):
        raise NoData("there are no stored companies to screen. Run `finance-crew data import PATH`")
    if "market_cap" in result.condition and (not market.fmp or market.as_of):
        result.condition = re.sub(r"\bmarket_cap\b", "public_float", result.condition)
        result.notes.append("With no prices at hand, public float stands in for market cap.")
    return [company for company in stored if not sectors or sector_of(company.sic) in sectors]
