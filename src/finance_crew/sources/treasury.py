"""The US Treasury's daily par yield curve, which needs no key."""

import csv
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

from finance_crew.errors import NoData, SourceFailure
from finance_crew.finance.figures import Figure, Source
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.http import MEGABYTE, Service

PATH = (
    "/resource-center/data-chart-center/interest-rates/daily-treasury-rates.csv/{year}/all"
    "?type=daily_treasury_yield_curve&field_tdr_date_value={year}&page&_format=csv"
)
TEN_YEARS = "10 Yr"
LIFETIME = timedelta(hours=12)


class Treasury:
    """A `RateProvider`."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._settings = settings
        self._cache = cache
        self._service = Service("The Treasury", settings.http_timeout, max_bytes=MEGABYTE)

    def ten_year_yield(self, day: date) -> Figure:
        for year in (day.year, day.year - 1):  # A year's file is empty until its first trading day.
            url = self._settings.treasury_base_url + PATH.format(year=year)
            download = None if self._settings.offline else partial(self._download, url)
            with suppress(NoData):
                yields = self._cache.parsed(f"treasury/{year}", LIFETIME, download, "", _read).body
                if last := max((each for each in yields if each <= day), default=None):
                    source = Source("US Treasury", url, tag=TEN_YEARS)
                    rate = yields[last]
                    return Figure("US", "ten_year_yield", str(last), last, rate, "percent", source)
        why = "is stored, and none is fetched offline" if self._settings.offline else "was found"
        raise NoData(f"no Treasury yield {why}")

    def _download(self, url: str) -> bytes:
        response = self._service.fetch(url)
        if response.status == 404:
            raise NoData("the Treasury has no such year")
        if response.status != 200:
            raise SourceFailure(f"The Treasury answered HTTP {response.status}. Try again later.")
        return response.body


def _read(body: bytes) -> dict[date, Decimal]:
    """The ten-year yield by day. Maturities get added, so the column is found by its heading."""
    try:
        rows = csv.DictReader(body.decode("utf-8-sig").splitlines(), restval="")
        if rows.fieldnames and TEN_YEARS not in rows.fieldnames:
            raise ValueError
        yields = {
            datetime.strptime(row["Date"], "%m/%d/%Y").date(): Decimal(row[TEN_YEARS]) / 100
            for row in rows
            if row[TEN_YEARS].strip() not in ("", "N/A")
        }
        if not all(abs(rate) < 1 for rate in yields.values()):
            raise ValueError
    except (ValueError, KeyError, ArithmeticError, csv.Error):
        raise SourceFailure(
            "The Treasury sent something other than its yield curve. Check TREASURY_BASE_URL, and "
            "any proxy or login page on your network."
        ) from None
    return yields
