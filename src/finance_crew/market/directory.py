"""The local index of companies: every name and ticker that a CIK has been seen under."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from finance_crew.database import Database
from finance_crew.market.names import name_key, readable
from finance_crew.sources.sec import Listing, Registrant

UNRANKED = 10**6
MIGRATIONS = [
    f"""
    CREATE TABLE companies (
        cik INTEGER PRIMARY KEY, name TEXT NOT NULL, ticker TEXT, sic TEXT, industry TEXT,
        rank INTEGER NOT NULL DEFAULT {UNRANKED}, has_facts INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX companies_by_sic ON companies (sic);
    CREATE TABLE names (
        key TEXT, cik INTEGER, former INTEGER NOT NULL, PRIMARY KEY (key, cik)
    ) WITHOUT ROWID;
    CREATE INDEX names_unspaced ON names (replace(key, ' ', ''));
    CREATE TABLE tickers (
        ticker TEXT, cik INTEGER, edition INTEGER NOT NULL, PRIMARY KEY (ticker, cik)
    ) WITHOUT ROWID;
    CREATE INDEX tickers_by_edition ON tickers (edition)
    """
]
_COLUMNS = "coalesce(c.ticker, c.cik), c.name, c.cik, c.sic, c.industry, c.rank, c.has_facts"


@dataclass(frozen=True, slots=True)
class Company:
    """`id` is the ticker, or the CIK where there is none."""

    id: str
    name: str = field(compare=False)
    cik: int | None = None
    sic: str | None = field(default=None, compare=False)
    industry: str | None = field(default=None, compare=False)
    #: Its place in the SEC's ticker list, which goes by market value.
    rank: int = field(default=UNRANKED, compare=False)
    has_facts: bool = field(default=False, compare=False)

    @property
    def symbol(self) -> str | None:
        return None if self.id.isdigit() else self.id

    def __str__(self) -> str:
        return f"{self.name} ({self.symbol or f'CIK {self.cik}'})"


class Directory:
    """Nothing is ever removed, which is how former names and tickers keep working."""

    def __init__(self, home: Path) -> None:
        self._database = Database(home / "companies.db", MIGRATIONS)

    def add_listings(self, listings: Sequence[Listing]) -> None:
        # The list carries no date, but CIKs are issued in order, so the highest tells its age.
        edition = max((listing.cik for listing in listings), default=0)
        first = {x.cik: (rank, x) for rank, x in reversed(list(enumerate(listings, start=1)))}
        with self._database.transaction():
            newest = edition >= self.edition()
            for cik, (rank, listing) in first.items():
                self._add(cik, listing.name)
                self._database.query(
                    "UPDATE companies SET ticker = ?, rank = ? WHERE cik = ? AND (? OR rank = ?)",
                    *(listing.ticker, rank, cik, newest, UNRANKED),
                )
            for listing in listings:
                self._add_ticker(listing.ticker, listing.cik, edition)

    def add_registrant(self, registrant: Registrant) -> None:
        cik = registrant.cik
        with self._database.transaction():
            self._add(cik, registrant.name)
            self._database.query(
                "UPDATE companies SET sic = ?, industry = ?, ticker = coalesce(ticker, ?) "
                "WHERE cik = ?",
                *(registrant.sic, registrant.industry, next(iter(registrant.tickers), None), cik),
            )
            for ticker in registrant.tickers:
                self._add_ticker(ticker, cik, 0)
            for name in registrant.former_names:
                self._database.query(
                    "INSERT OR IGNORE INTO names VALUES (?, ?, 1)", name_key(name), cik
                )

    def add_filer(self, cik: int, name: str) -> None:
        """Note that a company's facts are stored. They spell its name as it does itself."""
        with self._database.transaction():
            self._add(cik, name)
            self._database.query(
                "UPDATE companies SET has_facts = 1, name = iif(?, ?, name) WHERE cik = ?",
                *(not name.isupper() or bool(re.search("[-'\u2019]", name)), readable(name), cik),
            )

    def edition(self) -> int:
        """Zero until a ticker list has been added."""
        return int(self._database.query("SELECT coalesce(max(edition), 0) FROM tickers")[0][0])

    def by_cik(self, cik: int) -> Company | None:
        return next(iter(self._select("companies c WHERE cik = ?", cik)), None)

    def by_ticker(self, ticker: str) -> list[Company]:
        """Everyone who has had this ticker, the latest first."""
        return self._select(
            "tickers t JOIN companies c USING (cik) WHERE t.ticker = ? ORDER BY edition DESC",
            ticker,
        )

    def is_listed(self, ticker: str) -> bool:
        """Whether the newest ticker list has this ticker."""
        sql = "SELECT 1 FROM tickers WHERE ticker = ? AND edition = ?"
        return bool(self._database.query(sql, ticker, self.edition()))

    def named(self, key: str, *, former: bool = False) -> list[Company]:
        """Those with this whole name, spaces aside: `wal mart` is `walmart`."""
        return self._by_name(
            "replace(key, ' ', '') = ? AND former = ?", key.replace(" ", ""), former
        )

    def starting(self, key: str) -> list[Company]:
        return self._by_name("key > ? AND key < ? AND NOT former", f"{key} ", f"{key}!")

    def containing(self, key: str) -> list[Company]:
        return self._by_name("key || ' ' LIKE ? AND NOT former", f"% {key} %")

    def keys(self) -> list[str]:
        return [key for (key,) in self._database.query("SELECT DISTINCT key FROM names")]

    def with_facts(self, sic: str | None = None) -> list[Company]:
        return self._select(
            "companies c WHERE has_facts AND (?1 IS NULL OR sic = ?1) ORDER BY rank, cik", sic
        )

    def count(self) -> int:
        return int(self._database.query("SELECT count(*) FROM companies")[0][0])

    def _by_name(self, condition: str, *parameters: object) -> list[Company]:
        return self._select(
            f"companies c WHERE cik IN (SELECT cik FROM names WHERE {condition}) "
            "ORDER BY rank, cik",
            *parameters,
        )

    def _select(self, rest: str, *parameters: object) -> list[Company]:
        rows: Iterable[tuple[object, str, int, str, str, int, int]]
        rows = self._database.query(f"SELECT {_COLUMNS} FROM {rest}", *parameters)
        return [
            Company(str(id), name, cik, sic, industry, rank, bool(has_facts))
            for id, name, cik, sic, industry, rank, has_facts in rows
        ]

    def _add(self, cik: int, name: str) -> None:
        self._database.query(
            "INSERT OR IGNORE INTO companies (cik, name) VALUES (?, ?)", cik, readable(name)
        )
        self._database.query("REPLACE INTO names VALUES (?, ?, 0)", name_key(name), cik)

    def _add_ticker(self, ticker: str, cik: int, edition: int) -> None:
        self._database.query(
            "INSERT INTO tickers VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET edition = max(edition, excluded.edition)",
            *(ticker, cik, edition),
        )
