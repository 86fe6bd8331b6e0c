"""The tables in a broker's file: where each starts, what its columns hold, and its entries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import product

from finance_crew.errors import UsageError
from finance_crew.portfolio.spreadsheets import (
    BLANKS,
    Row,
    Sheet,
    decimal_mark,
    money_readings,
    readings,
)

_SECURITY = "(stock|security|instrument|investment|asset|product|holding|fund|company)"
_COUNT = "(quantity|qty|shares|units)"
#: What a column holds, by its heading in lower case and with only its letters, `%` and `#`.
#: The first pattern that fits decides. Where two columns hold the same, the earlier pattern wins.
HEADINGS = [
    ("symbol", f"{_SECURITY}?(ticker|symbol|tickersymbol|symbolticker|symbolcusip|epic)s?"),
    ("symbol", f"{_SECURITY}code|tickercode|financialinstrument|slice"),
    ("identifier", f"{_SECURITY}id(entifier)?"),
    ("name", f"({_SECURITY}|share)?name|company|companies|issuer"),
    ("description", f"({_SECURITY}|symbol)?description"),
    ("security", f"(your|my)?{_SECURITY}s?|securities|code"),
    ("quantity", f"(current|total|net|open|owned|share)?{_COUNT}+(held|owned|#)?"),
    ("quantity", f"(#|no|nr|num|number|amount|quantity|qty)(of)?{_COUNT}(held|owned)?"),
    ("quantity", "sharecount|position|pos|positionsize"),
    ("offset", f"(short|sold){_COUNT}?|{_COUNT}(short|sold)"),
    ("strike", "strike(price)?|expiry|expiration(date)?"),
    ("coupon", "coupon(rate)?|maturity(date)?"),
    ("country", "country"),
    ("isin", "(symbol)?isin(code)?"),
    ("exchange", "(listing|primary|stock)?(exchange|exch|market)(code|name)?|listing|venue|mic"),
    ("currency", "(price|instrument|trading|local)currency|currencyprice(per)?share"),
    ("currency", "currency(code|primary)?|ccy|curr?"),
    ("price", "(last|current|market|mkt|mark|close|closing|share|unit)?price((per)?share)?"),
    ("price", "last|closing"),
    ("value", "(current|market|mkt|total|position|local)?val(ue)?(marketvalue)?"),
    ("type", f"{_SECURITY}(type|class|category)|sectype|putcall"),
    ("action", "action|(trans|transaction|activity|trade)(type|code)?|buysell|bs|operation"),
    ("side", "(position)?side|direction|longshort|ls"),
    ("kind", "type|category|class|positiontype|ordertype"),
    ("level", "datadiscriminator|levelofdetail|rowtype|level"),
    ("status", "(order|position)?(status|state)"),
    ("account", "(client)?account(number|no|#|id)?"),
    ("account", "account(name|type)|portfolio|broker|owner"),
    ("closed", "date(sold|closed)|(sold|sale|sell|close|closed|closing|exit)(date|on)"),
    ("as_of", "asof(date)?|(report|snapshot|statement|valuation)date"),
    ("period", "(week|month|quarter|year)(end|ended|ending)?|period(end|ended|ending)"),
    ("date", "(trade|transaction|activity|run|purchase|open|buy|acquisition|entry)date(time)?"),
    ("date", "date(acquired|purchased|bought|time)?|acquired|opened|open|time(stamp)?"),
    ("remark", ".*(note|comment|memo|rating|recommend|analyst|term|period|horizon|sector).*"),
    ("other_number", ".*(price|cost|value|gain|loss|change|%|percent|weight|yield|basis|date).*"),
    ("other_number", ".*(dividend|return|target|allocation|fee|commission|cusip|marketcap).*|#|id"),
]
CURRENCIES = frozenset("USD EUR GBP GBX CAD AUD CHF JPY HKD SEK NOK DKK NZD SGD".split())
IDENTIFYING = ("symbol", "security", "name", "description")


@lru_cache(maxsize=4096)
def read_heading(heading: str) -> tuple[int, str]:
    """What a heading says that its column holds, after its rank. The role is "" if unknown."""
    heading = "%" if "%" in heading else heading[:80]
    spellings = (heading, re.sub(r"\(.*\)|\b(in )?[A-Z]{3}$", "", heading))
    whole, bare = (re.sub(r"[^a-z%#]", "", spelling.lower()) for spelling in spellings)
    for rank, (role, pattern) in enumerate(HEADINGS):
        fits = bool(re.fullmatch(pattern, whole))
        if role == "quantity":  # "Position ($)" and "Shares (000)" count something else.
            fits &= not re.search(r"[$€£\d]", heading)
        elif role == "other_number":
            fits &= not re.match(_COUNT, whole)
        else:
            fits |= bool(re.fullmatch(pattern, bare))
        if fits:
            return rank, role
    return len(HEADINGS), ""


@dataclass(frozen=True)
class Entry:
    """One row of a table, by what its cells mean."""

    table: "Table" = field(repr=False, compare=False)
    row: Row
    quantity: Decimal | None
    price: Decimal | None
    value: Decimal | None
    #: The last row above with a single cell, such as "Options" or an account's name.
    section: str

    def __getitem__(self, role: str) -> str:
        return self.table.cell(self.row, role)

    @property
    def security(self) -> str:
        """What the row holds, as the file writes it."""
        return next(filter(None, (self[role] for role in IDENTIFYING)), "")

    @property
    def name(self) -> str:
        return self["name"] or (self["symbol"] and self["security"]) or self["description"]

    @property
    def kinds(self) -> list[str]:
        """The cells that say what kind of asset or position it is, in lower case."""
        columns = self.table.columns("type", "kind", "side")
        return [self.row.cell(column).lower() for column in columns]

    @property
    def multiplier(self) -> Decimal | None:
        """Value over quantity times price: 1 for a stock, and 100 for an option."""
        if not (self.quantity and self.price and self.value):
            return None
        return abs(self.value / (self.quantity * self.price))

    def error(self, message: str) -> UsageError:
        return self.table.sheet.error(self.row.line, message)


@dataclass
class Table:
    sheet: Sheet
    header: Row
    #: The line above the header, or the name of a statement's section.
    title: str = ""
    #: Whether it is one of a statement's sections, whose rows each start with its name.
    is_section: bool = False
    rows: list[Row] = field(default_factory=list)
    #: The rows above a sheet's first header.
    preamble: list[Row] = field(default_factory=list)

    def columns(self, *roles: str) -> list[int]:
        """The columns that hold one of these, the likeliest first."""
        return [column for role in roles for column in self._columns.get(role, [])]

    def heading(self, role: str) -> str:
        return self.cell(self.header, role)

    def error(self, message: str) -> UsageError:
        return self.sheet.error(self.header.line, message)

    def cell(self, row: Row, role: str) -> str:
        cell = row.cell(self._columns[role][0]) if role in self._columns else ""
        return "" if cell.lower() in BLANKS and cell != "NA" else cell  # NA is also a ticker.

    def cells(self, column: int) -> list[str]:
        return [cell for row in self.rows if (cell := row.cell(column)).lower() not in BLANKS]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        width = max(len(row.cells) for row in (self.header, *self.rows))
        for _, role, column in sorted((*self._role_of(column), column) for column in range(width)):
            found.setdefault(role, []).append(column)
        return found

    def _role_of(self, column: int) -> tuple[int, str]:
        """What the heading says, unless the cells show otherwise."""
        heading, cells = self.header.cell(column), self.cells(column)
        rank, role = read_heading(heading)
        if not cells:
            return rank, role
        if role in ("", "quantity") and {cell.lower() for cell in cells} <= {"long", "short"}:
            return rank, "side"
        if role == "identifier" and 2 * sum(map(str.isalpha, cells)) > len(cells):
            return rank, "symbol"  # A CUSIP, an ISIN or a broker's own number has digits.
        if role == "security" and all(map(readings, cells)):
            return rank, ""  # A "Holding" or a "Stock" can be a number of shares.
        # An amount can take two columns under one heading: its currency, and its number.
        if (not heading or role in ("price", "value")) and self._holds_currencies(column):
            return rank, "currency"
        if not heading and column > 0 and self._holds_currencies(column - 1):
            return read_heading(self.header.cell(column - 1))
        return rank, role

    def _holds_currencies(self, column: int) -> bool:
        cells = self.cells(column)
        return not CURRENCIES.isdisjoint(cells) and all(map(str.isalpha, cells))

    def find_quantity(self) -> None:
        """Settle which column is the quantity, where the headings name none or several."""
        named = self.columns("quantity")
        candidates = named or [column for column in self.columns("") if self._is_numeric(column)]
        best = [column for column in named if self._role_of(column) == self._role_of(named[0])]
        if not candidates or len({tuple(self.cells(column)) for column in best}) == 1:
            return
        if proved := [column for column in candidates if self._gives_the_values(column)]:
            self._columns["quantity"] = proved
            return
        headings = " or ".join(
            f'"{self.header.cell(c)}"' if self.header.cell(c) else f"column {c + 1}"
            for c in candidates[:4]
        )
        raise self.error(
            f'{headings} may be the number of shares. Head only that column "Quantity", or '
            "delete what is not."
        )

    def entries(self) -> Iterator[Entry]:
        numeric = self.columns("quantity", "price", "value")
        cells = (cell for column in numeric for cell in self.cells(column))
        mark, section = decimal_mark(cells, self.sheet.delimiter), self.title
        for row in self.rows:
            if self.columns("quantity") and row.is_one_cell:
                section = row.text
            price, value = (
                _under(mark, money_readings(self.cell(row, role))) for role in ("price", "value")
            )
            yield Entry(self, row, self._quantity(row, mark), price, value, section)

    def _quantity(self, row: Row, mark: str | None) -> Decimal | None:
        """None for a cell that is no number: whether that matters depends on the row."""
        found = _shares(self.cell(row, "quantity"))
        if len(set(found.values())) < 2:
            return _under(mark, found)
        proved = [q for own, q in found.items() if self._is_proved(row, q, {own, mark or own})]
        if len(proved) == 1:
            return proved[0]
        if not mark:
            raise self.sheet.error(
                row.line,
                f'"{self.cell(row, "quantity")}" could have a decimal mark or a thousands '
                "separator. Write quantities with no thousands separator and with one kind of "
                "decimal mark.",
            )
        return found[mark]

    def _is_proved(self, row: Row, quantity: Decimal, marks: set[str]) -> bool:
        """Whether this quantity times the row's price is the row's value."""
        prices, values = (
            [n for mark, n in money_readings(self.cell(row, role)).items() if mark in marks and n]
            for role in ("price", "value")
        )
        return any(is_near(abs(quantity * p / v), 1) for p, v in product(prices, values))

    def _gives_the_values(self, column: int) -> bool:
        rows = [row for row in self.rows if readings(row.cell(column))]
        proved = sum(
            any(self._is_proved(row, q, {mark}) for mark, q in readings(row.cell(column)).items())
            for row in rows
        )
        return proved * 2 > len(rows)

    def _is_numeric(self, column: int) -> bool:
        is_row_number = not self.header.cell(column) and column == 0
        return any(map(_shares, self.cells(column))) and not is_row_number


def is_near(number: Decimal | None, target: Decimal | int) -> bool:
    """Within what a rounded price, or one from another minute, explains."""
    return number is not None and abs(number - target) * 50 <= target


def _shares(cell: str) -> dict[str, Decimal]:
    return readings(re.sub(r"(?i) ?(shares?|shs?|units?)$", "", cell))


def _under(mark: str | None, found: dict[str, Decimal]) -> Decimal | None:
    values = set(found.values())
    return values.pop() if len(values) == 1 else found.get(mark or "")


# Finding the tables.


def find_tables(sheet: Sheet) -> list[Table]:
    """Each header that names a column of securities, with the rows up to the next header."""
    if any(row.cell(1) == "Header" for row in sheet.rows):
        return _sections(sheet)
    tables: list[Table] = []
    for index, row in enumerate(sheet.rows):
        if _is_header(row, tables[-1].header if tables else None):
            above = sheet.rows[index - 1]
            is_title = index > 0 and above.is_one_cell
            preamble = [] if tables else sheet.rows[:index]
            tables.append(Table(sheet, row, above.text if is_title else "", preamble=preamble))
        elif tables:
            tables[-1].rows.append(row)
    if not tables and _is_bare_list(sheet):
        has_quantities = any(row.cell(1) for row in sheet.rows)
        header = Row(0, ["Security", "Quantity"] if has_quantities else ["Security"])
        return [Table(sheet, header, rows=sheet.rows)]
    return [table for table in tables if table.rows]


def legibility(sheet: Sheet) -> int:
    """How much of a sheet is understood, by which a text file's delimiter is chosen."""
    headers = [table.header for table in find_tables(sheet)]
    scores = (
        sum(bool(read_heading(cell)[1]) for cell in row.cells) * (3 if row.line else 1)
        for row in headers  # A bare list's header is our own, and proves less.
    )
    return max(scores, default=0)


