"""From a question that has been read to the tool calls that answer it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from finance_crew.evidence import Ledger
from finance_crew.finance.periods import MAX_PERIODS, Timeframe
from finance_crew.market.companies import MAX_CANDIDATES
from finance_crew.market.company_index import short_name
from finance_crew.market.market import Market
from finance_crew.memory.preferences import Tastes
from finance_crew.screens.definition import PORTFOLIO
from finance_crew.text.feedback import amended, read_follow_up
from finance_crew.text.lookups import Lookup
from finance_crew.text.question import Context, Request
from finance_crew.tools.tool import MAX_ITEMS

#: How many companies' pages or filings one question reads.
MAX_READ = 3
#: The places to read that can be chosen by rule, unlike the words of a web search.
STORED_TEXT = ("filings", "documents")

#: A tool's name and its arguments.
ToolCall = tuple[str, dict[str, Any]]


class RequestHistory:
    """A question as it was first read, and as each piece of feedback has changed it."""

    def __init__(self, question: str, market: Market, last_topic: Context | None) -> None:
        self._question = question
        self._market = market
        self._last_topic = last_topic
        self._requests: dict[int, Request] = {}

    def after(self, feedback: Sequence[str]) -> Request:
        """Feedback that changes nothing leaves the very same object."""
        count = len(feedback)
        if count not in self._requests:
            if feedback:
                before = self.after(feedback[:-1])
                request = amended(before, feedback[-1], self._market) or before
            else:
                request = read_follow_up(self._question, self._market, self._last_topic)
            self._requests.setdefault(count, request)
        return self._requests[count]


def tool_calls(request: Request, market: Market) -> list[ToolCall]:
    names = list(map(market.companies.lasting_id, request.companies))
    calls = list(_screen_calls(request))
    for start in range(0, len(names), MAX_ITEMS):
        calls += _company_calls(request, {"companies": names[start : start + MAX_ITEMS]})
    if request.valuation is not None:
        assumptions = ", ".join(map("=".join, request.valuation.items()))
        calls += [("valuation", {"company": name, "assumptions": assumptions}) for name in names]
    for where, sentence in request.reading:
        calls += _reading_calls(where, sentence, names[:MAX_READ], request, market)
    return calls


def unmet(request: Request, ledger: Ledger) -> Request:
    """The part of a request of which the ledger has nothing: a metric, segments, or any passage."""
    figures = ledger.figures.values()
    has_metrics = set(request.metrics) <= {figure.metric for figure in figures}
    return Request(
        companies=request.companies,
        timeframes=request.timeframes,
        peers=request.peers,
        lookups=[] if has_metrics else [lookup for lookup in request.lookups if lookup.required],
        segments=[] if any(figure.segment for figure in figures) else request.segments,
        valuation=None if any(figure.kind for figure in figures) else request.valuation,
        reading=[] if ledger.passages else [r for r in request.reading if r[0] in STORED_TEXT],
    )


def with_tastes(request: Request, tastes: Tastes) -> Request:
    """The request, with the metrics and the years that the user has said they want to see."""
    if not tastes.sources:
        return request
    lookups, timeframe = request.lookups, request.timeframes[-1]
    if tastes.years and timeframe == Timeframe() and not request.operation:
        timeframe = Timeframe(count=min(tastes.years, MAX_PERIODS))
        lookups = [*lookups, Lookup(request.metrics, timeframe, required=False)]
    if extra := [metric for metric in tastes.metrics if metric not in request.metrics]:
        lookups = [*lookups, Lookup(extra, timeframe, required=False)]
    return replace(request, lookups=lookups)


def company_choices(request: Request) -> tuple[str, ...]:
    """The companies that the first unclear name may mean."""
    unclear = request.ambiguous
    return tuple(map(str, unclear.candidates[:MAX_CANDIDATES])) if unclear else ()


def which_company(request: Request) -> str | None:
    """A question for the person about the first name that fits several companies."""
    if not (unclear := request.ambiguous):
        return None
    options = enumerate(company_choices(request), start=1)
    listed = "".join(f"\n  {number}. {company}" for number, company in options)
    return f'Which company is "{unclear.text}"? Give its number, name or ticker.{listed}'


def named_choice(answer: str, request: Request) -> str:
    """An answer to `which_company`, with a number from its list replaced by the company."""
    unclear = request.ambiguous
    number = re.fullmatch(r"(?i)\W*(?:number |no\W*)?([1-9])\W*(please\W*)?", answer)
    if not (unclear and number and int(number[1]) <= len(unclear.candidates[:MAX_CANDIDATES])):
        return answer
    company = unclear.candidates[int(number[1]) - 1]
    return f"I mean ${company.symbol}" if company.symbol else f"I mean CIK {company.cik}"


def _in_batches(lookups: Sequence[Lookup]) -> Iterator[Lookup]:
    """A whole balance sheet has more metrics than a tool takes at once."""
    for lookup in lookups:
        for start in range(0, len(lookup.metrics), MAX_ITEMS):
            yield replace(lookup, metrics=lookup.metrics[start : start + MAX_ITEMS])


def _screen_calls(request: Request) -> Iterator[ToolCall]:
    if request.conditions:
        arguments = {
            "where": " and ".join(request.conditions),
            "watchlist": PORTFOLIO if request.portfolio else ", ".join(request.among),
            "sector": ", ".join(request.sectors),
            "industry": request.industry,
        }
        yield "screener", arguments | request.screen_options
    elif request.portfolio:
        for lookup in _in_batches(request.lookups):
            yield "portfolio", {"metrics": lookup.metrics, "period": str(lookup.timeframe)}
        if not request.lookups:
            yield "portfolio", {}


def _company_calls(request: Request, companies: dict[str, list[str]]) -> Iterator[ToolCall]:
    with_peers = request.peers and len(request.companies) == 1
    for lookup in _in_batches(request.lookups):
        arguments = {"metrics": lookup.metrics, "all_needed": lookup.required}
        period = {"period": str(lookup.timeframe)}
        # In "net income and iPhone revenue", not every metric is the part's.
        needed = {"all_needed": lookup.required and not request.with_whole}
        for part in request.parts:
            yield "metrics", companies | arguments | period | needed | {"segment": part}
        if request.with_whole or not request.parts:
            yield "peers" if with_peers else "metrics", companies | arguments | period
    metrics = {"metrics": request.segment_metrics} if request.segment_metrics else {}
    for by in request.segments:
        for timeframe in request.timeframes:
            yield "segments", companies | {"by": by, "period": str(timeframe)} | metrics
    for name in request.tools:
        days = map(str, request.window) if request.window and name == "price_history" else ()
        yield name, {**companies, **dict(zip(("start", "end"), days, strict=False))}


def _reading_calls(
    where: str, sentence: str, names: list[str], request: Request, market: Market
) -> Iterator[ToolCall]:
    if where == "documents":
        yield "search_documents", {"query": sentence}
    elif where == "website" and names:
        yield from (("company_website", {"company": name, "about": sentence}) for name in names)
    elif where == "filings" and names:
        last = next((str(own.last) for own in request.timeframes[-1:] if own.last), None)
        for name in names:
            yield "search_filings", {"company": name, "query": sentence, "period": last}
    elif where == "news" and names and market.has_news:
        yield "news", {"companies": names}
    else:
        titles = (short_name(company.name) for company in request.companies[:MAX_READ])
        unnamed = [title for title in titles if title.split()[0].lower() not in sentence.lower()]
        yield "web_search", {"query": " ".join([*unnamed, sentence]), "news": where == "news"}
