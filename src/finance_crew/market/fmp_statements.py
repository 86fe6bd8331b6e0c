"""Line items for any period, from FMP's three statements."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import Metric
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.sources.fmp import Fmp, Row

ENDPOINTS = {
    "income": "income-statement",
    "balance": "balance-sheet-statement",
    "cash_flow": "cash-flow-statement",
}
#: One request serves every question about a statement, which spares the daily quota.
LIMITS = {"annual": 15, "quarter": 20}


def period_of(row: Row) -> Period | None:
    return Period.parse(f"{row.text('fiscalYear')}{(row.text('period') or '').removeprefix('FY')}")


class FmpStatements:
    """Raises `Unavailable` wherever FMP cannot answer, so that the SEC can."""

    def __init__(self, company: str, fmp: Fmp) -> None:
        self._company = company
        self._fmp = fmp
        self._statements: dict[tuple[str, str], dict[Period, Row] | Unavailable] = {}

    def ends(self, kind: Kind) -> dict[Period, date]:
        rows = self._rows("income", kind).items()
        return {period: end for period, row in rows if (end := row.day("date"))}

    def item(self, metric: Metric, period: Period) -> Figure:
        if not metric.fmp:
            raise NoData("not in FMP's statements")
        if period.kind == "ttm" and metric.section != "balance" and metric.unit == "money":
            return self._trailing(metric, period)
        wanted = period if period.kind == "year" else period.last_quarter()
        if period.kind == "ttm" and metric.unit == "per_share":
            wanted = period.twelve_months()
        row = self._rows(metric.section, wanted.kind).get(wanted)
        if (
            not row
            or not (end := row.day("date"))
            or not (currency := row.text("reportedCurrency"))
        ):
            raise NoData(f"FMP has no statement for {period}")
        parts = [(sign, field, n) for sign, field in metric.fmp if (n := row.number(field))]
        if not parts:
            raise NoData("not reported by FMP")
        value = sum((sign * number for sign, _, number in parts), Decimal(0))
        unit = {"money": currency, "per_share": f"{currency}/share"}.get(metric.unit, metric.unit)
        source = row.source(" + ".join(field for _, field, _ in parts))
        return Figure(self._company, metric.name, str(period), end, value, unit, source)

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

    def _rows(self, statement: str, kind: Kind) -> dict[Period, Row]:
        frequency = "annual" if kind == "year" else "quarter"
        if (key := (statement, frequency)) not in self._statements:
            try:
                rows = self._fmp.rows(
                    ENDPOINTS[statement],
                    symbol=self._company,
                    period=frequency,
                    limit=LIMITS[frequency],
                )
                self._statements[key] = {p: r for r in reversed(rows) if (p := period_of(r))}
            except Unavailable as error:
                self._statements[key] = error
        if isinstance(found := self._statements[key], Unavailable):
            raise found
        return found
