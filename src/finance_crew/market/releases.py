"""Earnings releases, and the line items that they give before or besides a company's reports."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, partial
from itertools import islice, takewhile

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.company_index import Company, CompanyIndex, name_key
from finance_crew.market.sec_statements import SecStatements, signed_sum
from finance_crew.sources import sec
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import Sec, Submission
from finance_crew.tables.cells import PrintedTable, Setting, read_tables
from finance_crew.tables.headings import (
    DRIFT,
    FiscalCalendar,
    find_days,
    reporting_dollar,
    statement_titled,
)
from finance_crew.tables.layout import html_lines
from finance_crew.tables.proven_lines import ProvenLine, Unproven, matched_line, proven_lines
from finance_crew.tables.slides import with_slide_tables

FORM = "earnings release"
#: A quarter's results are announced within this time of its end.
ANNOUNCED = timedelta(days=90)
#: How many 8-Ks on results are tried for one quarter, and how many exhibits of each.
MAX_TRIED, MAX_EXHIBITS = 3, 2
#: The characters in which a release says whose it is, for which quarter, and of which day.
OPENING = 2500
_TICKER = re.compile(r"\b(?i:NYSE|NASDAQ)[\w ]{0,20}: ?[\"\u201c]?([A-Z][A-Z.]{0,5})\b")
_WEBSITE = re.compile(r"\b(?:ir|investors?)\.([a-z0-9-]+)\.com\b")
_LEGAL_NAME = re.compile(r"(?i)[\w&.,' -]{2,50} (inc|corp|corporation|company|co|plc|ltd)\.?")


class Release:
    """One press release on a quarter's results: exhibit 99 of an 8-K."""

    def __init__(self, document: bytes) -> None:
        self.lines = list(with_slide_tables(html_lines(document.decode(errors="replace"))))
        self._text = " ".join(line.text for line in self.lines)
        self.calendar = FiscalCalendar.of_report(self._text, is_annual=False)
        has_statements = any(statement_titled(line.text) for line in self.lines)
        if not (has_statements or re.search(r"(?i)\bended\b", self._text[:OPENING])):
            # A footnote may name the day on which some other quarter ended.
            self.calendar = FiscalCalendar({}, self.calendar.printed)

    def tables(self, calendar: FiscalCalendar, end: date | None = None) -> list[PrintedTable]:
        """Its tables, with periods named by the company's calendar or else by its own."""
        known = FiscalCalendar(calendar.ends or self.calendar.ends, self.calendar.printed)
        dollar = reporting_dollar(self._text)
        setting = Setting(known, is_yearly=False, dollar=dollar, period_end=end or self.period_end)
        return list(read_tables(self.lines, setting))

    @cached_property
    def period_end(self) -> date | None:
        """The last day of the quarter that it reports, or None if it is no earnings release."""
        return self.end_by(self.calendar)

    def end_by(self, calendar: FiscalCalendar) -> date | None:
        """That day by a company's calendar, which a release that only says "2Q25" needs."""
        opening = self._text[:OPENING]
        if not re.search(r"(?i)quarter|\bQ[1-4]\b|\b[1-4]Q|fiscal|full.year", opening):
            return None
        tables = read_tables(self.lines, Setting(calendar, is_yearly=False))
        cells = [cell for table in tables for cell in table.cells]
        stated = [cell for cell in cells if cell.table.statement] or cells
        ends = Counter(cell.period.end for cell in stated if cell.period)
        if not ends and re.search(r"(?i)\b(results|earnings)\b", opening[:300]):
            return max(self.calendar.ends.values(), default=None)  # As its opening says.
        # An outlook has few cells, and its quarter is not the one reported.
        return max((end for end in ends if ends[end] * 8 >= max(ends.values())), default=None)

    @cached_property
    def announced(self) -> date | None:
        """The day of its dateline, of the call that goes with it, or else of its letterhead."""
        dateline = re.findall(r"(?i).{0,200}\b(?:today|announced|reported)\b", self._text[:OPENING])
        calls = re.findall(r"(?i)\b(?:call|webcast)\b.{0,200}", self._text)
        for text in (*dateline[:1], *calls[:3], self._text[:OPENING]):
            for day in find_days(text):
                if self.period_end and timedelta(0) < day - self.period_end <= ANNOUNCED:
                    return day
        return None

    def issuer(self) -> str | None:
        """The ticker in its opening, the legal name over its statements, or its website's name."""
        if ticker := _TICKER.search(self._text[:OPENING]):
            return ticker[1].rstrip(".")
        names = Counter(line.text for line in self.lines if _LEGAL_NAME.fullmatch(line.text))
        names = names or Counter(_WEBSITE.findall(self._text))
        return name_key(names.most_common(1)[0][0]) if names else None


