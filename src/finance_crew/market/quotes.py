"""Prices, market values and exchange rates. Only FMP has them."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.finance.figures import Figure
from finance_crew.market.directory import Company
from finance_crew.sources.fmp import Fmp, PlanRefusal, Row

#: A long weekend makes a quote four days old. Beyond that it is stale.
FRESH_DAYS = 4
#: Exchanges that quote in hundredths. Market caps there are in whole units.
SUBUNITS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS"}
#: The fields of a quote that are prices.
PRICES = {"price": "price", "year_high": "yearHigh", "year_low": "yearLow"}


class Quotes:
    def __init__(self, fmp: Fmp | None, as_of: date | None) -> None:
        self._fmp = fmp
        self._as_of = as_of

    def profile(self, company: Company) -> Row:
        return self._one("profile", company)

    def live(self, company: Company, metric: str) -> Figure:
        """`market_cap`, `day_change`, or one of `PRICES`, from the latest quote."""
        self._refuse_undated("a live quote")
        try:
            row = self._one("quote", company)
        except PlanRefusal:
            row = self.profile(company)  # A free key gets this for every US symbol.
        day = _quote_day(row)
        if metric in PRICES:
            figure = self._price(company, metric, row, PRICES[metric], day)
        elif metric == "market_cap":
            figure = self._market_cap(company, row, day)
        else:
            change = _required(row, "changePercentage") / 100
            source = row.source("changePercentage")
            figure = Figure(company.id, metric, str(day), day, change, "percent", source)
        return _aged(figure, dated=bool(row.number("timestamp")))

    def market_cap(self, company: Company) -> Figure:
        self._refuse_undated("today's market cap")
        try:
            row = self._one("market-capitalization", company)
        except NoData:
            return self.live(company, "market_cap")
        return _aged(self._market_cap(company, row, row.day("date") or date.today()))

    def past_market_cap(self, company: Company, end: date) -> Figure:
        """At a fiscal year's end."""
        self._refuse_undated("FMP's market cap")
        for row in self.rows("key-metrics", company, period="annual", limit=15):
            if (day := row.day("date")) and abs((day - end).days) <= 7:
                # Unlike a quote's, this one is in the currency of the statements.
                figure = self._market_cap(company, row, day)
                return replace(figure, unit=row.text("reportedCurrency") or figure.unit)
        raise NoData(f"FMP has no market cap for {end}")

    def closes(self, company: Company, start: date, end: date) -> list[Figure]:
        """Closing prices, oldest first, in today's shares."""
        self._refuse_undated("price history, which FMP adjusts for later splits,")
        window = {"from": start.isoformat(), "to": end.isoformat()}
        rows = self.rows("historical-price-eod/light", company, **window)
        days = {day: row for row in rows if (day := row.day("date")) and start <= day <= end}
        if not days:
            raise NoData(f"FMP has no prices from {start} to {end}")
        return [self._price(company, "price", days[day], "price", day) for day in sorted(days)]

    def close(self, company: Company, day: date) -> Figure:
        return self.closes(company, day - timedelta(days=7), day)[-1]

    def earnings(self, company: Company) -> list[Row]:
        """Announcements, newest first. The first are future dates, with estimates alone."""
        self._refuse_undated("the earnings calendar")
        return self.rows("earnings", company, limit=5)

    def news(self, company: Company) -> list[Row]:
        self._refuse_undated("today's news")
        return self.rows("news/stock", company, limit=10)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        if self._as_of or not self._fmp:
            why = "--as-of rules out a live one" if self._as_of else "that needs FMP_API_KEY"
            raise NoData(f"{base} and {quote} cannot be combined without an exchange rate: {why}")
        pair = Company(f"{base}{quote}", f"{base}/{quote}")
        row = self._one("quote", pair)
        day, rate, unit = _quote_day(row), _required(row, "price"), f"{quote}/{base}"
        return _aged(
            Figure(pair.id, "exchange_rate", str(day), day, rate, unit, row.source("price"))
        )

    def rows(self, endpoint: str, company: Company, **parameters: object) -> list[Row]:
        """Any endpoint's rows for a company's symbol."""
        if not self._fmp:
            raise NoData("the SEC does not publish this. Set FMP_API_KEY to get it from FMP")
        if not company.symbol:
            raise NoData("the company has no ticker")
        key = "symbols" if endpoint == "news/stock" else "symbol"
        return self._fmp.rows(endpoint, **{key: company.symbol}, **parameters)

    def _one(self, endpoint: str, company: Company) -> Row:
        if not (rows := self.rows(endpoint, company)):
            raise NoData(f"FMP has no {endpoint} for {company.id}")
        return rows[0]

    def _price(self, company: Company, metric: str, row: Row, field: str, day: date) -> Figure:
        currency, value = self._currency(company), _required(row, field)
        if currency in SUBUNITS:
            currency, value = SUBUNITS[currency], value / 100
        # A depositary receipt is not a share: it may stand for five, or for a tenth of one.
        unit = f"{currency}/{'ADR' if self._is_receipt(company) else 'share'}"
        return Figure(company.id, metric, str(day), day, value, unit, row.source(field))

    def _market_cap(self, company: Company, row: Row, day: date) -> Figure:
        currency, value = self._currency(company), _required(row, "marketCap")
        unit, source = SUBUNITS.get(currency, currency), row.source("marketCap")
        return Figure(company.id, "market_cap", str(day), day, value, unit, source)

    def _currency(self, company: Company) -> str:
        """Quotes name no currency. US symbols have no suffix, and London's end in `.L`."""
        if "." not in company.id:
            return "USD"
        if not (currency := self.profile(company).text("currency")):
            raise NoData(f"FMP does not say which currency {company.id} trades in")
        return currency

    def _is_receipt(self, company: Company) -> bool:
        try:
            return self.profile(company).fields.get("isAdr") is True
        except NoData:
            return False

    def _refuse_undated(self, what: str) -> None:
        if self._as_of:
            raise NoData(f"{what} is left out, as it cannot be stated as of {self._as_of}")


def _required(row: Row, field: str) -> Decimal:
    if (value := row.number(field)) is None:
        raise NoData(f"FMP gives no {field}")
    return value


def _quote_day(row: Row) -> date:
    seconds = row.number("timestamp")
    return datetime.fromtimestamp(float(seconds), UTC).date() if seconds else row.stored


def _aged(figure: Figure, dated: bool = True) -> Figure:
    """Delisted symbols still return their last quote."""
    age = (date.today() - figure.period_end).days
    notes = [] if dated else ["FMP gives no time for this quote, so it is dated when fetched"]
    if age > FRESH_DAYS:
        notes.append(f"the latest quote is {age:,} days old")
    return replace(figure, notes=tuple(notes))
