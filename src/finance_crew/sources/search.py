"""Search results from any service, and searching through Tavily or, with no key, ddgs."""

import re
from dataclasses import dataclass
from typing import Any

from finance_crew.errors import SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources.http import Response, Service, TransientFailure

RESULTS = 5
#: Tavily refuses a longer query.
MAX_QUERY = 400


@dataclass(frozen=True, slots=True)
class Hit:
    title: str
    url: str
    text: str
    published: str | None = None
    source: str | None = None

    @classmethod
    def read(cls, result: dict[str, Any]) -> "Hit":
        """Each service has its own names for the same fields."""

        def field(*names: str) -> str:
            return " ".join(next((str(result[n]) for n in names if result.get(n)), "").split())

        text, published = field("snippet", "content", "body"), field("date", "published_date")
        url = field("link", "url", "href")
        return cls(field("title") or url, url, text, published or None, field("source") or None)


def read_hits(results: object, service: str) -> list[Hit]:
    """The first few results that lead to a web page, each page once."""
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        raise SourceFailure(f"{service} sent its results in an unexpected shape. Try again later.")
    hits: dict[str, Hit] = {}
    for hit in map(Hit.read, results):
        if re.fullmatch(r"https?://\S+", hit.url):
            hits.setdefault(hit.url, hit)
    return list(hits.values())[:RESULTS]


def tavily(query: str, news: bool, settings: Settings) -> list[Hit]:
    headers = {"Authorization": f"Bearer {settings.tavily_api_key}"}
    service = Service("Tavily", settings.http_timeout, headers)
    request = {"query": query, "max_results": RESULTS, "topic": "news" if news else "general"}
    response = service.fetch(
        f"{settings.tavily_base_url}/search", _check, method="POST", json=request
    )
    answer = service.json(response.body)
    return read_hits(answer.get("results") if isinstance(answer, dict) else None, "Tavily")


def keyless(query: str, news: bool) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        engine = DDGS(timeout=10)
        results = (engine.news if news else engine.text)(query, max_results=RESULTS)
    except DDGSException as error:
        if "No results" in str(error):
            return []
        raise SourceFailure(
            "The keyless web search failed. Check your connection, or set SERPER_API_KEY or "
            "TAVILY_API_KEY."
        ) from None
    return read_hits(results, "The keyless search")


def _check(response: Response) -> None:
    if response.status == 401:
        raise SourceFailure("Tavily rejected the key. Check TAVILY_API_KEY.")
    if response.status == 429:
        raise TransientFailure("Tavily's rate limit was reached. Try again in a minute.")
    if response.status != 200:
        raise SourceFailure(f"Tavily refused the search (HTTP {response.status}). Check your plan.")