def _is_header(row: Row, previous: Row | None) -> bool:
    if any(money_readings(cell) for cell in row.cells if len(cell) > 4 or not cell.isdigit()):
        return False  # A year may head a column, but an amount may not.
    roles = {read_heading(cell)[1] for cell in row.cells} - {"", "remark", "other_number"}
    has_numbers = any(cell.isdigit() for cell in row.cells)
    if roles.isdisjoint(IDENTIFYING):
        return False
    if previous is None:
        return len(roles) > 1 or "symbol" in roles or not has_numbers
    # Further down, "Stocks" alone is more likely a section's label or a holding's type.
    had_quantities = any(read_heading(cell)[1] == "quantity" for cell in previous.cells)
    is_plain = "symbol" in roles or "quantity" in roles or len(roles) > (1 if had_quantities else 2)
    return is_plain and (not has_numbers or {"symbol", "quantity"} <= roles)


def _is_bare_list(sheet: Sheet) -> bool:
    """With no header, only a list is safe to read: a security, and perhaps a quantity."""
    return bool(sheet.rows) and all(
        re.fullmatch(r"[^,;|]{1,40}", row.cell(0))
        and not re.search(r" [-\d.]+$", row.cell(0))
        and not any(row.cells[2:])
        for row in sheet.rows
    )


def _sections(sheet: Sheet) -> list[Table]:
    """Interactive Brokers starts each row with its section, and "Header", "Data" or "Total"."""
    tables: list[Table] = []
    for row in sheet.rows:
        rest = Row(row.line, row.cells[2:])
        if row.cell(1) == "Header":
            tables.append(Table(sheet, rest, row.cell(0), is_section=True))
        elif tables and row.cell(1) == "Data" and row.cell(0) == tables[-1].title:
            tables[-1].rows.append(rest)
    return [table for table in tables if table.rows and table.columns("symbol")]
