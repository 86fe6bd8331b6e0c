"""Reading a history of transactions, which gives positions only if every action is understood."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import accumulate

from finance_crew.portfolio.broker_tables import Entry, Table
from finance_crew.portfolio.holdings import LeftOut
from finance_crew.portfolio.positions import Position, check_cells, entry_name
from finance_crew.portfolio.securities import Securities, Stock, is_total, left_out, other_asset

#: What an action does to the shares held, by how it starts. The first that fits decides.
ACTIONS = [
    ("unknown", r".*\b(cancel|correct|revers|to open|to close|stock div)"),
    ("short", r"(sell|sold) short|short (sale|sell)|short$"),
    ("reinvest", r"(div(idend)? )?reinvest|drip$"),
    ("buy", r"(buy|bought|purchased?)\b|(b|bot|cover)$|transfer in|stock split open"),
    ("sell", r"(sell|sold|sale)\b|(s|sld)$|transfer out|stock split close"),
    ("unknown", r".*\b(spl|spr\b|merg|spin|conver|name change|symbol change|transfer)"),
    ("cash", r"((cash|qualified|ordinary|special) )?(c?div|interest|fee|tax|withholding)"),
]
TRADE = re.compile(r"buy|sell|bought|sold|bot|sld|purchase|sale")
NOT_EXECUTED = re.compile(r"(?i)cancel+ed|rejected|failed|expired|pending|queued")
EXECUTED = re.compile(r"(?i)filled|executed|completed?|settled|done|")
USE_POSITIONS = "Export your positions instead of your history"


def is_history(table: Table) -> bool:
    """Whether the rows are transactions: they name an action, or are dated and go both ways."""
    if action_column(table) is not None:
        return True
    if not table.columns("date") or not table.columns("quantity"):
        return False
    signs = defaultdict(set)
    for entry in table.entries():
        if entry.quantity and entry.security and not other_asset(entry):
            if not entry["date"] and not is_total(entry):
                return False  # A trade has a date, and a summary of lots has none.
            signs[entry.security].add(entry.quantity > 0)
    dates = table.heading("date")
    has_sales = any(False in own for own in signs.values()) and not table.columns("side")
    return bool(
        any(len(own) > 1 for own in signs.values())
        or re.match("(?i)trades|transactions", table.title)
        or (has_sales and re.match("(?i)trade|trans|activity|date$", dates))
    )


def action_column(table: Table) -> int | None:
    """By its words where they are plain, since "Type" and "Side" head other things too."""
    is_dated = bool(table.columns("date"))
    for column in table.columns("action", "side", "kind", "", *["description"] * is_dated):
        cells = {_words(cell) for cell in table.cells(column)}
        # Other columns may hold a remark that starts with a verb, or "Sold" beside "Held".
        is_named = column not in table.columns("")
        verbs = [cell.partition(" ")[0] if is_named else cell for cell in cells]
        if any(map(TRADE.fullmatch, verbs)) or cells == {"b", "s"}:
            return column
    return next((column for column in table.columns("action") if table.cells(column)), None)


def read_trades(tables: Sequence[Table], securities: Securities) -> Iterator[Position | LeftOut]:
    """Each trade as a change of position, once the history has been found whole."""
    trades: defaultdict[str, list[Position]] = defaultdict(list)
    payments: list[tuple[Entry, Stock]] = []
    shorted = set()
    for table in tables:
        table.find_quantity()
        column = action_column(table)
        for entry in table.entries():
            # "Buy / Sell" is empty for a dividend, which "Type" names.
            written = entry.row.cell(column) or entry["action"] or entry["kind"]
            action = _action(written) if column is not None else "signed"
            found = _passed_over(entry) or securities.identify(entry, _name(entry))
            if isinstance(found, LeftOut):
                yield found
            elif (change := _change(entry, action, written)) is None:
                payments += [(entry, found)] if written else []
                yield left_out(entry, "It moves no shares.")
            else:
                trades[found.ticker].append(Position(entry, found, change))
                shorted |= {found.ticker} if action == "short" else set()
    for entry, stock in payments:
        _check_payment(entry, stock, trades.get(stock.ticker, []))
    for ticker, own in trades.items():
        if ticker not in shorted:
            _check_sales(own)
        yield from own


def _words(action: str) -> str:
    words = " ".join(re.findall("[a-z]+", action[:120].lower()))
    return re.sub(r"^((you|market|limit|stop) )+", "", words)


def _action(written: str) -> str:
    words = _words(written)
    return next((action for action, start in ACTIONS if re.match(start, words)), "other")


def _name(entry: Entry) -> str:
    """A transaction's description is often of the transaction, so it is not taken for a name."""
    return "" if entry.name == entry["description"] else entry_name(entry)


