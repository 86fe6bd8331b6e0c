"""A company's XBRL facts, cut down to its financial reports and its own currency."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from finance_crew.finance.figures import Source
from finance_crew.finance.periods import Kind, Period
from finance_crew.sources.sec import ANNUAL, QUARTERLY, CompanyFacts, FactRow, Submission

ANNUAL_FORMS = {f"{form}{end}" for form in ANNUAL for end in ("", "/A")}
# Proxy statements and 8-Ks repeat figures too, sometimes rounded or at the wrong scale.
FORMS = ANNUAL_FORMS | {f"{form}{end}" for form in (*QUARTERLY, "6-K") for end in ("", "/A")}
TAXONOMIES = ("us-gaap", "ifrs-full", "dei")

#: Begins what stands for the accession of a filing that is read from its stored document.
STORED = "stored "

#: Tags that nearly every report has, from which its periods and currency are read.
ANCHORS = (
    "NetIncomeLoss",
    "ProfitLoss",
    "NetIncomeLossAvailableToCommonStockholdersBasic",
    "NetCashProvidedByUsedInOperatingActivities",
    "CashFlowsFromUsedInOperatingActivities",
    "IncomeTaxExpenseBenefit",
    "Revenues",
)
#: How many days apart two filings may put the same period's start or end.
SLACK = 7
DAY = timedelta(days=1)
YEAR_DAYS = range(350, 381)
#: Days from a year's start to each quarter's end. Some retailers' quarters have 12 or 16 weeks.
QUARTER_DAYS = {1: range(75, 121), 2: range(160, 206), 3: range(245, 296)}
#: How many of the latest reports vote on how the company names its years.
VOTERS = 16


class Span(NamedTuple):
    """A stretch of days, or with no start, the moment of a balance sheet."""

    start: date | None
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days if self.start else 0


class Filing(NamedTuple):
    """One report filed with the SEC. Filings sort by date."""

    filed: date
    accession: str
    form: str


class Fact(NamedTuple):
    tag: str
    span: Span
    value: Decimal
    unit: str
    filing: Filing
    #: The `fy` field, which describes the filing and not the fact.
    filing_year: int | None
    #: Its place in a stored filing, if that is where it was read.
    source: Source | None = None


class Facts:
    """A company's facts by tag. With `as_of`, those filed later are left out.

    `stored` are facts read from filings that the file of company facts does not cover.
    """

    def __init__(
        self, file: CompanyFacts | None, as_of: date | None = None, stored: Iterable[Fact] = ()
    ) -> None:
        self._file = file
        self._stored: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in stored:
            self._stored[fact.tag].append(fact)
        self._cutoff = as_of or date.max
        self._rows: dict[str, dict[str, list[FactRow]]] = {}
        self._tagged: dict[str, list[Fact]] = {}
        self._stated: dict[tuple[str, Span], dict[Filing, Fact]] = {}
        # A translation "for convenience" covers one year, so the real currency has more facts.
        units: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for tag in ANCHORS:
            for unit, rows in self._units(tag).items():
                for accession, count in Counter(row.accn for row in rows).items():
                    units[accession][unit] += count
        self._currencies = {filing: count.most_common(1)[0][0] for filing, count in units.items()}

    def tagged(self, tag: str) -> list[Fact]:
        """Every fact with a tag."""
        if tag not in self._tagged:
            units = self._units(tag).items()
            facts = [fact for unit, rows in units for fact in self._facts(tag, unit, rows)]
            self._tagged[tag] = facts + self._stored.get(tag, [])
        return self._tagged[tag]

    def stated(self, tag: str, span: Span) -> dict[Filing, Fact]:
        """What each filing says of one tag in one span."""
        if (found := self._stated.get((tag, span))) is None:
            found = self._stated[tag, span] = {}
            facts = [*self._stored.get(tag, ())]
            for unit, rows in self._units(tag).items():
                first, last = span.end - SLACK * DAY, span.end + SLACK * DAY
                facts += self._facts(tag, unit, [row for row in rows if first <= row.end <= last])
            for fact in facts:
                if fact.span == span:
                    found[fact.filing] = fact
                elif _is_nearly(fact.span, span):
                    found.setdefault(fact.filing, fact)
        return found

    def filings(self, tags: Iterable[str], span: Span) -> list[Filing]:
        """The filings that have any of some tags for a span, oldest first."""
        return sorted({filing for tag in tags for filing in self.stated(tag, span)})

    def _units(self, tag: str) -> dict[str, list[FactRow]]:
        if (units := self._rows.get(tag)) is None:
            units = self._rows[tag] = {}
            for taxonomy in TAXONOMIES:
                if self._file and tag in self._file.facts.get(taxonomy, ()):
                    for unit, rows in self._file.units(taxonomy, tag).items():
                        units.setdefault(unit.replace("/shares", "/share"), []).extend(rows)
        return units

    def _facts(self, tag: str, unit: str, rows: list[FactRow]) -> list[Fact]:
        """The rows that are from financial reports, and in each report's own currency."""
        is_any_currency = unit == "shares" or tag == "EntityPublicFloat"
        return [
            Fact(tag, Span(r.start, r.end), r.val, unit, Filing(r.filed, r.accn, r.form), r.fy)
            for r in rows
            if r.form in FORMS
            and r.filed <= self._cutoff
            and (is_any_currency or unit.startswith(self._currencies.get(r.accn, "")))
        ]


