"""The local index of companies: their names, tickers, exchanges and sectors."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec

from finance_crew.database import Database
from finance_crew.errors import NoData, UsageError, unknown
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import (
    EXCHANGES_KEY,
    Listing,
    Profile,
    Registrant,
    read_listings,
    submissions_key,
)

LEGAL_FORMS = frozenset(
    "inc incorporated corp corporation co company companies cos ltd limited plc llc lp sa se nv ag "
    "as asa spa ab holding holdings hldgs group adr new com and".split()
)
_SHORT_WORDS = (
    "inc co ltd the com air bay bed big buy eli gas las new oil old red rio sea son sun van".split()
)
_SAME_WORD = {"airlines": "air", "airline": "air", "airways": "air", "aviation": "air"}

#: What companies are called, where no name they ever filed under contains it.
TRADE_NAMES = {
    "amex": "american express",
    "bofa": "bank of america",
    "chase": "jpmorgan chase",
    "citi": "citigroup",
    "coke": "coca cola",
    "facebook": "meta platforms",
    "fb": "meta platforms",
    "google": "alphabet",
    "j and j": "johnson and johnson",
    "jnj": "johnson and johnson",
    "p and g": "procter and gamble",
    "pepsi": "pepsico",
    "tsmc": "taiwan semiconductor manufacturing",
}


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
#: The eleven sectors. A SIC code belongs to the narrowest range that holds it.
SIC_RANGES = {
    "Basic Materials": "800-1099 1400-1499 2400-2499 2600-2699 2800-2899 3200-3399",
    "Communication Services": "2700-2799 4800-4899 7310-7319 7800-7899",
    "Consumer Cyclical": "1520-1539 2200-2399 2500-2599 3000-3199 3630-3639 3710-3716 3750-3751 "
    "3790-3799 3900-3999 4700-4729 5200-5999 7000-7299 7500-7599 7900-7999",
    "Consumer Defensive": "100-799 2000-2199 2840-2844 5140-5149 5331-5331 5399-5499 8200-8299",
    "Energy": "1200-1399 2900-2999 4600-4699",
    "Financial Services": "6000-6799",
    "Healthcare": "2830-2836 3840-3851 5120-5122 6324-6324 8000-8099 8731-8731",
    "Industrials": "1500-1799 3400-3899 4000-4799 4950-4959 5000-5199 7300-7399 8100-8999",
    "Real Estate": "6500-6599 6798-6798",
    "Technology": "3570-3579 3660-3679 3820-3829 7370-7379",
    "Utilities": "4900-4999",
}
SECTOR_WORDS = {sector.lower(): [sector] for sector in SIC_RANGES} | {
    "consumer": ["Consumer Cyclical", "Consumer Defensive"],
    "consumer discretionary": ["Consumer Cyclical"],
    "consumer staples": ["Consumer Defensive"],
    "communication": ["Communication Services"],
    "communications": ["Communication Services"],
    "financial": ["Financial Services"],
    "financials": ["Financial Services"],
    "information technology": ["Technology"],
    "health care": ["Healthcare"],
    "industrial": ["Industrials"],
    "materials": ["Basic Materials"],
    "tech": ["Technology"],
    "utility": ["Utilities"],
}


@dataclass(frozen=True, slots=True)
class Company:
    """A company, or one class of its shares. `id` is the ticker, or else the CIK."""

    id: str
    name: str = field(compare=False)
    cik: int | None = None
    sic: str | None = field(default=None, compare=False)
    industry: str | None = field(default=None, compare=False)
    #: Its place in the SEC's ticker list, which goes by market value.
    rank: int = field(default=UNRANKED, compare=False)
    has_facts: bool = field(default=False, compare=False)
    #: The name that people write, once `Market.with_common_name` has found it.
    known_as: str | None = field(default=None, compare=False)

    @property
    def common_name(self) -> str:
        return self.known_as or short_name(self.name)

    @property
    def label(self) -> str:
        """What a table calls it: `JetBlue (JBLU)`."""
        return str(replace(self, name=self.known_as or self.name))

    @property
    def is_retailer(self) -> bool:
        """Whether it runs shops or restaurants."""
        return "5200" <= (self.sic or "").zfill(4) < "6000"

    @property
    def symbol(self) -> str | None:
        return None if self.id.isdigit() else self.id

    def __str__(self) -> str:
        if not self.cik and self.id == self.name.upper():
            return self.name  # Known only from a document, it has no ticker to show.
        return f"{self.name} ({self.symbol or f'CIK {self.cik}'})"


class CompanyIndex:
    """The stored companies. Nothing is removed, so former names and tickers keep working."""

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

    def add_cover(self, cik: int, name: str, symbol: str) -> None:
        """Note the company on a filing's cover, so that the filing alone is enough to find it."""
        with self._database.transaction():
            if not (known := self.by_cik(cik)):
                self._add(cik, name)
            ticker = ticker_key(symbol) if symbol.upper() not in ("NONE", "N/A", "NA") else None
            if ticker and not (known and known.symbol) and not self.by_ticker(ticker):
                self._database.query("UPDATE companies SET ticker = ? WHERE cik = ?", ticker, cik)
                self._add_ticker(ticker, cik, 0)

    def add_filer(self, cik: int, name: str) -> None:
        """Note that a company's facts are stored. They spell its name as it does itself."""
        with self._database.transaction():
            self._add(cik, name)
            self._database.query(
                "UPDATE companies SET has_facts = 1, name = iif(?, ?, name) WHERE cik = ?",
                *(not name.isupper() or bool(re.search("[-'\u2019]", name)), readable(name), cik),
            )

    def edition(self) -> int:
        """The highest CIK of the newest ticker list, which tells its age. Zero with no list."""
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

    def completing(self, text: str, most: int) -> list[Company]:
        """Those with a ticker, or a word of their name, that starts so. The largest come first."""
        return self._select(
            "companies c WHERE cik IN (SELECT cik FROM names WHERE instr(' ' || key, ?1) "
            "OR instr(replace(key, ' ', ''), replace(?1, ' ', '')) = 1 "
            "UNION SELECT cik FROM tickers WHERE instr(ticker, ?2) = 1) "
            "ORDER BY rank, cik LIMIT ?3",
            *(f" {name_key(text)}", ticker_key(text), most),
        )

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


