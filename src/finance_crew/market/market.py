"""The one door to company data. A `Market` serves one command or one run."""

import math
import re
import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from itertools import takewhile
from typing import TYPE_CHECKING

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import Business
from finance_crew.finance.figures import By, Figure, Gap, Result, Source
from finance_crew.finance.periods import Kind, Period, Timeframe
from finance_crew.market.companies import Companies, common_name
from finance_crew.market.company_index import Company, CompanyIndex
from finance_crew.market.facts import SLACK, Calendar, Fact, Facts
from finance_crew.market.financials import Financials, Statements
from finance_crew.market.providers import (
    Announcement,
    Fallbacks,
    Profile,
    Providers,
    StatementProvider,
    Story,
    refuse_as_of,
    required,
    symbol_of,
)
from finance_crew.market.quotes import Quotes
from finance_crew.market.sec_statements import SecStatements
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import CompanyFacts, Sec, filings_stored
from finance_crew.sources.treasury import Treasury

if TYPE_CHECKING:
    from finance_crew.market.filed_lines import FiledLines
    from finance_crew.market.filed_segments import Part
    from finance_crew.market.filed_statements import FiledReports, ReportStore
    from finance_crew.market.insiders import InsiderTrades
    from finance_crew.market.own_lines import OwnLines
    from finance_crew.market.releases import Releases
    from finance_crew.market.segments import Segments

#: SIC codes of banks, other lenders, brokers and insurers.
FINANCIAL_SIC = range(6000, 6400)
#: SIC codes that settle how a company is measured. For other financial ones, its statements do.
BUSINESS_SIC: dict[int, Business] = {
    **dict.fromkeys((6021, 6022, 6029, 6035, 6036), "bank"),
    **dict.fromkeys((6311, 6321, 6331, 6351, 6361, 6399), "insurer"),
    6798: "reit",
}
#: How many companies' financials stay in memory, at about 4 MB each.
MAX_OPEN = 32
#: How many competitors a company is set beside.
MAX_PEERS = 5
#: Of an industry's companies, this many of the nearest in market value are compared by revenue.
SHORTLIST = 25
#: Periods are comparable when they end within half a period of each other.
NEAR_DAYS: dict[Kind, int] = {"year": 190, "quarter": 50, "ttm": 50}


