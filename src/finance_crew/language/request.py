"""A whole question, read into what to look up. What cannot be read is kept, to be named."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from finance_crew.errors import Unavailable
from finance_crew.finance import bundles
from finance_crew.finance.catalogue import METRICS, read_metric
from finance_crew.finance.formula import MAX_YEARS
from finance_crew.finance.periods import MAX_PERIODS, Period, Timeframe
from finance_crew.language.companies import find_companies
from finance_crew.language.conditions import read_conditions
from finance_crew.language.measures import READ, broad_theme, fits_definition, read_measures
from finance_crew.language.timeframes import UNREADABLE, is_since, read_timeframes
from finance_crew.language.words import Mention, blanked, is_plain
from finance_crew.market.breakdown import By
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.directory import Company
from finance_crew.market.market import Market
from finance_crew.market.sectors import find_sector


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE)


_SENTENCE = re.compile(r"\S.*?(?:(?<!\b[A-Z])(?<!\bvs)(?<!Inc)(?<!Co)(?<!Corp)\.(?=\s|$)|[?!\n]|$)")
_ASKS = re.compile(
    r"(?i)\?$|^(please |now |also |and )*(what|which|who|how|is|are|was|were|do|does|did|has|have"
    r"|can|could|compare|show|list|rank|tell|find|get|give me|look|i (want|need|would|'d))\b"
)
_DEFINES = _words(r"defined?|definition|(calculate|compute) .* using|by which i mean")
_CAGR = _words(r"cagr|compound\w*( annual)?( growth)?|annuali[sz]ed growth")
_AVERAGE = _words(r"average|avg|mean(?= \0| \w+ \0)")
_TOTAL = _words(r"cumulative\w*|combined|in total|sum|altogether")
_CHANGE = _words(
    r"chang\w+|grow\w*|grew|(in|de)creas\w+|declin\w+|improv\w+|worsen\w*|ris(e|en|ing)|rose|fall\w*"
    r"|fell|drop\w*|shr[aiu]nk\w*|yoy|year[ -]o(ver|n)[ -]year|(go|went|gone) (up|down)"
)
_LOWEST = _words(r"low(est|er)|least|small(est|er)|less|cheap(est|er)|slow(est|er)|worst|weakest")
_PEERS = _words(r"competit\w+|peers?|rivals?|(its|the) (industry|sector)")
_SEGMENTS: dict[By, re.Pattern[str]] = {
    "product": _words(
        r"product (lines?|categor\w+|mix)|(by|which|what) products?|segments?|divisions?|business lines?|revenue (mix|breakdown)"
    ),
    "geography": _words(r"geograph\w+|regions?|regional|(by|which|what) countr(y|ies)"),
}
_TOOLS = {
    "price_history": _words(
        r"price (history|chart)|(stock|shares?)( price)? (has |have )?(perform\w+|done|returned|moved)"
    ),
    "earnings": _words(
        r"earnings (dates?|surprises?)|(beat|miss)\w* (\w+ )?(estimates|expectations)|next earnings"
    ),
    "profile": _words(r"what does \0+ do|profile(?= of)|company profile|what (industry|sector)"),
}
_WEB = _words(
    r"news|headlines?|web ?sites?|marketing|advertising on|promot\w+|announc\w+|launch\w*|why|drove"
    r"|risks?|strateg\w+|lawsuits?|legal|ceo|saying|said|outlook|guidance|acquisitions|customers"
)
_OVERVIEW = _words(
    r"doing|financials?|financially|finances|health\w*|perform\w+|situation|overview|compar\w+|vs"
    r"|versus|against|analy[sz]e|fundamentals|shape|stack\w*|about|research"
)
_OPINION = _words(r"should i|will|forecast\w*|predict\w*|expected|going to|good (buy|investment)")
_STOCKS = _words(r"stocks|companies|names|firms|screen")


@dataclass(frozen=True)
class Lookup:
    metrics: list[str]
    timeframe: Timeframe
    #: Whether the metrics were asked for by name, so that a missing one makes the answer partial.
    required: bool = True


@dataclass
class Request:
    companies: list[Company] = field(default_factory=list)
    unresolved: dict[str, Unavailable] = field(default_factory=dict)
    lookups: list[Lookup] = field(default_factory=list)
    timeframes: list[Timeframe] = field(default_factory=list)
    peers: bool = False
    segments: list[By] = field(default_factory=list)
    #: Phrases such as "iPhone revenue", which only a segment of that name can answer.
    segment_phrases: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    sector: str | None = None
    #: The sentences that only the web can answer.
    web: list[str] = field(default_factory=list)
    order: Literal["highest", "lowest"] = "highest"
    not_understood: list[str] = field(default_factory=list)

    @property
    def wants_figures(self) -> bool:
        return bool(
            self.conditions or (self.companies and (self.lookups or self.segments or self.tools))
        )


def read_request(question: str, market: Market) -> Request:
    request = Request()
    named = find_companies(question, market.companies)
    companies = [m for m in named if isinstance(m.value, Company)]
    request.companies = list(
        {m.value.id: m.value for m in named if isinstance(m.value, Company)}.values()
    )
    text = _unbracketed(blanked(question, *companies, fill=READ))
    if not companies and _STOCKS.search(text) and _read_screen(text, request):
        return request
    for mention in named:
        if isinstance(mention.value, Unavailable) and _is_a_subject(question, mention, companies):
            request.unresolved[question[mention.start : mention.end]] = mention.value
            text = blanked(text, mention, fill=READ)
    sentences = list(_SENTENCE.finditer(text))
    definitions = [s for s in sentences if _DEFINES.search(s[0]) and not _ASKS.search(s[0])]
    others = [s for s in sentences if s not in definitions]
    asked = [s for s in others if _ASKS.search(s[0]) or READ in s[0]] or others
    request.web = [question[slice(*s.span())] for s in asked if _WEB.search(s[0])]
    _read_figures(" ".join(s[0] for s in asked), " ".join(s[0] for s in others), request, market)
    for definition in definitions:
        _respect(definition[0], request)
    for sentence in asked:
        if _OPINION.search(sentence[0]) or not (request.web or _is_read(sentence[0], request)):
            request.not_understood.append(question[slice(*sentence.span())])
    return request


def _read_figures(asked: str, whole: str, request: Request, market: Market) -> None:
    measures = read_measures(_without_periods(asked))
    if not (measures.named or measures.themed or measures.narrowed):
        wider = read_measures(_without_periods(whole))
        measures = wider if wider.named else measures
    rest = measures.rest
    operation = _operation(rest)
    changes = operation in ("change", "cagr")
    dated = asked if read_timeframes(asked, changes=changes)[1] else whole
    request.timeframes, periods = read_timeframes(dated, changes=changes)
    if len(periods) == 1 and is_since(dated, periods[0]):
        request.timeframes = [_since(periods[0].value, request.companies, market)]
    if unreadable := UNREADABLE.search(rest):
        request.not_understood.append(f"{unreadable[0]} (name a fiscal year or quarter, as 2024Q3)")
        return
    request.order = "lowest" if _LOWEST.search(rest) else "highest"
    request.peers = bool(_PEERS.search(rest))
    request.tools = [name for name, words in _TOOLS.items() if words.search(asked)]
    request.segments = [by for by, words in _SEGMENTS.items() if words.search(asked)][-1:]
    for metric, phrase in measures.narrowed:
        if metric in ("revenue", "revenue_growth") and not re.search(
            "(?i)adj|organic|per ", phrase
        ):
            request.segment_phrases += [] if request.segments else [phrase]
        else:
            request.not_understood.append(phrase)
    if request.segment_phrases:
        request.segments = list(_SEGMENTS)
    answered = ["revenue", "revenue_growth"] if request.segments else []
    answered += ["price"] if "price_history" in request.tools else []
    named = [metric for metric in measures.named if metric not in answered]
    if request.segments and named and not request.segment_phrases:
        request.not_understood.append("figures other than revenue for a segment")
        named = []
    themed = [metric for metric in measures.themed if metric not in named]
    if not (measures.named or themed or measures.narrowed or request.segments or request.tools):
        bare = not re.search(r"[A-Za-z]{3}", re.sub(r"(?i)\band\b", "", rest))
        wants_overview = bare or request.peers or (_OVERVIEW.search(rest) and not request.web)
        themed = [] if request.web else broad_theme(asked)
        themed = themed or (bundles.OVERVIEW if wants_overview else [])
        operation = None
    for timeframe in request.timeframes:
        request.lookups += _lookups(named, timeframe, operation, required=True)
        request.lookups += _lookups(themed, timeframe, operation, required=False)


def _operation(text: str) -> str | None:
    patterns = {"cagr": _CAGR, "mean": _AVERAGE, "sum": _TOTAL, "change": _CHANGE}
    return next((name for name, words in patterns.items() if words.search(text)), None)


def _lookups(
    metrics: list[str], timeframe: Timeframe, operation: str | None, required: bool
) -> list[Lookup]:
    """The values over the timeframe, and what sums them up at its end."""
    if not metrics:
        return []
    yearly = timeframe.kind != "quarter"
    if operation == "cagr":
        metrics = [re.sub(r"^(revenue|net_income)_growth$", r"\1", metric) for metric in metrics]
    if timeframe.count == 1 and operation in ("cagr", "mean") and not timeframe.last:
        timeframe = replace(timeframe, count=5 + (operation == "cagr"))
    end, span = replace(timeframe, count=1), min(timeframe.count - 1, MAX_YEARS)
    series, formulas = [Lookup(metrics, timeframe, required)], []
    if operation == "change" and not span:
        span = 1
        if yearly:
            series = [Lookup(metrics, replace(timeframe, count=2), required)]
        elif timeframe.last:
            series.insert(
                0, Lookup(metrics, replace(end, last=timeframe.last.years_back(1)), required)
            )
    elif operation == "change" and not yearly:
        span = span // 4 if span % 4 == 0 else 0
    years = f", {span}" * (span > 1)
    for metric in metrics if span else ():
        is_amount = metric in METRICS and METRICS[metric].unit in ("money", "per_share", "shares")
        if operation == "change" and "growth" not in metric:
            formulas += [f"growth({metric}{years})"] * is_amount + [f"change({metric}{years})"]
        elif operation == "cagr" and yearly:
            formulas.append(f"cagr({metric}, {span})")
        elif operation == "mean" or (operation == "sum" and is_amount):
            formulas.append(f"{operation}({metric}, {min(span + 1, MAX_YEARS)})")
    # A change can be meaningless, as growth from a loss is, while the values still answer.
    summary = Lookup([read_metric(f) for f in formulas], end, required and operation != "change")
    return [summary, *series] if formulas else series


def _since(first: Period, companies: list[Company], market: Market) -> Timeframe:
    latest = [first]
    for company in companies:
        with suppress(Unavailable):
            latest.append(market.books(company).statements.latest(first.kind))
    whole = Timeframe.between(first, max(latest))
    return replace(whole, count=min(whole.count, MAX_PERIODS))


def _read_screen(text: str, request: Request) -> bool:
    conditions = read_conditions(text)
    request.conditions = [condition.value for condition in conditions]
    rest = blanked(text, *conditions)
    if sector := find_sector(rest):
        request.sector = sector[0].lower()
        rest = blanked(rest, sector)
    left = [w for w in re.findall(r"[\w$%.]*[\w%]", _STOCKS.sub("", rest)) if not is_plain(w)]
    if conditions and (left := [word for word in left if word.lower() != "sector"]):
        request.not_understood.append(" ".join(left))
    return bool(conditions)


def _respect(definition: str, request: Request) -> None:
    """A figure under another definition than the asker's would be a wrong number."""
    defined = read_measures(_without_periods(definition)).named[:1]
    if defined and not fits_definition(definition, defined[0]):
        request.not_understood.append(f"your own definition ({definition.replace(READ, '')})")
        request.lookups = []


