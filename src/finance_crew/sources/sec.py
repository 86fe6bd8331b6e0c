"""SEC EDGAR: the ticker list, company facts, submissions and filings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.company_facts import CompanyFacts
from finance_crew.sources.filings import Submission, read_exhibits, read_submissions
from finance_crew.sources.http import RateLimit, Response, Service

# The SEC allows 10 requests a second, and blocks for ten minutes beyond that.
RATE = RateLimit(per_second=8)
DAY, WEEK, FOREVER = timedelta(days=1), timedelta(days=7), timedelta(days=10_000)
TICKERS_KEY = "sec/tickers"
T = TypeVar("T")


def facts_key(cik: int | str) -> str:
    return f"sec/facts/{cik}"


def facts_stored(cache: Cache) -> dict[int, float]:
    """When each company's facts were stored, by CIK."""
    return {int(cik): stored for cik, stored in cache.stored_times(facts_key("")).items()}


def submissions_key(cik: int) -> str:
    return f"sec/submissions/{cik}"


def filing_key(cik: int, period_end: date | str) -> str:
    return f"sec/filing/{cik}/{period_end}"


@dataclass(frozen=True, slots=True)
class Listing:
    cik: int
    ticker: str
    name: str


@dataclass(frozen=True, slots=True)
class Registrant:
    """What a submissions file says about a company."""

    cik: int
    name: str
    sic: str | None
    industry: str | None
    tickers: tuple[str, ...]
    former_names: tuple[str, ...]

    @classmethod
    def read(cls, data: dict[str, Any]) -> "Registrant":
        return cls(
            int(data["cik"]),
            data["name"],
            data.get("sic") or None,
            data.get("sicDescription") or None,
            tuple(filter(None, data.get("tickers") or ())),
            tuple(former["name"] for former in data.get("formerNames") or ()),
        )


def read_listings(data: dict[str, Any]) -> list[Listing]:
    """Either ticker file. Both put the largest companies first."""
    if "fields" in data:
        rows = (dict(zip(data["fields"], row, strict=True)) for row in data["data"])
        return [Listing(int(r["cik"]), r["ticker"], r["name"]) for r in rows if r["ticker"]]
    return [Listing(int(r["cik_str"]), r["ticker"], r["title"]) for r in data.values()]