def store_release(cache: Cache, body: bytes) -> bool:
    """Store an imported file if it is an earnings release, and say whether it is one."""
    if not re.search(rb"(?i)\bEX-99|exhibit(\s|&#160;|&nbsp;)+99", body[:20_000]):
        return False
    if b"<title>EDGAR Filing Documents" in body[:20_000]:  # A filing's index lists its exhibits.
        return False
    try:
        release = Release(sec.read_document(body))
    except ValueError as error:
        raise NoData(str(error)) from None
    if not release.period_end:
        return False
    if not (issuer := release.issuer()):
        raise NoData("it is an earnings release that names neither a ticker nor a legal name")
    cache.store(f"{sec.RELEASES_KEY}{issuer}/{release.period_end}", body)
    return True


class CitedRelease:
    """A company's release, with its source and the lines that its statements prove."""

    def __init__(self, release: Release, source: Source, calendar: FiscalCalendar) -> None:
        assert release.period_end
        self.end = release.period_end
        if calendar.ends and self.end not in release.calendar.printed:
            self.end = release.end_by(calendar) or self.end
        self.source = source
        self.printed = release.lines
        self.tables = release.tables(calendar, self.end)
        self.quarter = (calendar if calendar.ends else release.calendar).quarter_ending(self.end)

    @cached_property
    def lines(self) -> list[ProvenLine]:
        return [line for table in self.tables for line in proven_lines(table)]

    def figure(self, company: str, metric: str, label: str) -> Figure | None:
        for line in self.lines:
            if line.metric == metric and line.period == label:
                with suppress(NoData):
                    return line.figure(company, self.source)
        return None


