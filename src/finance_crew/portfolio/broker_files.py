"""Holdings from a broker's export or a spreadsheet: the true positions, or a refusal."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import combinations
from pathlib import Path
from typing import Literal

from finance_crew.errors import UsageError, unknown
from finance_crew.market.companies import Companies
from finance_crew.portfolio.broker_tables import Table, find_tables, legibility
from finance_crew.portfolio.holdings import Holding, LeftOut
from finance_crew.portfolio.listings import SOURCES_NEEDED
from finance_crew.portfolio.positions import CLOSED, Position, check_accounts, read_positions
from finance_crew.portfolio.securities import Securities, left_out
from finance_crew.portfolio.spreadsheets import read_sheets
from finance_crew.portfolio.trades import action_column, is_history, read_trades

MAX_HOLDINGS = 500
MAX_TABLES = 200
FROM_HISTORY = (
    "These are the net of the file's trades. They are your positions only if it goes back to the "
    "account's opening and has every split and transfer."
)
DATED = re.compile(r"(?i)\d+[-/.]\d+[-/.]\d+|^[a-z]+ 20\d\d$")

#: The number of shares by ticker, where it is known.
Shares = dict[str, Decimal | None]


@dataclass
class Export:
    holdings: list[Holding] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    #: Whether the holdings are the net of a history of trades.
    from_history: bool = False

    def warnings(self) -> list[str]:
        """What whoever imports it must know, besides the rows that were left out."""
        unnamed = [
            f"{held.ticker} ({held.description!r})" if held.description else held.ticker
            for held in self.holdings
            if not held.name
        ]
        lacking = f"No company was found for {', '.join(unnamed)}. {SOURCES_NEEDED}"
        return [lacking] * bool(unnamed) + [FROM_HISTORY] * self.from_history

    def keep_positions(self, rows: Iterable[Position | LeftOut]) -> list[Position]:
        """Return the positions, and note the other rows as left out."""
        found = list(rows)
        self.left_out += [row for row in found if isinstance(row, LeftOut)]
        return [row for row in found if isinstance(row, Position)]

    def leave_out(self, table: Table, reason: str) -> None:
        line, last = table.header.line, table.rows[-1].line
        text = (table.title or table.header.text)[:60]
        reason = f"The table, which ends on line {last}, {reason}."
        self.left_out.append(LeftOut(table.sheet.where(line), line, text, reason))


def read_export(
    path: Path, companies: Companies, sheet: str | None = None, sent: bytes | None = None
) -> Export:
    """Raises `UsageError`, with the line and the fix, for whatever could be read two ways.

    A file that was `sent` is not opened, and `path` only names it.
    """
    export, tables = Export(), _tables(path, sheet, sent)
    securities = Securities(companies, _exchanges(tables))
    chosen = _choose(tables, export)
    for table in chosen:
        export.left_out += [
            LeftOut(table.sheet.where(row.line), row.line, row.text[:60], "It is above the header.")
            for row in table.preamble
        ]
    if export.from_history:
        positions = export.keep_positions(read_trades(chosen, securities))
    else:
        by_table = [export.keep_positions(read_positions(table, securities)) for table in chosen]
        positions = _without_repeats(list(filter(None, by_table)), export)
        check_accounts(positions)
    _add_up(positions, path, export)
    export.left_out.sort(key=lambda row: row.line)
    if not 0 < len(export.holdings) <= MAX_HOLDINGS:
        telling = sorted(export.left_out, key=lambda row: row.kind != "stock")[:5]
        rows = "".join(f"\n{row}" for row in telling if not export.holdings)
        raise UsageError(
            f"{path} has {len(export.holdings)} tickers. A portfolio has 1 to {MAX_HOLDINGS}.{rows}"
        )
    return export


def _tables(path: Path, name: str | None, sent: bytes | None) -> list[Table]:
    sheets = read_sheets(path, legibility, sent)
    if name is not None:
        names = [sheet.name.lower() for sheet in sheets if sheet.name]
        if name.lower() not in names:
            raise UsageError(f"{path}: {unknown('sheet', name, names)}")
        sheets = [sheets[names.index(name.lower())]]
    tables = [table for sheet in sheets for table in find_tables(sheet)]
    if not tables:
        raise UsageError(
            f"{path} has no column of tickers with rows in it, so 0 tickers were read. Head one "
            '"Ticker", and another "Quantity".'
        )
    if len(tables) > MAX_TABLES:
        raise UsageError(f"{path} has more than {MAX_TABLES} tables. Export only the holdings.")
    return tables


def _exchanges(tables: Sequence[Table]) -> dict[str, str]:
    """A statement lists each symbol's exchange in a section of its own."""
    listed: defaultdict[str, set[str]] = defaultdict(set)
    for table in tables:
        if table.is_section and not table.columns("quantity"):
            for row in table.rows:
                listed[table.cell(row, "symbol")] |= {table.cell(row, "exchange")} - {""}
    return {symbol: names.pop() for symbol, names in listed.items() if len(names) == 1}


