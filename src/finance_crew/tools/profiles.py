"""Tools for finding a company, describing it, and setting it beside its peers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from finance_crew.errors import NoData
from finance_crew.evidence import Note, Passage
from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import MAX_PEERS, ending_near
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import (
    CompaniesArguments,
    Finding,
    Names,
    PeriodArguments,
    ResearchTool,
    lenient,
)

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
        return map(str, self.tool_context.market.companies.search(query)[:MAX_LISTED])


class Profile(ResearchTool):
    name: str = "profile"
    description: str = "What a company does, its industry and its website."
    args_schema: type[BaseModel] = CompaniesArguments

    def find(self, companies: list[str]) -> Iterable[Finding]:
        return self.tool_context.for_each(companies, self.name, self._profile)

    def _profile(self, company: Company) -> Iterable[Finding]:
        profile = self.tool_context.market.describe(company)
        facts = {"Sector": profile.sector, "Industry": profile.industry, "Website": profile.website}
        sentences = [f"{label}: {value}." for label, value in facts.items() if value]
        text = " ".join([*sentences, profile.description or ""])
        return [Passage.of(text, f"{company.id} profile", profile.source.url, profile.source.name)]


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
        names = [read_metric(metric) for metric in metrics or catalogue.OVERVIEW]
        timeframe = read_period(period, self.tool_context.market, companies)
        return self.tool_context.for_each(
            companies, self.name, lambda c: self._with_peers(c, names, timeframe, all_needed)
        )

    def _with_peers(
        self, company: Company, metrics: Sequence[str], timeframe: Timeframe, all_needed: bool
    ) -> Iterator[Finding]:
        market = self.tool_context.market
        if not all_needed and catalogue.is_broad(metrics):
            metrics = catalogue.suited_to(market.business(company), metrics)
        statements = market.financials(company).statements
        end = statements.end(timeframe.last or statements.latest(timeframe.kind))
        results = market.results(company, metrics, timeframe)
        yield from results if all_needed else lenient(results)
        peers, basis = market.peers(company)
        yield Note(f"{company.id}'s peers are from {basis}.")
        compared = 0
        for peer in peers[:MAX_PEERS]:
            own = ending_near(market.financials(peer), timeframe, end)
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
        return self.tool_context.for_each(companies, self.name, self._stories)

    def _stories(self, company: Company) -> Iterable[Finding]:
        return [
            Passage.of(story.text, story.title, story.url, story.publisher, story.published)
            for story in self.tool_context.market.news(company)[:MAX_LISTED]
        ]
