"""Line items for any period, from a company's XBRL facts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property, partial

from finance_crew.errors import NoData
from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.figures import Figure, Source, combined_source
from finance_crew.finance.periods import Period
from finance_crew.market import debt, readings
from finance_crew.market.calendar import Calendar
from finance_crew.market.facts import Fact, Facts, Span
from finance_crew.market.plausibility import checked, signed
from finance_crew.market.readings import Reading, Tagged
from finance_crew.market.splits import Splits
from finance_crew.market.versions import latest, quarter_between, sum_text, twelve_months

NOT_REPORTED = "not reported in the SEC's structured data"
#: The tags on a report's cover, and the most days that they lie before and after its period's end.
COVER = {
    "public_float": ("EntityPublicFloat", 300, 120),
    "shares_outstanding": ("EntityCommonStockSharesOutstanding", 0, 75),
}

#: The tags to gather from each filing, and how to read them.
Method = tuple[Sequence[str], Callable[[Tagged], Reading | None]]


class SecStatements:
    """Each figure is the latest filed, and remembers the values that it replaced."""

    def __init__(self, company: str, facts: Facts, filing_url: Callable[[str], str]) -> None:
        self._company = company
        self._facts = facts
        self._filing_url = filing_url
        self.calendar = Calendar(facts)

    def ends(self) -> dict[Period, date]:
        return {period: span.end for period, span in self.calendar.spans.items()}

    def item(self, metric: Metric, period: Period) -> Figure:
        """A reported line item, or one derived from year-to-date figures."""
        reason = NOT_REPORTED
        for figure in self._candidates(metric, period):
            if plausible := checked(figure, period, self._unchecked):
                return plausible
            reason = "what is tagged as such does not fit the company's other figures"
        if period.kind == "quarter" and metric.unit in ("per_share", "shares"):
            raise NoData("not reported for the quarter, and per-share figures cannot be subtracted")
        raise NoData(reason)

    def _unchecked(self, name: str, period: Period) -> Decimal:
        for figure in self._candidates(METRICS[name], period):
            return figure.value
        raise NoData(NOT_REPORTED)

    def _candidates(self, metric: Metric, period: Period) -> Iterator[Figure]:
        """What each tier of tags gives, the best first."""
        span = self.calendar.span(period.last_quarter() if period.kind == "ttm" else period)
        if not span:
            raise NoData(f"no report for {period} is in the SEC's structured data")
        if metric.name in COVER:
            yield self._cover(metric, period, span.end)
        for method in _methods(metric):
            if metric.section == "balance":
                figure = self._balance(metric, method, Span(None, span.end), period)
            elif period.kind == "ttm":
                figure = self._trailing(metric, method, period)
            elif period.kind == "quarter":
                figure = self._quarter(metric, method, span, period)
            else:
                figure = latest(self._versions(metric, method, span, period))
            if figure:
                yield figure

    @cached_property
    def _splits(self) -> Splits:
        return Splits(self._facts)

    def _versions(self, metric: Metric, method: Method, span: Span, period: object) -> list[Figure]:
        """What each filing says, oldest first."""
        tags, read = method
        found = (read(tagged) for tagged in self._facts.by_filing(tags, span).values())
        return [signed(self._figure(metric, reading, str(period))) for reading in found if reading]

    def _year_to_date(self, metric: Metric, method: Method, period: Period) -> list[Figure]:
        span = self.calendar.year_to_date(period.last_quarter())
        name = (
            f"{3 * period.quarter}M FY{period.year}" if period.quarter < 4 else Period(period.year)
        )
        return self._versions(metric, method, span, name) if span else []

    def _balance(
        self, metric: Metric, method: Method, moment: Span, period: Period
    ) -> Figure | None:
        """From a whole balance sheet, so that its lines are on one basis.

        Later reports repeat equity alone, restated, in their statement of its changes.
        """
        versions = self._versions(metric, method, moment, period)
        whole = {filing.filed for filing in self._facts.by_filing(["Assets"], moment)}
        return latest([figure for figure in versions if figure.source.filed in whole] or versions)

    def _quarter(self, metric: Metric, method: Method, span: Span, period: Period) -> Figure | None:
        reported = self._versions(metric, method, span, period)
        if period.quarter == 1 or metric.unit != "money":
            return latest(reported)
        through, before = (self._year_to_date(metric, method, period.back(n)) for n in (0, 1))
        if period.quarter == 4 and any(figure.value for figure in before):
            # Some reports tag the whole year's figure with the last quarter's dates.
            reported = [f for f in reported if all(f.value != whole.value for whole in through)]
        ends = latest(through), latest(before)
        return latest(reported) or (
            ends[0] and ends[1] and quarter_between(period, ends[0], ends[1])
        )

    def _trailing(self, metric: Metric, method: Method, period: Period) -> Figure | None:
        if period.quarter == 4:
            year = latest(self._year_to_date(metric, method, period))
            return year and replace(year, period=str(period))
        so_far, year, overlap = (
            latest(self._year_to_date(metric, method, own))
            for own in (period, Period(period.year - 1), period.years_back(1))
        )
        if so_far and metric.unit == "shares":  # An average, so this is the nearest there is.
            note = "the share count is the average for the year to date"
            return replace(so_far, period=str(period), notes=(note,))
        if so_far and year and overlap and metric.unit == "money":
            return twelve_months(period, so_far, year, overlap)
        return None

    def _cover(self, metric: Metric, period: Period, end: date) -> Figure:
        tag, before, after = COVER[metric.name]
        window = (end - timedelta(days=before), end + timedelta(days=after))
        facts = [
            f for f in self._facts.tagged(tag) if window[0] <= f.span.end <= window[1] and f.value
        ]
        if not facts:
            raise NoData(NOT_REPORTED)
        fact = max(facts, key=lambda fact: (fact.span.end, fact.filing))
        if len({f.value for f in facts if (f.span, f.filing) == (fact.span, fact.filing)}) > 1:
            raise NoData("reported for each class of shares, not in total")
        note = f"{metric.label} is as of {fact.span.end}"
        return self._figure(metric, Reading.of(fact, note=note), str(period))

    def _figure(self, metric: Metric, reading: Reading, period: str) -> Figure:
        parts = [self._reported(fact, period) for _, fact in reading.terms]
        figure = replace(parts[0], metric=metric.name, notes=tuple(filter(None, [reading.note])))
        if len(parts) > 1:
            formula = sum_text([(sign, fact.tag) for sign, fact in reading.terms])
            source = combined_source(parts)
            return replace(
                figure, value=reading.value, formula=formula, inputs=tuple(parts), source=source
            )
        return self._in_todays_shares(figure) if metric.unit in ("per_share", "shares") else figure

    def _reported(self, fact: Fact, period: str) -> Figure:
        filed, accession, form = fact.filing
        source = Source("SEC", self._filing_url(accession), filed, form, fact.tag)
        return Figure(self._company, fact.tag, period, fact.span.end, fact.value, fact.unit, source)

    def _in_todays_shares(self, figure: Figure) -> Figure:
        assert figure.source.filed
        if (ratio := self._splits.since(figure.source.filed)) == 1:
            return figure
        split = f"{ratio.numerator}-for-{ratio.denominator}"
        factor = str(ratio) if ratio.denominator == 1 else f"({ratio})"
        return replace(
            figure,
            value=self._splits.adjust(figure.value, figure.unit, figure.source.filed),
            formula=f"{figure.metric} {'*' if figure.unit == 'shares' else '/'} {factor}",
            inputs=(figure,),
            notes=(*figure.notes, f"adjusted for later stock splits ({split})"),
        )


def _methods(metric: Metric) -> list[Method]:
    if metric.name in debt.READERS:
        return [(debt.TAGS, debt.READERS[metric.name])]
    if metric is METRICS["revenue"]:
        checks = readings.REVENUE_CHECKS
        return [(readings.tags_of(t, checks), partial(readings.revenue, t)) for t in metric.sec]
    if metric is METRICS["net_income"]:
        checks = readings.EARNINGS_CHECKS
        return [(readings.tags_of(t, checks), partial(readings.earnings, t)) for t in metric.sec]
    return [(readings.tags_of(tier), partial(readings.largest, tier)) for tier in metric.sec]
