"""Tools for finding a company, describing it, and setting it beside its peers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from finance_crew.errors import NoData
from finance_crew.evidence.ledger import Note, Passage
from finance_crew.finance import bundles
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.comparison import MAX_PEERS, ending_near
from finance_crew.market.directory import Company
from finance_crew.tools.tool import CompaniesArguments, Names, PeriodArguments, ResearchTool
from finance_crew.tools.workspace import Finding, lenient

MAX_LISTED = 5


class SearchArguments(BaseModel):
    query: str


class PeersArguments(PeriodArguments):
    metrics: Names | None = None
    all_needed: bool = False


class CompanySearch(ResearchTool):
    name: str = "company_search"
    description: str = "Companies that a name may mean. Other tools take names as they are."
    args_schema: type[BaseModel] = SearchArguments

    def find(self, query: str) -> Iterable[Finding]:
        return map(str, self.workspace.market.companies.search(query)[:MAX_LISTED])


class Profile(ResearchTool):
    name: str = "profile"
    description: str = "What a company does, its industry and its website."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return self.workspace.for_each(companies, self.name, self._profile)

    def _profile(self, company: Company) -> Iterable[Finding]:
        statements = self.workspace.market.books(company).statements
        return [statements.either(lambda: self._from_fmp(company), lambda: self._from_sec(company))]

    def _from_fmp(self, company: Company) -> Passage:
        row = self.workspace.market.quotes.profile(company)
        facts = (
            f"{name.title()}: {row.text(name)}."
            for name in ("sector", "industry", "website")
            if row.text(name)
        )
        text = " ".join([*facts, row.text("description") or ""])
        return Passage.of(text, f"{company.id} profile", row.url, "FMP")

    def _from_sec(self, company: Company) -> Passage:
        market = self.workspace.market
        company = market.companies.described(company)
        if not company.cik or not company.industry:
            raise NoData("no profile is at hand")
        text = f"{company.name} is classified under {company.industry}."
        return Passage.of(
            text, f"{company.id} profile", market.sec.registrant_url(company.cik), "SEC"
        )


class Peers(ResearchTool):
    name: str = "peers"
    description: str = (
        "A company beside its competitors, on given metrics or else on growth, margins, leverage "
        "and liquidity."
    )
    args_schema: type[BaseModel] = PeersArguments

    def find(
        self, companies: list[str], period: str | None, metrics: list[str] | None, all_needed: bool
    ) -> Iterable[Finding]:
        names = [read_metric(metric) for metric in metrics or bundles.OVERVIEW]
        timeframe = Timeframe.parse(period)
        found = self.workspace.for_each(
            companies, self.name, lambda c: self._beside(c, names, timeframe)
        )
        # Whatever metrics were asked for, a comparison with nobody is none.
        peerless = [item for item in found if isinstance(item, Gap) and item.metric == self.name]
        rest = [item for item in found if item not in peerless]
        return [*(rest if all_needed else lenient(rest)), *peerless]

    def _beside(
        self, company: Company, metrics: Sequence[str], timeframe: Timeframe
    ) -> Iterator[Finding]:
        market = self.workspace.market
        statements = market.books(company).statements
        end = statements.end(timeframe.last or statements.latest(timeframe.kind))
        yield from market.results(company, metrics, timeframe)
        peers, basis = market.peers(company)
        yield Note(f"{company.id}'s peers are from {basis}.")
        compared = 0
        for peer in peers[:MAX_PEERS]:
            own = ending_near(market.books(peer), timeframe, end)
            compared += own is not None
            yield peer
            for result in market.results(peer, metrics, own or timeframe):
                yield replace(result, incidental=True) if isinstance(result, Gap) else result
        if not compared:
            raise NoData("no peer has figures for a comparable period")


class News(ResearchTool):
    name: str = "news"
    description: str = "Recent news stories about companies."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return self.workspace.for_each(companies, self.name, self._stories)

    def _stories(self, company: Company) -> Iterable[Finding]:
        stories = [
            Passage.of(
                text,
                row.text("title") or url,
                url,
                row.text("publisher"),
                row.text("publishedDate"),
            )
            for row in self.workspace.market.quotes.news(company)
            if (url := row.text("url")) and (text := row.text("text") or row.text("title"))
        ]
        if not stories:
            raise NoData("FMP has no news about it")
        return stories[:MAX_LISTED]
