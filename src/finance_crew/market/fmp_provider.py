"""FMP as a provider. No other module of the market knows its endpoints, fields or quirks."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import count, product
from typing import TypeVar

from finance_crew.errors import NoData, PlanRefusal, Unavailable, UsageError, unknown
from finance_crew.finance.catalogue import Metric
from finance_crew.finance.figures import By, Figure, Source, exact
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.company_index import Company, ticker_key
from finance_crew.market.providers import Announcement, Bound, Breakdown, Candidates, Profile, Story
from finance_crew.settings import Settings
from finance_crew.sources import fmp
from finance_crew.sources.cache import Cache
from finance_crew.sources.fmp import Endpoint, Fmp, Reply

#: One request serves every question about a statement, which spares the daily quota.
LIMITS = {"annual": 15, "quarter": 20}
#: Exchanges that quote in hundredths. Market caps there are in whole units.
SUBUNITS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS"}
PRICE_FIELDS = {"price": "price", "year_high": "yearHigh", "year_low": "yearLow"}
EARNINGS_FIELDS = {
    "eps_actual": "epsActual",
    "eps_estimate": "epsEstimated",
    "revenue_actual": "revenueActual",
    "revenue_estimate": "revenueEstimated",
}
US_EXCHANGES = ("NASDAQ", "NYSE", "AMEX")
#: US exchanges come first, and venues for shares whose home is elsewhere last.
EXCHANGE_ORDER = {
    **dict.fromkeys(US_EXCHANGES, -1),
    **dict.fromkeys("OTC FSX STU MUN DUS BER HAM MEX IOB NEO BUE".split(), 1),
}
PAGE = 5000
#: A screener's list of exactly this length that cannot be paged has been cut off.
CAPS = (1000, PAGE)
MAX_PAGES = 100
#: The screener's names for the metrics that it can filter, and the steps to a dollar of each.
FILTERS = {"market_cap": ("marketCap", 1), "price": ("price", 100)}
STOCKS = {"isEtf": "false", "isFund": "false", "isActivelyTrading": "true"}
R = TypeVar("R", bound=fmp.Row)


class FmpProvider:
    """Implements every protocol of `providers`, where the methods are described."""

    name = "FMP"

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._client = Fmp(settings, cache)

    def statements(self, symbol: str) -> "FmpStatements":
        return FmpStatements(symbol, self._client)

    def breakdowns(self, symbol: str, by: By, kind: Kind) -> dict[Period, Breakdown]:
        reply = self._client.get(fmp.SEGMENTS[by], symbol=symbol, period=_frequency(kind))
        return {
            period: Breakdown(row.date, _segment_amounts(row), Source(self.name, reply.url))
            for row in reply.rows
            if (period := _period(row)) and period.kind == kind
        }

    def latest(self, symbol: str, metric: str) -> Figure:
        reply: Reply[fmp.Quote]
        try:
            reply = self._nonempty(fmp.QUOTE, symbol)
        except PlanRefusal:
            reply = self._nonempty(fmp.PROFILE, symbol)  # A free key gets it for every US symbol.
        row, day = reply.rows[0], _quote_day(reply)
        if metric == "day_change":
            change = _figure(symbol, metric, day, "percent", reply, row, "changePercentage")
            figure = replace(change, value=change.value / 100)
        elif metric == "market_cap":
            figure = self._market_cap(symbol, day, reply, row)
        else:
            figure = self._price(symbol, metric, day, reply, row)
        undated = "FMP gives no time for this quote, so it is dated when fetched"
        return figure if row.timestamp else replace(figure, notes=(undated,))

    def closes(self, symbol: str, start: date, end: date) -> list[Figure]:
        reply = self._client.get(fmp.CLOSES, symbol=symbol, **{"from": start, "to": end})
        rows = {row.date: row for row in reply.rows if start <= row.date <= end}
        if not rows:
            raise NoData(f"FMP has no prices from {start} to {end}")
        return [self._price(symbol, "price", day, reply, rows[day]) for day in sorted(rows)]

    def market_cap(self, symbol: str) -> Figure:
        try:
            reply = self._nonempty(fmp.MARKET_CAP, symbol)
        except NoData:
            return self.latest(symbol, "market_cap")
        return self._market_cap(symbol, reply.rows[0].date, reply, reply.rows[0])

    def past_market_cap(self, symbol: str, end: date) -> Figure:
        reply = self._client.get(fmp.KEY_METRICS, symbol=symbol, period="annual", limit=15)
        for row in reply.rows:
            if abs((row.date - end).days) <= 7:
                # Unlike a quote's, this one is in the currency of the statements.
                figure = self._market_cap(symbol, row.date, reply, row)
                return replace(figure, unit=row.reportedCurrency or figure.unit)
        raise NoData(f"FMP has no market cap for {end}")

    def exchange_rate(self, base: str, quote: str) -> Figure:
        reply = self._nonempty(fmp.QUOTE, pair := f"{base}{quote}")
        day, unit = _quote_day(reply), f"{quote}/{base}"
        return _figure(pair, "exchange_rate", day, unit, reply, reply.rows[0], "price")

    def search(self, text: str) -> list[Company]:
        ticker = ticker_key(text)
        rows: list[fmp.Listing] = []
        with suppress(NoData):
            if ticker:
                rows += self._client.get(fmp.SEARCH_SYMBOL, query=ticker, limit=20).rows
        with suppress(NoData):
            if not any(row.symbol == ticker for row in rows):
                rows[:0] = self._client.get(fmp.SEARCH_NAME, query=text, limit=50).rows
        with suppress(NoData):
            if ticker and not rows:
                rows += self._client.get(fmp.PROFILE, symbol=ticker).rows
        # FMP puts Frankfurt first for "Apple".
        rows.sort(key=lambda row: EXCHANGE_ORDER.get(row.exchange or "", 0))
        return _companies(rows)

    def profile(self, symbol: str) -> Profile:
        reply = self._nonempty(fmp.PROFILE, symbol)
        row = reply.rows[0]
        industry = row.industry or ""
        return Profile(
            Source(self.name, reply.url),
            row.description,
            row.sector,
            row.industry,
            row.website,
            row.exchange,
            is_financial=industry.startswith(("Banks", "Insurance")) and "Brokers" not in industry,
        )

    def peers(self, symbol: str) -> list[Company]:
        if not (peers := _companies(self._client.get(fmp.PEERS, symbol=symbol).rows)):
            raise NoData("FMP lists no peers")
        return peers

    def stories(self, symbol: str) -> list[Story]:
        stories = [
            Story(row.title or row.url, text, row.url, row.publisher, row.publishedDate)
            for row in self._client.get(fmp.NEWS, symbols=symbol, limit=10).rows
            if row.url and (text := row.text or row.title)
        ]
        if not stories:
            raise NoData("FMP has no news about it")
        return stories

    def announcements(self, symbol: str, currency: Callable[[], str]) -> list[Announcement]:
        reply = self._client.get(fmp.EARNINGS, symbol=symbol, limit=5)
        if not reply.rows:
            raise NoData("FMP lists no earnings announcements")
        money = currency()  # These rows name none.
        announcements = []
        for row in reply.rows:
            figures = []
            for metric, field in EARNINGS_FIELDS.items():
                unit = f"{money}/share" if metric.startswith("eps") else money
                with suppress(NoData):
                    figures.append(_figure(symbol, metric, row.date, unit, reply, row, field))
            announcements.append(Announcement(row.date, figures, self.name))
        return announcements

    def estimates(self, symbol: str, currency: str) -> list[Figure]:
        # The farthest year comes first, so a smaller limit would drop the next one.
        reply = self._client.get(fmp.ESTIMATES, symbol=symbol, period="annual", limit=10)
        fields = {"eps": ("epsAvg", f"{currency}/share"), "revenue": ("revenueAvg", currency)}
        return [
            _figure(symbol, f"{metric}_estimate", row.date, unit, reply, row, field)
            for row in sorted(reply.rows, key=lambda row: row.date)
            for metric, (field, unit) in fields.items()
            if getattr(row, field)
        ]

    @property
    def outage(self) -> str | None:
        return self._client.outage

    def limit_calls(self, budget: int, patience: int) -> None:
        self._client.allowance.budget, self._client.patience = budget, patience

    def industries(self) -> list[str]:
        return [row.industry for row in self._client.get(fmp.INDUSTRIES).rows if row.industry]

    def candidates(
        self,
        sectors: Sequence[str],
        industries: Sequence[str],
        exchanges: Sequence[str],
        bounds: Sequence[Bound],
    ) -> Candidates:
        self._check_exchanges(exchanges)
        found: dict[str | None, fmp.Listing] = {}
        any_cut_off = False
        for query in _screener_queries(sectors, industries, exchanges or US_EXCHANGES, bounds):
            rows, cut_off = self._screener_pages(query)
            any_cut_off |= cut_off
            for row in rows:  # Funds and other sectors have been seen to pass FMP's filters.
                in_sector = not sectors or row.sector in (*sectors, None)
                if in_sector and not row.isFund and not row.isEtf:
                    found[row.symbol] = row
        largest_first = sorted(found.values(), key=lambda row: -(row.marketCap or 0))
        classes = {r.symbol: (r.sector, r.industry) for r in largest_first if r.symbol}
        return Candidates(_companies(largest_first), any_cut_off, classes)

    def plan_probes(self) -> Iterator[tuple[str, str, Callable[[], int]]]:
        """For each thing that plans differ in: its name, its request, and a call to count rows."""
        apple = {"symbol": "AAPL"}  # Every plan covers it, so a refusal is of the endpoint.
        last_week = {"from": date.today() - timedelta(days=7), "to": date.today()}
        income = fmp.STATEMENTS["income"]
        probes: dict[str, tuple[Endpoint[fmp.Row], dict[str, object]]] = {
            "quotes": (fmp.QUOTE, {**apple}),
            "annual statements": (income, {**apple, "period": "annual", "limit": LIMITS["annual"]}),
            "quarterly statements": (income, {**apple, "period": "quarter", "limit": 1}),
            "segments": (fmp.SEGMENTS["product"], {**apple, "period": "annual"}),
            "price history": (fmp.CLOSES, {**apple, **last_week}),
            "earnings": (fmp.EARNINGS, {**apple, "limit": 1}),
            "news": (fmp.NEWS, {"symbols": "AAPL", "limit": 1}),
            "the screener": (fmp.SCREENER, {"limit": 1}),
            "every US symbol": (fmp.QUOTE, {"symbol": "AVGO"}),
            "London listings": (fmp.QUOTE, {"symbol": "VOD.L"}),
        }
        for what, (endpoint, parameters) in probes.items():
            request = f"{endpoint.path} {parameters.get('symbol', '')}".rstrip()
            yield what, request, partial(self._count_rows, endpoint, parameters)

    def _count_rows(self, endpoint: Endpoint[fmp.Row], parameters: dict[str, object]) -> int:
        return len(self._client.get(endpoint, **parameters).rows)

    def _nonempty(self, endpoint: Endpoint[R], symbol: str) -> Reply[R]:
        if not (reply := self._client.get(endpoint, symbol=symbol)).rows:
            raise NoData(f"FMP has no {endpoint.path} for {symbol}")
        return reply

    def _price(self, symbol: str, metric: str, day: date, reply: Reply[R], row: R) -> Figure:
        currency = self._currency(symbol)
        figure = _figure(symbol, metric, day, currency, reply, row, PRICE_FIELDS[metric])
        value = figure.value / 100 if currency in SUBUNITS else figure.value
        # A depositary receipt is not a share: it may stand for five, or for a tenth of one.
        per = "ADR" if self._is_receipt(symbol) else "share"
        return replace(figure, value=value, unit=f"{SUBUNITS.get(currency, currency)}/{per}")

    def _market_cap(self, symbol: str, day: date, reply: Reply[R], row: R) -> Figure:
        currency = self._currency(symbol)
        unit = SUBUNITS.get(currency, currency)
        return _figure(symbol, "market_cap", day, unit, reply, row, "marketCap")

    def _currency(self, symbol: str) -> str:
        """The currency of a symbol's quotes, which name none. US symbols have no suffix."""
        if "." not in symbol:
            return "USD"
        if not (currency := self._nonempty(fmp.PROFILE, symbol).rows[0].currency):
            raise NoData(f"FMP does not say which currency {symbol} trades in")
        return currency

    def _is_receipt(self, symbol: str) -> bool:
        try:
            return bool(self._nonempty(fmp.PROFILE, symbol).rows[0].isAdr)
        except NoData:
            return False

    def _check_exchanges(self, exchanges: Sequence[str]) -> None:
        """Refuse a misspelt exchange, which would otherwise look like an empty market."""
        if others := [name for name in exchanges if name not in US_EXCHANGES]:
            known = {(row.exchange or "").lower() for row in self._client.get(fmp.EXCHANGES).rows}
            for name in others:
                if known and name.lower() not in known:
                    raise UsageError(unknown("exchange", name, known))

    def _screener_pages(self, query: dict[str, str]) -> tuple[list[fmp.Listing], bool]:
        """All of a query's rows, and whether FMP cut them off.

        It reads to the first page with nothing new, as a plan may give shorter pages than asked.
        """
        found: dict[str | None, fmp.Listing] = {}
        for page in count():
            rows = self._client.get(fmp.SCREENER, **query, limit=PAGE, page=page).rows
            new = {row.symbol: row for row in rows if row.symbol not in found}
            if not new or page == MAX_PAGES:
                break
            found |= new
        return list(found.values()), bool(new) or len(rows) in CAPS


