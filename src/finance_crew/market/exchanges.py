"""Where stored companies are listed, as the SEC says."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import msgspec

from finance_crew.errors import NoData
from finance_crew.market.directory import Company
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import submissions_key

EXCHANGES_KEY = "sec/exchanges"


def exchanges_of(companies: Iterable[Company], cache: Cache) -> dict[Company, frozenset[str]]:
    """In capitals, from the list of tickers and exchanges or else from a company's profile."""
    listed: defaultdict[int | None, list[str | None]] = defaultdict(list)
    listing = _stored(cache, EXCHANGES_KEY)
    for values in listing.get("data", ()):
        row = dict(zip(listing["fields"], values, strict=True))
        listed[row["cik"]].append(row["exchange"])
    found = {}
    for company in companies:
        names = listed.get(company.cik)
        if names is None and company.cik and company.symbol:
            names = _stored(cache, submissions_key(company.cik)).get("exchanges")
        found[company] = frozenset(name.upper() for name in names or () if name)
    return found


def _stored(cache: Cache, key: str) -> Any:
    try:
        return msgspec.json.decode(cache.through(key, timedelta.max, None, "").body)
    except NoData:
        return {}