class Market:
    """Companies, their figures, prices, profiles and news, from the providers and the SEC.

    With `as_of`, figures come only from what had been filed with the SEC by that day.
    """

    #: Whether earnings releases give the periods that no filed report has.
    reads_releases = True

    def __init__(
        self, settings: Settings, as_of: date | None = None, providers: Providers | None = None
    ) -> None:
        self.as_of = as_of
        self._home = settings.home
        self.cache = Cache(settings.home)
        self.sec = Sec(settings, self.cache)
        self._providers = providers or configured_providers(settings, self.cache)
        self.screener = None if as_of else self._providers.screener
        self.quotes = Quotes(self._providers, as_of)
        self.companies = Companies(CompanyIndex(settings.home), self.sec, self._providers.profiles)
        self._fallbacks = Fallbacks()
        self._common_names: dict[Company, str] = {}
        self._open: OrderedDict[Company, Financials] = OrderedDict()
        self._own_lines: dict[Company, OwnLines] = {}
        self._lock = threading.Lock()

    def financials(self, company: Company) -> Financials:
        """A company's financials. Those most recently used are kept in memory."""
        with self._lock:
            if company not in self._open:
                self._open[company] = self.open_financials(company)
            self._open.move_to_end(company)
            if len(self._open) > MAX_OPEN:
                self._open.popitem(last=False)
            return self._open[company]

    def open_financials(self, company: Company) -> Financials:
        """A company's financials for a single use. The market does not keep them."""
        provider = self._statement_provider(company)
        releases = (lambda: self._releases(company, statements)) if self.reads_releases else None
        statements: Statements = Statements(
            company, provider, lambda: self._filed(company), self._fallbacks, releases
        )
        today = self.as_of or date.today()
        return Financials(
            company, statements, self.quotes, lambda: self._is_financial(company, statements), today
        )

    def results(
        self, company: Company, metrics: Sequence[str], timeframe: Timeframe
    ) -> list[Result]:
        """A figure or a gap for each metric in each period."""
        financials = self.financials(company)
        return [result for metric in metrics for result in financials.results(metric, timeframe)]

    def segments(
        self, company: Company, by: By, timeframe: Timeframe, metrics: Sequence[str] = ()
    ) -> list[Result]:
        """Metrics for each part of a company. By default: revenue, its share and growth, profit."""
        return self._segments(company).breakdown(by, timeframe, metrics)

    def segment(
        self, company: Company, name: str, metrics: Sequence[str], timeframe: Timeframe
    ) -> list[Result]:
        """A figure or a gap for each metric in each period, for the part that a name means."""
        return self._segments(company).named(name, metrics, timeframe)

    def parts(self, company: Company, timeframe: Timeframe) -> "list[Part]":
        """The products, regions, segments and channels that a company's filing names."""
        return self._segments(company).parts(timeframe)

    def reports(self, company: Company) -> "FiledReports":
        """A company's annual and quarterly reports, as they were filed."""
        from finance_crew.market.filed_statements import FiledReports  # It loads lxml.

        def calendar() -> Calendar:
            return self.financials(company).statements.sec.calendar

        return FiledReports(company, self.sec, self._reports, calendar, self.as_of)

    def own_lines(self, company: Company) -> "OwnLines":
        """Every line that a company's reports tag. Those of the last company asked for are kept."""
        from finance_crew.market.own_lines import OwnLines

        with self._lock:
            if company not in self._own_lines:
                self._own_lines = {company: OwnLines(self.reports(company))}
            return self._own_lines[company]

    @cached_property
    def _reports(self) -> "ReportStore":
        from finance_crew.market.filed_statements import ReportStore

        return ReportStore(self._home, self.cache)

    def business(self, company: Company) -> Business | None:
        """Whether it is a bank, an insurer or a REIT, by its SIC code or else by its statements."""
        with suppress(Unavailable):
            company = self.companies.described(company)
        if company.sic and (sic := int(company.sic)) in BUSINESS_SIC:
            return BUSINESS_SIC[sic]
        if not company.sic or company.sic.startswith("6"):
            with suppress(Unavailable):
                return self.financials(company).statements.sec.business
        return None

    def releases(self, company: Company) -> "Releases":
        """A company's earnings releases."""
        statements = self.financials(company).statements
        return statements.releases or self._releases(company, statements)

    def _releases(self, company: Company, statements: Statements) -> "Releases":
        from finance_crew.market.releases import Releases  # Few commands need it.

        index = self.companies.company_index
        return Releases(company, self.sec, self.cache, index, lambda: statements.sec, self.as_of)

    def insider_trades(self, company: Company, since: date | None = None) -> "InsiderTrades":
        """The trades on the Forms 4 filed since a day, or else in the last year."""
        from finance_crew.market.insiders import Insiders  # It loads lxml.

        return Insiders(company, self.sec, self.as_of).trades(since)

    def with_common_name(self, company: Company) -> Company:
        if company not in self._common_names:
            self._common_names[company] = common_name(company, self.companies, self.cache)
        known_as = self._common_names[company]
        # The SEC lists names in capitals, so the legal name takes this spelling too.
        name = re.sub(rf"(?i)^{re.escape(known_as)}\b", lambda _: known_as, company.name)
        return replace(company, name=name, known_as=known_as)

    def profile(self, company: Company) -> Profile:
        """The provider's profile of a company, as it is today."""
        return required(self._providers.profiles).profile(symbol_of(company))

    def describe(self, company: Company) -> Profile:
        """The provider's profile or, failing that, the SEC's classification of the company."""
        from_provider = (lambda: self.profile(company)) if self._has_profile(company) else None
        return self._fallbacks.first_answer(from_provider, lambda: self._sec_profile(company))

    def peers(self, company: Company) -> tuple[list[Company], str]:
        """Comparable companies, the closest first, and how they were chosen."""
        listed = (lambda: self._listed_peers(company)) if self._has_profile(company) else None
        return self._fallbacks.first_answer(listed, lambda: self._industry_peers(company))

    @property
    def has_news(self) -> bool:
        """Whether a provider of news is configured."""
        return self._providers.news is not None

    def news(self, company: Company) -> list[Story]:
        """Recent stories about a company, newest first."""
        refuse_as_of(self.as_of, "today's news")
        return required(self._providers.news).stories(symbol_of(company))

    def earnings(self, company: Company) -> list[Announcement]:
        """Recent and coming earnings announcements, newest first."""
        refuse_as_of(self.as_of, "the earnings calendar")
        financials = self.financials(company)

        def currency() -> str:
            return financials.figure("revenue", financials.statements.latest("year")).unit

        return required(self._providers.news).announcements(symbol_of(company), currency)

    def estimates(self, company: Company, currency: str) -> list[Figure]:
        """Analysts' estimates by fiscal year, oldest first. `currency` is the statements'."""
        refuse_as_of(self.as_of, "the analysts' estimate")
        return required(self._providers.estimates).estimates(symbol_of(company), currency)

    def failures(self) -> list[Gap]:
        """Services that failed, even though another source stood in."""
        return self._fallbacks.failures()

    def notices(self) -> list[str]:
        """What a reader should know about where the figures came from."""
        return sorted({*self._fallbacks.notices(), *self.cache.notices})

    def _segments(self, company: Company) -> "Segments":
        from finance_crew.market.segments import Segments  # It loads lxml.

        provider = self._statement_provider(company)
        return Segments(self.financials(company), self.reports(company), provider, self._fallbacks)

    def _statement_provider(self, company: Company) -> StatementProvider | None:
        return self._providers.statements if company.symbol and not self.as_of else None

    def _has_profile(self, company: Company) -> bool:
        return bool(self._providers.profiles and company.symbol and not self.as_of)

    def _company_facts(self, cik: int) -> CompanyFacts:
        return self.sec.facts(cik)

    def _filed(self, company: Company) -> SecStatements:
        if not (cik := company.cik):
            why = " and only filings can be used with --as-of" if self.as_of else ""
            raise NoData(f"it is not among the SEC's filers at hand{why}")
        url = partial(self.sec.filing_url, cik)
        lines = partial(self._filed_lines, company)
        try:
            file = self._company_facts(cik)
        except NoData:
            if not (stored := self._stored_facts(company, Calendar(Facts(None)))):
                raise
            return SecStatements(company.id, Facts(None, self.as_of, stored), url, lines)
        filed = SecStatements(company.id, Facts(file, self.as_of), url, lines)
        if not company.has_facts:
            self.companies.company_index.add_filer(cik, company.name)
        if stored := self._stored_facts(company, filed.calendar):
            return SecStatements(company.id, Facts(file, self.as_of, stored), url, lines)
        return filed

    def _stored_ends(self, company: Company) -> list[date]:
        """The periods whose filing is at hand."""
        return filings_stored(self.cache, company.cik or 0)

    def _stored_facts(self, company: Company, calendar: Calendar) -> list[Fact]:
        """The facts of stored filings that are newer than any report in company facts."""
        known = max((span.end for span in calendar.spans.values()), default=date.min)
        if not any((end - known).days > SLACK for end in self._stored_ends(company)):
            return []
        from finance_crew.market.filed_lines import consolidated_facts  # It loads lxml.
        from finance_crew.market.filed_statements import FiledReports

        reports = FiledReports(company, self.sec, self._reports, lambda: calendar, self.as_of)
        newer = takewhile(lambda r: (r.filing.period_end - known).days > SLACK, reports.stored())
        return [fact for report in newer for fact in consolidated_facts(report)]

    def _filed_lines(self, company: Company) -> "FiledLines | None":
        if not (self.sec.reachable or self._stored_ends(company)):
            return None
        from finance_crew.market.filed_lines import FiledLines  # It loads lxml.

        return FiledLines(self.reports(company))

    def _is_financial(self, company: Company, statements: Statements) -> bool:
        """Whether it is a bank or an insurer. Raises `SourceFailure` rather than guess."""
        failure = None
        try:
            if sic := self.companies.described(company).sic:
                return int(sic) in FINANCIAL_SIC
        except SourceFailure as error:
            failure = error
        with suppress(NoData):
            return self.profile(company).is_financial
        if failure:
            raise failure
        with suppress(Unavailable):
            return statements.sec.business in ("bank", "insurer")
        return False

    def _sec_profile(self, company: Company) -> Profile:
        company = self.companies.described(company)
        if not company.cik or not company.industry:
            raise NoData("no profile is at hand")
        source = Source("SEC", self.sec.registrant_url(company.cik))
        return Profile(source, f"{company.name} is classified under {company.industry}.")

    def _listed_peers(self, company: Company) -> tuple[list[Company], str]:
        provider = required(self._providers.profiles)
        peers = [self.companies.by_ticker(p.id) or p for p in provider.peers(company.id)]
        return peers, f"{provider.name}'s list of peers"

    def _industry_peers(self, company: Company) -> tuple[list[Company], str]:
        company = self.companies.described(company)
        financials = self.financials(company)
        financials.statements.latest("year")  # If its own figures are missing, say that first.
        industry = self.companies.company_index.with_facts(company.sic) if company.sic else []
        if not (peers := self._nearest_in_size(financials, industry)):
            raise NoData(
                "no other company of its industry is stored. Name the competitors, or import the "
                "SEC's bulk archives with `finance-crew data import`"
            )
        return peers, f"stored companies with SIC code {company.sic} ({company.industry}), by size"

    def _nearest_in_size(self, subject: Financials, industry: Sequence[Company]) -> list[Company]:
        """The others in an industry that reported the same year, the nearest in revenue first."""
        own = subject.figure("revenue", subject.statements.latest("year"))
        others = [company for company in industry if company.cik != subject.company.cik]
        others.sort(key=lambda company: abs(math.log(company.rank / subject.company.rank)))
        distance: dict[Company, float] = {}
        for company in others[:SHORTLIST]:
            financials = self.financials(company)
            if timeframe := ending_near(financials, Timeframe(), own.period_end):
                with suppress(NoData):
                    theirs = financials.figure(
                        "revenue", timeframe.last or financials.statements.latest("year")
                    )
                    comparable = theirs.unit == own.unit and min(theirs.value, own.value) > 0
                    distance[company] = (
                        abs(math.log(theirs.value / own.value)) if comparable else math.inf
                    )
        return sorted(distance, key=lambda company: distance[company])