class FmpStatements:
    """One company's line items from FMP's three statements, each of which is fetched once."""

    def __init__(self, symbol: str, client: Fmp) -> None:
        self._symbol = symbol
        self._client = client
        self._replies: dict[tuple[str, str], Reply[fmp.Statement] | Unavailable] = {}

    def ends(self, kind: Kind) -> dict[Period, date]:
        rows = reversed(self._statement("income", kind).rows)
        if not (ends := {period: row.date for row in rows if (period := _period(row))}):
            raise NoData("FMP has no statements for it")
        return ends

    def item(self, metric: Metric, period: Period) -> Figure:
        if not metric.fmp:
            raise NoData("not in FMP's statements")
        if period.kind == "ttm" and metric.section != "balance" and metric.unit == "money":
            return self._trailing(metric, period)
        wanted = period if period.kind == "year" else period.last_quarter()
        if period.kind == "ttm" and metric.unit == "per_share":
            wanted = period.twelve_months()
        reply = self._statement(metric.section, wanted.kind)
        if not (row := next((row for row in reply.rows if _period(row) == wanted), None)):
            raise NoData(f"FMP has no statement for {period}")
        parts = {field: sign * n for sign, field in metric.fmp if (n := _number(row, field))}
        if not parts:
            raise NoData("not reported by FMP")
        value, currency = sum(parts.values(), Decimal(0)), row.reportedCurrency
        unit = {"money": currency, "per_share": f"{currency}/share"}.get(metric.unit, metric.unit)
        source = Source("FMP", reply.url, row.filingDate, tag=" + ".join(parts))
        return Figure(self._symbol, metric.name, str(period), row.date, value, unit, source)

    def _trailing(self, metric: Metric, period: Period) -> Figure:
        quarters = tuple(self.item(metric, period.last_quarter().back(n)) for n in range(4))
        if len({quarter.unit for quarter in quarters}) > 1:
            raise NoData("the four quarters are not in one currency")
        return replace(
            quarters[0],
            period=str(period),
            value=sum((quarter.value for quarter in quarters), Decimal(0)),
            formula=f"sum({metric.name}, 4)",
            inputs=quarters,
            steps="#0 #1 + #2 + #3 +",
        )

    def _statement(self, section: str, kind: Kind) -> Reply[fmp.Statement]:
        frequency = _frequency(kind)
        if (key := (section, frequency)) not in self._replies:
            query = {"symbol": self._symbol, "period": frequency, "limit": LIMITS[frequency]}
            try:
                self._replies[key] = self._client.get(fmp.STATEMENTS[section], **query)
            except Unavailable as error:
                self._replies[key] = error
        if isinstance(found := self._replies[key], Unavailable):
            raise found
        return found


