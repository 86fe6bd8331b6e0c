"""Tools for searching the web and reading its pages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pydantic import BaseModel

from finance_crew.documents.query import read_query
from finance_crew.documents.web import WebPage, likely_sites, ranked, read_web_page, same_site
from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.evidence import Note, Passage
from finance_crew.market.company_index import Company, short_name
from finance_crew.settings import Settings
from finance_crew.sources.pages import Visit
from finance_crew.sources.web_search import Hit, search
from finance_crew.tools.tool import Finding, ResearchTool, ToolContext

PASSAGES_PER_PAGE = 3
MAX_SITES_TRIED = 2


class SearchArguments(BaseModel):
    query: str
    news: bool = False


class PageArguments(BaseModel):
    url: str
    about: str = ""


class WebsiteArguments(BaseModel):
    company: str
    about: str = ""


class WebSearch(ResearchTool):
    name: str = "web_search"
    description: str = "Searches the web, or the news."
    args_schema: type[BaseModel] = SearchArguments

    def find(self, query: str, news: bool) -> Iterable[Finding]:
        hits = _search(query, news, _online(self.tool_context))
        return [Passage.of(h.text or h.title, h.title, h.url, h.source, h.published) for h in hits]


class ReadPage(ResearchTool):
    name: str = "read_page"
    description: str = "The passages of a web page that bear on a subject."
    args_schema: type[BaseModel] = PageArguments

    def find(self, url: str, about: str) -> Iterable[Finding]:
        page = read_web_page(Visit(_online(self.tool_context)).fetch(_with_scheme(url)))
        return _quotes(page, about, with_headlines=False)


class CompanyWebsite(ResearchTool):
    name: str = "company_website"
    description: str = "What a company's own website promotes, or says about a subject."
    args_schema: type[BaseModel] = WebsiteArguments

    def find(self, company: str, about: str) -> Iterable[Finding]:
        _online(self.tool_context)
        return self.tool_context.for_each([company], self.name, lambda c: self._read(c, about))

    def _read(self, company: Company, about: str) -> Iterator[Finding]:
        visit = Visit(self.tool_context.settings)
        page, note = self._home_page(company, visit)
        yield from note
        # Every page of the site has the company's name, so it says nothing about the subject.
        name = re.escape(short_name(company.name))
        about = re.sub(
            rf"(?i)\b({name}|web ?site|site|home ?page|market(s|ing|ed)?|promot\w+)\b", "", about
        )
        links = [words for words, url in page.links.items() if same_site(url, page.url)]
        for words in ranked(links, about, whole=True)[:1]:
            with suppress(Unavailable):
                if (further := read_web_page(visit.fetch(page.links[words]))).url != page.url:
                    yield from _quotes(page, about, with_headlines=True, count=1)
                    yield from _quotes(further, about, with_headlines=True, count=2)
                    return
        yield from _quotes(page, about, with_headlines=True)

    def _home_page(self, company: Company, visit: Visit) -> tuple[WebPage, list[Note]]:
        """The site in the company's profile or, failing that, the one that a search finds."""
        failures: list[Unavailable] = []
        listed = None
        with suppress(Unavailable):
            listed = self.tool_context.market.profile(company).website
        try:
            if listed:
                return read_web_page(visit.fetch(_with_scheme(listed))), []
        except Unavailable as error:
            failures.append(error)
        try:
            query = f"{short_name(company.name)} official website"
            hits = _search(query, False, self.tool_context.settings)
        except Unavailable as error:
            raise (failures or [error])[0] from None
        for url in likely_sites(company, hits)[:MAX_SITES_TRIED]:
            try:
                note = Note(f"{company.id}'s website was found by a web search.")
                return read_web_page(visit.fetch(url)), [note]
            except Unavailable as error:
                failures.append(error)
        raise failures[0] if failures else NoData("a search did not find its website")


def _quotes(
    page: WebPage, about: str, with_headlines: bool, count: int = PASSAGES_PER_PAGE
) -> Iterator[Finding]:
    for text in page.quotes(about, with_headlines)[:count]:
        yield Passage.of(text, page.title, page.url, None, page.published)
    if read_query(about).terms and not ranked(page.passages + page.headlines, about):
        yield f"Nothing at {page.url} matches that, so this is how it opens."


def _online(tool_context: ToolContext) -> Settings:
    if tool_context.market.as_of:
        raise NoData(f"the web is left out, as it cannot be read as of {tool_context.market.as_of}")
    if tool_context.settings.offline:
        raise NoData("the web is not used with --offline")
    return tool_context.settings


def _with_scheme(address: str) -> str:
    """People and models write `apple.com/iphone`."""
    address = address.strip()
    return f"https://{address}" if re.match(r"[\w-]+(\.[\w-]+)+(/|$)", address) else address


def _search(query: str, news: bool, settings: Settings) -> list[Hit]:
    if not (query := " ".join(query.split())):
        raise UsageError("The query is empty.")
    if not (hits := search(query, news, settings)):
        raise NoData("the search found nothing")
    return hits
