"""Financial Modeling Prep's `/stable` API: its endpoints, and their rows as typed records.

Rows list the fields that are read, under FMP's own names. A reply is stored only if all of its
rows have the right types, so a bad reply never replaces a good copy.
"""

import datetime
import re
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from typing import Annotated, Any, Generic, TypeVar, cast
from urllib.parse import urlencode

import msgspec

from finance_crew.errors import NoData, PlanRefusal, SourceFailure
from finance_crew.finance.catalogue import METRICS
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.http import RateLimit, Response, Service, TransientFailure

DAY, WEEK = timedelta(days=1), timedelta(days=7)
#: The ways in which FMP writes that a field has no value.
BLANKS = (None, "", "null")
#: The seconds over which a plan's calls are counted, with one to spare for delays on the way.
MINUTE = 61.0


Number = int | float
#: Seconds since 1970. Milliseconds would be past this limit.
Seconds = Annotated[float, msgspec.Meta(ge=0, le=10**10)]
Year = (
    Annotated[int, msgspec.Meta(ge=1900, le=2200)]
    | Annotated[str, msgspec.Meta(pattern=r"^(19|2\d)\d\d$")]
)


class Row(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One record of a reply. A field with no default must be there."""


class Listing(Row, kw_only=True):
    """A row of a search, a list of peers, the screener, or its industries and exchanges."""

    symbol: str | None = None
    name: str | None = None
    companyName: str | None = None
    exchange: str | None = None
    sector: str | None = None
    industry: str | None = None
    marketCap: Number | None = None
    isFund: bool | None = None
    isEtf: bool | None = None


class Quote(Listing, kw_only=True):
    price: Number | None = None
    changePercentage: Number | None = None
    yearHigh: Number | None = None
    yearLow: Number | None = None
    timestamp: Seconds | None = None


class Profile(Quote, kw_only=True):
    currency: str | None = None
    website: str | None = None
    description: str | None = None
    isAdr: bool | None = None


class Story(Row, kw_only=True):
    url: str | None = None
    title: str | None = None
    text: str | None = None
    publisher: str | None = None
    publishedDate: str | None = None


class Dated(Row, kw_only=True):
    date: datetime.date

    def __post_init__(self) -> None:
        if not 1900 <= self.date.year <= 2200:
            raise ValueError(f"`date` is in the year {self.date.year}")


class Close(Dated, kw_only=True):
    price: Number | None = None


class MarketCap(Dated, kw_only=True):
    marketCap: Number | None = None
    reportedCurrency: str | None = None


class Earnings(Dated, kw_only=True):
    epsActual: Number | None = None
    epsEstimated: Number | None = None
    revenueActual: Number | None = None
    revenueEstimated: Number | None = None


class Estimate(Dated, kw_only=True):
    revenueAvg: Number | None = None
    epsAvg: Number | None = None


class Fiscal(Dated, kw_only=True):
    fiscalYear: Year
    period: str


class Segments(Fiscal, kw_only=True):
    data: dict[str, Number | None]


class Statement(Fiscal, kw_only=True):
    """A period of a statement. `_statement_row` adds the lines that the catalogue names."""

    reportedCurrency: str
    filingDate: datetime.date | None = None


def _statement_row(section: str) -> type[Statement]:
    lines = {field for m in METRICS.values() if m.section == section for _, field in m.fmp}
    fields: list[Any] = [(line, Number | None, None) for line in sorted(lines)]
    return cast(
        type[Statement], msgspec.defstruct(section, fields, bases=(Statement,), kw_only=True)
    )


R = TypeVar("R", bound=Row, covariant=True)


@dataclass(frozen=True)
class Endpoint(Generic[R]):
    path: str
    row: type[R]
    #: How long a stored reply is fresh.
    lifetime: timedelta = DAY
    #: Whether it can rightly have no rows where it once had some.
    can_empty: bool = False


QUOTE = Endpoint("quote", Quote, timedelta(minutes=5))
PROFILE = Endpoint("profile", Profile)
CLOSES = Endpoint("historical-price-eod/light", Close)
MARKET_CAP = Endpoint("market-capitalization", MarketCap, timedelta(hours=1))
KEY_METRICS = Endpoint("key-metrics", MarketCap)
EARNINGS = Endpoint("earnings", Earnings)
ESTIMATES = Endpoint("analyst-estimates", Estimate)
NEWS = Endpoint("news/stock", Story, timedelta(minutes=30), can_empty=True)
PEERS = Endpoint("stock-peers", Listing, WEEK)
SEARCH_NAME = Endpoint("search-name", Listing, WEEK, can_empty=True)
SEARCH_SYMBOL = Endpoint("search-symbol", Listing, WEEK, can_empty=True)
SCREENER = Endpoint("company-screener", Listing, timedelta(hours=6), can_empty=True)
INDUSTRIES = Endpoint("available-industries", Listing, WEEK)
EXCHANGES = Endpoint("available-exchanges", Listing)
SEGMENTS = {
    "product": Endpoint("revenue-product-segmentation", Segments),
    "geography": Endpoint("revenue-geographic-segmentation", Segments),
}
STATEMENTS = {
    "income": Endpoint("income-statement", _statement_row("income")),
    "balance": Endpoint("balance-sheet-statement", _statement_row("balance")),
    "cash_flow": Endpoint("cash-flow-statement", _statement_row("cash_flow")),
}


@dataclass(frozen=True)
class Reply(Generic[R]):
    """An endpoint's rows, newest first. With no rows, FMP has nothing."""

    rows: Sequence[R]
    url: str
    #: The day on which FMP sent it.
    stored: date


class Fmp:
    """The client. The key travels in a header, so no URL, cache key or message can hold it."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._cache = cache
        self._base = settings.fmp_base_url
        self._offline = settings.offline
        self.allowance = Allowance(self._base, settings.fmp_calls_per_minute)
        self._service = Service(
            "FMP", settings.http_timeout, {"apikey": settings.fmp_api_key or ""}, self.allowance
        )
        #: Why FMP is no longer being asked.
        self.outage: str | None = None
        #: How many requests in a row may fail before that counts as an outage.
        self.patience = 1
        self._failures = 0
        self._refused: dict[str, str] = {}
        self._ceilings: dict[str, int] = {}
        #: What was wrong with each bad reply, by its key, so that it is not asked for again.
        self._bad_replies: dict[str, str] = {}

    def get(self, endpoint: Endpoint[R], **parameters: object) -> Reply[R]:
        """A fresh stored reply, or else a new one, or else an expired one with a notice."""
        path = f"{endpoint.path}?{urlencode(parameters)}"
        key = f"fmp/{path}"
        needs_rows = not endpoint.can_empty and self._has_expired_rows(key, endpoint)

        def download() -> bytes:
            if key in self._bad_replies:
                raise SourceFailure(self._bad_replies[key])
            body = self._download(endpoint.path, parameters)
            try:
                if not self._read(endpoint, body) and needs_rows:
                    raise SourceFailure(f"FMP sent an empty {endpoint.path}.")
            except SourceFailure as failure:
                self._bad_replies[key] = str(failure)
                raise
            return body

        rows, day = self._cache.parsed(
            key,
            endpoint.lifetime,
            None if self._offline else download,
            f"FMP's {endpoint.path} is not stored. Run without --offline.",
            partial(self._read, endpoint),
        )
        return Reply(rows, f"{self._base}/{path}", day)

    def _has_expired_rows(self, key: str, endpoint: Endpoint[R]) -> bool:
        """Whether a new reply would replace a stored one that has rows."""
        if not self._cache.has(key, within=endpoint.lifetime):
            with suppress(NoData, SourceFailure):
                read = partial(self._read, endpoint)
                return bool(self._cache.stored(key, read))
        return False

    def _read(self, endpoint: Endpoint[R], body: bytes) -> list[R]:
        """A reply's rows. Raises `SourceFailure` if any of them is not what the endpoint sends."""
        try:
            records = msgspec.convert(self._service.json(body), list[dict[str, Any]])
            rows = [msgspec.convert(_tidied(record), endpoint.row) for record in records]
            if rows and not any(map(msgspec.to_builtins, rows)):
                raise msgspec.ValidationError("it has none of the usual fields")
        except msgspec.ValidationError as error:
            fault = str(error).replace("`", "").replace(" - at $.", " in ")
            raise SourceFailure(
                f"FMP sent {endpoint.path} in an unexpected shape ({fault}). Try again later, or "
                "check FMP_BASE_URL."
            ) from None
        return rows

    def _download(self, endpoint: str, parameters: dict[str, object]) -> bytes:
        if self.outage:
            raise SourceFailure(self.outage)
        if endpoint in self._refused:
            raise PlanRefusal(self._refused[endpoint])
        try:
            try:
                body = self._request(endpoint, parameters)
            except _LimitTooHigh as refusal:
                self._ceilings[endpoint] = refusal.ceiling
                body = self._request(endpoint, parameters)
        except SourceFailure as failure:
            # The retries are spent. Later calls would only wait, or burn quota, for the same.
            self._failures += 1
            if (
                type(failure) not in (TransientFailure, _Rejected)
                or self._failures >= self.patience
            ):
                self.outage = str(failure)
            raise
        self._failures = 0
        return body

    def _request(self, endpoint: str, parameters: dict[str, object]) -> bytes:
        if "limit" in parameters and endpoint in self._ceilings:
            parameters = parameters | {"limit": self._ceilings[endpoint]}
        return self._service.fetch(
            f"{self._base}/{endpoint}",
            lambda response: self._check(response, endpoint, parameters),
            params=parameters,
        ).body

    def _check(self, response: Response, endpoint: str, parameters: dict[str, object]) -> None:
        # Refusals are plain text, and an error can come with status 200, so the words decide.
        text = "" if response.body.lstrip().startswith(b"[") else response.text
        if response.status == 401 or "Invalid API KEY" in text:
            raise SourceFailure("FMP rejected the key. Check FMP_API_KEY.")
        if response.status == 429 or "Limit Reach" in text:
            raise _QuotaSpent(
                "Your FMP quota is spent. Wait for it to reset, or unset FMP_API_KEY to use the "
                "SEC alone."
            )
        if "Legacy Endpoint" in text:
            raise SourceFailure("FMP closed that API version. End FMP_BASE_URL with /stable.")
        if ceiling := re.search(r"'limit' must be between \d+ and (\d+)", text):
            raise _LimitTooHigh(
                f"Your FMP plan gives at most {ceiling[1]} periods.", int(ceiling[1])
            )
        if response.status == 402 or re.search("Restricted Endpoint|Premium Query", text):
            named = re.search(r"value set for '(\w+)'", text)
            value = named and parameters.get(named[1])
            refusal = f"Your FMP plan does not cover {value or endpoint}. A larger plan does."
            if not named:
                self._refused[endpoint] = refusal
            raise PlanRefusal(refusal)
        if response.status != 200:
            raise _Rejected(f"FMP answered HTTP {response.status}. Check FMP_BASE_URL.")
        data = self._service.json(response.body)
        if not isinstance(data, list) or not all(isinstance(row, dict) for row in data):
            raise SourceFailure(f"FMP answered {endpoint} with an error. Try again later.")


def _tidied(record: dict[str, Any]) -> dict[str, Any]:
    """A record without its blank fields, and without the time that may follow a date."""
    fields = {name: value for name, value in record.items() if value not in BLANKS}
    for name in ("date", "filingDate"):
        if isinstance(fields.get(name), str):
            fields[name] = fields[name][:10]
    return fields


class Allowance(RateLimit):
    """A plan's rate limit: calls wait when its minute is full, and stop when `budget` is spent."""

    def __init__(self, service: str, per_minute: int) -> None:
        self.budget: int | None = None
        self._calls = 0
        self._recent, self._lock = _recent_calls(service, per_minute)

    def wait(self) -> None:
        with self._lock:
            if self.budget is not None and self._calls >= self.budget:
                raise SourceFailure(f"The budget of {self.budget:,} FMP calls is spent.")
            self._calls += 1
            if len(self._recent) == self._recent.maxlen:
                time.sleep(max(0.0, self._recent[0] + MINUTE - time.monotonic()))
            self._recent.append(time.monotonic())


@cache
def _recent_calls(service: str, per_minute: int) -> tuple[deque[float], threading.Lock]:
    """The times of the latest calls, shared by every client in the process: they spend one plan."""
    return deque(maxlen=per_minute), threading.Lock()


class _Rejected(SourceFailure):
    """FMP refused this one request, perhaps for its symbol. Others may still work."""


class _LimitTooHigh(PlanRefusal):
    """The plan gives fewer periods than were asked for."""

    def __init__(self, message: str, ceiling: int = 0) -> None:
        super().__init__(message)
        self.ceiling = ceiling


class _QuotaSpent(TransientFailure):
    """The plan's calls for the minute or the day are used up."""