def _figure(
    symbol: str, metric: str, day: date, unit: str, reply: Reply[R], row: R, field: str
) -> Figure:
    if (value := _number(row, field)) is None:
        raise NoData(f"FMP gives no {field}")
    return Figure(symbol, metric, str(day), day, value, unit, Source("FMP", reply.url, tag=field))


def _number(row: fmp.Row, field: str) -> Decimal | None:
    """A field's value unless it is zero, which FMP also writes for what it does not have."""
    return exact(value) if (value := getattr(row, field)) else None


def _quote_day(reply: Reply[fmp.Quote]) -> date:
    seconds = reply.rows[0].timestamp
    return datetime.fromtimestamp(seconds, UTC).date() if seconds else reply.stored


def _frequency(kind: Kind) -> str:
    return "annual" if kind == "year" else "quarter"


def _period(row: fmp.Fiscal) -> Period | None:
    return Period.parse(f"{row.fiscalYear}{row.period.removeprefix('FY')}")


def _segment_amounts(row: fmp.Segments) -> dict[str, Decimal]:
    return {name.removesuffix(" Segment"): exact(n) for name, n in row.data.items() if n}


def _companies(rows: Sequence[fmp.Listing]) -> list[Company]:
    return [Company(r.symbol, r.name or r.companyName or r.symbol) for r in rows if r.symbol]


