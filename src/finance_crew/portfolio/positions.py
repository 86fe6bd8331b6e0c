"""Reading a table of positions, in which lots may stand beneath their summary."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from finance_crew.portfolio.broker_tables import Entry, Table, is_near
from finance_crew.portfolio.holdings import LeftOut
from finance_crew.portfolio.securities import Securities, Stock, is_total, left_out, other_asset

SHORT = re.compile(r"(?i)shorts?( (open )?(positions?|stocks?|sales?))?")
CLOSED = re.compile(r"(?i)\b(closed(?!.end)|sold|realized|realised|watch ?list)\b")
#: A heading that only shares still held can have: when they were bought, or what they are worth.
HELD = re.compile(
    r"(?i)purchase|acqui|bought|^(buy|open|entry)|\blot\b|unreali[sz]ed|cost basis"
    r"|(av\w+\.?|unit) cost|(market|mkt|current|last|present) ?(val|price)"
)
#: What may stand in these columns. Anything else, such as "Unvested", may change what is held.
_PLAIN_CELLS = {
    "side": r"long|short|l|s|b|",
    "offset": r"[0.,]*|no?|false",
    "status": r"(open|active|current|h[eo]ld|own|vested|settled|filled|executed|bought|long).*"
    r"|\w{,2}",  # A column "State" may hold places.
}
#: A row's value may be this far from its quantity times its price, as an old price explains.
SLACK = Decimal("1.25")


@dataclass(frozen=True)
class Position:
    """Shares of a stock, negative if short, and the row that says so."""

    entry: Entry
    stock: Stock
    quantity: Decimal | None


def read_positions(table: Table, securities: Securities) -> Iterator[Position | LeftOut]:
    entries, lots = _without_lots(list(table.entries()))
    yield from (left_out(lot, "It is a lot of a position that is counted.") for lot in lots)
    positions = []
    for entry in entries:
        found = _passed_over(entry, securities) or securities.identify(entry, entry_name(entry))
        if isinstance(found, LeftOut):
            yield found
        else:
            positions.append(Position(entry, found, _signed(entry)))
    _check_values([position.entry for position in positions])
    _check_dates(table, positions)
    yield from positions


def entry_name(entry: Entry) -> str:
    """The name beside a symbol. Where the name is all there is, there is none to compare."""
    return "" if entry.name == entry.security else entry.name


def check_cells(entry: Entry) -> None:
    """Refuse a security's row whose cells have slipped, or whose quantity is no number."""
    if any(entry.row.cells[len(entry.table.header.cells) :]):
        raise entry.error(
            "it has more cells than the header. Put quotes around a number or a name that has a "
            "comma in it."
        )
    if entry.quantity is None and (written := entry["quantity"]):
        raise entry.error(f'"{written[:40]}" is not a quantity. Write a number, or nothing.')


def _passed_over(entry: Entry, securities: Securities) -> LeftOut | None:
    if is_total(entry):
        return left_out(entry, "It is a total.")
    asset = other_asset(entry)
    if asset and (entry.quantity or entry.value) and not _is_closed(entry):
        return left_out(entry, f"It is {asset}.", "asset")
    is_bare = entry.quantity is None and (entry["symbol"] or not entry["quantity"])
    if is_bare and (asset or securities.is_label(entry)):
        return left_out(entry, "It is a label or a remark.")
    if entry.quantity == 0 or _is_closed(entry):
        return left_out(entry, "The position is closed.")
    check_cells(entry)
    if not entry.security:
        raise entry.error("it has a quantity and no security. Write the ticker, or delete the row.")
    return None


def _is_closed(entry: Entry) -> bool:
    is_label = len(entry.section) < 30 and entry.section != entry.table.title
    return bool(
        re.search(r"\d", entry["closed"])
        or any(map(CLOSED.fullmatch, [entry["status"], *entry.kinds]))
        or (is_label and CLOSED.search(entry.section))
    )


def _signed(entry: Entry) -> Decimal | None:
    for role, plain in _PLAIN_CELLS.items():
        if not re.fullmatch(plain, entry[role].lower()):
            heading = entry.table.heading(role)
            raise entry.error(
                f'"{entry[role][:40]}" under "{heading}" may change what is held. Write the '
                "shares that you hold, with a minus sign if short, and delete that column."
            )
    is_short = any(SHORT.fullmatch(text) or text == "s" for text in (*entry.kinds, entry.section))
    if entry.quantity is None:
        if is_short:
            raise entry.error("a short position needs its quantity. Write it, or delete the row.")
        return None
    if is_short:
        return -abs(entry.quantity)
    if entry.quantity < 0 and "long" in entry.kinds:
        raise entry.error("it is long, and its quantity is negative. Correct one of the two.")
    if entry.quantity > 0 and entry.value and entry.value < 0:
        raise entry.error(
            "its value is negative, and its quantity is not. If it is short, write a minus sign."
        )
    return entry.quantity


