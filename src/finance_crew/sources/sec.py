"""SEC EDGAR: the ticker list, company facts, submissions and filings."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from urllib.parse import quote

import msgspec

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache, decompressed
from finance_crew.sources.http import RateLimit, Response, Service

if TYPE_CHECKING:
    from finance_crew.sources.form4 import Form4

ANNUAL = ("10-K", "10-KT", "20-F", "40-F")
QUARTERLY = ("10-Q", "10-QT")
CURRENT = ("8-K", "6-K")
FORMS = (*ANNUAL, *QUARTERLY, *CURRENT)
INSIDER = ("4",)

#: The items of Form 8-K that say what a report is about.
EVENTS = {
    "1.01": "a material agreement",
    "1.02": "the end of a material agreement",
    "1.03": "bankruptcy",
    "1.05": "a cybersecurity incident",
    "2.01": "an acquisition or disposal",
    "2.02": "results",
    "2.03": "a new obligation",
    "2.05": "exit costs",
    "2.06": "an impairment",
    "3.01": "a listing notice",
    "3.02": "an unregistered sale of equity",
    "4.01": "a change of auditor",
    "4.02": "unreliable earlier statements",
    "5.01": "a change in control",
    "5.02": "directors or officers",
    "5.03": "the articles or bylaws",
    "5.07": "a shareholder vote",
    "7.01": "a Regulation FD disclosure",
    "8.01": "other events",
}
_EXHIBIT = re.compile(
    r"""href="[^"]*/([\w.-]+\.(?:html?|txt))"(?:(?!</tr>).){0,400}?<td[^>]*>\s*(EX-(?:99|13)[\d.]*)""",
    re.IGNORECASE | re.DOTALL,
)


#: JSON, the SEC's own error pages, and pages with a form or a redirect, such as a network's login.
_NOT_FILED = re.compile(
    rb"\A\{|<(?:Error>|form\b|input\b|meta[^>]{0,40}refresh|title>\s*SEC\.gov)", re.IGNORECASE
)

