"""Tiingo's end-of-day prices of US listings."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Annotated
from urllib.parse import quote

import msgspec

from finance_crew.errors import NoData, SourceFailure
from finance_crew.finance.figures import Figure, Source, combined_source, exact
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.http import Service

#: A free key allows 50 requests an hour, so one request serves every question about these years.
YEARS = 6
LIFETIME = timedelta(hours=6)
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e12)]


class Day(msgspec.Struct):
    """One trading day as it was quoted. Tiingo's adjusted prices also take out dividends."""

    date: datetime
    close: Positive
    splitFactor: Positive = 1


class Tiingo:
    """A `PriceProvider`."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._settings = settings
        self._cache = cache
        headers = {"Authorization": f"Token {settings.tiingo_api_key}"}
        self._service = Service("Tiingo", settings.http_timeout, headers)

    def latest(self, symbol: str, metric: str) -> Figure:
        if metric == "market_cap":
            raise NoData("Tiingo gives no market cap")
        closes = list(self._newest_first(symbol, date.today()))
        last = closes[0]
        if metric == "price":
            return last
        if metric == "day_change":
            if len(closes) < 2:
                raise NoData("Tiingo has no earlier close")
            pair = (last, closes[1])
            change = replace(last, metric=metric, value=last.value / pair[1].value - 1, notes=())
            formula, source = "price / previous price - 1", combined_source(pair)
            return replace(change, unit="percent", formula=formula, inputs=pair, source=source)
        year = [close for close in closes if (last.period_end - close.period_end).days <= 365]
        extreme = (max if metric == "year_high" else min)(close.value for close in year)
        return replace(last, metric=metric, value=extreme, notes=("the range is of daily closes",))

    def closes(self, symbol: str, start: date, end: date) -> list[Figure]:
        found = [c for c in self._newest_first(symbol, start) if start <= c.period_end <= end]
        if not found:
            raise NoData(f"Tiingo has no prices from {start} to {end}")
        return found[::-1]

    def _newest_first(self, symbol: str, since: date) -> Iterator[Figure]:
        """One or more closes in today's shares, back to `since` at least."""
        if "." in symbol:
            raise NoData("Tiingo is asked only for US listings")
        first_year = date.today().year - YEARS
        start = date(min(since.year, first_year), 1, 1)
        path = f"/tiingo/daily/{quote(symbol, safe='')}/prices?startDate={start}"
        url = self._settings.tiingo_base_url + path
        download = None if self._settings.offline else partial(self._download, url, symbol)
        key = f"tiingo/{symbol}" + f"/{since.year}" * (since.year < first_year)
        absent = f"no Tiingo prices of {symbol} are stored, and none are fetched offline"
        if not (days := self._cache.parsed(key, LIFETIME, download, absent, self._read).body):
            raise NoData(f"Tiingo has no prices for {symbol}")
        source, split = Source("Tiingo", url, tag="close"), Decimal(1)
        for row in sorted(days, key=lambda row: row.date.date(), reverse=True):
            day, price = row.date.date(), exact(row.close) / split
            notes = ("adjusted for later stock splits",) * (split != 1)
            yield Figure(symbol, "price", str(day), day, price, "USD/share", source, notes=notes)
            split *= exact(row.splitFactor)

    def _download(self, url: str, symbol: str) -> bytes:
        response = self._service.fetch(url)
        if response.status == 404:
            raise NoData(f"Tiingo does not know {symbol}")
        if response.status in (401, 403):
            raise SourceFailure("Tiingo rejected the key. Check TIINGO_API_KEY.")
        if response.status == 429 or b"run over your" in response.body[:200]:
            raise SourceFailure("Your Tiingo quota is spent. Wait for it to reset.")
        if response.status != 200:
            raise SourceFailure(f"Tiingo answered HTTP {response.status}. Check TIINGO_BASE_URL.")
        return response.body

    def _read(self, body: bytes) -> list[Day]:
        try:
            return msgspec.convert(self._service.json(body), list[Day])
        except msgspec.ValidationError:
            raise SourceFailure(
                "Tiingo sent something other than prices. Check TIINGO_BASE_URL."
            ) from None
