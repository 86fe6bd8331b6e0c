"""Holdings from a broker's export or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from finance_crew.errors import UsageError
from finance_crew.market.names import ticker_key
from finance_crew.market.portfolio import Holding

MAX_BYTES = 2_000_000
MAX_HOLDINGS = 500
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
#: Headings without their spaces and punctuation, the likeliest first.
TICKER_HEADINGS = (
    "ticker symbol tickersymbol stocksymbol tickers symbols symbolcusip instrument code stock"
).split()
QUANTITY_HEADINGS = (
    "quantity qty qtyquantity shares sharesheld sharesowned numberofshares units position".split()
)
#: Rows of an export that are no security.
NOT_HOLDINGS = re.compile(r"(?i)(account |grand |sub)?totals?\b|cash\b|pending|.*\*\*$")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Entry(NamedTuple):
    line: int
    security: str
    quantity: str


@dataclass
class Export:
    holdings: list[Holding] = field(default_factory=list)
    #: Rows that name no ticker, such as totals and options, by line.
    skipped: dict[int, str] = field(default_factory=dict)


def read_export(path: Path) -> Export:
    """Lots of one ticker are added up. A quantity that could be read two ways is refused."""
    rows, delimiter = _table(path)
    export = Export()
    lots: dict[str, list[Entry]] = {}
    for entry in _entries(rows, path):
        ticker = _ticker(entry.security)
        if ticker and not NOT_HOLDINGS.match(entry.security):
            lots.setdefault(ticker, []).append(entry)
        elif entry.security:
            export.skipped[entry.line] = entry.security[:60]
    if not 0 < len(lots) <= MAX_HOLDINGS:
        raise UsageError(f"{path} has {len(lots)} tickers. A portfolio has 1 to {MAX_HOLDINGS}.")
    point = _decimal_point([entry.quantity for own in lots.values() for entry in own], delimiter)
    for ticker, own in lots.items():
        amounts = [_quantity(entry.quantity, point, f"{path}:{entry.line}") for entry in own]
        known = [amount for amount in amounts if amount is not None]
        total = sum(known, Decimal(0)) if len(known) == len(amounts) else None
        export.holdings.append(Holding(ticker, total, path.absolute(), date.today()))
    return export


def _table(path: Path) -> tuple[list[Row], str]:
    """The rows from the first header on, and the delimiter."""
    tables = {delimiter: _rows(path, delimiter) for delimiter in ",;\t|"}
    for delimiter, rows in tables.items():
        for index, row in enumerate(rows):
            if _column(row, TICKER_HEADINGS) is not None:
                return rows[index:], delimiter
    for delimiter, rows in tables.items():
        # With no header, only a bare list is safe to read: a ticker, and perhaps a quantity.
        if rows and all(_ticker(r.cell(0)) and not any(r.cells[2:]) for r in rows):
            return [Row(0, ["ticker", "quantity"]), *rows], delimiter
    raise UsageError(f'{path} has no column of tickers. Head one "Ticker", and another "Quantity".')


def _entries(rows: Sequence[Row], path: Path) -> Iterator[Entry]:
    """An export of several accounts has a header for each, and their columns can differ."""
    header = rows[0]
    for row in rows[1:]:
        if _column(row, TICKER_HEADINGS[:3]) is not None:
            header = row
            continue
        security = row.cell(_column(header, TICKER_HEADINGS))
        if _ticker(security) and any(row.cells[len(header.cells) :]):
            raise UsageError(
                f"{path}:{row.line}: it has more cells than the header. Put quotes around a "
                "number that has a comma in it."
            )
        yield Entry(row.line, security, row.cell(_column(header, QUANTITY_HEADINGS)))


def _rows(path: Path, delimiter: str) -> list[Row]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(
                f"{path} is larger than {MAX_BYTES:,} bytes. Export only the holdings."
            )
        decoded = from_bytes(path.read_bytes(), threshold=1, cp_isolation=ENCODINGS).best()
        if decoded is None or "\0" in (text := str(decoded)):
            raise UsageError(f'{path} is not text. Save it as "CSV UTF-8".')
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Give the path of a CSV file.") from None
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV ({error}). Check its quotation marks.") from None
    return [row for row in rows if any(row.cells)]


def _ticker(cell: str) -> str | None:
    """Also `NYSE:F` and `F US Equity`. Not `TSE:T`, which is some other company than `T`."""
    return ticker_key(re.sub(r"(?i)^(nyse|nasdaq|amex|otc)\w*: ?| US Equity$", "", cell))


def _column(row: Row, names: Sequence[str]) -> int | None:
    headings = [re.sub(r'[\s_/().#"-]', "", cell.lower()) for cell in row.cells]
    return next((headings.index(name) for name in names if name in headings), None)


def _decimal_point(cells: Sequence[str], delimiter: str) -> str | None:
    """What the column's plain cases show: `12,5` and `1.200,5` have a decimal comma."""
    shown = set()
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if len(marks) > 1 and len(set(marks)) == 1:
            shown.add("," if marks[0] == "." else ".")
        elif marks and (len(marks) > 1 or not re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell)):
            shown.add(marks[-1])
    # Spreadsheets separate with commas only where the decimal mark is a point.
    return shown.pop() if len(shown) == 1 else "." if not shown and delimiter == "," else None


def _quantity(cell: str, point: str | None, where: str) -> Decimal | None:
    if cell.lower() in ("", "-", "--", "n/a", "na"):
        return None
    if not point and re.search(r"\d[.,]\d", cell):
        raise UsageError(
            f'{where}: "{cell}" could have a decimal mark or a thousands separator. Write '
            "quantities with no thousands separator and with one kind of decimal mark."
        )
    text = re.sub(r"^\((.*)\)$", r"-\1", cell).replace("\u2212", "-")
    text = re.sub(r"[\s'\u2019]|[.,]", lambda mark: "." if mark[0] == point else "", text)
    if not re.fullmatch(r"[-+]?(\d{1,15}(\.\d{0,15})?|\.\d{1,15})([eE][-+]?0?\d)?", text, re.ASCII):
        raise UsageError(f'{where}: "{cell[:40]}" is not a quantity. Write a number, or nothing.')
    return Decimal(text)
