import ddgs
import pytest
from ddgs.exceptions import DDGSException

from finance_crew.errors import SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import web_search as search
from finance_crew.sources.web_search import Hit
from tests.support.servers import Server

KEY = "tavily-key-not-to-be-seen"


def tavily(home, server, news=False):
    settings = Settings(home, home, tavily_api_key=KEY, tavily_base_url=server.url)
    return search.tavily("pydantic", news, settings)


def test_tavily_reads_a_recorded_answer(home, shared):
    with Server(lambda request: (shared / "web/tavily-search.json").read_bytes()) as server:
        hits = tavily(home, server, news=True)
    [request] = server.requests
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.json == {"query": "pydantic", "max_results": 5, "topic": "news"}
    assert len(hits) == 5
    assert all(hit.title and hit.text and hit.url.startswith("https://") for hit in hits)


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        ((401, {"detail": {"error": f"bad {KEY}"}}), "Check TAVILY_API_KEY", 1),
        ((432, {"detail": {"error": "plan"}}), "Check your plan", 1),
        ((429, {"detail": {"error": "slow"}}), "rate limit", 3),
        ("<html>Sign in</html>", "HTML page", 1),
        ({"results": ["text"]}, "unexpected shape", 1),
    ],
)
def test_tavily_failures_name_the_cause_and_not_the_key(home, answer, message, requests):
    with Server(lambda request: answer) as server, pytest.raises(SourceFailure) as failure:
        tavily(home, server)
    assert message in str(failure.value)
    assert KEY not in str(failure.value)
    assert len(server.requests) == requests


def stub_ddgs(monkeypatch, answer):
    class Engine:
        def __init__(self, timeout):
            self.text = self.news = self.answer

        def answer(self, query, max_results):
            if isinstance(answer, Exception):
                raise answer
            return answer

    monkeypatch.setattr(ddgs, "DDGS", Engine)


def test_keyless_results_are_web_pages_each_once(monkeypatch):
    story = {"title": "T", "body": "B", "url": "https://a.test/", "date": "2026-01-02"}
    others = [{"title": "Again", "href": "https://a.test/"}, {"href": "javascript:go()"}]
    stub_ddgs(monkeypatch, [story | {"source": "Wire"}, *others])
    assert search.keyless("q", True) == [Hit("T", "https://a.test/", "B", "2026-01-02", "Wire")]


def test_keyless_tells_no_results_from_a_failure(monkeypatch):
    stub_ddgs(monkeypatch, DDGSException("No results found."))
    assert search.keyless("q", False) == []
    stub_ddgs(monkeypatch, DDGSException("engine down"))
    with pytest.raises(SourceFailure, match="SERPER_API_KEY"):
        search.keyless("q", False)
