"""A company's reports as it filed them: their statements, and every tagged number.

    reports = market.reports(company)
    report = reports.report(Period(2025))   # Stored, or else fetched. Raises `Unavailable`.
    reports.stored()                        # Those at hand, the newest first.

    for line, fact in report.lines("income", Period(2025)):
        line.label, line.tag                # As printed, and as tagged.
        fact.printed, fact.value            # With the page's sign, and with the tag's.
        line.parts                          # `Part(line, sign)`s, if it is a subtotal: places in
                                            # `report.statement("income").lines`, whose `printed`
                                            # amounts add up to it in every column.

    for fact in report.facts(Period(2025)):             # Or all of `report.filing.facts`.
        fact.tag, fact.dimensions, fact.row, fact.column
        report.filing.tables[fact.table]    # Its caption, note and rows. `table` is None in prose.
        report.figure(fact, "revenue")      # A `Figure`, whose source names that very cell.

`sources.inline_xbrl` describes facts and tables, and `market.statement_tables` statements. None of
this needs company facts. A filing is parsed once, and again only when it or the rules change.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, cached_property, partial
from itertools import takewhile
from pathlib import Path

import msgspec

from finance_crew.database import Database
from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance import subtotals
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Kind, Period, count_quarters
from finance_crew.market import statement_tables
from finance_crew.market.company_index import Company
from finance_crew.market.facts import QUARTER_DAYS, SLACK, YEAR_DAYS, Calendar, Span
from finance_crew.market.statement_tables import (
    Column,
    Line,
    Statement,
    StatementKind,
    read_statements,
)
from finance_crew.sources import inline_xbrl
from finance_crew.sources.cache import Cache, compressed, decompressed
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling, read_filing
from finance_crew.sources.sec import ANNUAL, QUARTERLY, Sec, Submission, filing_key, filings_stored

MIGRATIONS = [
    "CREATE TABLE filings (key TEXT PRIMARY KEY, made_by TEXT NOT NULL, parsed BLOB NOT NULL)"
]
#: An annual report repeats the two years before it.
COMPARATIVES = 2
#: A report whose day of filing is not known counts as filed so long after it was signed.
FILING_DELAY = timedelta(days=5)
#: Anything with a `start`, which a balance lacks, and an `end`.
Days = Span | Column | InlineFact


class Parsed(msgspec.Struct, gc=False):
    """All that is read from one filing."""

    filing: InlineFiling
    statements: list[Statement]


class ReportStore:
    """Parsed filings. Each names the rules and the copy that made it, and lasts while they do."""

    def __init__(self, home: Path, cache: Cache) -> None:
        self._database = Database(home / "filings.db", MIGRATIONS)
        self._cache = cache

    def period_ends(self, cik: int) -> list[date]:
        """The periods for which a company's filing is at hand, the newest first."""
        return filings_stored(self._cache, cik)

    def parsed(self, cik: int, period_end: date, document: Callable[[], bytes]) -> Parsed:
        key = filing_key(cik, period_end)
        sql = "SELECT parsed FROM filings WHERE key = ? AND made_by = ?"
        for (stored,) in self._database.query(sql, key, self._made_by(key)):
            with suppress(ValueError):  # A damaged one is made again.
                return msgspec.msgpack.decode(decompressed(stored), type=Parsed)
        filing = read_filing(document())
        parsed = Parsed(filing, read_statements(filing))
        stored = compressed(msgspec.msgpack.encode(parsed))
        self._database.query(
            "REPLACE INTO filings VALUES (?, ?, ?)", key, self._made_by(key), stored
        )
        return parsed

    def _made_by(self, key: str) -> str:
        return f"{_rules_checksum()} {self._cache.stored_times(key).get('')}"


@cache
def _rules_checksum() -> str:
    modules = (inline_xbrl, statement_tables, subtotals)
    return f"{zlib.crc32(b''.join(Path(str(m.__file__)).read_bytes() for m in modules)):x}"