def _is_a_subject(
    question: str, mention: Mention[object], companies: list[Mention[Company | Unavailable]]
) -> bool:
    """Whether an unknown capitalised word stands where a company would, unlike a product."""
    word = question[mention.start : mention.end]
    if (
        not companies
        or isinstance(mention.value, AmbiguousCompany)
        or re.search(r"['\u2019]s$|^\$|\.\w", word)
    ):
        return True
    between = (question[min(mention.end, m.end) : max(mention.start, m.start)] for m in companies)
    return any(
        re.fullmatch(r"(?i)[\s,]*(,|and|or|vs\.?|versus|with|to|against|than)\s*", t)
        for t in between
    )


def _is_read(sentence: str, request: Request) -> bool:
    """Whether a sentence gave the request anything."""
    if request.not_understood or request.unresolved:
        return True
    if not request.wants_figures:
        return False
    measures = read_measures(_without_periods(sentence))
    topics = (*_SEGMENTS.values(), *_TOOLS.values(), _OVERVIEW, _PEERS, _CHANGE)
    return bool(
        measures.named
        or measures.themed
        or measures.narrowed
        or broad_theme(sentence)
        or any(words.search(sentence) for words in topics)
        or all(is_plain(word) for word in re.findall(r"[A-Za-z]+", measures.rest))
    )


def _without_periods(text: str) -> str:
    return blanked(text, *read_timeframes(text, changes=False)[1], fill=READ)


def _unbracketed(text: str) -> str:
    """Drop asides such as "(in USD millions)" and "(D&A from the cash flow statement)"."""
    for aside in reversed(list(re.finditer(r"\([^()\0]*\)", text))):
        if not re.search(r"\d{4}|(?i:fy|ttm|adjusted|non-gaap)", aside[0]):
            text = blanked(text, aside)
    return text