class Releases:
    """A company's releases, imported or fetched. With `as_of`, only those out by that day.

    They give the quarters whose reports are not filed yet, and the fourth
    quarter's figures per share, which no report has.
    """

    def __init__(
        self,
        company: Company,
        sec: Sec,
        cache: Cache,
        company_index: CompanyIndex,
        load_filed: Callable[[], SecStatements],
        as_of: date | None,
    ) -> None:
        self._company = company
        self._sec = sec
        self._cache = cache
        self._company_index = company_index
        self._load_filed = load_filed
        self._as_of = as_of
        self._comparatives: dict[tuple[str, str], Figure | None] = {}
        self._read: dict[str, CitedRelease | None] = {}
        self._by_quarter: dict[Period, CitedRelease | None] = {}

    def ends(self, kind: Kind) -> dict[Period, date]:
        """The last day of each year, or each quarter, that only a release has reported."""
        ends = {release.quarter: release.end for release in self._unfiled if release.quarter}
        if kind == "year":
            return {q.twelve_months(): end for q, end in ends.items() if q.quarter == 4}
        return ends

    def covers(self, metric: Metric, period: Period) -> bool:
        """Whether this is a line that the filed reports cannot have."""
        if period.last_quarter() not in self.calendar.ends:
            return period.last_quarter() in self.ends("quarter")
        is_fourth = period.kind == "quarter" and period.quarter == 4
        return is_fourth and metric.unit in ("per_share", "shares") and metric.section == "income"

    def item(self, metric: Metric, period: Period, lack: NoData) -> Figure:
        """A line that a release's statement proves, for its own quarter or the year before's.

        `lack` says why the reports do not have it.
        """
        quarter = period.last_quarter()
        has_release = False
        for release in filter(None, map(self.of_quarter, (quarter, quarter.back(-4)))):
            has_release = True
            if figure := self.line(release, metric, period):
                return figure
        if not has_release:
            raise NoData(f"{lack}. The quarter's earnings release is not at hand")
        reason = "only an earnings release has the period, and it does not prove this line"
        raise NoData(reason) if metric.formula else Unproven(reason)

    def line(self, release: CitedRelease, metric: Metric, period: Period) -> Figure | None:
        """A line item as one release gives it, in today's shares."""
        figure = self._line(release, metric, period) if self._agrees_with_filed(release) else None
        return figure and self.in_todays_shares(figure, release)

    def in_todays_shares(self, figure: Figure, release: CitedRelease) -> Figure:
        if not self._filed or not re.search("share", figure.unit):
            return figure
        return self._filed.in_todays_shares(figure, release.source.filed or release.end)

    def latest(self) -> CitedRelease | None:
        return next(self._between(date.min, date.max), None)

    def imported_document(self, url: str) -> bytes:
        """The imported release that is cited by this address."""
        for end, key in self._imported:
            if (release := self._stored(key, end)) and release.source.url == url:
                return self._sec.imported_release(key)
        raise NoData("That earnings release is no longer stored. Import it again.")

    def of_quarter(self, quarter: Period) -> CitedRelease | None:
        if quarter not in self._by_quarter:
            end = self.calendar.end_of(quarter)
            slack = timedelta(DRIFT)
            near = self._between(end - slack, end + slack) if end else self._unfiled
            self._by_quarter[quarter] = None
            # Some announce deliveries or sales first, under the same item of Form 8-K.
            for release in (release for release in near if release.quarter == quarter):
                self._by_quarter[quarter] = release
                if self._has_results(release):
                    break
        return self._by_quarter[quarter]

    @cached_property
    def calendar(self) -> FiscalCalendar:
        """The quarters that the company's reports have."""
        with suppress(NoData):
            return FiscalCalendar(self._filed.ends("quarter") if self._filed else {})
        return FiscalCalendar()

    @cached_property
    def _filed(self) -> SecStatements | None:
        with suppress(Unavailable):
            return self._load_filed()
        return None

    @cached_property
    def _unfiled(self) -> list[CitedRelease]:
        """Releases later than the last report. If they cannot be fetched, the reports remain."""
        found: list[CitedRelease] = []
        last = max(self.calendar.ends.values(), default=None)
        with suppress(Unavailable):
            since = last + timedelta(91 - DRIFT) if last else date.min
            for release in islice(self._between(since, date.max, fetch=bool(last)), 8):
                found += [release] if self._has_results(release) else []
        return found

    def _has_results(self, release: CitedRelease) -> bool:
        if release.lines:
            return self._agrees_with_filed(release)
        return bool(self._cell(release, METRICS["net_income"], str(release.quarter)))

    def _cell(self, release: CitedRelease, metric: Metric, label: str) -> Figure | None:
        """The cell that a statement's sums prove, or else the filed figures of other periods."""
        if figure := release.figure(self._company.id, metric.name, label):
            return figure
        line = matched_line(release.tables, metric, label, partial(self._comparative, metric))
        if not line:
            return None
        figure = line.figure(self._company.id, release.source)
        note = f'the row "{line.cell.label}" is {metric.label}, as its other periods were filed'
        return replace(figure, notes=(*figure.notes, note))

    def _comparative(self, metric: Metric, label: str) -> Figure | None:
        """What the reports give for a column: a period, or a year to date such as `9M FY2024`."""
        if (metric.name, label) not in self._comparatives:
            periods = list(filter(None, [Period.parse(label)]))
            if (so_far := re.fullmatch(r"([69])M FY(\d+)", label)) and metric.unit == "money":
                count = int(so_far[1]) // 3
                periods = [Period(int(so_far[2]), n + 1, "quarter") for n in range(count)]
            figure = None
            with suppress(Unavailable):
                if self._filed and periods:
                    terms = [(1, self._filed.item(metric, period)) for period in periods]
                    figure = signed_sum(periods[-1], terms)
            self._comparatives[metric.name, label] = figure
        return self._comparatives[metric.name, label]

    def _line(self, release: CitedRelease, metric: Metric, period: Period) -> Figure | None:
        quarter = period.last_quarter()
        if metric.section == "balance":
            figure = self._cell(release, metric, str(quarter.of_report()))
            figure = figure or self._cell(release, metric, str(quarter))
            return figure and replace(figure, period=str(period))
        label = period.twelve_months() if period.kind == "ttm" else period
        if figure := self._cell(release, metric, str(label)):
            return replace(figure, period=str(period))
        if metric.unit != "money" or period.kind == "year" or not self._filed:
            return None
        with suppress(NoData):
            if period.kind == "ttm":
                own = self._line(release, metric, quarter)
                before = [(1, self._filed.item(metric, quarter.back(n))) for n in (1, 2, 3)]
                return own and signed_sum(period, [(1, own), *before])
            # A release may give its cash flows for the year to date alone.
            if so_far := self._cell(release, metric, quarter.year_to_date_label()):
                earlier = range(1, quarter.quarter)
                before = [(-1, self._filed.item(metric, quarter.back(n))) for n in earlier]
                return signed_sum(period, [(1, so_far), *before])
        return None

    def _agrees_with_filed(self, release: CitedRelease) -> bool:
        """Whether some line of it equals the filed one, which proves its company and periods."""
        is_tested = False
        for line in release.lines if self._filed else ():
            period = Period.parse(line.period)
            with suppress(Unavailable):
                if self._filed and period and METRICS[line.metric].unit == "money":
                    filed = self._filed.item(METRICS[line.metric], period)
                    own = line.figure(self._company.id, release.source)
                    if own.value and filed.confirms(own):
                        return True
                    is_tested = True
        return not is_tested

    def _between(self, first: date, last: date, fetch: bool = True) -> Iterator[CitedRelease]:
        """The releases on quarters that ended between two days: imported, and then the SEC's."""
        for end, key in self._imported:
            if first <= end <= last and (release := self._stored(key, end)):
                yield release
        if not fetch or first >= (self._as_of or date.today()):
            return
        until = last + ANNOUNCED if last < date.max else last
        listed = [filing for filing in self._announcements(first) if filing.filed <= until]
        for filing in listed[:MAX_TRIED] if last == date.max else listed[::-1][:MAX_TRIED]:
            if (release := self._fetched(filing)) and first <= release.end <= last:
                yield release

    @cached_property
    def _imported(self) -> list[tuple[date, str]]:
        """The keys of the company's imported releases, with their quarters' ends, newest first."""
        company, found = self._company, []
        for key in self._cache.keys(sec.RELEASES_KEY):
            issuer, _, end = key.removeprefix(sec.RELEASES_KEY).rpartition("/")
            listed = self._company_index.by_ticker(issuer) if issuer.isupper() else []
            is_listed = company.cik and any(other.cik == company.cik for other in listed)
            if is_listed or issuer in (company.id, name_key(company.name)):
                found.append((date.fromisoformat(end), key))
        return sorted(found, reverse=True)

    def _announcements(self, since: date) -> list[Submission]:
        """The 8-Ks on results that were filed after a day, newest first."""
        found = []
        with suppress(NoData):
            filings = self._sec.submissions(self._company.cik) if self._company.cik else iter(())
            for filing in takewhile(lambda filing: filing.filed > since, filings):
                is_out = not self._as_of or filing.filed <= self._as_of
                if is_out and filing.form == "8-K" and sec.EVENTS["2.02"] in filing.events:
                    found.append(filing)
                    if since == date.min and len(found) == MAX_TRIED:
                        break
        return found

    def _stored(self, key: str, end: date) -> CitedRelease | None:
        if key not in self._read:
            release = Release(self._sec.imported_release(key))
            day = release.announced
            url = self._sec.listing_url(self._company.cik, "8-K", day or end + ANNOUNCED)
            is_out = not self._as_of or (day or end + ANNOUNCED) <= self._as_of
            cited = CitedRelease(release, Source("SEC", url, day, FORM), self.calendar)
            self._read[key] = cited if is_out else None
        return self._read[key]

    def _fetched(self, filing: Submission) -> CitedRelease | None:
        cik, accession = self._company.cik, filing.accession
        if cik and accession not in self._read:
            found = []
            with suppress(NoData):
                exhibits = self._sec.exhibits(cik, accession)
                names = [name for name, kind in exhibits.items() if kind.startswith("EX-99")]
                for name in names[:MAX_EXHIBITS]:
                    if (release := Release(self._sec.document(cik, accession, name))).period_end:
                        url = self._sec.document_url(cik, accession, name)
                        source = Source("SEC", url, filing.filed, FORM)
                        found.append(CitedRelease(release, source, self.calendar))
                        if found[-1].lines:
                            break
            self._read[accession] = max(found, key=lambda one: len(one.lines), default=None)
        return self._read.get(accession)