@dataclass(frozen=True, eq=False)
class Report:
    """One annual or quarterly report."""

    company: str
    filing: InlineFiling
    statements: list[Statement]
    #: The fiscal year or quarter that it is the report for.
    period: Period
    #: The filing itself. Its day is unknown if the document is all that is at hand.
    source: Source

    def statement(self, kind: StatementKind) -> Statement | None:
        return next((found for found in self.statements if found.kind == kind), None)

    def lines(self, kind: StatementKind, period: Period) -> list[tuple[Line, InlineFact]]:
        """The lines of a statement that have an amount for a period. Empty if it has no column."""
        if statement := self.statement(kind):
            for number, column in enumerate(statement.columns):
                if self.covers(column, period):
                    return [(line, f) for line in statement.lines if (f := line.facts[number])]
        return []

    def facts(self, period: Period) -> list[InlineFact]:
        """The amounts over a period, and the balances at its end."""
        return [f for f in self.filing.facts if self.covers(f, period)]

    def covers(self, span: Days, period: Period) -> bool:
        """Whether these days are that period or, with no start, its last day."""
        if not span.start:
            return self.quarter_ending(span.end) == period.last_quarter()
        return self.name(span) == str(period.twelve_months() if period.kind == "ttm" else period)

    def quarter_ending(self, day: date) -> Period | None:
        """The fiscal quarter that ends on a day, counted back from the report's own."""
        if day > self.filing.period_end or day not in self._ends:
            return None
        quarter, drift = count_quarters({self.period.last_quarter(): self.filing.period_end}, day)
        # Some retailers' quarters have 12 or 16 weeks, but whole years apart are near enough.
        slack = SLACK if quarter.quarter == self.period.quarter else 3 * SLACK + 1
        return quarter if drift <= slack else None

    def name(self, span: Days) -> str:
        """`FY2024`, `2024Q3` or `9M FY2024`. Days that are no fiscal period are written out."""
        if not (quarter := self.quarter_ending(span.end)):
            return f"{span.start} to {span.end}" if span.start else str(span.end)
        if not span.start:
            return str(quarter.of_report())
        days = (span.end - span.start).days
        if days in YEAR_DAYS:
            return str(quarter.twelve_months())
        if days in QUARTER_DAYS[1]:
            return str(quarter)
        if days in QUARTER_DAYS.get(quarter.quarter, ()):
            return quarter.year_to_date_label()
        return f"{span.start} to {span.end}"

    def figure(self, fact: InlineFact, metric: str, *, as_printed: bool = False) -> Figure:
        """A fact as a figure, with the tag's sign unless `as_printed`."""
        source = replace(self.source, tag=fact.tag, place=f"{self.source.place}#{fact.anchor}")
        period = self.name(fact)
        value = fact.printed if as_printed else fact.value
        return Figure(self.company, metric, period, fact.end, value, fact.unit, source)

    @cached_property
    def _ends(self) -> set[date]:
        """The days on which its periods end or open. The cover's date and a deal's are not such."""
        spans = {(f.start, f.end) for f in self.filing.facts if f.start}
        spans = {(s, end) for s, end in spans if (end - s).days >= QUARTER_DAYS[1].start}
        opening = {start - timedelta(days=1) for start, _ in spans}
        columns = {column.end for statement in self.statements for column in statement.columns}
        return {self.filing.period_end, *columns, *opening, *(end for _, end in spans)}


