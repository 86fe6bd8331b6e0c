"""From a question that has been read to a plan and to tool calls."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from finance_crew.evidence.ledger import Ledger, Note
from finance_crew.finance.periods import MAX_PERIODS, Timeframe
from finance_crew.language.lookups import Lookup
from finance_crew.language.request import Request
from finance_crew.market.companies import MAX_CANDIDATES
from finance_crew.market.market import Market
from finance_crew.market.names import short_name
from finance_crew.memory.preferences import Tastes
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.plan import Plan
from finance_crew.screens.definition import PORTFOLIO
from finance_crew.tools.tool import MAX_ITEMS, summarized

#: How many companies' pages or filings one question reads.
MAX_READ = 3

Call = tuple[str, dict[str, Any]]


def plan(assignment: Assignment) -> Plan:
    """Each call goes to the first task whose agent has the tool."""
    config = assignment.config
    calls = list(_calls(assignment))
    wanted = {name for name, _ in calls}
    briefs: dict[str, str | None] = {}
    for task in config.specialists:
        if own := wanted & set(config.agents[config.tasks[task].agent].tools):
            briefs[task] = " ".join(_worded(*call) for call in calls if call[0] in own)
            wanted -= own
    return Plan(tasks=briefs)


def question_for_the_person(assignment: Assignment) -> str | None:
    """About the first name that fits several companies, if someone is there to answer."""
    unclear = assignment.request.ambiguous
    if not (unclear and assignment.review.is_on):
        return None
    options = enumerate(unclear.candidates[:MAX_CANDIDATES], start=1)
    listed = "".join(f"\n  {number}. {company}" for number, company in options)
    return f'Which company is "{unclear.text}"? Give its number, name or ticker.{listed}'


def spelled_out(answer: str, assignment: Assignment) -> str:
    """A number from that list as the company's ticker, which means something to any agent."""
    unclear = assignment.request.ambiguous
    number = re.fullmatch(r"(?i)\W*(?:number |no\W*)?([1-9])\W*(please\W*)?", answer)
    if not (unclear and number and int(number[1]) <= len(unclear.candidates[:MAX_CANDIDATES])):
        return answer
    company = unclear.candidates[int(number[1]) - 1]
    return f"I mean ${company.symbol}" if company.symbol else f"I mean CIK {company.cik}"


def tool_calls(assignment: Assignment, tools: Collection[str], ledger: Ledger) -> list[Call]:
    """Those for these tools. The ledger is told of any preference that shaped them."""
    calls = [(name, arguments) for name, arguments in _calls(assignment) if name in tools]
    for source in _tastes(assignment).sources if calls else ():
        ledger.add_note(Note(f'Your preference was applied: "{source}"'))
    return calls


def unserved(assignment: Assignment) -> list[str]:
    """Tools that the question needs and no specialist has."""
    config = assignment.config
    held = {t for task in config.specialists for t in config.agents[config.tasks[task].agent].tools}
    calls = _calls(assignment)
    return sorted({name for name, _ in calls} - held)


def falls_to_documents(assignment: Assignment) -> bool:
    """Whether the user's own documents bear on a question that nothing else can answer."""
    request = assignment.request
    answerable = request.wants_figures or request.conditions or request.reading
    return not answerable and assignment.is_in_documents


def _calls(assignment: Assignment) -> Iterator[Call]:
    request, market = _to_taste(assignment), assignment.market
    if request.conditions:
        watchlist = PORTFOLIO if request.portfolio else ", ".join(request.among)
        scope = {"sector": ", ".join(request.sectors), "industry": request.industry}
        yield (
            "screener",
            {"where": " and ".join(request.conditions), "watchlist": watchlist} | scope,
        )
    elif request.portfolio:
        for lookup in request.lookups:
            yield "portfolio", {"metrics": lookup.metrics, "period": str(lookup.timeframe)}
        if not request.lookups:
            yield "portfolio", {}
    if falls_to_documents(assignment):
        yield "search_documents", {"query": assignment.question}
    # A ticker may have passed to another company, and a CIK never does.
    names = [
        c.id if market.companies.by_ticker(c.id) in (c, None) else str(c.cik)
        for c in request.companies
    ]
    for start in range(0, len(names), MAX_ITEMS):
        yield from _company_calls(request, {"companies": names[start : start + MAX_ITEMS]})
    for where, sentence in request.reading:
        yield from _reading_calls(where, sentence, names[:MAX_READ], request, market)


def _reading_calls(
    where: str, sentence: str, names: list[str], request: Request, market: Market
) -> Iterator[Call]:
    if where == "documents":
        yield "search_documents", {"query": sentence}
    elif where == "website" and names:
        yield from (("company_website", {"company": name, "about": sentence}) for name in names)
    elif where == "filings" and names:
        last = next((str(own.last) for own in request.timeframes[-1:] if own.last), None)
        for name in names:
            yield "search_filings", {"company": name, "query": sentence, "period": last}
    elif where == "news" and names and market.fmp:
        yield "news", {"companies": names}
    else:
        titles = (short_name(company.name) for company in request.companies[:MAX_READ])
        unnamed = [title for title in titles if title.split()[0].lower() not in sentence.lower()]
        yield "web_search", {"query": " ".join([*unnamed, sentence]), "news": where == "news"}


def _company_calls(request: Request, companies: dict[str, list[str]]) -> Iterator[Call]:
    with_peers = request.peers and len(request.companies) == 1
    for lookup in request.lookups:
        arguments = {"metrics": lookup.metrics, "all_needed": lookup.required}
        period = {"period": str(lookup.timeframe)}
        yield "peers" if with_peers else "metrics", companies | arguments | period
    for by in request.segments:
        for timeframe in request.timeframes:
            yield "segments", companies | {"by": by, "period": str(timeframe)}
    for name in request.tools:
        days = map(str, request.window) if request.window and name == "price_history" else ()
        yield name, {**companies, **dict(zip(("start", "end"), days, strict=False))}


def _worded(tool: str, arguments: dict[str, Any]) -> str:
    return f"Use {summarized(tool, arguments)}."


def _tastes(assignment: Assignment) -> Tastes:
    """They shape a look-up of named companies, unless the person has just said otherwise."""
    request = assignment.request
    applies = request.companies and request.lookups and not request.is_narrowed
    return assignment.recollection.tastes if applies else Tastes()


def _to_taste(assignment: Assignment) -> Request:
    """The request, with the metrics and the years that the user has said they want to see."""
    request, tastes = assignment.request, _tastes(assignment)
    if not tastes.sources:
        return request
    lookups, timeframe = request.lookups, request.timeframes[-1]
    if tastes.years and timeframe == Timeframe() and not request.operation:
        timeframe = Timeframe(count=min(tastes.years, MAX_PERIODS))
        lookups = [*lookups, Lookup(request.metrics, timeframe, required=False)]
    if extra := [metric for metric in tastes.metrics if metric not in request.metrics]:
        lookups = [*lookups, Lookup(extra[:MAX_ITEMS], timeframe, required=False)]
    return replace(request, lookups=lookups)