# The SEC allows 10 requests a second, and blocks for ten minutes beyond that.
RATE = RateLimit(per_second=8)
DAY, WEEK, FOREVER = timedelta(days=1), timedelta(days=7), timedelta(days=10_000)
MINUTES = timedelta(minutes=10)
TICKERS_KEY = "sec/tickers"
EXCHANGES_KEY = "sec/exchanges"
#: Followed by a list's highest CIK. An imported list may be old, so it is kept apart.
IMPORTED_TICKERS_KEY = "sec/tickers/"
#: Followed by the issuer that an imported earnings release names, and its quarter's end.
RELEASES_KEY = "sec/release/"
SET_CONTACT = 'Set SEC_USER_AGENT="Your Name you@example.com"'
T = TypeVar("T")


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
            else f"{SET_CONTACT} to download from the SEC, or "
            "load its files with `finance-crew data import PATH`."
        )

    def listings(self) -> list["Listing"]:
        url = f"{self._www}/files/company_tickers.json"
        return self._get(TICKERS_KEY, lambda: url, DAY, "the ticker list", read_listings)

    def listings_expired(self) -> bool:
        return not self._cache.has(TICKERS_KEY, within=DAY)

    def registrant(self, cik: int) -> "Registrant":
        return self._profile(cik, WEEK).registrant()

    def facts(self, cik: int) -> "CompanyFacts":
        url = f"{self._data}/api/xbrl/companyfacts/CIK{cik:010d}.json"
        what = "this company's financial data"
        return self._get(facts_key(cik), lambda: url, DAY, what, partial(_read_facts, cik))

    def submissions(
        self, cik: int, forms: tuple[str, ...] = FORMS, since: date = date.min
    ) -> Iterator["Submission"]:
        """A company's filings, newest first. An older page is fetched only when it is reached,
        and not if it ends before `since`."""
        filings = self._profile(cik, DAY).filings
        yield from filings.recent.submissions(forms)
        for page in filings.files:
            if page.filing_to >= since:
                yield from self._older_page(page.name).submissions(forms)

    def refresh_submissions(self, cik: int) -> bool:
        """Fetch a company's list of filings unless it is minutes old. Says whether it now is."""
        self._profile(cik, MINUTES)
        return self._cache.has(submissions_key(cik), within=MINUTES)

    def recent_submissions(self, cik: int) -> list["Submission"]:
        """The first page of a company's reports: its last thousand filings, or its last year's."""
        return self._profile(cik, DAY).filings.recent.submissions()

    def filing(self, cik: int, accession: str, period_end: date) -> bytes:
        """The main document of a periodic report, which must be inline XBRL."""
        if b"inlineXBRL" not in (body := self.report(cik, accession, period_end)):
            raise NoData(f"The filing for {period_end} has no inline XBRL.")
        return body

    def report(self, cik: int, accession: str, period_end: date) -> bytes:
        """The main document of a periodic report, downloaded or imported."""

        def url() -> str:
            return self.document_url(cik, accession, self._listed(cik, accession).document or "")

        def read(body: bytes) -> bytes:
            document = read_document(body)
            with suppress(Unavailable):
                if b"inlineXBRL" not in document and self._listed(cik, accession).is_inline:
                    raise ValueError("it lacks the inline XBRL that the SEC lists for it")
            return document

        what = f"the filing for {period_end}"
        return self._get(filing_key(cik, period_end), url, FOREVER, what, read)

    def document(self, cik: int, accession: str, name: str) -> bytes:
        """Any document of a filing. It never changes, so it is downloaded once."""
        key, url = f"sec/document/{accession}/{name}", self.document_url(cik, accession, name)
        return self._get(key, lambda: url, FOREVER, "that filing", _document_reader(name))

    def exhibits(self, cik: int, accession: str) -> dict[str, str]:
        """The types of press releases (EX-99) and annual reports (EX-13), by their file names."""
        index = self.document(cik, accession, f"{accession}-index.htm")
        return dict(_EXHIBIT.findall(index.decode(errors="replace")))

    def imported_release(self, key: str) -> bytes:
        absent = "That earnings release is not stored."
        return self._cache.stored(key, read_document, absent)

    def form4(self, cik: int, filing: "Submission") -> "Form4":
        """A listed Form 4. Its listed name starts with a stylesheet's folder, which gives HTML."""
        name = (filing.document or "").rpartition("/")[2] or f"{filing.accession}.txt"
        key, url = form4_key(cik, filing.accession), self.document_url(cik, filing.accession, name)
        return self._get(key, lambda: url, FOREVER, "the form", _read_form4)

    def has_form4(self, cik: int, accession: str) -> bool:
        return self._cache.has(form4_key(cik, accession), FOREVER)

    def imported_forms4(self, cik: int) -> Iterator["Form4"]:
        """The Forms 4 that were imported, which are stored under a digest and not an accession."""
        for key in self._cache.keys(form4_key(cik, "")):
            if "-" not in key:
                yield self._cache.stored(key, _read_form4)

    def listing_url(self, cik: int | None, form: str, until: date) -> str:
        """The SEC's list of a filer's forms of one kind, up to a day."""
        query = f"action=getcompany&CIK={cik or ''}&type={form}&dateb={until + DAY:%Y%m%d}"
        return f"{self._www}/cgi-bin/browse-edgar?{query}"

    def document_url(self, cik: int, accession: str, name: str) -> str:
        return f"{self._folder(cik, accession)}/{quote(name, safe='')}"

    def filing_url(self, cik: int, accession: str) -> str:
        return f"{self._folder(cik, accession)}/{accession}-index.htm"

    def filings_url(self, cik: int) -> str:
        """The list of a company's filings, for one whose accession number is not known."""
        return f"{self._www}/edgar/browse/?CIK={cik}"

    def registrant_url(self, cik: int) -> str:
        return f"{self._data}/submissions/CIK{cik:010d}.json"

    def _folder(self, cik: int, accession: str) -> str:
        return f"{self._www}/Archives/edgar/data/{cik}/{accession.replace('-', '')}"

    def _profile(self, cik: int, lifetime: timedelta) -> "Profile":
        url, read = self.registrant_url(cik), partial(_read_profile, cik)
        return self._get(
            submissions_key(cik), lambda: url, lifetime, "this company's profile", read
        )

    def _older_page(self, page: str) -> "_Page":
        url = f"{self._data}/submissions/{quote(page, safe='')}"
        what = "the list of older filings"
        return self._get(f"sec/page/{page}", lambda: url, WEEK, what, _read_page)

    def _listed(self, cik: int, accession: str) -> "Submission":
        for submission in self.submissions(cik):
            if submission.accession == accession and submission.document:
                return submission
        raise NoData(f"The SEC's list of filings does not have {accession} yet.")

    def _get(
        self,
        key: str,
        url: Callable[[], str],
        lifetime: timedelta,
        what: str,
        read: Callable[[bytes], T],
    ) -> T:
        """A stored or downloaded response. `read` refuses one by raising `ValueError`."""

        def parse(body: bytes) -> T:
            try:
                return read(body)
            except (ValueError, RecursionError) as error:
                if isinstance(error, msgspec.DecodeError | RecursionError):
                    self._service.json(body)  # It has better words for what is not JSON at all.
                raise SourceFailure(
                    f"The SEC sent {what} in an unexpected shape ({str(error)[:120]}). Try again "
                    "later, and check SEC_BASE_URL and any proxy or login page on your network."
                ) from None

        download = (lambda: self._download(url(), what)) if self.reachable else None
        absent = f"{what.capitalize()} is not stored. {self.how_to_get}"
        return self._cache.parsed(key, lifetime, download, absent, parse).body

    def _download(self, url: str, what: str) -> bytes:
        # Asking again during a block extends it, and an outage would cost every call its retries.
        if self._refusal:
            raise SourceFailure(self._refusal)
        try:
            response = self._service.fetch(url, _check_status)
        except SourceFailure as failure:
            self._refusal = str(failure)
            raise
        if response.status == 404:
            raise NoData(f"The SEC does not have {what}.")
        return response.body