class FiledReports:
    """A company's reports. With `as_of`, only those known to have been filed by that day.

    `calendar` gives the fiscal calendar of its company facts, or raises `Unavailable`.
    """

    def __init__(
        self,
        company: Company,
        sec: Sec,
        store: ReportStore,
        calendar: Callable[[], Calendar],
        as_of: date | None = None,
    ) -> None:
        self.company = company
        self._sec = sec
        self._store = store
        self._load_calendar = calendar
        self._as_of = as_of
        self._read: dict[date, Report] = {}
        self._failure: SourceFailure | None = None

    def report(self, period: Period) -> Report:
        """A period's own report or, failing that, a later one that repeats it."""
        errors = []
        for years in range(COMPARATIVES + 1 if period.quarter == 4 else 2):
            try:
                return self.own_report(period.years_back(-years))
            except Unavailable as error:
                errors.append(error)
        raise errors[0]

    def own_report(self, period: Period) -> Report:
        """The report filed for a period, fetched if it can be. A fourth quarter's is the year's."""
        quarter = period.last_quarter()
        if last := self._quarter_ends.get(quarter):
            near = [end for end in self._stored_ends() if abs((end - last).days) <= SLACK]
            return self._report(near[0] if near else last)
        # Company facts lag, or are absent, so the filings themselves say which period is theirs.
        known = max(self._quarter_ends.values(), default=date.min)
        ends = {*self._stored_ends(), *(end for end in self._listed if end > known)}
        for end in sorted(ends, reverse=True):
            with self._if_available():
                is_near = abs(end.year - period.year) <= 1
                if is_near and (report := self._report(end)).period.last_quarter() == quarter:
                    return report
        raise self._absent(f"report for {period}")

    def latest(self, kind: Kind = "year") -> Report:
        """The newest annual report, or the newest of any kind, that is stored or can be fetched."""
        forms = ANNUAL if kind == "year" else (*ANNUAL, *QUARTERLY)
        listed = [end for end, filing in self._listed.items() if filing.form in forms]
        errors = []
        for end in sorted({*sorted(listed)[-1:], *self._stored_ends()}, reverse=True):
            try:
                if (report := self._report(end)).period.kind == "year" or kind != "year":
                    return report
            except Unavailable as error:
                errors.append(error)
        which = "annual report" if kind == "year" else "report"
        raise errors[0] if errors else self._absent(which)

    def latest_or_any(self, kind: Kind) -> Report:
        """The newest report of a kind or, with no annual one at hand, the newest quarter's."""
        try:
            return self.latest(kind)
        except Unavailable:
            if quarterly := next(self.stored(), None):
                return quarterly
            raise

    def newer_than(self, report: Report) -> Unavailable | None:
        """Why a later report of the same form, which is known to exist, cannot be had."""
        later = [
            end
            for end, filing in self._listed.items()
            if filing.form == report.filing.form and (end - report.filing.period_end).days > SLACK
        ]
        try:
            if later:
                self._report(max(later))
        except Unavailable as error:
            return error
        return None

    def document(self, report: Report) -> bytes:
        """A report's main document, which was stored when the report was read."""
        return self._sec.filing(self._cik, "", report.filing.period_end)

    def stored(self) -> Iterator[Report]:
        """The reports at hand that can be read, the newest first. Each is read when reached."""
        for end in self._stored_ends():
            with suppress(Unavailable):
                yield self._report(end)

    def around(self, periods: Sequence[Period]) -> list[Report]:
        """The stored reports that may print any of these periods, the newest first."""
        first, last = min(periods), max(periods)
        recent = takewhile(lambda report: report.period.year >= first.year, self.stored())
        return [
            report
            for report in recent
            if report.period.year <= last.year + COMPARATIVES
            # A quarter's report repeats the year's balance sheet, but condensed.
            and (report.period.kind == "year" or any(p.quarter < 4 for p in periods))
        ]

    def _stored_ends(self) -> list[date]:
        ends = self._store.period_ends(self._cik)
        return [end for end in ends if end <= (self._as_of or date.max)]

    @property
    def _cik(self) -> int:
        if not self.company.cik:
            raise NoData("It is not among the SEC's filers at hand.")
        return self.company.cik

    @cached_property
    def _calendar(self) -> Calendar | None:
        with self._if_available():
            return self._load_calendar()
        return None

    @cached_property
    def _quarter_ends(self) -> dict[Period, date]:
        """The last days of the fiscal quarters that company facts know."""
        return self._calendar.ends("quarter") if self._calendar else {}

    @cached_property
    def _listed(self) -> dict[date, Submission]:
        """The original reports by their period's end, as company facts and the SEC's list say."""
        known = self._calendar.reports() if self._calendar else {}
        listed = {self._quarter_ends[period.last_quarter()]: f for period, f in known.items()}
        with self._if_available():
            for filing in self._sec.recent_submissions(self._cik):
                is_report = filing.form in (*ANNUAL, *QUARTERLY)
                if is_report and filing.period_end and filing.filed <= (self._as_of or date.max):
                    listed[filing.period_end] = filing
        return listed

    def _report(self, end: date) -> Report:
        if end not in self._read:
            self._read[end] = self._open(end)
        return self._read[end]

    def _open(self, end: date) -> Report:
        near = (f for day, f in self._listed.items() if abs((day - end).days) <= SLACK)
        listed = self._listed.get(end) or next(near, None)
        accession = listed.accession if listed else ""
        parsed = self._store.parsed(
            self._cik, end, partial(self._sec.filing, self._cik, accession, end)
        )
        filing = parsed.filing
        if filing.form.removesuffix("/A") not in (*ANNUAL, *QUARTERLY, "6-K"):
            raise NoData(f"The filing for {end} is a {filing.form}, which has no statements.")
        # An amendment that was imported is not the original that the SEC lists.
        if listed and listed.form.endswith("/A") == filing.form.endswith("/A"):
            url, filed = self._sec.filing_url(self._cik, accession), listed.filed
        else:
            url, filed = self._sec.filings_url(self._cik), None
            if self._as_of and (not filing.signed or filing.signed + FILING_DELAY > self._as_of):
                raise NoData(f"The report for {end} is not known to have been filed by then.")
        source = Source("SEC", url, filed, filing.form, place=f"{self._cik}/{end}")
        return Report(self.company.id, filing, parsed.statements, self._period(filing), source)

    def _period(self, filing: InlineFiling) -> Period:
        """As company facts name it, since one filing's cover can be wrong. Or else as it says."""
        year, part = (filing.cover.get(f"DocumentFiscal{x}Focus", "") for x in ("Year", "Period"))
        part = "" if filing.form.removesuffix("/A") in ANNUAL else part.replace("H1", "Q2")
        period = Period.parse(f"{year or filing.period_end.year}{part}")
        if self._quarter_ends:
            counted, drift = count_quarters(self._quarter_ends, filing.period_end)
            is_known = counted in self._quarter_ends and drift <= SLACK
            # Past the end of company facts, the count holds unless the year's end has moved.
            if is_known or (period and period.quarter == counted.quarter):
                period = counted
        if not period:
            raise NoData(f"The filing for {filing.period_end} does not name its fiscal period.")
        return period.of_report()

    def _absent(self, what: str) -> Unavailable:
        """Why a report is not at hand. An outage is never passed off as its absence."""
        if self._failure:
            return self._failure
        if self._as_of:
            what += f" filed by {self._as_of}"
        if self._sec.reachable:
            return NoData(f"The SEC lists no {what}.")
        return NoData(f"No {what} is stored. {self._sec.how_to_get}")

    @contextmanager
    def _if_available(self) -> Iterator[None]:
        try:
            yield
        except SourceFailure as failure:
            self._failure = failure
        except Unavailable:
            pass
