"""A CSV file or an Excel workbook as rows of text, and the numbers in its cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from finance_crew.documents.formats import decode
from finance_crew.documents.office import ZIP
from finance_crew.errors import Unreadable, UsageError

MAX_BYTES = 2_000_000
MAX_UNZIPPED_BYTES = 20_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 200
MAX_CELL = 500
DELIMITERS = ",;\t|"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def is_one_cell(self) -> bool:
        """Whether only one cell is filled, as in a title or a section's label."""
        return sum(map(bool, self.cells)) == 1

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty. A CSV file is one sheet with no name."""

    path: Path
    name: str
    rows: list[Row]
    delimiter: str | None = None

    def where(self, line: int) -> str:
        return f"{self.path}[{self.name}]:{line}" if self.name else f"{self.path}:{line}"

    def error(self, line: int, message: str) -> UsageError:
        return UsageError(f"{self.where(line)}: {message}")


def read_sheets(
    path: Path, score: Callable[[Sheet], int], sent: bytes | None = None
) -> list[Sheet]:
    """A workbook's visible sheets, or a text file split by the delimiter that scores highest."""
    try:
        with path.open("rb") if sent is None else io.BytesIO(sent) as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"{path}: {error.strerror}. Give the path of a CSV or .xlsx file."
        ) from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES:,} bytes. Export only the holdings.")
    if content.startswith(ZIP):
        return _workbook(path, content)
    try:
        text = decode(content)
    except Unreadable:
        raise UsageError(f'{path} is not text. Save it as "CSV UTF-8" or as .xlsx.') from None
    return [max((_delimited(path, text, delimiter) for delimiter in DELIMITERS), key=score)]


def _delimited(path: Path, text: str, delimiter: str) -> Sheet:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line, unbalanced = [], 1, text.count('"') % 2
    try:
        for cells in reader:
            if unbalanced and any("\n" in cell for cell in cells):
                raise csv.Error("a quotation is never closed")
            rows.append(Row(line, [_text(cell) for cell in cells[:MAX_COLUMNS]]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{path}:{line}: not valid CSV ({error}). Check its quotation marks."
        ) from None
    return Sheet(path, "", _filled(path, rows), delimiter)


def _workbook(path: Path, content: bytes) -> list[Sheet]:
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > MAX_UNZIPPED_BYTES:
            raise UsageError(
                f"{path} unpacks to more than {MAX_UNZIPPED_BYTES:,} bytes. Save the holdings "
                "in a file of their own."
            )
        results, formulas = (_cells(path, content, results) for results in (True, False))
    except UsageError:
        raise
    except Exception:  # openpyxl passes on whatever a damaged part makes zipfile or lxml raise.
        raise UsageError(
            f'{path} cannot be read as an Excel workbook. Save it as .xlsx or as "CSV UTF-8".'
        ) from None
    sheets = []
    for name, rows in results.items():
        # A formula with no stored result is kept, so that it is not taken for an empty cell.
        merged = (
            Row(line, [_text(b if a is None else a) for a, b in zip(*pair, strict=True)])
            for line, pair in enumerate(zip(rows, formulas[name], strict=True), start=1)
        )
        sheets.append(Sheet(path, name, _filled(path, merged)))
    return sheets


def _cells(path: Path, content: bytes, results: bool) -> dict[str, list[tuple[object, ...]]]:
    from openpyxl import load_workbook

    sheets: dict[str, list[tuple[object, ...]]] = {}
    with warnings.catch_warnings(action="ignore"):  # About styles, which are of no use here.
        for sheet in load_workbook(io.BytesIO(content), True, data_only=results).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Exports often misstate them.
                rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1)
                sheets[sheet.title] = [tuple(row[:MAX_COLUMNS]) for row in rows]
                if len(sheets[sheet.title]) > MAX_ROWS:
                    raise _too_long(path)
    return sheets


def _text(value: object) -> str:
    if isinstance(value, float):
        # Excel keeps 15 digits. A fourth decimal keeps 1.234 from looking like a thousand.
        return re.sub(r"\.\d{3}$", r"\g<0>0", f"{value:.15g}")
    return "" if value is None else " ".join(str(value).split())[:MAX_CELL]


def _filled(path: Path, rows: Iterable[Row]) -> list[Row]:
    filled = [row for row in rows if any(row.cells)]
    if len(filled) > MAX_ROWS:
        raise _too_long(path)
    return filled


def _too_long(path: Path) -> UsageError:
    return UsageError(f"{path} has more than {MAX_ROWS:,} rows. Export only the holdings.")


# Numbers, with either decimal mark.

BLANKS = ("", "-", "--", "\u2013", "\u2014", "n/a", "na")
_GROUPED = r"(\d{1,15}|[1-9]\d{0,2}(,\d{2,3}){0,4},\d{3}|[1-9]\d{0,2}( \d{3}){1,4})"
_NUMBER = re.compile(rf"[-+]?({_GROUPED}(\.\d{{0,20}})?|\.\d{{1,20}})([eE][-+]?0?\d)?", re.ASCII)


def readings(cell: str) -> dict[str, Decimal]:
    """The cell's value under each decimal mark that fits it: `1,200` has two, `lots` none."""
    text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", cell.replace("\u2212", "-"))
    text = re.sub(r"(?<=\d)['\u2019](?=\d)", " ", text).removeprefix("'")
    spellings = {".": text, ",": text.translate(str.maketrans(",.", ".,"))}
    return {
        mark: Decimal(re.sub("[, ]", "", spelling))
        for mark, spelling in spellings.items()
        if _NUMBER.fullmatch(spelling)
    }


def money_readings(cell: str) -> dict[str, Decimal]:
    """The same for an amount that may carry its currency: `-$1,200.50`, `EUR 7,5`."""
    return readings(re.sub(r" ?([A-Z]{0,2}[$€£¥₹]|\b[A-Z]{3}\b) ?", "", cell))


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str | None:
    """What the plain cases show: `12,5` and `1.200,5` have a decimal comma."""
    shown = {mark for found in map(money_readings, cells) if len(found) == 1 for mark in found}
    if not shown and delimiter == ",":
        return "."  # Spreadsheets separate with commas only where the decimal mark is a point.
    return shown.pop() if len(shown) == 1 else None
