"""The market table: what `metrics` gives for each stored company, kept so that screens are quick.

It holds nothing that cannot be computed again from the stored filings. A row is stamped with the
rules, the filings and the company that made it, and is computed again when any of them changes.
A row has cells, which screens compare, and line items, from which new cells and whole figures come.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from finance_crew.database import Database
from finance_crew.errors import SourceFailure, Unavailable
from finance_crew.finance.catalogue import METRICS, ingredients
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.periods import Kind, Timeframe
from finance_crew.market.company_index import Company, CompanyIndex
from finance_crew.market.financials import Financials
from finance_crew.market.market import BulkMarket
from finance_crew.market.stored_items import NeedsFilings, StoredStatements, stored_names
from finance_crew.market.workers import in_batches
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import CompanyFacts, facts_key, facts_stored

MIGRATIONS = [
    """
    CREATE TABLE rows (
        as_of TEXT, cik INTEGER, stamp TEXT NOT NULL, year_end TEXT, quarter_end TEXT,
        PRIMARY KEY (as_of, cik)
    ) WITHOUT ROWID;
    CREATE TABLE cells (
        as_of TEXT, cik INTEGER, term TEXT, value TEXT, unit TEXT, period TEXT, reason TEXT,
        PRIMARY KEY (as_of, cik, term)
    ) WITHOUT ROWID;
    CREATE TABLE figures (as_of TEXT, cik INTEGER, packed BLOB NOT NULL, PRIMARY KEY (as_of, cik))
    """,
    # Rows of the first format bear other rules' stamps, so they are computed again.
    """
    DROP TABLE figures;
    CREATE TABLE items (
        as_of TEXT, cik INTEGER, name TEXT, packed BLOB NOT NULL, PRIMARY KEY (as_of, cik, name)
    )
    """,
]
#: Filled in as facts are imported. Any other metric or formula is added when first screened.
STANDARD = sorted(
    {"public_float", "eps_diluted", "revenue_cagr_3y", "asset_turnover", "inventory_turnover"}
    | {"revenue_growth", "net_income_growth", "eps_growth", "accounts_payable"}
    | {
        name
        for metric in METRICS.values()
        if metric.section
        in ("profitability", "returns", "liquidity", "leverage", "cash_conversion")
        for name in ingredients(metric.name)
    }
)
#: SQLite joins at most 64 tables, and each column is one.
MAX_JOINS = 60
#: How many companies' line items are in memory while a new formula is computed.
ROWS_AT_ONCE = 500
PACKAGE = Path(__file__).parents[1]


class Column(NamedTuple):
    """A metric or formula, for each company's latest year or twelve months, or an earlier one."""

    term: str
    kind: Kind = "year"
    years_back: int = 0

    @property
    def key(self) -> str:
        is_plain = self.kind == "year" and not self.years_back
        return self.term if is_plain else f"{self.term} @{self.kind}-{self.years_back}"

    def result(self, financials: Financials) -> Result:
        """Its figure or gap. Naming the period leaves out notes on age, which expire."""
        try:
            period = financials.statements.latest(self.kind)
        except Unavailable as error:
            return Gap.of(error, financials.company.id, self.term)
        period = period.years_back(self.years_back) if self.years_back else period
        return financials.results(self.term, Timeframe(self.kind, period))[0]


class Cell(NamedTuple):
    """A figure without its provenance, or with no value, the reason for a gap."""

    value: Decimal | None
    unit: str | None = None
    period: str | None = None
    reason: str | None = None

    @classmethod
    def of(cls, result: Result) -> "Cell":
        if isinstance(result, Gap):
            return cls(None, None, result.period, result.reason)
        return cls(result.value, result.unit, result.period)


class Row(NamedTuple):
    """One company's line of the table."""

    company: Company
    #: The last days of its latest reported fiscal year and quarter.
    year_end: date | None
    quarter_end: date | None
    cells: dict[Column, Cell]


