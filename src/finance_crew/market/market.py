"""The door to company data. One `Market` serves one command or one run."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.figures import By, Gap, Result
from finance_crew.finance.periods import Timeframe
from finance_crew.market.books import Books
from finance_crew.market.companies import Companies
from finance_crew.market.comparison import nearest_in_size
from finance_crew.market.directory import Company, Directory
from finance_crew.market.facts import Facts
from finance_crew.market.fmp_statements import FmpStatements
from finance_crew.market.quotes import Quotes
from finance_crew.market.sec_statements import SecStatements
from finance_crew.market.statements import Statements
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.fmp import Fmp, PlanRefusal
from finance_crew.sources.sec import Sec

#: SIC codes of banks, other lenders, brokers and insurers.
FINANCIAL_SIC = range(6000, 6400)


class Market:
    """With `as_of`, only what had been filed by that day is seen, which rules out FMP."""

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        self.as_of = as_of
        self.cache = Cache(settings.home)
        self.sec = Sec(settings, self.cache)
        self.fmp = Fmp(settings, self.cache) if settings.fmp_api_key else None
        self.quotes = Quotes(self.fmp, as_of)
        self.companies = Companies(Directory(settings.home), self.sec, self.fmp)
        self._books: dict[Company, Books] = {}
        self._fallbacks: dict[str, Unavailable] = {}
        self._lock = threading.Lock()

    def books(self, company: Company) -> Books:
        with self._lock:
            if company not in self._books:
                self._books[company] = self.open_books(company)
            return self._books[company]

    def open_books(self, company: Company) -> Books:
        """A company's books afresh, which the market does not keep."""
        fmp = self.fmp if company.symbol and not self.as_of else None
        statements = Statements(
            FmpStatements(company.id, fmp) if fmp else None,
            lambda: self._filed(company),
            self._fell_back,
        )
        today = self.as_of or date.today()
        return Books(company, statements, self.quotes, lambda: self._is_financial(company), today)

    def results(
        self, company: Company, metrics: Sequence[str], timeframe: Timeframe
    ) -> list[Result]:
        books = self.books(company)
        return [result for metric in metrics for result in books.results(metric, timeframe)]

    def segments(self, company: Company, by: By, timeframe: Timeframe) -> list[Result]:
        from finance_crew.market.segments import Segments  # It loads lxml.

        return Segments(self.books(company), by, self.quotes, self.sec).results(timeframe)

    def peers(self, company: Company) -> tuple[list[Company], str]:
        """Comparable companies, the closest first, and how they were chosen."""
        return self.books(company).statements.either(
            lambda: (self._fmp_peers(company), "FMP's list of peers"),
            lambda: self._industry_peers(company),
        )

    def failures(self) -> list[Gap]:
        """Services that failed, even though another source stood in."""
        errors = list(self._fallbacks.values())
        return [Gap.of(error) for error in errors if isinstance(error, SourceFailure)]

    def notices(self) -> list[str]:
        """What a reader should know about where the figures came from."""
        refusals = [e for e in list(self._fallbacks.values()) if isinstance(e, PlanRefusal)]
        notices = [f"{refusal} The SEC's figures were used." for refusal in refusals]
        unchecked = filter(None, (b.statements.sec_failure for b in list(self._books.values())))
        notices += [
            f"{failure} FMP's figures were not checked against it." for failure in unchecked
        ]
        return sorted({*notices, *self.cache.notices})

    def _fell_back(self, error: Unavailable) -> None:
        self._fallbacks[str(error)] = error

    def _filed(self, company: Company) -> SecStatements:
        if not (cik := company.cik):
            why = " and only filings can be used with --as-of" if self.as_of else ""
            raise NoData(f"it is not among the SEC's filers at hand{why}")
        facts = Facts(self.sec.facts(cik), self.as_of)
        filed = SecStatements(company.id, facts, lambda accn: self.sec.filing_url(cik, accn))
        if not company.has_facts:
            self.companies.directory.add_filer(cik, company.name)
        return filed

    def _is_financial(self, company: Company) -> bool:
        """Raises `SourceFailure` rather than take a bank for a manufacturer."""
        failure = None
        try:
            if sic := self.companies.described(company).sic:
                return int(sic) in FINANCIAL_SIC
        except SourceFailure as error:
            failure = error
        with suppress(NoData):
            industry = self.quotes.profile(company).text("industry") or ""
            return industry.startswith(("Banks", "Insurance")) and "Brokers" not in industry
        if failure:
            raise failure
        return False

    def _fmp_peers(self, company: Company) -> list[Company]:
        peers = []
        for row in self.quotes.rows("stock-peers", company):
            if symbol := row.text("symbol"):
                listed = self.companies.by_ticker(symbol)
                peers.append(listed or Company(symbol, row.text("companyName") or symbol))
        if not peers:
            raise NoData("FMP lists no peers")
        return peers

    def _industry_peers(self, company: Company) -> tuple[list[Company], str]:
        company = self.companies.described(company)
        books = self.books(company)
        books.statements.latest("year")  # If its own figures are missing, say that first.
        industry = self.companies.directory.with_facts(company.sic) if company.sic else []
        if not (peers := nearest_in_size(books, industry, self.books)):
            raise NoData(
                "no other company of its industry is stored. Name the competitors, or import the "
                "SEC's bulk archives with `finance-crew data import`"
            )
        return peers, f"stored companies with SIC code {company.sic} ({company.industry}), by size"
