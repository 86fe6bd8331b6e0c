"""The companies that FMP's own screener lets through, before their statements are fetched."""

import math
from collections.abc import Iterator
from itertools import count, product

from finance_crew.errors import UsageError, unknown
from finance_crew.screens.condition import DOLLARS, Amount
from finance_crew.screens.definition import Screen
from finance_crew.screens.filters import industries_named
from finance_crew.sources.fmp import Fmp, Row

US_EXCHANGES = ("NASDAQ", "NYSE", "AMEX")
PAGE = 5000
#: A list of exactly this length that cannot be paged has been cut off.
CAPS = (1000, PAGE)
MAX_PAGES = 100
#: FMP's names for what it can filter, and the smallest step of each.
PUSHED_DOWN = {"market_cap": ("marketCap", 1), "price": ("price", 100)}
STOCKS = {"isEtf": "false", "isFund": "false", "isActivelyTrading": "true"}


class Candidates:
    """`rows` are by symbol, the largest company first."""

    def __init__(self, screen: Screen, fmp: Fmp) -> None:
        self._fmp = fmp
        #: Whether FMP held back part of a list.
        self.cut_off = False
        found = {
            symbol: row
            for query in _queries(screen, fmp)
            for row in self._pages(query)
            if (symbol := row.text("symbol")) and _is_wanted(row, screen)
        }
        self.rows = dict(sorted(found.items(), key=lambda x: -(x[1].number("marketCap") or 0)))

    def _pages(self, query: dict[str, str]) -> Iterator[Row]:
        """To the first page with nothing new, as a plan may give shorter pages than were asked."""
        seen: set[str | None] = set()
        for page in count():
            rows = self._fmp.rows("company-screener", **query, limit=PAGE, page=page)
            new = [row for row in rows if row.text("symbol") not in seen]
            if not new or page == MAX_PAGES:
                self.cut_off |= bool(new) or len(rows) in CAPS
                return
            seen.update(row.text("symbol") for row in new)
            yield from new


def _queries(screen: Screen, fmp: Fmp) -> Iterator[dict[str, str]]:
    """FMP takes one sector, one industry and one exchange at a time."""
    choices = {
        "sector": screen.sector,
        "industry": tuple(_industries(screen, fmp)),
        "exchange": _exchanges(screen, fmp),
    }
    keys = [key for key, values in choices.items() if values]
    for values in product(*(choices[key] for key in keys)):
        query = dict(zip(keys, values, strict=True))
        # Elsewhere FMP states prices and market caps in the local currency.
        yield query | STOCKS | (_bounds(screen) if query["exchange"] in US_EXCHANGES else {})


def _exchanges(screen: Screen, fmp: Fmp) -> tuple[str, ...]:
    if others := [name for name in screen.exchange if name not in US_EXCHANGES]:
        known = {(row.text("exchange") or "").lower() for row in fmp.rows("available-exchanges")}
        for name in others:
            if known and name.lower() not in known:
                raise UsageError(unknown("exchange", name, known))
    return screen.exchange or US_EXCHANGES


def _industries(screen: Screen, fmp: Fmp) -> list[str]:
    if any(entry.isdigit() for entry in screen.industry):
        raise UsageError("FMP has no SIC codes. Name the industry in words, such as airlines.")
    rows = fmp.rows("available-industries") if screen.industry else []
    return industries_named(screen.industry, filter(None, (row.text("industry") for row in rows)))


def _bounds(screen: Screen) -> dict[str, str]:
    """Rounded outwards, since FMP does not say whether a bound includes its own value."""
    bounds = {}
    for term, sign, amount in screen.where.requirements():
        in_dollars = isinstance(amount, Amount) and amount.currency in (None, DOLLARS)
        if term in PUSHED_DOWN and isinstance(amount, Amount) and in_dollars:
            name, steps = PUSHED_DOWN[term]
            slack = int("=" in sign)
            if "<" in sign:
                bounds[f"{name}LowerThan"] = (math.ceil(amount.value * steps) + slack) / steps
            elif ">" in sign:
                bounds[f"{name}MoreThan"] = (math.floor(amount.value * steps) - slack) / steps
    return {name: f"{value:.2f}".removesuffix(".00") for name, value in bounds.items()}


def _is_wanted(row: Row, screen: Screen) -> bool:
    """Funds have been seen to come through FMP's filters."""
    is_stock = not (row.fields.get("isFund") or row.fields.get("isEtf"))
    return is_stock and (not screen.sector or row.text("sector") in (*screen.sector, None))