class MarketTable:
    """Metrics of every stored company. With `as_of`, from the filings made by that day."""

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        self.settings = replace(settings, offline=True, fmp_api_key=None, tiingo_api_key=None)
        self._as_of = as_of
        self._view = str(as_of or "")
        self._database = Database(settings.home / "market.db", MIGRATIONS)
        self._cache = Cache(settings.home)
        self.company_index = CompanyIndex(settings.home)

    def add(self, file: CompanyFacts, gzipped: bytes) -> None:
        """Store a company's facts and its row. Facts that cannot be read replace nothing."""
        cik = int(file.cik)
        known = self.company_index.by_cik(cik) or Company(str(cik), "", cik)
        self.market.in_hand[cik] = file
        company = replace(known, has_facts=True)
        statements, results = self._from_filings(company, [*map(Column, STANDARD)])
        for result in results.values():
            if isinstance(result, Gap) and result.kind == "failed":
                raise SourceFailure(result.reason)
        stamp = self._stamp(company, self._cache.store_gzipped(facts_key(cik), gzipped))
        self._write(company, stamp, statements, results)

    def rows(
        self,
        companies: Sequence[Company],
        columns: Sequence[Column],
        progress: Callable[[str], None] = lambda message: None,
    ) -> list[Row]:
        """The companies' rows. What is missing or out of date is computed first, and kept."""
        stamps = self._stamps(companies)
        found = self._read(stamps, columns)
        if lacking := [row for row in found.values() if len(row.cells) < len(columns)]:
            self._add_cells(lacking, columns, stamps)
            found = {cik: row for cik, row in found.items() if len(row.cells) == len(columns)}
        due = [(c, stamp) for c, stamp in stamps.items() if c.cik not in found]
        found |= {row.company.cik: row for row in self._computed(due, columns, progress)}
        return [found[company.cik] for company in companies]

    def figures(self, row: Row) -> dict[Column, Figure] | None:
        """The whole figures behind a row's values. None if a sync has changed those since."""
        values = {column: cell.value for column, cell in row.cells.items() if not cell.reason}
        items = self._items([row.company], _names_for(tuple(values)))
        try:
            results = self._results(row.company, StoredStatements(items[row.company.cik]), values)
        except NeedsFilings:
            return None
        figures = {column: f for column, f in results.items() if isinstance(f, Figure)}
        return figures if {column: f.value for column, f in figures.items()} == values else None

    def refresh(self, progress: Callable[[str], None]) -> None:
        """Bring every stored company's standard metrics up to date."""
        whole = self._database.query(
            "SELECT cik, stamp FROM rows JOIN cells USING (as_of, cik) WHERE as_of = ? "
            f"AND term IN ({_placeholders(STANDARD)}) GROUP BY cik HAVING count(*) = ?",
            *(self._view, *STANDARD, len(STANDARD)),
        )
        current, stamps = set(whole), self._stamps(self.company_index.with_facts())
        due = [(c, stamp) for c, stamp in stamps.items() if (c.cik, stamp) not in current]
        for _ in self._computed(due, [*map(Column, STANDARD)], progress):
            pass  # Each is stored as it is computed.

    def count(self) -> int:
        sql = "SELECT count(*) FROM rows WHERE as_of = ?"
        return int(self._database.query(sql, self._view)[0][0])

    def compute(self, company: Company, stamp: str, columns: Sequence[Column]) -> Row:
        """Compute a row from the company's filings, and keep it with its line items."""
        return self._write(company, stamp, *self._from_filings(company, columns))

    @cached_property
    def market(self) -> BulkMarket:
        return BulkMarket(self.settings, self._as_of)

    def _from_filings(
        self, company: Company, columns: Sequence[Column]
    ) -> tuple[StoredStatements, dict[Column, Result]]:
        statements = StoredStatements({}, self.market.financials(company))
        for kind in {column.kind for column in columns}:
            statements.read_latest(kind)
        return statements, self._results(company, statements, columns)

    def _results(
        self, company: Company, statements: StoredStatements, columns: Iterable[Column]
    ) -> dict[Column, Result]:
        today = self._as_of or date.today()
        financials = Financials(
            company, statements, self.market.quotes, statements.is_financial, today
        )
        return {column: column.result(financials) for column in columns}

    def _add_cells(
        self, rows: list[Row], columns: Sequence[Column], stamps: Mapping[Company, str]
    ) -> None:
        """Fill in, and keep, the cells that the rows' stored line items are enough for."""
        added = []
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            lacking = tuple(c for c in columns if any(c not in row.cells for row in batch))
            items = self._items([row.company for row in batch], _names_for(lacking))
            for company, _, _, cells in batch:
                with suppress(NeedsFilings):
                    results = self._results(company, StoredStatements(items[company.cik]), lacking)
                    for column, result in results.items():
                        cells[column] = cell = Cell.of(result)
                        added.append((company.cik, stamps[company], column.key, *cell))
        self._write_cells(added)

    def _stamp(self, company: Company, stored: float | None) -> str:
        rules = _rules_checksum(PACKAGE, self.settings.sec_base_url)
        return f"{rules} {stored} {company.id} {company.sic}"

    def _stamps(self, companies: Sequence[Company]) -> dict[Company, str]:
        stored = facts_stored(self._cache)
        return {
            company: self._stamp(company, stored.get(company.cik or 0)) for company in companies
        }

    def _computed(
        self,
        due: list[tuple[Company, str]],
        columns: Sequence[Column],
        progress: Callable[[str], None],
    ) -> Iterator[Row]:
        done = 0
        for rows in in_batches(partial(_compute, self.settings, self._as_of, columns), due):
            progress(f"Computing the market table: {(done := done + len(rows)):,} of {len(due):,}")
            yield from rows

    def _read(
        self, stamps: Mapping[Company, str], columns: Sequence[Column]
    ) -> dict[int | None, Row]:
        """By CIK, the rows that are up to date, with those of the cells that they have."""
        wanted = {company.cik: (company, stamp) for company, stamp in stamps.items()}
        ciks = _json(sorted(filter(None, wanted)))
        rows: dict[int | None, Row] = {}
        for start in range(0, len(columns), MAX_JOINS):
            some = columns[start : start + MAX_JOINS]
            numbers = range(len(some))
            fields = "".join(f", c{n}.value, c{n}.unit, c{n}.period, c{n}.reason" for n in numbers)
            joins = "".join(
                f" LEFT JOIN cells c{n} ON (c{n}.as_of, c{n}.cik, c{n}.term) = (r.as_of, r.cik, ?)"
                for n in numbers
            )
            records = self._database.query(
                f"SELECT r.cik, stamp, year_end, quarter_end{fields} FROM json_each(?) wanted "
                f"CROSS JOIN rows r ON (r.as_of, r.cik) = (?, wanted.value){joins}",
                *(ciks, self._view, *(column.key for column in some)),
            )
            places = [(column, 4 * number) for number, column in enumerate(some, start=1)]
            for r in records:
                company, stamp = wanted[r[0]]
                if r[1] == stamp:
                    ends = r[2] and date.fromisoformat(r[2]), r[3] and date.fromisoformat(r[3])
                    cells = rows.setdefault(r[0], Row(company, *ends, {})).cells
                    for column, n in places:
                        if r[n] or r[n + 3]:
                            cells[column] = Cell(r[n] and Decimal(r[n]), *r[n + 1 : n + 4])
        return rows

    def _items(
        self, companies: Sequence[Company], names: Sequence[str]
    ) -> Mapping[int | None, dict[str, bytes]]:
        """By CIK and name, the stored line items."""
        found: defaultdict[int | None, dict[str, bytes]] = defaultdict(dict)
        for cik, name, packed in self._database.query(
            "SELECT cik, name, packed FROM items WHERE as_of = ? "
            f"AND cik IN ({_placeholders(companies)}) AND name IN ({_placeholders(names)})",
            *(self._view, *(company.cik for company in companies), *names),
        ):
            found[cik][name] = packed
        return found

    def _stored(self, company: Company) -> dict[str, bytes]:
        sql = "SELECT name, packed FROM items WHERE as_of = ? AND cik = ?"
        return dict(self._database.query(sql, self._view, company.cik))

    def _is_current(self, company: Company, stamp: str) -> bool:
        sql = "SELECT 1 FROM rows WHERE as_of = ? AND cik = ? AND stamp = ?"
        return bool(self._database.query(sql, self._view, company.cik, stamp))

    def _write(
        self,
        company: Company,
        stamp: str,
        statements: StoredStatements,
        results: Mapping[Column, Result],
    ) -> Row:
        key, query = (self._view, company.cik), self._database.query
        ends = statements.latest_end("year"), statements.latest_end("quarter")
        cells = {column: Cell.of(result) for column, result in results.items()}
        with self._database.transaction():
            if not self._is_current(company, stamp):
                query("DELETE FROM cells WHERE as_of = ? AND cik = ?", *key)
                query("DELETE FROM items WHERE as_of = ? AND cik = ?", *key)
            query("REPLACE INTO rows VALUES (?, ?, ?, ?, ?)", *key, stamp, *map(_text, ends))
            for item in statements.merged(self._stored(company)):
                query("REPLACE INTO items VALUES (?, ?, ?, ?)", *key, *item)
            self._write_cells([(company.cik, stamp, c.key, *cell) for c, cell in cells.items()])
        return Row(company, *ends, cells)

    def _write_cells(self, cells: Sequence[tuple[object, ...]]) -> None:
        """Store cells, each after its CIK, stamp and key, unless a sync has replaced their row."""
        fields = [f"json_extract(value, '$[{n}]')" for n in range(7)]
        self._database.query(
            f"REPLACE INTO cells SELECT as_of, cik, {', '.join(fields[2:])} FROM json_each(?) "
            f"CROSS JOIN rows ON (as_of, cik, stamp) = (?, {fields[0]}, {fields[1]})",
            *(_json(cells), self._view),
        )


def _compute(
    settings: Settings,
    as_of: date | None,
    columns: Sequence[Column],
    due: list[tuple[Company, str]],
) -> list[Row]:
    table = MarketTable(settings, as_of)
    return [table.compute(company, stamp, columns) for company, stamp in due]


@cache
def _names_for(columns: tuple[Column, ...]) -> list[str]:
    return stored_names(column.term for column in columns)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _placeholders(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


@cache
def _rules_checksum(package: Path, sec_base_url: str | None) -> str:
    """A checksum of the code and the catalogue that make a figure, and of where its links go."""
    patterns = ("finance/**/*.py", "finance/**/*.toml", "market/**/*.py", "sources/**/*.py")
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, files)) + str(sec_base_url).encode()):x}"


def _text(value: object) -> str | None:
    return None if value is None else str(value)
