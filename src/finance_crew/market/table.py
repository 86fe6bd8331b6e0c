"""The market table: what `metrics` gives for each stored company, kept so that screens are quick.

It holds nothing that cannot be computed again from the stored filings. A row is stamped with the
rules, the filings and the company that made it, and is computed again when any of them changes.
"""

import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from finance_crew.database import Database
from finance_crew.errors import SourceFailure
from finance_crew.finance.catalogue import METRICS, ingredients
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.market.directory import Company, Directory
from finance_crew.market.sweep import FactsCache, Sweep, latest_results, latest_year_end
from finance_crew.market.workers import in_batches
from finance_crew.settings import Settings
from finance_crew.sources.company_facts import CompanyFacts

MIGRATIONS = [
    """
    CREATE TABLE rows (
        as_of TEXT, cik INTEGER, stamp TEXT NOT NULL, year_end TEXT, PRIMARY KEY (as_of, cik)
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
    #: The last day of its latest reported fiscal year.
    year_end: date | None
    cells: Mapping[str, Cell]


class MarketTable:
    """From the SEC's stored filings alone. With `as_of`, from those filed by that day."""

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        self.settings = replace(settings, offline=True, fmp_api_key=None)
        self._as_of = as_of
        self._view = str(as_of or "")
        self._database = Database(settings.home / "market.db", MIGRATIONS)
        self._cache = FactsCache(settings.home)
        self.directory = Directory(settings.home)

    def add(self, file: CompanyFacts, gzipped: bytes) -> None:
        """Store a company's facts and its row. Facts that cannot be read replace nothing."""
        cik = int(file.cik)
        known = self.directory.by_cik(cik) or Company(str(cik), "", cik)
        self._market.in_hand[cik] = file
        books = self._market.books(company := replace(known, has_facts=True))
        results = latest_results(books, STANDARD)
        for result in results.values():
            if isinstance(result, Gap) and result.kind == "failed":
                raise SourceFailure(result.reason)
        stamp = self._stamp(company, self._cache.store_facts(cik, gzipped))
        self._write(cik, stamp, latest_year_end(books), results)

    def rows(
        self,
        companies: Sequence[Company],
        terms: Collection[str],
        progress: Callable[[str], None] = lambda message: None,
    ) -> list[Row]:
        """The companies' rows. What is missing or out of date is computed first, and kept."""
        stored = self._cache.stored_times()
        stamps = {c: self._stamp(c, stored.get(c.cik or 0)) for c in companies}
        found = self._read(stamps, terms)
        due = [(company, stamp) for company, stamp in stamps.items() if company not in found]
        done = 0
        for rows in in_batches(partial(_compute, self.settings, self._as_of, list(terms)), due):
            found |= {row.company: row for row in rows}
            progress(f"Computing the market table: {(done := done + len(rows)):,} of {len(due):,}")
        return [found[company] for company in companies]

    def figures(self, row: Row, terms: Sequence[str]) -> list[Figure]:
        """The whole figures behind a row's values."""
        wanted = [term for term in terms if row.cells[term].value is not None]
        packed = self._unpacked(row.company.cik)
        if all(term in packed for term in wanted):
            return [_FIGURE.decode(packed[term]) for term in wanted]
        # A sync has replaced the row since it was read.
        results = latest_results(self._market.books(row.company), wanted)
        return [result for result in results.values() if isinstance(result, Figure)]

    def refresh(self, progress: Callable[[str], None]) -> None:
        """Bring every stored company's standard metrics up to date."""
        companies = self.directory.with_facts()
        stored = self._cache.stored_times()
        current = dict(self._database.query("SELECT cik, stamp FROM rows WHERE as_of = ''"))
        due = [c for c in companies if current.get(c.cik) != self._stamp(c, stored.get(c.cik or 0))]
        self.rows(due, STANDARD, progress)

    def count(self) -> int:
        sql = "SELECT count(*) FROM rows WHERE as_of = ?"
        return int(self._database.query(sql, self._view)[0][0])

    def compute(self, company: Company, stamp: str, terms: Collection[str]) -> Row:
        books = self._market.books(company)
        results, year_end = latest_results(books, terms), latest_year_end(books)
        self._write(company.cik, stamp, year_end, results)
        return Row(company, year_end, {term: Cell.of(result) for term, result in results.items()})

    @cached_property
    def _market(self) -> Sweep:
        return Sweep(self.settings, self._as_of)

    def _stamp(self, company: Company, stored: float | None) -> str:
        return f"{_rules(self.settings.sec_base_url)} {stored} {company.id} {company.sic}"

    def _read(self, stamps: Mapping[Company, str], terms: Collection[str]) -> dict[Company, Row]:
        """The rows that are up to date and have every term, read in one statement."""
        records = self._database.query(
            "SELECT r.cik, stamp, year_end, term, c.value, unit, period, reason "
            "FROM json_each(?) wanted CROSS JOIN rows r CROSS JOIN cells c "
            "WHERE r.as_of = ? AND r.cik = wanted.value AND (c.as_of, c.cik) = (r.as_of, r.cik) "
            f"AND term IN ({', '.join('?' * len(terms))})",
            *(
                msgspec.json.encode([company.cik for company in stamps]).decode(),
                self._view,
                *terms,
            ),
        )
        heads: dict[tuple[int | None, str], tuple[str | None, dict[str, Cell]]] = {}
        for cik, stamp, year_end, term, value, unit, period, reason in records:
            cells = heads.setdefault((cik, stamp), (year_end, {}))[1]
            cells[term] = Cell(value and Decimal(value), unit, period, reason)
        return {
            company: Row(company, date.fromisoformat(head[0]) if head[0] else None, head[1])
            for company, stamp in stamps.items()
            if (head := heads.get((company.cik, stamp))) and len(head[1]) == len(terms)
        }

    def _write(
        self, cik: int | None, stamp: str, year_end: date | None, results: Mapping[str, Result]
    ) -> None:
        key, query = (self._view, cik), self._database.query
        figures = {term: result for term, result in results.items() if isinstance(result, Figure)}
        with self._database.transaction():
            kept = {}
            if query("SELECT 1 FROM rows WHERE as_of = ? AND cik = ? AND stamp = ?", *key, stamp):
                kept = self._unpacked(cik)
            else:
                query("DELETE FROM cells WHERE as_of = ? AND cik = ?", *key)
            query("REPLACE INTO rows VALUES (?, ?, ?, ?)", *key, stamp, _text(year_end))
            packed = zlib.compress(msgspec.msgpack.encode({**kept, **figures}), level=1)
            query("REPLACE INTO figures VALUES (?, ?, ?)", *key, packed)
            for term, result in results.items():
                cell = map(_text, Cell.of(result))
                query("REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?)", *key, term, *cell)

    def _unpacked(self, cik: int | None) -> dict[str, msgspec.Raw]:
        sql = "SELECT packed FROM figures WHERE as_of = ? AND cik = ?"
        [(packed,)] = self._database.query(sql, self._view, cik)
        return _PACKED.decode(zlib.decompress(packed))


def _compute(
    settings: Settings, as_of: date | None, terms: list[str], due: list[tuple[Company, str]]
) -> list[Row]:
    table = MarketTable(settings, as_of)
    return [table.compute(company, stamp, terms) for company, stamp in due]


@cache
def _rules(sec_base_url: str | None) -> str:
    """A checksum of the code and the catalogue that make a figure, and of where its links go."""
    package = Path(__file__).parents[1]
    patterns = ("finance/*.py", "finance/*.toml", "market/*.py", "sources/company_facts.py")
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, files)) + str(sec_base_url).encode()):x}"


def _text(value: object) -> str | None:
    return None if value is None else str(value)
