"""A grid of cells, as a sheet or a CSV file has it, cut into titles and rows with their header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from statistics import mean, mode

from finance_crew.documents.office import NO_RESULT, Rows

#: A longer row is quoted in parts, each with the row's label.
MAX_ROW = 300
#: What a table's cell may hold, other than words. The first that fits is its kind.
_CELL_KINDS = {
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T][\d:]+)?"),
    "period": re.compile(r"(?i)([a-z]{2,3} ?)?(19|20)\d\d ?[a-z]?"),
    "amount": re.compile(
        rf"([A-Z]{{3}})?\W*\d[\d.,' ]*\W*([KMB]|[a-z]+)?\W*|{re.escape(NO_RESULT)}"
    ),
}


@dataclass
class HeadedRows:
    """Rows, and the names of their columns if they have any."""

    header: list[str]
    rows: Rows

    def lines(self) -> Iterator[str]:
        """Each row with its columns' names, so that it makes sense when quoted alone."""
        if not self.rows:
            yield "; ".join(filter(None, self.header))
        for row in self.rows:
            pairs = zip(self.header + [""] * len(row), row, strict=False)
            label, *cells = (f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            line = label
            for cell in cells:
                if line != label and len(line) + len(cell) > MAX_ROW > 2 * len(label):
                    yield line
                    line = label
                line += f"; {cell}"
            yield line

    def markdown(self) -> str:
        """Without the columns that are empty."""
        if not self.header:
            return "\n\n".join(self.lines())
        rows = [self.header, *self.rows]
        used = sorted({n for row in rows for n, cell in enumerate(row) if cell})
        cells = ([row[n].replace("|", r"\|") for n in used if n < len(row)] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def split_tables(grid: str | Rows) -> list[str | HeadedRows]:
    """A grid as its titles and tables. A sheet may hold several, with empty rows between them."""
    if isinstance(grid, str):
        return [grid]
    rows = list(filter(any, grid))
    parts: list[str | HeadedRows] = []
    header: list[str] = []
    end = 0
    for stretch in (list(group) for is_filled, group in groupby(grid, any) if is_filled):
        start, end = end, end + len(stretch)
        widest = max(map(_width, stretch[:20]))
        # A title is narrower than the first table. Among later ones it is a single cell.
        widest_title = 1 if header else max(widest // 2, 1)
        while start < end and _width(rows[start]) <= widest_title:
            parts.append(" ".join(filter(None, rows[start])))
            start += 1
        if start < end and (_starts_table(rows, start) if header else _is_header(rows, start)):
            header, start = rows[start], start + 1
            if start < end and _names_periods(rows, start):  # A header on two rows.
                pairs = zip_longest(header, rows[start])
                header, start = [" ".join(filter(None, pair)) for pair in pairs], start + 1
        # Labels with one value each, such as a model's assumptions, are not of the table above.
        is_list = widest <= 2 and _width(header[1:]) > 1
        parts.append(HeadedRows([] if is_list else header, rows[start:end]))
    return parts


def _is_header(rows: Rows, index: int) -> bool:
    """Whether a row names columns. It is data if it has numbers or dates where those below do."""
    below = rows[index + 1 : index + 6]
    alike = []
    for column, cell in enumerate(rows[index]):
        under = [_kind(row[column]) for row in below if any(row[column : column + 1])]
        if cell and under and (usual := mode(under)):
            alike.append(_kind(cell) in (usual, "amount"))
    return bool(below) and not (alike and mean(alike) >= 0.5)


def _starts_table(rows: Rows, index: int) -> bool:
    """Whether a row under one table heads another: it has distinct names, and amounts follow."""
    row = rows[index]
    is_distinct = len(set(filter(None, row))) == _width(row)
    return is_distinct and _is_header(rows, index) and "amount" in map(_kind, rows[index + 1])


def _names_periods(rows: Rows, index: int) -> bool:
    """Whether a row is a header of periods, which have digits and are not amounts."""
    names = list(filter(None, rows[index]))[1:]
    are_periods = all(re.search(r"\d", name) and _kind(name) != "amount" for name in names)
    return bool(names) and are_periods and _starts_table(rows, index)


def _width(row: list[str]) -> int:
    return len(row) - row.count("")


def _kind(cell: str) -> str | None:
    return next((kind for kind, shape in _CELL_KINDS.items() if shape.fullmatch(cell[:40])), None)
