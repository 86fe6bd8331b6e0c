"""Tools for searching the web and reading its pages."""

import re
from collections.abc import Iterable

from pydantic import BaseModel

from finance_crew.errors import NoData, SourceFailure
from finance_crew.evidence.ledger import Passage
from finance_crew.language.words import is_plain
from finance_crew.settings import Settings
from finance_crew.sources import search
from finance_crew.sources.pages import read_page
from finance_crew.tools.tool import ResearchTool
from finance_crew.tools.workspace import Finding, Workspace

PASSAGES_PER_PAGE = 3


class SearchArguments(BaseModel):
    query: str
    news: bool = False


class PageArguments(BaseModel):
    url: str
    about: str = ""


class WebSearch(ResearchTool):
    name: str = "web_search"
    description: str = "Searches the web, or the news."
    args_schema: type[BaseModel] = SearchArguments

    def find(self, query: str, news: bool) -> Iterable[Finding]:
        settings = _online(self.workspace)
        if settings.serper_api_key:
            hits = _serper(query, news, settings)
        elif settings.tavily_api_key:
            hits = search.tavily(query, news, settings)
        else:
            hits = search.keyless(query, news)
        if not (hits := [hit for hit in hits if hit.text and hit.url.startswith("http")]):
            raise NoData("the search found nothing")
        return [
            Passage.of(h.text, h.title, h.url, None, h.published) for h in hits[: search.RESULTS]
        ]


class ReadPage(ResearchTool):
    name: str = "read_page"
    description: str = "The passages of a web page that bear on a subject."
    args_schema: type[BaseModel] = PageArguments

    def find(self, url: str, about: str) -> Iterable[Finding]:
        page = read_page(url, _online(self.workspace))
        wanted = _keywords(about)
        best = sorted(
            dict.fromkeys(page.paragraphs),
            key=lambda text: (len(wanted & _keywords(text)), len(text) > 80),
            reverse=True,
        )
        return [
            Passage.of(text, page.title, page.url, None, page.published)
            for text in best[:PASSAGES_PER_PAGE]
        ]


def _online(workspace: Workspace) -> Settings:
    if workspace.market.as_of:
        raise NoData(f"the web is left out, as it cannot be read as of {workspace.market.as_of}")
    if workspace.settings.offline:
        raise NoData("the web is not used with --offline")
    return workspace.settings


def _keywords(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w+", text.lower()) if not is_plain(word)}


def _serper(query: str, news: bool, settings: Settings) -> list[search.Hit]:
    from crewai_tools import SerperDevTool  # It takes seconds to import.

    tool = SerperDevTool(base_url=settings.serper_base_url, n_results=search.RESULTS)
    try:
        found = tool.run(search_query=query, search_type="news" if news else "search")
    except (OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", 0)
        messages = {
            400: "Serper refused the search, as it does when credits run out. Check your account.",
            403: "Serper rejected the key. Check SERPER_API_KEY.",
        }
        raise SourceFailure(
            messages.get(status, "Serper did not answer. Try again later.")
        ) from None
    return [search.Hit.read(result) for result in found.get("news" if news else "organic", [])]
