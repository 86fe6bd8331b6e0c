"""A company's fiscal years and quarters, read from the spans that its reports cover."""

from collections import Counter, defaultdict
from datetime import date, timedelta

from finance_crew.finance.periods import Period
from finance_crew.market.facts import ANCHORS, ANNUAL_FORMS, SLACK, Facts, Filing, Span

DAY = timedelta(days=1)
YEAR_DAYS = range(350, 381)
#: Days from a year's start to each quarter's end. Some retailers' quarters have 12 or 16 weeks.
QUARTER_DAYS = {1: range(75, 121), 2: range(160, 206), 3: range(245, 296)}
#: How many of the latest reports vote on how the company names its years.
VOTERS = 16


class Calendar:
    """Which days each period covers, and which filing first reported it."""

    def __init__(self, facts: Facts) -> None:
        anchors = [fact for tag in ANCHORS for fact in facts.tagged(tag) if fact.span.start]
        anchors = [fact for fact in anchors if fact.span.end <= fact.filing.filed]
        reported: defaultdict[Filing, set[Span]] = defaultdict(set)
        for fact in anchors:
            reported[fact.filing].add(fact.span)
        self._own_end = {filing: max(s.end for s in spans) for filing, spans in reported.items()}
        years = self._years(reported)
        named = {fact.filing: fact.filing_year for fact in anchors}
        offset = self._naming_offset(years, named)

        seen = Counter(span for spans in reported.values() for span in spans)
        self.spans: dict[Period, Span] = {}
        for span in years:
            self._add_year(_calendar_year(span.end) + offset, span, seen)
        if years:
            # The year under way has quarters, but no end yet.
            current = Period(_calendar_year(years[-1].end) + offset + 1)
            self._add_year(current.year, _after(years[-1]), seen)
            del self.spans[current], self.spans[current.last_quarter()]

    def span(self, period: Period) -> Span | None:
        if period.kind != "ttm":
            return self.spans.get(period)
        last, before = (self.spans.get(period.last_quarter().back(n)) for n in (0, 4))
        return Span(before.end + DAY, last.end) if last and before else None

    def year_to_date(self, period: Period) -> Span | None:
        first, last = self.spans.get(Period(period.year, 1, "quarter")), self.span(period)
        year = self.spans.get(Period(period.year)) or first
        return Span(year.start, last.end) if year and last else None

    def report(self, period: Period) -> Filing | None:
        """The filing whose own period this is."""
        span = self.span(period)
        own = (
            f for f, end in self._own_end.items() if span and abs((end - span.end).days) <= SLACK
        )
        return min(own, default=None)

    def _years(self, reported: dict[Filing, set[Span]]) -> list[Span]:
        """Years that do not overlap. A report's own year beats another's comparative."""
        votes: Counter[Span] = Counter()
        for filing, spans in reported.items():
            for span in spans:
                if filing.form in ANNUAL_FORMS and span.days in YEAR_DAYS:
                    votes[span] += 10 if span.end == self._own_end[filing] else 1
        years: list[Span] = []
        for span in sorted(votes, key=lambda span: (-votes[span], span)):
            if all(abs((span.end - year.end).days) >= YEAR_DAYS.start - SLACK for year in years):
                years.append(span)
        return sorted(years, key=lambda span: span.end)

    def _naming_offset(self, years: list[Span], named: dict[Filing, int | None]) -> int:
        """-1 where years are named for their start: Home Depot's fiscal 2024 ended in 2025.

        Any one filing's `fy` can be wrong, so recent ones vote.
        """
        ends = [span.end for span in years] + [_after(span).end for span in years[-1:]]
        votes: Counter[int] = Counter()
        for filing in sorted(named)[-VOTERS:]:
            own = self._own_end[filing] - timedelta(days=SLACK)
            year_end = next((end for end in ends if own <= end <= own + timedelta(days=366)), None)
            if year_end and (year := named[filing]):
                votes[year - _calendar_year(year_end)] += 1
        return -1 if votes[-1] > votes[0] else 0

    def _add_year(self, year: int, span: Span, seen: Counter[Span]) -> None:
        assert span.start
        ends = {0: span.start - DAY, 4: span.end}
        for found, _ in seen.most_common():
            if found.start and abs((found.start - span.start).days) <= SLACK:
                for quarter, days in QUARTER_DAYS.items():
                    if found.days in days:
                        ends.setdefault(quarter, found.end)
        self.spans[Period(year)] = span
        for quarter in sorted(ends)[1:]:
            # Those who report half-years have no first or third quarter to start from.
            start = ends.get(quarter - 1, ends[quarter] - timedelta(days=91)) + DAY
            self.spans[Period(year, quarter, "quarter")] = Span(start, ends[quarter])


def _calendar_year(end: date) -> int:
    """A 53-week year that spills into January still belongs to the year before."""
    return (end - timedelta(days=14)).year


def _after(year: Span) -> Span:
    return Span(year.end + DAY, year.end + timedelta(days=365))