def _check_status(response: Response) -> None:
    if response.status in (200, 404):
        return
    if response.status == 429 or re.search("Rate Threshold", response.text, re.IGNORECASE):
        raise SourceFailure("The SEC's rate limit was exceeded. Wait ten minutes and try again.")
    if response.status == 403:
        raise SourceFailure(f"The SEC refused the request. {SET_CONTACT}.")
    raise SourceFailure(f"The SEC answered HTTP {response.status}. Check SEC_BASE_URL.")


def facts_key(cik: int | str) -> str:
    return f"sec/facts/{cik}"


def facts_stored(cache: Cache) -> dict[int, float]:
    """When each company's facts were stored, by CIK."""
    return {int(cik): stored for cik, stored in cache.stored_times(facts_key("")).items()}


def filings_stored(cache: Cache, cik: int) -> list[date]:
    """The ends of the periods for which a company's report is stored, the newest first."""
    return sorted(map(date.fromisoformat, cache.stored_times(filing_key(cik, ""))), reverse=True)


def submissions_key(cik: int | str) -> str:
    return f"sec/submissions/{cik}"


def filing_key(cik: int, period_end: date | str) -> str:
    return f"sec/filing/{cik}/{period_end}"


def form4_key(cik: int, name: str) -> str:
    return f"sec/form4/{cik}/{name}"


def is_sound(key: str, gzipped: bytes) -> bool:
    """Whether a stored response can be read. Of other services', only the checksum is tested."""
    kind, _, name = key.removeprefix("sec/").partition("/")
    readers: dict[str, Callable[[bytes], object]] = {
        "tickers": read_listings,
        "exchanges": read_listings,
        "facts": lambda body: _read_facts(int(name), body),
        "submissions": lambda body: _read_profile(int(name), body),
        "page": _read_page,
        "filing": read_document,
        "release": read_document,
        "form4": _read_form4,
        "document": _document_reader(name),
    }
    try:
        readers.get(kind, bytes)(decompressed(gzipped))
    except (ValueError, RecursionError):
        return False
    except NoData:
        pass
    return True


#: The SEC writes a CIK as a number in some files, and as text in others.
_Cik = (
    Annotated[int, msgspec.Meta(gt=0, lt=10**10)]
    | Annotated[str, msgspec.Meta(pattern="^[0-9]{1,10}$")]
)


@dataclass(frozen=True, slots=True)
class Listing:
    """A row of the ticker list."""

    cik: int
    ticker: str
    name: str


