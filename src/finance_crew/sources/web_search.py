"""Searching the web through Serper, Tavily or, with no key, ddgs."""

import re
from dataclasses import dataclass
from math import ceil
from typing import Any

from finance_crew.errors import SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources.http import ATTEMPTS, Deadline, Response, Service, TransientFailure

RESULTS = 5
#: Tavily refuses a longer query.
MAX_QUERY = 400


@dataclass(frozen=True, slots=True)
class Hit:
    """One search result."""

    title: str
    url: str
    text: str
    published: str | None = None
    source: str | None = None

    @classmethod
    def read(cls, result: dict[str, Any]) -> "Hit":
        """Each service has its own names for the same fields."""

        def field(*names: str) -> str:
            texts = (text for name in names if isinstance(text := result.get(name), str) and text)
            return " ".join(next(texts, "").split())

        text, published = field("snippet", "content", "body"), field("date", "published_date")
        url = field("link", "url", "href")
        return cls(field("title") or url, url, text, published or None, field("source") or None)


def search(query: str, news: bool, settings: Settings) -> list[Hit]:
    """Ask the first service that has a key."""
    query = query[:MAX_QUERY]
    if settings.serper_api_key:
        return serper(query, news, settings)
    if settings.tavily_api_key:
        return tavily(query, news, settings)
    return keyless(query, news, settings.http_timeout)


def serper(query: str, news: bool, settings: Settings) -> list[Hit]:
    service = Service("Serper", settings.http_timeout, {"X-API-KEY": settings.serper_api_key or ""})
    url = f"{settings.serper_base_url}/{'news' if news else 'search'}"
    response = service.fetch(url, _check_serper, method="POST", json={"q": query, "num": RESULTS})
    answer, kind = service.json(response.body), "news" if news else "organic"
    return read_hits(
        answer.get(kind, []) if answer and isinstance(answer, dict) else None, "Serper"
    )


def tavily(query: str, news: bool, settings: Settings) -> list[Hit]:
    headers = {"Authorization": f"Bearer {settings.tavily_api_key}"}
    service = Service("Tavily", settings.http_timeout, headers)
    request = {"query": query, "max_results": RESULTS, "topic": "news" if news else "general"}
    response = service.fetch(
        f"{settings.tavily_base_url}/search", _check_tavily, method="POST", json=request
    )
    answer = service.json(response.body)
    return read_hits(answer.get("results") if isinstance(answer, dict) else None, "Tavily")


def keyless(query: str, news: bool, timeout: float = Settings.http_timeout) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        engine = DDGS(timeout=ceil(timeout / 2))
        find = engine.news if news else engine.text
        # It tries several engines in turn, so it gets the time of all three attempts.
        deadline = Deadline("The keyless search", ATTEMPTS * timeout)
        results = deadline.run(lambda: find(query, max_results=RESULTS))
    except DDGSException as error:
        if "No results" in str(error):
            return []
        raise SourceFailure(
            "The keyless web search failed. Check your connection, or set SERPER_API_KEY or "
            "TAVILY_API_KEY."
        ) from None
    return read_hits(results, "The keyless search")


def read_hits(results: object, service: str) -> list[Hit]:
    """The first few results that lead to a web page, each page once."""
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        raise SourceFailure(f"{service} sent its results in an unexpected shape. Try again later.")
    hits: dict[str, Hit] = {}
    for hit in map(Hit.read, results):
        if re.fullmatch(r"https?://\S+", hit.url):
            hits.setdefault(hit.url, hit)
    return list(hits.values())[:RESULTS]


def _check_serper(response: Response) -> None:
    if response.status == 400:
        raise SourceFailure(
            "Serper refused the search, as it does when credits run out. Check your account."
        )
    if response.status in (401, 403):
        raise SourceFailure("Serper rejected the key. Check SERPER_API_KEY.")
    if response.status == 429:
        raise TransientFailure("Serper's rate limit was reached. Try again in a minute.")
    if response.status != 200:
        raise SourceFailure(f"Serper answered HTTP {response.status}. Check SERPER_BASE_URL.")


def _check_tavily(response: Response) -> None:
    if response.status == 401:
        raise SourceFailure("Tavily rejected the key. Check TAVILY_API_KEY.")
    if response.status == 429:
        raise TransientFailure("Tavily's rate limit was reached. Try again in a minute.")
    if response.status != 200:
        raise SourceFailure(f"Tavily refused the search (HTTP {response.status}). Check your plan.")
