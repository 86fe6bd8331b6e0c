"""A company's filings: which there are, which a question means, and their text."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from itertools import islice
from urllib.parse import quote

from finance_crew.documents.cover import Cover
from finance_crew.documents.formats import read_html, read_pdf, read_text
from finance_crew.documents.index import Entry, Library
from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.facts import Calendar
from finance_crew.market.market import Market
from finance_crew.sources.cache import NotStored
from finance_crew.sources.sec import ANNUAL, CURRENT, FORMS, QUARTERLY, Submission
from finance_crew.text.company_names import aliases

#: How many filings one search reads, and how many exhibits of each.
MAX_FILINGS, MAX_EXHIBITS = 4, 2
MAX_EARLIER = 8
#: A period's results are announced within this time of its end.
ANNOUNCED = timedelta(days=75)
#: Stamps a document that was checked to be the filing. Any other may be an error page.
CHECKED = "checked"
_KINDS = {"ANNUAL": ANNUAL, "QUARTERLY": QUARTERLY, "CURRENT": CURRENT}


@dataclass(frozen=True, slots=True)
class Source:
    """One document of a filing, as a passage cites it."""

    #: `Apple 10-K for FY2025`, and `Apple Inc. annual report`.
    title: str
    description: str
    url: str
    filed: date

    def link_to(self, passage: str) -> str:
        """A link at which a browser scrolls to the passage."""
        words = re.search(r"[A-Za-z]+( [A-Za-z]+){3}", passage.rpartition(" ... ")[2])
        return f"{self.url}#:~:text={quote(words[0])}" if words else self.url


def read_forms(text: str) -> tuple[str, ...]:
    """`10k` means any annual report, as a foreign company files a 20-F instead."""
    typed = text.upper().replace("-", "").replace(" ", "").removeprefix("FORM")
    for kind, forms in _KINDS.items():
        if typed.startswith((kind, *(form.replace("-", "") for form in forms))):
            return forms
    raise UsageError(f'"{text[:20]}" is not a form that is read. Use 10-K, 10-Q, 8-K or 20-F.')


class Filings:
    """A company's filings, to list and index. With `market.as_of`, only those filed by then."""

    def __init__(self, market: Market, company: Company) -> None:
        if not company.cik:
            raise NoData("it is not among the SEC's filers at hand")
        self._market = market
        self._company = company
        self._cik = company.cik

    def listed(self, forms: tuple[str, ...] = FORMS) -> Iterator[Submission]:
        """Newest first, with their amendments."""
        for filing in self._all():
            in_time = not self._market.as_of or filing.filed <= self._market.as_of
            if in_time and filing.form.removesuffix("/A") in forms:
                yield filing

    def chosen(self, forms: tuple[str, ...] | None, timeframe: Timeframe) -> list[Submission]:
        """The filings of a timeframe. With no period in it, the latest."""
        last = timeframe.last
        if not forms:
            yearly = timeframe.kind == "year" or (last and last.quarter == 4)
            forms = ANNUAL if yearly else ANNUAL + QUARTERLY
        filings: Iterator[Submission] = (f for f in self.listed(forms) if "/A" not in f.form)
        count = MAX_FILINGS if last or forms == CURRENT else min(timeframe.count, MAX_FILINGS)
        if last:
            filings = self._within(filings, timeframe.ending(last), forms == CURRENT)
        if not (found := list(islice(filings, count))):
            when = f" for {timeframe}" if last else ""
            how = "" if self._market.sec.reachable else f". {self._market.sec.how_to_get}"
            raise NoData(f"no {forms[0]} or like filing{when} is listed{how}")
        return found

    def add(self, filing: Submission, library: Library) -> dict[str, Source]:
        """Index a filing's main document and exhibits, unless they are indexed already."""
        sec, title = self._market.sec, self.title(filing)
        main = f"{filing.accession}/main"
        kind = next(kind for kind, forms in _KINDS.items() if filing.form in forms)
        description = f"{self._named.name} {kind.lower()} report"
        sources = {main: Source(title, description, self.url(filing), filing.filed)}
        indexed = library.index.entries()
        entry = Entry(
            CHECKED, "", Cover(filing.form, aliases(self._company.name), (self._company.id,))
        )

        def index(name: str, fetch: Callable[[], bytes]) -> None:
            if name not in indexed:
                library.add(name, entry, _pages(fetch()))
            elif indexed[name].stamp != CHECKED:
                with suppress(NotStored):
                    library.add(name, entry, _pages(fetch()))

        index(main, partial(self.main_document, filing))
        # An 8-K is often one line that points to its press release, and some annual reports keep
        # their discussion and statements in an exhibit.
        with suppress(NoData if filing.form in CURRENT else Unavailable):
            exhibits = sec.exhibits(self._cik, filing.accession)
            wanted = "EX-99" if filing.form in (*CURRENT, "40-F") else "EX-13"
            for file in [f for f in exhibits if exhibits[f].startswith(wanted)][:MAX_EXHIBITS]:
                name = f"{filing.accession}/{file}"
                index(name, partial(sec.document, self._cik, filing.accession, file))
                url = sec.document_url(self._cik, filing.accession, file)
                sources[name] = Source(f"{title}, {exhibits[file]}", description, url, filing.filed)
        return sources

    def add_earlier(self, missing: Submission, library: Library) -> dict[str, Source]:
        """Index the latest stored filing of the same form as one that is not stored."""
        earlier = (
            f for f in self.listed((missing.form,)) if f < missing and f.form == missing.form
        )
        for filing in islice(earlier, MAX_EARLIER):
            with suppress(NotStored):
                return self.add(filing, library)
        return {}

    def title(self, filing: Submission) -> str:
        """`Apple 10-K for FY2025`, or `Apple 8-K of 2026-01-29`."""
        name = f"{self._named.common_name} {filing.form}"
        if filing.form.startswith(CURRENT) or not filing.period_end:
            return f"{name} of {filing.filed}"
        period = self._reports.get(filing.accession, (None,))[0]
        return f"{name} for {period or f'the period to {filing.period_end}'}"

    def url(self, filing: Submission) -> str:
        if filing.document:
            return self._market.sec.document_url(self._cik, filing.accession, filing.document)
        return self._market.sec.filing_url(self._cik, filing.accession)

    def main_document(self, filing: Submission) -> bytes:
        """A report is stored by its period, where an amendment must not take its place."""
        if filing.period_end and filing.form in (*ANNUAL, *QUARTERLY):
            return self._market.sec.report(self._cik, filing.accession, filing.period_end)
        name = filing.document or f"{filing.accession}.txt"
        return self._market.sec.document(self._cik, filing.accession, name)

    @property
    def _named(self) -> Company:
        return self._market.with_common_name(self._company)

    def _all(self) -> Iterator[Submission]:
        """The SEC's list, and among it the reports that only the stored facts know of."""
        known = sorted(filing for _, filing in self._reports.values())
        try:
            for filing in self._market.sec.submissions(self._cik):
                known = [report for report in known if report.accession != filing.accession]
                while known and known[-1].filed > filing.filed:
                    yield known.pop()
                yield filing
        except NoData:
            if not self._reports:
                raise
        yield from reversed(known)

    def _within(
        self, filings: Iterator[Submission], periods: list[Period], by_date: bool
    ) -> Iterator[Submission]:
        start, end = self._days(periods[0])[0], self._days(periods[-1])[1]
        for filing in filings:
            if filing.filed < start:
                return
            day = filing.filed - ANNOUNCED if by_date else filing.period_end
            if day and day <= end and (by_date or day >= start):
                yield filing

    def _days(self, period: Period) -> tuple[date, date]:
        """By the company's own calendar, with a week's slack, or else by the ordinary one."""
        week = timedelta(days=7)
        if not self._calendar:
            month = 3 * period.quarter - 2 if period.kind == "quarter" else 1
            start = date(period.year, month, 1)
            return start + week, start + timedelta(91 if period.kind == "quarter" else 365) + week
        if not (span := self._calendar.span(period)) or not span.start:
            raise NoData(f"no report for {period} is known")
        return span.start + week, span.end + week

    @cached_property
    def _calendar(self) -> Calendar | None:
        with suppress(NoData):
            return self._market.financials(self._company).statements.sec.calendar
        return None

    @cached_property
    def _reports(self) -> dict[str, tuple[Period, Submission]]:
        """The periodic reports that the company's facts come from, by accession."""
        known = self._calendar.reports() if self._calendar else {}
        return {filing.accession: (period, filing) for period, filing in known.items()}


def _pages(body: bytes) -> list[str]:
    """Before 2001 filings were plain text, and a few exhibits are PDF."""
    if body.startswith(b"%PDF"):
        return read_pdf(body).pages()
    read = read_html if re.search(rb"(?i)<(html|div|p)\b", body) else read_text
    return read(body).pages()