# Lots beneath their summary.


def _without_lots(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The rows that count, and the lots that another row sums up."""
    groups: list[list[Entry]] = []
    for entry in entries:
        if groups and _continues(groups[-1][0], entry):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    kept, lots = [], []
    for group in groups:
        summaries = _summaries(group)
        kept += summaries
        lines = {summary.row.line for summary in summaries}
        lots += [entry for entry in group if entry.row.line not in lines]
    return _without_column_total(kept), lots


def _continues(first: Entry, entry: Entry) -> bool:
    if not (first.quantity and entry.quantity and first.security) or is_total(entry):
        return False
    if _is_unnamed(entry):
        return not is_total(first)
    same = ("account", "currency", "exchange", "type", "closed")
    return entry.security == first.security and all(entry[r] in (first[r], "") for r in same)


def _is_unnamed(entry: Entry) -> bool:
    """A lot may show nothing, its date or its number in place of the symbol."""
    pattern = r"(?i)(tax )?lot ?#?\d*|\d{1,4}([-/.])\w{1,3}\2\d{2,4}( [\d:]+)?|"
    return bool(re.fullmatch(pattern, entry.security))


def _summaries(group: list[Entry]) -> list[Entry]:
    """Of adjacent rows about one security, those to add up."""
    if len(group) == 1:
        return group
    if _is_unnamed(group[-1]) and _is_column_total(group[-1]) and not _agree(group[:1], group[1:]):
        return [*_summaries(group[:-1]), group[-1]]
    for is_lot in (_is_marked_lot, _is_unnamed, _is_dated):
        lots = [entry for entry in group if is_lot(entry)]
        summaries = [entry for entry in group if not is_lot(entry)]
        if lots and summaries:
            if not _agree(summaries, lots):
                raise summaries[0].error(
                    f"{group[0].security} has {_sum(summaries):f} shares here, and "
                    f"{_sum(lots):f} in the lots from line {lots[0].row.line}. Keep either the "
                    "summary or the lots, each with its ticker."
                )
            return summaries
    if len(group) > 2 and not (_is_dated(group[0]) or _is_marked_lot(group[0])):
        for entry, others in ((group[0], group[1:]), (group[-1], group[:-1])):
            if _agree([entry], others):
                raise entry.error(
                    f"this row of {entry.security} equals the {len(others)} beside it, so it may "
                    "be their summary. If so, delete it; if not, add the rows up into one."
                )
    return group


def _is_marked_lot(entry: Entry) -> bool:
    return any(re.fullmatch(r"(?i)(tax )?lot", text) for text in (entry["level"], *entry.kinds))


def _is_dated(entry: Entry) -> bool:
    return bool(re.search(r"\d", entry["date"]))


def _sum(entries: Sequence[Entry]) -> Decimal:
    return sum((entry.quantity or Decimal(0) for entry in entries), Decimal(0))


def _agree(summaries: Sequence[Entry], lots: Sequence[Entry]) -> bool:
    """Each lot may have been rounded to three decimals."""
    return abs(_sum(summaries) - _sum(lots)) <= Decimal("0.0005") * (len(lots) + 1)


def _is_column_total(entry: Entry) -> bool:
    """A spreadsheet's sum of the column, with no label."""
    if entry.security or not entry.quantity or entry.row is not entry.table.rows[-1]:
        return False
    return _agree([entry], [above for above in entry.table.entries() if above.security])


def _without_column_total(entries: list[Entry]) -> list[Entry]:
    return entries[:-1] if entries and _is_column_total(entries[-1]) else entries


# Proving the reading.


def _check_values(entries: Sequence[Entry]) -> None:
    """Where most rows' values are quantity times price, one that is not was misread."""
    by_currency = defaultdict(list)
    for entry in entries:
        if entry.multiplier and entry.value and abs(entry.value) >= 1:
            by_currency[entry["currency"]].append((entry, entry.multiplier))
    for own in by_currency.values():
        if sum(is_near(multiplier, 1) for _, multiplier in own) * 2 < len(own):
            continue  # The price is what was paid, or the value is in another currency.
        for entry, multiplier in own:
            if not 1 / SLACK < multiplier < SLACK:
                raise entry.error(
                    f"{entry['quantity']} times the price of {entry['price']} is not the value "
                    f"of {entry['value']}. Correct the row, or delete the column of values."
                )


def check_accounts(positions: Sequence[Position]) -> None:
    """An account or a section that holds just what the others hold together may sum them up."""
    held: defaultdict[str, defaultdict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for position in positions:
        entry = position.entry
        held[position.stock.ticker][entry["account"] or entry.section].append(entry)

    def sums_up(account: str, accounts: Mapping[str, list[Entry]]) -> bool:
        others = [entry for name, own in accounts.items() if name != account for entry in own]
        return bool(_sum(others)) and _agree(accounts[account], others)

    for accounts in (accounts for accounts in held.values() if len(accounts) > 2):
        for account, entries in accounts.items():
            if all(account in each and sums_up(account, each) for each in held.values()):
                raise entries[0].error(
                    f'"{account[:40]}" holds what the other accounts hold together, so it may be '
                    "their summary. If so, delete its rows; if not, add the rows up into one."
                )


def _check_dates(table: Table, positions: Sequence[Position]) -> None:
    """Dated rows are added up as lots, so they must be neither snapshots nor unread trades."""
    if len({position.entry["as_of"] for position in positions} - {""}) > 1 or (
        _repeats_on_each_date(table, positions) or _repeats_in_each_period(table, positions)
    ):
        raise table.error(
            "the table may list the same holdings on several dates. Keep only the latest, or, if "
            'each row is a purchase, head the dates "Purchase Date".'
        )
    dated = sorted((p for p in positions if _is_dated(p.entry)), key=lambda p: p.stock.ticker)
    for ticker, own in groupby(dated, key=lambda position: position.stock.ticker):
        entries = [position.entry for position in own]
        for column in table.columns("", "kind"):
            words = {entry.row.cell(column) for entry in entries}
            is_known = all(re.fullmatch(r"(?i)cash|margin|long|short|lt|st|", w) for w in words)
            if len(words) > 1 and not is_known and not re.search(r"\d", "".join(words)):
                raise entries[0].error(
                    f'the rows of {ticker} differ in "{table.header.cell(column)}", which may '
                    'tell purchases from sales. Write "Buy" or "Sell" there, or delete the column.'
                )
    if dated and not _are_surely_held(table, dated):
        heading = table.heading("date")
        raise table.error(
            "these may be trades, and nothing tells a purchase from a sale. Write Buy or Sell in "
            f'a column "Action" or, if you still hold every row, rename "{heading}" to '
            '"Purchase Date".'
        )


def _are_surely_held(table: Table, dated: Sequence[Position]) -> bool:
    """Whether dated rows are lots or one day's positions, and not trades that lack their action."""
    actions = table.columns("action")
    headings = [cell for column, cell in enumerate(table.header.cells) if column not in actions]
    if any(map(HELD.search, headings)) or all(_is_marked_lot(p.entry) for p in dated):
        return True
    is_one_day = len({position.entry["date"] for position in dated}) == 1
    is_plain = table.heading("date").lower() == "date"
    holdings = {(position.entry["account"], position.stock.ticker) for position in dated}
    return is_one_day and is_plain and not actions and len(holdings) == len(dated)


def _repeats_in_each_period(table: Table, positions: Sequence[Position]) -> bool:
    """Whether a column such as "Month" is all that tells one holding's rows apart."""
    periods = defaultdict(set)
    for position in positions:
        periods[position.entry["account"], position.stock.ticker].add(position.entry["period"])
    return not table.columns("date") and any(len(own - {""}) > 1 for own in periods.values())


def _repeats_on_each_date(table: Table, positions: Sequence[Position]) -> bool:
    if [table.header.cell(column).lower() for column in table.columns("date")] != ["date"]:
        return False
    days, worth = defaultdict(set), defaultdict(list)
    is_valued = re.search("(?i)market|mkt|current", table.heading("value"))
    for position in positions:
        days[position.entry["date"]].add(position.stock.ticker)
        if is_valued and position.entry.value and position.quantity and abs(position.quantity) >= 1:
            worth[position.stock.ticker].append(abs(position.entry.value / position.quantity))
    held = list(days.values())
    # One day's lots of a stock are all worth the same for each share.
    has_moved = any(not is_near(min(prices), max(prices)) for prices in worth.values())
    return len(held) > 1 and (has_moved or len(set.intersection(*held)) > 1)