class Exchanges:
    """Where companies are listed. The SEC's list is read once, when it is first needed."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def of(self, company: Company) -> frozenset[str]:
        """Its exchanges in capitals, from the SEC's list or else from its profile."""
        names = self._listed.get(company.cik)
        if names is None and company.cik and company.symbol:
            profile = _stored(self._cache, submissions_key(company.cik), Profile.read)
            names = profile.get("exchanges")
        return frozenset(name.upper() for name in names or () if name)

    @cached_property
    def _listed(self) -> dict[int | None, list[str | None]]:
        listed: defaultdict[int | None, list[str | None]] = defaultdict(list)
        listing = _stored(self._cache, EXCHANGES_KEY, read_listings)
        for values in listing.get("data", ()):
            row = dict(zip(listing["fields"], values, strict=True))
            listed[row["cik"]].append(row["exchange"])
        return listed


def _stored(cache: Cache, key: str, check: Callable[[bytes], object]) -> Any:
    def parse(body: bytes) -> Any:
        check(body)
        return msgspec.json.decode(body)

    try:
        return cache.stored(key, parse)
    except NoData:
        return {}


@cache
def sector_of(sic: str | None) -> str | None:
    if not sic or not sic.isdigit():
        return None
    holding = [
        (int(high) - int(low), sector)
        for sector, ranges in SIC_RANGES.items()
        for low, high in re.findall(r"(\d+)-(\d+)", ranges)
        if int(low) <= int(sic) <= int(high)
    ]
    return min(holding)[1] if holding else None


def read_sectors(text: str) -> list[str]:
    """The sectors that a word stands for: `consumer` is both consumer sectors."""
    if not (sectors := SECTOR_WORDS.get(" ".join(re.split(r"[\s_-]+", text.strip().lower())))):
        raise UsageError(unknown("sector", text, SECTOR_WORDS))
    return sectors


def find_sector(text: str) -> re.Match[str] | None:
    words = "|".join(sorted(SECTOR_WORDS, key=len, reverse=True))
    return re.search(rf"\b({words})\b", text, re.IGNORECASE)


def name_words(name: str) -> list[str]:
    """`The Procter & Gamble Co /OH/` is `procter and gamble co`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"\s*[/\\]\s*[a-z]{0,3}[/\\]?$|'", "", plain.replace("a/s", "as"))
    plain = plain.replace("&", " and ").replace(".com", " com").replace(".", "")
    plain = re.sub(r"\bair lines\b", "air", plain)
    words = [_SAME_WORD.get(word, word) for word in re.findall(r"[a-z0-9]+", plain)]
    return words[1:] if len(words) > 1 and words[0] == "the" else words


def name_key(name: str) -> str:
    """A name without its legal form: `procter and gamble`."""
    words = name_words(name)
    while len(words) > 1 and words[-1] in LEGAL_FORMS:
        words.pop()
    return " ".join(words)


def ticker_key(text: str) -> str | None:
    """`$brk.b` is `BRK-B` and `00700.HK` is `0700.HK`, as the SEC and FMP write them."""
    text = text.strip().removeprefix("$").upper()
    if hong_kong := re.fullmatch(r"0*(\d{1,5})\.HK", text):
        return f"{hong_kong[1]:0>4}.HK"
    if share_class := re.fullmatch(r"([A-Z]{1,5})[./ ]([A-C])", text):
        return f"{share_class[1]}-{share_class[2]}"
    return text if re.fullmatch(r"[A-Z0-9]{1,10}(-[A-Z]{1,3})?(\.[A-Z]{1,3})?", text) else None


def readable(name: str) -> str:
    """The SEC's `FORD MOTOR CO /DE/` as `Ford Motor Co`."""
    name = re.sub(r"(?<! A)\s*[/\\]\s*\w{0,3}[/\\]?$", "", " ".join(name.split()))
    if sum(map(str.islower, name)) > 3:
        return name
    return re.sub(r"[A-Za-z]+(?:['\u2019]S)?", lambda word: _in_title(word[0], name), name)


def short_name(name: str) -> str:
    """`The Procter & Gamble Co.` as prose names it: `Procter & Gamble`."""
    words = name.removeprefix("The ").split()
    while len(words) > 1 and set(name_words(words[-1])) <= LEGAL_FORMS:
        words.pop()
    return " ".join(words).rstrip(",")


def _in_title(word: str, name: str) -> str:
    """A word in title case. Short words and those with no vowel are mostly kept as initials."""
    if word.lower() in ("of", "and") and not name.startswith(word):
        return word.lower()
    if word.startswith("Mc"):
        return f"Mc{word[2:].capitalize()}"
    is_word = word.lower() in _SHORT_WORDS
    initials = len(word) <= 3 or not re.search("[AEIOUY]", word[1:], re.IGNORECASE)
    return word.capitalize() if is_word or (word.isupper() and not initials) else word
