"""Revenue by product or by region, with each part's share and growth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import By, Figure, Gap, Result, Source, combined_source
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.books import Books
from finance_crew.market.breakdown import breakdown
from finance_crew.market.facts import SLACK, Filing
from finance_crew.market.fmp_statements import period_of
from finance_crew.market.quotes import Quotes
from finance_crew.market.readings import tags_of
from finance_crew.sources.cache import NotStored
from finance_crew.sources.fmp import Row
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling
from finance_crew.sources.sec import Sec

ENDPOINTS: dict[By, str] = {
    "product": "revenue-product-segmentation",
    "geography": "revenue-geographic-segmentation",
}
#: An annual report repeats the two years before it.
COMPARATIVES = 2


@dataclass(frozen=True)
class _Split:
    """A period's revenue and its parts, and the same parts a year earlier."""

    total: Figure
    parts: list[Figure]
    earlier: list[Figure]
    gaps: Sequence[Gap] = ()


class Segments:
    def __init__(self, books: Books, by: By, quotes: Quotes, sec: Sec) -> None:
        self._books = books
        self._company = books.company
        self._by = by
        #: What a gap calls the breakdown.
        self._metric = f"revenue_by_{by}"
        self._quotes = quotes
        self._sec = sec

    def results(self, timeframe: Timeframe) -> list[Result]:
        """Each part's `revenue`, `revenue_share` and `revenue_growth`, the largest first."""
        results = self._one_period(replace(timeframe, count=1))
        newest = next((r.period for r in results if isinstance(r, Figure)), None)
        if last := timeframe.last or Period.parse(newest or ""):
            for period in reversed(timeframe.ending(last)[:-1]):
                results += self._one_period(Timeframe(period.kind, period))
        return results

    def _one_period(self, timeframe: Timeframe) -> list[Result]:
        try:
            if timeframe.kind == "ttm":
                raise NoData("segments are reported by year or quarter, not for twelve months")
            split = self._books.statements.either(
                lambda: self._from_fmp(timeframe), lambda: self._from_sec(timeframe)
            )
        except Unavailable as error:
            period = str(timeframe.last) if timeframe.last else None
            return [Gap.of(error, self._company.id, self._metric, period)]
        earlier = {figure.segment: figure for figure in split.earlier}
        results: list[Result] = list(split.gaps)
        parts = (replace(part, by=self._by) for part in split.parts)
        for part in sorted(parts, key=lambda part: part.value, reverse=True):
            results += [part, _ratio(part, "revenue_share", "segment / revenue", split.total)]
            if (before := earlier.get(part.segment)) and min(before.value, part.value) > 0:
                growth = _ratio(part, "revenue_growth", "growth(revenue)", before)
                results.append(replace(growth, value=growth.value - 1, steps="#0 #1 / 1 -"))
            else:
                reason = f"{part.segment} has no positive figure a year earlier to grow from"
                results.append(
                    Gap(part.company, "revenue_growth", part.period, reason, incidental=True)
                )
        return results

    def _from_fmp(self, timeframe: Timeframe) -> _Split:
        frequency = "annual" if timeframe.kind == "year" else "quarter"
        statements = self._books.statements
        rows = self._quotes.rows(ENDPOINTS[self._by], self._company, period=frequency)
        by_period = {p: row for row in rows if (p := period_of(row)) and p.kind == timeframe.kind}
        if not by_period:
            raise NoData("FMP has no such breakdown")
        ahead = statements.fmp_period(Period(0)).year
        period = timeframe.last or max(by_period).years_back(ahead)
        # The rows' own currency can be null or wrong, so it is taken from revenue.
        total = self._books.figure("revenue", period)
        parts, earlier = (
            self._fmp_parts(by_period.get(statements.fmp_period(p)), p, total.unit)
            for p in (period, period.years_back(1))
        )
        covered = sum((part.value for part in parts), Decimal(0)) / (total.value or 1)
        if not parts or covered > Decimal("1.05"):
            raise NoData(f"FMP has no breakdown for {period} whose parts add up to revenue")
        gaps = []
        if covered < Decimal("0.99"):
            reason = f"FMP's parts cover only {covered:.0%} of revenue"
            gaps = [Gap(total.company, self._metric, str(period), reason, incidental=True)]
        return _Split(total, parts, earlier, gaps)

    def _fmp_parts(self, row: Row | None, period: Period, currency: str) -> list[Figure]:
        if not row or not (end := row.day("date")) or not isinstance(row.fields.get("data"), dict):
            return []
        data = replace(row, fields=row.fields["data"])
        blank = Figure(
            self._company.id, "revenue", str(period), end, Decimal(0), currency, row.source()
        )
        return [
            replace(blank, value=value, segment=name.removesuffix(" Segment"))
            for name in data.fields
            if (value := data.number(name))
        ]

    def _from_sec(self, timeframe: Timeframe) -> _Split:
        if timeframe.last:
            return self._filed(timeframe.last)
        latest = self._books.statements.latest(timeframe.kind)
        try:
            return self._filed(latest)
        except NotStored as absent:
            for period in (latest.back(steps) for steps in range(1, 5)):
                with suppress(NoData):
                    reason = f"{absent} {period} is shown in its place."
                    gap = Gap(self._company.id, self._metric, str(latest), reason)
                    return replace(self._filed(period), gaps=[gap])
            raise

    def _filed(self, period: Period) -> _Split:
        filing, facts = self._report_with(period)
        now, before = (self._parts(facts, filing, p) for p in (period, period.years_back(1)))
        if not now:
            raise NoData(f"the filing tags no revenue by {self._by} that adds up to the total")
        return _Split(now[0], now[1:], before[1:])

    def _report_with(self, period: Period) -> tuple[Filing, list[InlineFact]]:
        """The period's own report, or a stored later one that repeats it."""
        calendar = self._books.statements.sec.calendar
        errors: list[NoData] = []
        for own in (period.years_back(-n) for n in range(COMPARATIVES + 1)):
            filing, span = calendar.report(own), calendar.span(own)
            if filing and span and self._company.cik:
                try:
                    body = self._sec.filing(self._company.cik, filing.accession, span.end)
                    return filing, InlineFiling(body).flows(tags_of(*METRICS["revenue"].sec))
                except NoData as error:
                    errors.append(error)
        raise errors[0] if errors else NoData(f"no report for {period} is at hand")

    def _parts(self, facts: Sequence[InlineFact], filing: Filing, period: Period) -> list[Figure]:
        """The total, then its parts."""
        span = self._books.statements.sec.calendar.span(period)
        if not span or not span.start or not self._company.cik:
            return []
        start, end = span.start, span.end
        own = [f for f in facts if abs((f.start - start).days) + abs((f.end - end).days) <= SLACK]
        if not (found := breakdown(own, self._by)):
            return []
        url = self._sec.filing_url(self._company.cik, filing.accession)

        def figure(
            fact: InlineFact, segment: str | None = None, within: str | None = None
        ) -> Figure:
            source = Source("SEC", url, filing.filed, filing.form, fact.tag)
            whole = Figure(
                self._company.id, "revenue", str(period), end, fact.value, fact.currency, source
            )
            return replace(whole, segment=segment, notes=(f"part of {within}",) if within else ())

        parts, total = found
        return [figure(total), *(figure(part.fact, part.name, part.within) for part in parts)]


def _ratio(part: Figure, metric: str, formula: str, base: Figure) -> Figure:
    return replace(
        part,
        metric=metric,
        value=part.value / base.value,
        unit="percent",
        source=combined_source([part, base]),
        formula=formula,
        inputs=(part, base),
        notes=(),
    )