class Sec:
    """Answers from the cache, and asks the SEC only when the user has given it a contact."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._cache = cache
        self._data = settings.sec_base_url or "https://data.sec.gov"
        self._www = settings.sec_base_url or "https://www.sec.gov"
        contact = settings.sec_user_agent or (settings.sec_base_url and "finance-crew")
        self._service = Service(
            "The SEC", settings.http_timeout, {"User-Agent": contact or ""}, RATE
        )
        self._refusal: str | None = None
        self.reachable = bool(contact) and not settings.offline
        self.how_to_get = (
            "Run without --offline, or load SEC files with `finance-crew data import PATH`."
            if settings.offline
            else 'Set SEC_USER_AGENT="Your Name you@example.com" to download from the SEC, or '
            "load its files with `finance-crew data import PATH`."
        )

    def listings(self) -> list[Listing]:
        url = f"{self._www}/files/company_tickers.json"
        return self._record(TICKERS_KEY, url, DAY, "the ticker list", read_listings)

    def listings_expired(self) -> bool:
        return not self._cache.has(TICKERS_KEY, within=DAY)

    def registrant(self, cik: int) -> Registrant:
        return self._submissions(cik, Registrant.read)

    def facts(self, cik: int) -> CompanyFacts:
        url = f"{self._data}/api/xbrl/companyfacts/CIK{cik:010d}.json"
        what = "this company's financial data"
        return self._stored(facts_key(cik), url, DAY, what, CompanyFacts.read)

    def submissions(self, cik: int) -> Iterator[Submission]:
        """A company's reports, newest first. Older pages are fetched only when reached."""

        def index(data: dict[str, Any]) -> tuple[list[Submission], list[str]]:
            filings = data["filings"]
            return read_submissions(filings["recent"]), [page["name"] for page in filings["files"]]

        recent, older = self._submissions(cik, index, DAY)
        yield from recent
        for page in older:
            url = f"{self._data}/submissions/{quote(page, safe='')}"
            what = "the list of older filings"
            yield from self._record(f"sec/page/{page}", url, WEEK, what, read_submissions)

    def filing(self, cik: int, accession: str, period_end: date) -> bytes:
        """The main document of a periodic report, which must be inline XBRL."""
        if b"inlineXBRL" not in (body := self.report(cik, accession, period_end)):
            raise NoData(f"The filing for {period_end} has no inline XBRL.")
        return body

    def report(self, cik: int, accession: str, period_end: date) -> bytes:
        """The main document of a periodic report, downloaded or imported."""
        return self._kept(
            filing_key(cik, period_end),
            lambda: self.document_url(cik, accession, self._document_name(cik, accession)),
            f"the filing for {period_end}",
        )

    def document(self, cik: int, accession: str, name: str) -> bytes:
        """Any document of a filing."""
        url = self.document_url(cik, accession, name)
        return self._kept(f"sec/document/{accession}/{name}", lambda: url, "that filing")

    def exhibits(self, cik: int, accession: str) -> dict[str, str]:
        return read_exhibits(self.document(cik, accession, f"{accession}-index.htm"))

    def document_url(self, cik: int, accession: str, name: str) -> str:
        return f"{self._folder(cik, accession)}/{quote(name, safe='')}"

    def filing_url(self, cik: int, accession: str) -> str:
        return f"{self._folder(cik, accession)}/{accession}-index.htm"

    def registrant_url(self, cik: int) -> str:
        return f"{self._data}/submissions/CIK{cik:010d}.json"

    def _folder(self, cik: int, accession: str) -> str:
        return f"{self._www}/Archives/edgar/data/{cik}/{accession.replace('-', '')}"

    def _submissions(self, cik: int, read: Callable[[Any], T], lifetime: timedelta = WEEK) -> T:
        url = self.registrant_url(cik)
        return self._record(submissions_key(cik), url, lifetime, "this company's profile", read)

    def _document_name(self, cik: int, accession: str) -> str:
        for submission in self.submissions(cik):
            if submission.accession == accession and submission.document:
                return submission.document
        raise NoData(f"The SEC's list of filings does not have {accession} yet.")

    def _kept(self, key: str, url: Callable[[], str], what: str) -> bytes:
        """A filed document never changes, so it is downloaded once."""
        return self._cached(key, FOREVER, lambda: self._download(url(), what), what)

    def _record(
        self, key: str, url: str, lifetime: timedelta, what: str, read: Callable[[Any], T]
    ) -> T:
        return self._stored(key, url, lifetime, what, lambda body: read(msgspec.json.decode(body)))

    def _stored(
        self, key: str, url: str, lifetime: timedelta, what: str, read: Callable[[bytes], T]
    ) -> T:
        def parse(body: bytes) -> T:
            try:
                return read(body)
            except (KeyError, TypeError, ValueError, AttributeError):
                self._service.json(body)  # It has better words for what is not JSON at all.
                raise SourceFailure(
                    f"The SEC sent {what} in an unexpected shape. Check SEC_BASE_URL."
                ) from None

        def download() -> bytes:
            parse(body := self._download(url, what))  # What cannot be read is not stored.
            return body

        return parse(self._cached(key, lifetime, download, what))

    def _cached(
        self, key: str, lifetime: timedelta, download: Callable[[], bytes], what: str
    ) -> bytes:
        absent = f"{what.capitalize()} is not stored. {self.how_to_get}"
        return self._cache.through(key, lifetime, download if self.reachable else None, absent).body

    def _download(self, url: str, what: str) -> bytes:
        # Asking again during a block extends it, and an outage would cost every call its retries.
        if self._refusal:
            raise SourceFailure(self._refusal)
        try:
            response = self._service.fetch(url, _check)
        except SourceFailure as failure:
            self._refusal = str(failure)
            raise
        if response.status == 404:
            raise NoData(f"The SEC does not have {what}.")
        return response.body


def _check(response: Response) -> None:
    if response.status in (200, 404):
        return
    if response.status == 429 or re.search("Rate Threshold", response.text, re.IGNORECASE):
        raise SourceFailure("The SEC's rate limit was exceeded. Wait ten minutes and try again.")
    if response.status == 403:
        raise SourceFailure(
            'The SEC refused the request. Set SEC_USER_AGENT="Your Name you@example.com".'
        )
    raise SourceFailure(f"The SEC answered HTTP {response.status}. Check SEC_BASE_URL.")
