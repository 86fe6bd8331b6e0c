"""A tool for insiders' trades, with those on the open market apart from all others."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby

from pydantic import BaseModel

from finance_crew.evidence import Note, RecordTable
from finance_crew.finance.figures import Figure
from finance_crew.market.company_index import Company
from finance_crew.market.insiders import (
    InsiderTrades,
    Trade,
    TradeKind,
    average_price,
    total_shares,
    total_value,
)
from finance_crew.tools.tool import CompaniesArguments, Finding, ResearchTool

#: What each kind of trade does with shares.
OPEN_MARKET: dict[TradeKind, str] = {"purchase": "bought", "sale": "sold"}
OTHERS: dict[TradeKind, str] = {
    "grant": "granted",
    "exercise": "exercised or vested",
    "tax withholding": "withheld for tax",
    "gift": "given away",
    "other": "otherwise moved",
}
HEADER = ("Insider", "Role", "Trade", "Dates", "10b5-1 plan", "Shares", "Average price", "Value")
CAVEAT = (
    "Insiders' shares are as reported, and not adjusted for splits. Form 4 does not tell a private "
    "purchase or sale from one on the open market, and grants include options and stock units."
)
Row = tuple[str | Figure, ...]


class InsiderArguments(CompaniesArguments):
    since: date | None = None


class Insiders(ResearchTool):
    name: str = "insider_trades"
    description: str = "Insiders' purchases, sales and grants, by default in the last year."
    args_schema: type[BaseModel] = InsiderArguments

    def find(self, companies: list[str], since: date | None) -> Iterable[Finding]:
        market = self.tool_context.market

        def trades(company: Company) -> Iterator[Finding]:
            found = market.insider_trades(company, since)
            return trade_findings(market.with_common_name(company), found)

        return self.tool_context.for_each(companies, self.name, trades)


def trade_findings(company: Company, found: InsiderTrades) -> Iterator[Finding]:
    """A table of purchases and sales and one of all else, or the news that there were none."""
    days = f"from {found.since} to" if found.since != found.until else "on"
    name, when = company.common_name, f"filed {days} {found.until}"
    traded = [trade for trade in found.trades if trade.is_open_market]
    others = [trade for trade in found.trades if not trade.is_open_market]
    if found.trades or not found.gaps:
        bought, sold = (_people(traded, kind) for kind in OPEN_MARKET)
        forms = "the Forms 4 that could be read" if found.gaps else f"the Forms 4 {when}"
        lead = f"{name}: in {forms}, {bought} bought on the open market and {sold} sold."
        yield Note(lead, is_answer=True)
    if traded:
        rows = [row for kind in OPEN_MARKET for row in _open_market_rows(traded, kind)]
        caption = f"{name}: insiders' open-market trades, {when}"
        yield RecordTable(caption, HEADER, tuple(rows), labels=5)
    if others:
        yield _others_table(f"{name}: insiders' other transactions, {when}", others)
    if found.trades:
        yield Note(CAVEAT)
    yield from found.gaps


def _people(trades: Sequence[Trade], kind: TradeKind) -> str:
    count = len({trade.insider for trade in trades if trade.kind == kind})
    return f"{count or 'no'} insider{'s' * (count > 1)}"


def _open_market_rows(trades: Sequence[Trade], kind: TradeKind) -> list[Row]:
    """A row for each insider, the largest first, and one for all of them."""
    alike = [trade for trade in trades if trade.kind == kind]
    insiders = sorted(_by_insider(alike), key=_worth, reverse=True)
    rows = [(own[0].insider, own[0].role, *_traded(own)) for own in insiders]
    return rows + ([("All insiders", "", *_traded(alike))] if len(rows) > 1 else [])


def _traded(trades: Sequence[Trade]) -> Row:
    kind, days = trades[0].kind, [trade.day for trade in trades]
    shares = total_shares(trades, _label(trades, f"shares {OPEN_MARKET[kind]}"))
    value = total_value(trades, _label(trades, f"value of shares {OPEN_MARKET[kind]}"))
    planned = {trade.is_planned for trade in trades}
    return (
        kind.capitalize() + " (amended)" * any(trade.is_amended for trade in trades),
        " to ".join(map(str, sorted({min(days), max(days)}))),
        "In part" if len(planned) > 1 else "Yes" if True in planned else "Not stated",
        shares,
        average_price(value, shares, _label(trades, "average price")) if value else "n/a",
        value or "n/a",
    )


def _label(trades: Sequence[Trade], what: str) -> str:
    """With the insider's name in it, the checker strikes a sentence that names another."""
    names = {trade.insider for trade in trades}
    return f"{names.pop() if len(names) == 1 else 'All insiders'}: {what}"


def _others_table(caption: str, trades: Sequence[Trade]) -> RecordTable:
    kinds = [kind for kind in OTHERS if any(trade.kind == kind for trade in trades)]

    def cell(own: Sequence[Trade], kind: TradeKind) -> Figure | str:
        alike = [trade for trade in own if trade.kind == kind]
        return total_shares(alike, _label(own, f"shares {OTHERS[kind]}")) if alike else ""

    rows = tuple(
        (own[0].insider, own[0].role, *(cell(own, kind) for kind in kinds))
        for own in _by_insider(trades)
    )
    header = ("Insider", "Role", *(OTHERS[kind].capitalize() for kind in kinds))
    return RecordTable(caption, header, rows, labels=2)


def _by_insider(trades: Sequence[Trade]) -> list[list[Trade]]:
    ordered = sorted(trades, key=lambda trade: trade.insider)
    return [list(own) for _, own in groupby(ordered, lambda trade: trade.insider)]


def _worth(trades: Sequence[Trade]) -> float:
    return sum(float(t.shares.value * t.price.value) for t in trades if t.price)