class _TickerRow(msgspec.Struct):
    cik_str: _Cik
    ticker: str
    title: str


class _ExchangeRow(msgspec.Struct):
    cik: _Cik
    name: str
    ticker: str | None
    exchange: str | None = None


class _ExchangeTable(msgspec.Struct):
    fields: list[str]
    data: list[list[Any]]


def read_listings(body: bytes) -> list[Listing]:
    """Either ticker file, largest companies first. Raises `ValueError` for anything else."""
    data = msgspec.json.decode(body, type=dict)
    if "fields" in data:
        table = msgspec.convert(data, _ExchangeTable)
        named = [dict(zip(table.fields, values, strict=True)) for values in table.data]
        rows = msgspec.convert(named, list[_ExchangeRow])
        listings = [Listing(int(row.cik), row.ticker, row.name) for row in rows if row.ticker]
    else:
        entries = msgspec.convert(data, dict[str, _TickerRow]).values()
        listings = [Listing(int(row.cik_str), row.ticker, row.title) for row in entries]
    if not listings:
        raise ValueError("it lists no company")
    return listings


class FactRow(msgspec.Struct, gc=False):
    """`fy` describes the filing, not the fact. A balance has no `start`."""

    end: date
    val: Decimal
    accn: str
    form: str
    filed: date
    start: date | None = None
    fy: int | None = None


class _Tag(msgspec.Struct):
    units: dict[str, list[FactRow]] = {}


_TAG = msgspec.json.Decoder(_Tag)


class _StrictRow(msgspec.Struct, gc=False):
    """A `FactRow` as the SEC writes it. A `Decimal` would also take text, even "NaN"."""

    end: date
    val: float
    accn: str
    form: str
    filed: date
    start: date = date.min
    fy: int | None = None


class _StrictTag(msgspec.Struct):
    units: dict[str, list[_StrictRow]] = {}


_STRICT_TAG = msgspec.json.Decoder(_StrictTag)


class CompanyFacts(msgspec.Struct, rename="camel"):
    """A company facts file. It has hundreds of tags, so each stays as bytes until it is used."""

    cik: _Cik
    facts: dict[str, dict[str, msgspec.Raw]]
    entity_name: str | None = None

    @classmethod
    def read(cls, body: bytes) -> "CompanyFacts":
        """Raises `ValueError` unless every fact is well formed, and `NoData` if there is none."""
        file = msgspec.json.decode(body, type=cls)
        tags = (raw for taxonomy in file.facts.values() for raw in taxonomy.values())
        if not sum(len(rows) for raw in tags for rows in _STRICT_TAG.decode(raw).units.values()):
            raise NoData("The SEC sent no financial data for this company.")
        return file

    def units(self, taxonomy: str, tag: str) -> dict[str, list[FactRow]]:
        raw = self.facts.get(taxonomy, {}).get(tag)
        return {} if raw is None else _TAG.decode(raw).units


def _read_facts(cik: int, body: bytes) -> CompanyFacts:
    facts = CompanyFacts.read(body)
    if int(facts.cik) != cik:
        raise ValueError("it is another company's")
    return facts


@dataclass(frozen=True, slots=True)
class Registrant:
    """What a submissions file says about a company."""

    cik: int
    name: str
    sic: str | None
    industry: str | None
    tickers: tuple[str, ...]
    former_names: tuple[str, ...]


@dataclass(frozen=True, slots=True, order=True)
class Submission:
    """One filing. Sorts by date."""

    filed: date
    accession: str
    form: str
    period_end: date | None = None
    #: The main document's file name, which only the SEC's list of filings gives.
    document: str | None = None
    events: tuple[str, ...] = ()
    is_inline: bool = False