def _is_nearly(one: Span, other: Span) -> bool:
    # Never for balances: the day after a year's end holds figures under new accounting rules.
    if one.start is None or other.start is None or abs((one.end - other.end).days) > SLACK:
        return False
    return abs((one.start - other.start).days) <= SLACK


class Calendar:
    """A company's fiscal years and quarters: their days, and the filings that report them."""

    def __init__(self, facts: Facts) -> None:
        anchors = [fact for tag in ANCHORS for fact in facts.tagged(tag) if fact.span.start]
        anchors = [fact for fact in anchors if fact.span.end <= fact.filing.filed]
        reported: defaultdict[Filing, set[Span]] = defaultdict(set)
        for fact in anchors:
            reported[fact.filing].add(fact.span)
        self._own_end = {filing: max(s.end for s in spans) for filing, spans in reported.items()}
        reported_years = self._years(reported)
        years = reported_years or self._year_before_quarters(reported)
        named = {fact.filing: fact.filing_year for fact in anchors}
        offset = self._naming_offset(years, named)

        seen = Counter(span for spans in reported.values() for span in spans)
        self.spans: dict[Period, Span] = {}
        for span in years:
            self._add_year(_calendar_year(span.end) + offset, span, seen)
        if years:
            # The year under way has quarters, but no end yet.
            current = Period(_calendar_year(years[-1].end) + offset + 1)
            self._add_year(current.year, _year_after(years[-1]), seen)
            del self.spans[current], self.spans[current.last_quarter()]
            if not reported_years:
                del self.spans[current.back(1)], self.spans[current.back(1).last_quarter()]

    def span(self, period: Period) -> Span | None:
        if period.kind != "ttm":
            return self.spans.get(period)
        last, before = (self.spans.get(period.last_quarter().back(n)) for n in (0, 4))
        return Span(before.end + DAY, last.end) if last and before else None

    def ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each year, or of each quarter."""
        return {period: span.end for period, span in self.spans.items() if period.kind == kind}

    def quarter_ending(self, day: date) -> Period | None:
        return next((quarter for quarter, end in self.ends("quarter").items() if end == day), None)

    def year_to_date(self, period: Period) -> Span | None:
        first, last = self.spans.get(Period(period.year, 1, "quarter")), self.span(period)
        year = self.spans.get(Period(period.year)) or first
        return Span(year.start, last.end) if year and last else None

    def report(self, period: Period) -> Filing | None:
        """The filing whose own period this is, if company facts know it."""
        span = self.span(period)
        own = (
            f for f, end in self._own_end.items() if span and abs((end - span.end).days) <= SLACK
        )
        return min((f for f in own if not f.accession.startswith(STORED)), default=None)

    def reports(self) -> dict[Period, Submission]:
        """The filings that company facts know, by their own period. A 10-K's is its year."""
        return {
            quarter.of_report(): Submission(*filing, period_end=end)
            for quarter, end in self.ends("quarter").items()
            if (filing := self.report(quarter))
        }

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

    def _year_before_quarters(self, reported: dict[Filing, set[Span]]) -> list[Span]:
        """For a company with no annual report yet, the year before its latest year to date."""
        if not reported:
            return []
        latest = max(reported)
        so_far = [
            span.start
            for span in reported[latest]
            if span.start
            and span.end == self._own_end[latest]
            and any(span.days in days for days in QUARTER_DAYS.values())
        ]
        return [Span(min(so_far) - 365 * DAY, min(so_far) - DAY)] if so_far else []

    def _naming_offset(self, years: list[Span], named: dict[Filing, int | None]) -> int:
        """-1 if the company names a year for its start, and 0 if for its end.

        Home Depot's fiscal 2024 ended in 2025.
        Any one filing's `fy` can be wrong, so recent ones vote.
        """
        ends = [span.end for span in years] + [_year_after(span).end for span in years[-1:]]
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
    """The year in which a fiscal year ends. Early January counts as the year before."""
    return (end - timedelta(days=14)).year


def _year_after(year: Span) -> Span:
    return Span(year.end + DAY, year.end + timedelta(days=365))