def _screener_queries(
    sectors: Sequence[str],
    industries: Sequence[str],
    exchanges: Sequence[str],
    bounds: Sequence[Bound],
) -> Iterator[dict[str, str]]:
    """One query for each combination: FMP takes one sector, industry and exchange at a time."""
    choices = {"sector": sectors, "industry": industries, "exchange": exchanges}
    keys = [key for key, values in choices.items() if values]
    for values in product(*(choices[key] for key in keys)):
        query = dict(zip(keys, values, strict=True))
        # Elsewhere FMP states prices and market caps in the local currency.
        yield query | STOCKS | (_filters(bounds) if query["exchange"] in US_EXCHANGES else {})


def _filters(bounds: Sequence[Bound]) -> dict[str, str]:
    """Bounds as parameters, rounded outwards: FMP does not say if one includes its own value."""
    filters = {}
    for metric, sign, value in bounds:
        if metric in FILTERS:
            name, steps = FILTERS[metric]
            slack = int("=" in sign)
            if "<" in sign:
                filters[f"{name}LowerThan"] = (math.ceil(value * steps) + slack) / steps
            elif ">" in sign:
                filters[f"{name}MoreThan"] = (math.floor(value * steps) - slack) / steps
    return {name: f"{value:.2f}".removesuffix(".00") for name, value in filters.items()}
