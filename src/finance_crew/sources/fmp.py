"""Financial Modeling Prep's `/stable` API, with what a plan refuses told apart from failure."""

import re
import threading
import time
from collections import deque
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import urlencode

from finance_crew.errors import NoData, SourceFailure
from finance_crew.finance.figures import Source, exact
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.http import RateLimit, Response, Service, TransientFailure

LIFETIMES = {
    "quote": timedelta(minutes=5),
    "market-capitalization": timedelta(hours=1),
    "news/stock": timedelta(minutes=30),
    "company-screener": timedelta(hours=6),
    "available-industries": timedelta(days=7),
    "search-name": timedelta(days=7),
    "search-symbol": timedelta(days=7),
    "stock-peers": timedelta(days=7),
}
DEFAULT_LIFETIME = timedelta(days=1)
#: The seconds over which a plan's calls are counted, with one to spare for delays on the way.
MINUTE = 61.0


class PlanRefusal(NoData):
    """The user's plan does not cover this. Another source may."""


class _Rejected(SourceFailure):
    """FMP refused this one request, perhaps for its symbol. Others may still work."""


class _LimitTooHigh(PlanRefusal):
    def __init__(self, ceiling: int) -> None:
        super().__init__(f"Your FMP plan gives at most {ceiling} periods.")
        self.ceiling = ceiling


class _QuotaSpent(TransientFailure):
    pass


class Allowance(RateLimit):
    """Calls go at once until the plan's minute is full, and stop when a `budget` is spent."""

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
    """Shared by every client in the process, since they spend the same plan."""
    return deque(maxlen=per_minute), threading.Lock()


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a response. Any field may be absent, null or of another type."""

    fields: dict[str, Any]
    url: str
    #: The day on which FMP sent it.
    stored: date

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        return str(value) if value not in (None, "", "null") else None

    def number(self, name: str) -> Decimal | None:
        """A number other than zero, which FMP also writes for what it does not have."""
        value = self.fields.get(name)
        return exact(value) if type(value) in (int, float) and value else None

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat((self.text(name) or "")[:10])
        except ValueError:
            return None

    def source(self, field: str | None = None) -> Source:
        return Source("FMP", self.url, self.day("filingDate"), tag=field)


class Fmp:
    """The key travels in a header, so no URL, cache key or message can hold it."""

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

    def rows(self, endpoint: str, **parameters: object) -> list[Row]:
        """An endpoint's records, newest first. An empty list means that FMP has none."""
        path = f"{endpoint}?{urlencode(parameters)}"
        body, stored = self._cache.through(
            f"fmp/{path}",
            LIFETIMES.get(endpoint, DEFAULT_LIFETIME),
            None if self._offline else lambda: self._download(endpoint, parameters),
            f"FMP's {endpoint} is not stored. Run without --offline.",
        )
        return [Row(fields, f"{self._base}/{path}", stored) for fields in self._service.json(body)]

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
            raise _LimitTooHigh(int(ceiling[1]))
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