def _passed_over(entry: Entry) -> LeftOut | None:
    is_unnamed = not (entry["symbol"] if entry.table.columns("symbol") else entry.security)
    if is_total(entry) or (not entry.quantity and (is_unnamed or entry.row.text == entry.security)):
        return left_out(entry, "It moves no shares.")
    if asset := other_asset(entry):
        return left_out(entry, f"It is {asset}.")
    if NOT_EXECUTED.fullmatch(entry["status"]):
        return left_out(entry, "The order was not executed.")
    if not EXECUTED.fullmatch(entry["status"]):
        raise entry.error(f'the status "{entry["status"][:40]}" is not known. {USE_POSITIONS}.')
    if entry["level"].lower() not in ("", "order", "trade", "execution"):
        return left_out(entry, "It is a detail of a trade that is counted.")
    check_cells(entry)
    return None


def _change(entry: Entry, action: str, written: str) -> Decimal | None:
    """The shares that a row adds, or None if it is about money alone."""
    quantity = entry.quantity
    if action == "cash" or (not quantity and action in ("other", "reinvest", "signed")):
        return None
    if quantity and action in ("sell", "short"):
        return -abs(quantity)
    if quantity and (action == "signed" or (action in ("buy", "reinvest") and quantity > 0)):
        return quantity
    raise entry.error(
        f'what "{written[:40]}" does to the shares of {entry.security} cannot be told. '
        f'{USE_POSITIONS}, or write the row as a "Buy" or a "Sell" of a number of shares.'
    )


def _check_payment(entry: Entry, stock: Stock, trades: Sequence[Position]) -> None:
    bought = sum(abs(trade.quantity or Decimal(0)) for trade in trades)
    if not trades or abs(entry.quantity or Decimal(0)) > bought + Decimal("0.01"):
        raise entry.error(
            f"this pays on shares of {stock.ticker} that are never bought, so the history is not "
            "whole. "
            f"{USE_POSITIONS}, or export it from the day that the account was opened."
        )
    prices = [trade.entry.price for trade in trades if trade.entry.price]
    # A dividend's quantity is the shares that earned it, unless its price is a share's.
    if entry.quantity and entry.price and prices and entry.price * 2 > min(prices):
        raise entry.error(
            f"this payment has a share's price, so it may have been paid in shares. "
            f'{USE_POSITIONS}, or write the row as a "Buy".'
        )


def _check_sales(trades: Sequence[Position]) -> None:
    """Selling more than was bought until then shows that earlier trades are missing."""
    orders = [_in_order(trades, day_first) for day_first in (False, True)]
    purchases_first = sorted(trades, key=lambda trade: -(trade.quantity or 0))
    oversold = [_oversold(order) for order in list(filter(None, orders)) or [purchases_first]]
    if all(oversold) and (sale := oversold[0]):
        raise sale.entry.error(
            f"more {sale.stock.ticker} is sold than was bought, so the history is not whole. "
            f'{USE_POSITIONS}, or write "Sell short" if that is what it was.'
        )


def _oversold(trades: Sequence[Position]) -> Position | None:
    held = accumulate(trade.quantity or Decimal(0) for trade in trades)
    return next((trade for trade, shares in zip(trades, held, strict=True) if shares < 0), None)


def _in_order(trades: Sequence[Position], day_first: bool) -> list[Position] | None:
    """By date, with each day's purchases first. None if the dates do not read this way."""
    with suppress(ValueError):
        return sorted(trades, key=lambda t: (_day(t.entry["date"], day_first), -(t.quantity or 0)))
    return None


def _day(text: str, day_first: bool) -> date:
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", re.split("[ T,;]", text)[0])
    first, second, third = map(int, re.findall(r"\d{1,4}", day))
    if first > 31:
        return date(first, second, third)
    return date(third, second, first) if day_first else date(third, first, second)