class BulkMarket(Market):
    """A market for passing over thousands of companies. It keeps none of them in memory."""

    reads_releases = False

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        super().__init__(settings, as_of)
        #: Facts that have been decoded already. Each is used once, in place of the stored ones.
        self.in_hand: dict[int, CompanyFacts] = {}

    def financials(self, company: Company) -> Financials:
        return self.open_financials(company)

    def _company_facts(self, cik: int) -> CompanyFacts:
        return self.in_hand.pop(cik, None) or super()._company_facts(cik)

    def _stored_ends(self, company: Company) -> list[date]:
        return []  # Every company is held to the same evidence, which is its company facts.

    def _filed_lines(self, company: Company) -> None:
        return None


def has_prices(settings: Settings, as_of: date | None) -> bool:
    """Whether a market with these settings would have a provider to ask for prices."""
    return bool(settings.fmp_api_key) and not as_of


def configured_providers(settings: Settings, cache: Cache) -> Providers:
    """The providers that the settings have keys for. A new provider is added here."""
    providers = Providers(rates=Treasury(settings, cache))
    if settings.fmp_api_key:
        from finance_crew.market.fmp_provider import FmpProvider  # Without a key, start sooner.

        fmp = FmpProvider(settings, cache)
        providers = providers._replace(
            prices=[fmp],
            market_values=fmp,
            statements=fmp,
            profiles=fmp,
            news=fmp,
            screener=fmp,
            estimates=fmp,
        )
    if settings.tiingo_api_key:
        from finance_crew.sources.tiingo import Tiingo

        providers = providers._replace(prices=[*providers.prices, Tiingo(settings, cache)])
    return providers


def aligned(financials: Sequence[Financials], timeframe: Timeframe) -> list[Timeframe]:
    """For each company, the timeframe that ends nearest the latest date they have all reached."""
    latest = [end for one in financials if (end := one.statements.latest_end(timeframe.kind))]
    if timeframe.last or len(latest) < 2:
        return [timeframe] * len(financials)
    # A company that stopped reporting must not drag the others back with it.
    anchor = min(end for end in latest if (max(latest) - end).days <= 2 * 366)
    return [ending_near(one, timeframe, anchor) or timeframe for one in financials]


def ending_near(financials: Financials, timeframe: Timeframe, day: date) -> Timeframe | None:
    """The company's timeframe that ends nearest a day, or None if none ends near it."""
    try:
        ends = financials.statements.ends(timeframe.kind)
    except Unavailable:
        return None
    nearest = min(ends, key=lambda period: abs((ends[period] - day).days))
    if abs((ends[nearest] - day).days) > NEAR_DAYS[timeframe.kind]:
        return None
    last = Period(nearest.year, nearest.quarter, timeframe.kind)
    return Timeframe(timeframe.kind, None if nearest == max(ends) else last, timeframe.count)