class _Page(msgspec.Struct, rename="camel"):
    """A page of a company's filings, as parallel arrays."""

    form: list[str]
    accession_number: list[str]
    #: A trimmed file may lack it. That still says who the company is, and names its documents.
    filing_date: list[date] | msgspec.UnsetType = msgspec.UNSET
    report_date: list[str | None] | None = None
    primary_document: list[str | None] | None = None
    items: list[str | None] | None = None
    is_inline: list[Literal[0, 1] | None] | None = msgspec.field(default=None, name="isInlineXBRL")

    def submissions(self, forms: tuple[str, ...] = FORMS) -> list[Submission]:
        """These forms and their amendments. Raises `ValueError` if the arrays do not line up."""
        if self.filing_date is msgspec.UNSET:
            return []
        blank = [None] * len(self.form)
        rows = zip(
            self.form,
            self.filing_date,
            self.accession_number,
            self.report_date or blank,
            self.primary_document or blank,
            self.items or blank,
            self.is_inline or blank,
            strict=True,
        )
        return [
            Submission(
                filed,
                accession,
                form,
                date.fromisoformat(end) if end else None,
                document or None,
                tuple(EVENTS[item] for item in (items or "").split(",") if item in EVENTS),
                bool(is_inline),
            )
            for form, filed, accession, end, document, items, is_inline in rows
            if form.removesuffix("/A") in forms
        ]


class _Named(msgspec.Struct):
    name: str


class _OlderPage(_Named, rename="camel"):
    filing_to: date = date.max


class _Filings(msgspec.Struct):
    recent: _Page = msgspec.field(default_factory=lambda: _Page([], [], []))
    #: The older pages.
    files: list[_OlderPage] = []


class Profile(msgspec.Struct, rename="camel"):
    """A submissions file: who a company is, and what it has filed."""

    cik: _Cik
    name: str
    filings: _Filings
    sic: Annotated[str, msgspec.Meta(pattern="^[0-9]{0,4}$")] | None = None
    sic_description: str | None = None
    tickers: list[str | None] = []
    exchanges: list[str | None] = []
    former_names: list[_Named] = []

    @classmethod
    def read(cls, body: bytes) -> "Profile":
        """Raises `ValueError` if the body is anything else."""
        profile = msgspec.json.decode(body, type=cls)
        profile.filings.recent.submissions((*FORMS, *INSIDER))
        return profile

    def registrant(self) -> Registrant:
        return Registrant(
            int(self.cik),
            self.name,
            self.sic or None,
            self.sic_description or None,
            tuple(filter(None, self.tickers)),
            tuple(former.name for former in self.former_names),
        )


def _read_profile(cik: int, body: bytes) -> Profile:
    profile = Profile.read(body)
    if int(profile.cik) != cik:
        raise ValueError("it is another company's")
    return profile


def _read_page(body: bytes) -> _Page:
    page = msgspec.json.decode(body, type=_Page)
    page.submissions((*FORMS, *INSIDER))
    return page


def _read_form4(body: bytes) -> "Form4":
    from finance_crew.sources.form4 import read_form4  # It loads lxml.

    return read_form4(body)


def read_document(body: bytes) -> bytes:
    """A document as it was filed, without the SGML wrapper and the scripts that sec.gov adds.

    Raises `ValueError` for a reply that is cut short, or is some other page.
    """
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"<DOCUMENT>") and b"<TEXT>" in body:
        body, closed, _ = body.partition(b"<TEXT>")[2].rpartition(b"</TEXT>")
        if not closed:
            raise ValueError("it is cut short")
        body = body.strip().removeprefix(b"<XBRL>").removesuffix(b"</XBRL>").strip()
    if body.startswith((b"%PDF", b"<SEC-DOCUMENT>")):
        if not re.search(rb"%%EOF|</SEC-DOCUMENT>", body[-2048:]):
            raise ValueError("it is cut short")
        return body
    body = re.sub(rb"(?s)<(script|noscript)\b[^>]*(?<!/)>.{0,20000}?</\1>", b"", body)
    if b"inlineXBRL" in body:
        from finance_crew.sources.inline_xbrl import parse_filing  # It loads lxml.

        parse_filing(body)
    elif not body.strip() or _NOT_FILED.search(body):
        raise ValueError("it is not a filed document")
    elif re.search(rb"(?i)<html\b", body) and not re.search(rb"(?i)</(html|body)>", body):
        raise ValueError("it is cut short")
    return body


def _read_index(body: bytes) -> bytes:
    if not re.search(rb'(?is)href="[^"]*/Archives/.*</table>', body):
        raise ValueError("it is not a filing's index")
    return body


def _document_reader(name: str) -> Callable[[bytes], bytes]:
    return _read_index if name.endswith(("-index.htm", "-index.html")) else read_document
