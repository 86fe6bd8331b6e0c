"""Line items for any period, from a company's XBRL facts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, partial

from finance_crew.errors import NoData
from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.figures import Figure, Source, combined_source
from finance_crew.finance.periods import Period
from finance_crew.market import debt, readings
from finance_crew.market.calendar import Calendar
from finance_crew.market.facts import Fact, Facts, Span
from finance_crew.market.readings import Reading, Tagged
from finance_crew.market.splits import Splits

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
        span = self.calendar.span(period.last_quarter() if period.kind == "ttm" else period)
        if not span:
            raise NoData(f"no report for {period} is in the SEC's structured data")
        if metric.name in COVER:
            return self._cover(metric, period, span.end)
        for method in _methods(metric):
            if metric.section == "balance":
                figure = self._balance(metric, method, Span(None, span.end), period)
            elif period.kind == "ttm":
                figure = self._trailing(metric, method, period)
            elif period.kind == "quarter":
                figure = self._quarter(metric, method, span, period)
            else:
                figure = _latest(self._versions(metric, method, span, period))
            if figure:
                return figure
        if period.kind == "quarter" and metric.unit in ("per_share", "shares"):
            raise NoData("not reported for the quarter, and per-share figures cannot be subtracted")
        raise NoData(NOT_REPORTED)

    @cached_property
    def _splits(self) -> Splits:
        return Splits(self._facts)

    def _versions(self, metric: Metric, method: Method, span: Span, period: object) -> list[Figure]:
        """What each filing says, oldest first."""
        tags, read = method
        found = (read(tagged) for tagged in self._facts.by_filing(tags, span).values())
        return [self._figure(metric, reading, str(period)) for reading in found if reading]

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
        return _latest([figure for figure in versions if figure.source.filed in whole] or versions)

    def _quarter(self, metric: Metric, method: Method, span: Span, period: Period) -> Figure | None:
        reported = self._versions(metric, method, span, period)
        if period.quarter == 1 or metric.unit != "money":
            return _latest(reported)
        through, before = (self._year_to_date(metric, method, period.back(n)) for n in (0, 1))
        if any(figure.value for figure in before):
            # Some reports tag the whole year's figure with the last quarter's dates.
            reported = [f for f in reported if all(f.value != whole.value for whole in through)]
        return _latest(reported) or _derived(period, [(1, through), (-1, before)])

    def _trailing(self, metric: Metric, method: Method, period: Period) -> Figure | None:
        if period.quarter == 4:
            year = _latest(self._year_to_date(metric, method, period))
            return year and replace(year, period=str(period))
        so_far = self._year_to_date(metric, method, period)
        if metric.unit == "shares":  # An average, so the year to date is the nearest there is.
            average = _latest(so_far)
            note = "the share count is the average for the year to date"
            return average and replace(average, period=str(period), notes=(note,))
        last_year = self._year_to_date(metric, method, Period(period.year - 1))
        overlap = self._year_to_date(metric, method, period.years_back(1))
        if metric.unit == "money":
            return _derived(period, [(1, so_far), (1, last_year), (-1, overlap)])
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
            formula = _sum_text([(sign, fact.tag) for sign, fact in reading.terms])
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
    return [(readings.tags_of(tier), partial(readings.largest, tier)) for tier in metric.sec]


def _latest(versions: Sequence[Figure]) -> Figure | None:
    """The last version, unless it only mentions the figure in passing."""
    kept: list[Figure] = []
    for version in versions:
        if not (kept and _echoes(version, kept[-1])):
            kept.append(version)
    if not kept:
        return None
    earlier = {v.value: v for v in reversed(kept) if v.value != kept[-1].value}
    return replace(kept[-1], superseded=tuple(reversed(earlier.values())))


def _echoes(later: Figure, earlier: Figure) -> bool:
    """Prose in a later report says "$5.5 billion" for a figure that was 5,471 million."""
    near = abs(later.value - earlier.value) <= 5 * 10**7
    return near and readings.is_round(later.value) and not readings.is_round(earlier.value)


def _derived(period: Period, terms: Sequence[tuple[int, Sequence[Figure]]]) -> Figure | None:
    """Add and subtract year-to-date figures, all on one basis."""
    inputs = [figure for _, versions in terms if (figure := _latest(versions))]
    if len(inputs) < len(terms) or len({figure.unit for figure in inputs}) > 1:
        return None
    notes = [note for figure in inputs for note in figure.notes]
    # A restated year less nine months that were never restated would put the whole change into
    # one quarter.
    if period.kind == "quarter" and len({bool(figure.superseded) for figure in inputs}) > 1:
        inputs = [versions[0] for _, versions in terms]
        notes.append("derived from figures as first filed, since only one of the two was restated")
    signed = [(sign, figure) for (sign, _), figure in zip(terms, inputs, strict=True)]
    return replace(
        inputs[0],
        period=str(period),
        value=sum(sign * figure.value for sign, figure in signed[1:]) + inputs[0].value,
        source=combined_source(inputs),
        formula=_sum_text([(sign, figure.period) for sign, figure in signed]),
        inputs=tuple(inputs),
        notes=tuple(dict.fromkeys(notes)),
        superseded=(),
    )


def _sum_text(terms: Sequence[tuple[int, str]]) -> str:
    return " ".join(f"{'+' if sign > 0 else '-'} {name}" for sign, name in terms).removeprefix("+ ")
