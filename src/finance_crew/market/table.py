"""The market table: what `metrics` gives for each stored company, kept so that screens are quick.

It holds nothing that cannot be computed again from the stored filings. A row is stamped with the
rules, the filings and the company that made it, and is computed again when any of them changes.
"""

import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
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
from finance_crew.finance.periods import Timeframe
from finance_crew.market.books import Books
from finance_crew.market.directory import Company, Directory
from finance_crew.market.sweep import Sweep
from finance_crew.market.workers import in_batches
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.company_facts import CompanyFacts
from finance_crew.sources.sec import facts_key, facts_stored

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
    """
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
_PACKED = msgspec.msgpack.Decoder(dict[str, msgspec.Raw])
_FIGURE = msgspec.msgpack.Decoder(Figure)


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
    company: Company
    #: The last days of its latest reported fiscal year and quarter.
    year_end: date | None
    quarter_end: date | None
    cells: Mapping[str, Cell]


class MarketTable:
    """From the SEC's stored filings alone. With `as_of`, from those filed by that day."""

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        self.settings = replace(settings, offline=True, fmp_api_key=None)
        self._as_of = as_of
        self._view = str(as_of or "")
        self._database = Database(settings.home / "market.db", MIGRATIONS)
        self._cache = Cache(settings.home)
        self.directory = Directory(settings.home)

    def add(self, file: CompanyFacts, gzipped: bytes) -> None:
        """Store a company's facts and its row. Facts that cannot be read replace nothing."""
        cik = int(file.cik)
        known = self.directory.by_cik(cik) or Company(str(cik), "", cik)
        self._market.in_hand[cik] = file
        books = self._market.books(company := replace(known, has_facts=True))
        results = _results(books, STANDARD)
        for result in results.values():
            if isinstance(result, Gap) and result.kind == "failed":
                raise SourceFailure(result.reason)
        stamp = self._stamp(company, self._cache.store_gzipped(facts_key(cik), gzipped))
        self._write(books, stamp, results)

    def rows(
        self,
        companies: Sequence[Company],
        terms: Collection[str],
        progress: Callable[[str], None] = lambda message: None,
    ) -> list[Row]:
        """The companies' rows. What is missing or out of date is computed first, and kept."""
        stamps = self._stamps(companies)
        found = self._read(stamps, terms)
        due = [(c, stamp) for c, stamp in stamps.items() if c.cik not in found]
        found |= {row.company.cik: row for row in self._computed(due, terms, progress)}
        return [found[company.cik] for company in companies]

    def figures(self, row: Row) -> dict[str, Figure] | None:
        """The whole figures behind a row's values. None if a sync has changed those since."""
        values = {term: cell.value for term, cell in row.cells.items() if cell.value is not None}
        packed = self._unpacked(row.company.cik)
        figures = {term: _FIGURE.decode(packed[term]) for term in values if term in packed}
        return figures if {term: f.value for term, f in figures.items()} == values else None

    def refresh(self, progress: Callable[[str], None]) -> None:
        """Bring every stored company's standard metrics up to date."""
        whole = self._database.query(
            "SELECT cik, stamp FROM rows JOIN cells USING (as_of, cik) WHERE as_of = ? "
            f"AND term IN ({_marks(STANDARD)}) GROUP BY cik HAVING count(*) = ?",
            *(self._view, *STANDARD, len(STANDARD)),
        )
        current, stamps = set(whole), self._stamps(self.directory.with_facts())
        due = [(c, stamp) for c, stamp in stamps.items() if (c.cik, stamp) not in current]
        for _ in self._computed(due, STANDARD, progress):
            pass  # Each is stored as it is computed.

    def count(self) -> int:
        sql = "SELECT count(*) FROM rows WHERE as_of = ?"
        return int(self._database.query(sql, self._view)[0][0])

    def compute(self, company: Company, stamp: str, terms: Collection[str]) -> Row:
        books = self._market.books(company)
        return self._write(books, stamp, _results(books, terms))

    @cached_property
    def _market(self) -> Sweep:
        return Sweep(self.settings, self._as_of)

    def _stamp(self, company: Company, stored: float | None) -> str:
        return f"{_rules(self.settings.sec_base_url)} {stored} {company.id} {company.sic}"

    def _stamps(self, companies: Sequence[Company]) -> dict[Company, str]:
        stored = facts_stored(self._cache)
        return {
            company: self._stamp(company, stored.get(company.cik or 0)) for company in companies
        }

    def _computed(
        self,
        due: list[tuple[Company, str]],
        terms: Collection[str],
        progress: Callable[[str], None],
    ) -> Iterator[Row]:
        done = 0
        for rows in in_batches(partial(_compute, self.settings, self._as_of, list(terms)), due):
            progress(f"Computing the market table: {(done := done + len(rows)):,} of {len(due):,}")
            yield from rows

    def _read(self, stamps: Mapping[Company, str], terms: Collection[str]) -> dict[int | None, Row]:
        """By CIK, the rows that are up to date and have every term. One statement reads them."""
        columns = "".join(
            f", c{n}.value, c{n}.unit, c{n}.period, c{n}.reason" for n in range(len(terms))
        )
        joins = "".join(
            f" CROSS JOIN cells c{n} ON (c{n}.as_of, c{n}.cik, c{n}.term) = (r.as_of, r.cik, ?)"
            for n in range(len(terms))
        )
        wanted = {company.cik: (company, stamp) for company, stamp in stamps.items()}
        records = self._database.query(
            f"SELECT r.cik, stamp, year_end, quarter_end{columns} FROM json_each(?) wanted "
            f"CROSS JOIN rows r ON (r.as_of, r.cik) = (?, wanted.value){joins}",
            *(msgspec.json.encode(sorted(filter(None, wanted))).decode(), self._view, *terms),
        )
        places = [(term, 4 * number) for number, term in enumerate(terms, start=1)]
        return {
            r[0]: Row(
                wanted[r[0]][0],
                r[2] and date.fromisoformat(r[2]),
                r[3] and date.fromisoformat(r[3]),
                {term: Cell(r[n] and Decimal(r[n]), *r[n + 1 : n + 4]) for term, n in places},
            )
            for r in records
            if r[1] == wanted[r[0]][1]
        }

    def _write(self, books: Books, stamp: str, results: Mapping[str, Result]) -> Row:
        key, query = (self._view, books.company.cik), self._database.query
        ends = books.statements.latest_end("year"), books.statements.latest_end("quarter")
        cells = {term: Cell.of(result) for term, result in results.items()}
        figures = {term: result for term, result in results.items() if isinstance(result, Figure)}
        with self._database.transaction():
            kept = {}
            if query("SELECT 1 FROM rows WHERE as_of = ? AND cik = ? AND stamp = ?", *key, stamp):
                kept = self._unpacked(books.company.cik)
            else:
                query("DELETE FROM cells WHERE as_of = ? AND cik = ?", *key)
            query("REPLACE INTO rows VALUES (?, ?, ?, ?, ?)", *key, stamp, *map(_text, ends))
            packed = zlib.compress(msgspec.msgpack.encode({**kept, **figures}), level=1)
            query("REPLACE INTO figures VALUES (?, ?, ?)", *key, packed)
            for term, cell in cells.items():
                row = (*key, term, *map(_text, cell))
                query("REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        return Row(books.company, *ends, cells)

    def _unpacked(self, cik: int | None) -> dict[str, msgspec.Raw]:
        sql = "SELECT packed FROM figures WHERE as_of = ? AND cik = ?"
        [(packed,)] = self._database.query(sql, self._view, cik)
        return _PACKED.decode(zlib.decompress(packed))


def _compute(
    settings: Settings, as_of: date | None, terms: list[str], due: list[tuple[Company, str]]
) -> list[Row]:
    table = MarketTable(settings, as_of)
    return [table.compute(company, stamp, terms) for company, stamp in due]


def _results(books: Books, terms: Collection[str]) -> dict[str, Result]:
    """For the latest year. Naming it leaves out notes on its age, which would not stay true."""
    try:
        latest = Timeframe(last=books.statements.latest("year"))
    except Unavailable as error:
        return {term: Gap.of(error, books.company.id, term) for term in terms}
    return {term: books.results(term, latest)[0] for term in terms}


def _marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


@cache
def _rules(sec_base_url: str | None) -> str:
    """A checksum of the code and the catalogue that make a figure, and of where its links go."""
    package = Path(__file__).parents[1]
    patterns = ("finance/*.py", "finance/*.toml", "market/*.py", "sources/company_facts.py")
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, files)) + str(sec_base_url).encode()):x}"


def _text(value: object) -> str | None:
    return None if value is None else str(value)