def _choose(tables: Sequence[Table], export: Export) -> list[Table]:
    """The tables that say most directly what is held: positions, else trades, else a list."""
    by_kind: defaultdict[str, list[Table]] = defaultdict(list)
    for table in tables:
        by_kind[_kind(table)].append(table)
    best = next((kind for kind in ("positions", "trades", "list") if kind in by_kind), "")
    export.from_history = best == "trades"
    if export.from_history and by_kind["trades"][0].is_section:
        raise by_kind["trades"][0].error(
            'a statement\'s trades cover only its period. Export it with "Open Positions".'
        )
    for kind, others in by_kind.items():
        for table in others if kind != best else []:
            is_counted = kind == "trades" and best == "positions"
            export.leave_out(
                table, "has trades that the positions include" if is_counted else "has no positions"
            )
    chosen = by_kind.get(best, [])
    if len(sheets := list(dict.fromkeys(table.sheet.name for table in chosen))) > 1:
        raise UsageError(
            f"{chosen[0].sheet.path} has holdings on several sheets: {', '.join(sheets)}. Name "
            "one with --sheet, or copy them all onto one."
        )
    return chosen


def _kind(table: Table) -> Literal["positions", "trades", "list", "other"]:
    if table.is_section and not re.search(r"(?i)positions$|^trades$|^post$", table.title):
        return "other"
    # An account's title can be long, and say anything.
    titles = [title for title in (table.title, table.sheet.name) if len(title) < 40]
    if any(map(CLOSED.search, titles)):
        return "list" if re.search("(?i)watch", "".join(titles)) else "other"
    if table.columns("date") and action_column(table) is not None:
        return "trades"
    table.find_quantity()
    if not table.columns("quantity"):
        return "list"
    if is_history(table):
        return "trades"
    return "other" if re.match(r"(?i)dividends|income|orders", "".join(titles)) else "positions"


def _without_repeats(tables: list[list[Position]], export: Export) -> list[Position]:
    """Tables alike are accounts, and add up. One of another shape may be the same shares again."""
    repeats = []
    for first, second in combinations(tables, 2):
        summary, detail = sorted((first, second), key=lambda own: bool(own[-1].entry["date"]))
        one, other = summary[0].entry.table, detail[0].entry.table
        accounts = [{position.entry["account"] for position in own} for own in (first, second)]
        if accounts[0].isdisjoint(accounts[1]) and "" not in set.union(*accounts):
            continue
        held, again = _totals(summary), _totals(detail)
        has_lots = bool(other.columns("date")) and not one.columns("date")
        if has_lots and again.items() <= held.items():
            repeats.append(detail)
            export.leave_out(other, "has the lots of positions that are counted")
        elif shared := _maybe_repeated(one, held, other, again):
            raise other.error(
                f"this table may repeat the {shared[0]} of the table on line {one.header.line}. "
                'Delete one of them, or give both an "Account" column.'
            )
    return [p for own in tables if not any(own is repeat for repeat in repeats) for p in own]


def _maybe_repeated(one: Table, held: Shares, other: Table, again: Shares) -> list[str]:
    """The tickers of two tables that may be the same shares, and not those of two accounts."""
    shared = [ticker for ticker in again if ticker in held]
    are_snapshots = len({tuple(DATED.findall(table.title)) for table in (one, other)} - {()}) > 1
    if are_snapshots or bool(one.columns("date")) != bool(other.columns("date")):
        return shared
    if one.header.text == other.header.text:
        return shared if held == again and one.title == other.title else []
    return [ticker for ticker in shared if held[ticker] == again[ticker] is not None]


def _totals(positions: Iterable[Position]) -> Shares:
    """Each ticker's shares, which are unknown if those of one of its rows are."""
    totals: Shares = {}
    for position in positions:
        before, more = totals.get(position.stock.ticker, Decimal(0)), position.quantity
        totals[position.stock.ticker] = None if before is None or more is None else before + more
    return totals


def _add_up(positions: Sequence[Position], path: Path, export: Export) -> None:
    last = {position.stock.ticker: position for position in positions}
    counted = {position.stock.ticker for position in positions if position.quantity is not None}
    for position in positions:
        if position.quantity is None and position.stock.ticker in counted:
            raise position.entry.error(
                f"this row of {position.stock.ticker} has no quantity, though another has. Write "
                "it, or delete the row."
            )
    for ticker, quantity in _totals(positions).items():
        entry, stock = last[ticker].entry, last[ticker].stock
        if quantity == 0:
            export.left_out.append(left_out(entry, "Its rows add up to no shares."))
            continue
        name = stock.company.name if stock.company else None
        export.holdings.append(
            Holding(ticker, quantity, path.absolute(), date.today(), name, stock.description)
        )
