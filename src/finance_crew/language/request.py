"""A whole question, read into what to look up. What cannot be read is kept, to be named."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance import bundles
from finance_crew.finance.figures import By
from finance_crew.finance.periods import Timeframe
from finance_crew.language import topics
from finance_crew.language.companies import Named, find_companies, is_a_subject
from finance_crew.language.conditions import read_conditions
from finance_crew.language.lookups import Lookup, lookups, read_operation
from finance_crew.language.measures import (
    Measures,
    broad_theme,
    fits_definition,
    read_measures,
)
from finance_crew.language.timeframes import read_timeframes, without_periods
from finance_crew.language.windows import read_window
from finance_crew.language.words import READ, SENTENCE, Mention, blanked, is_ordinary, is_plain
from finance_crew.market.books import Books
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.directory import Company
from finance_crew.market.market import Market
from finance_crew.market.sectors import find_sector

_ASKS = re.compile(
    r"(?i)\?$|^(please |now |also |and )*(what|which|who|how|is|are|was|were|do|does|did|has|have"
    r"|can|could|compare|show|list|rank|tell|find|get|add|give me|look|i (want|need|would|'d)"
    r"|(calculate|compute)(?!.* using))\b"
)
_DEFINES = topics.words(r"defined?|definition|(calculate|compute) .* using|by which i mean")
#: Asides such as "(in USD millions)" and "(D&A from the cash flow statement)".
_ASIDE = re.compile(r"\((?![^()]*(?:\d{4}|fy|ttm|adjusted|non-gaap))[^()\0]*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Context:
    """What a question was about, for a follow-up to inherit. Threads store it as JSON."""

    companies: list[str]
    metrics: list[str]
    timeframes: list[str]
    operation: str | None
    segments: list[By]


@dataclass
class Request:
    companies: list[Company] = field(default_factory=list)
    unresolved: list[Unavailable] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    timeframes: list[Timeframe] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    operation: str | None = None
    peers: bool = False
    portfolio: bool = False
    segments: list[By] = field(default_factory=list)
    #: Phrases such as "iPhone revenue", which only a segment of that name can answer.
    segment_phrases: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    #: The first and last day of a price history.
    window: tuple[date, date] | None = None
    conditions: list[str] = field(default_factory=list)
    sectors: list[str] = field(default_factory=list)
    industry: str | None = None
    #: The companies that a follow-up's screen is confined to.
    among: list[str] = field(default_factory=list)
    #: The sentences that are answered in words, each with where to look for them.
    reading: list[tuple[str, str]] = field(default_factory=list)
    order: Literal["highest", "lowest"] = "highest"
    superlative: bool = False
    not_understood: list[str] = field(default_factory=list)
    #: Whether feedback has said exactly which metrics or periods are wanted.
    is_narrowed: bool = False

    @property
    def ambiguous(self) -> AmbiguousCompany | None:
        return next((e for e in self.unresolved if isinstance(e, AmbiguousCompany)), None)

    @property
    def wants_figures(self) -> bool:
        return self.portfolio or bool(
            self.companies and (self.lookups or self.segments or self.tools)
        )

    def context(self) -> Context:
        companies, timeframes = [c.id for c in self.companies], [*map(str, self.timeframes)]
        return Context(companies, self.metrics, timeframes, self.operation, self.segments)


def read_request(question: str, market: Market, before: Context | None = None) -> Request:
    """`before` is what the thread's last question was about."""
    named = find_companies(question, market.companies)
    found = [mention for mention in named if isinstance(mention.value, Company)]
    text = blanked(question, *found, fill=READ)
    text = blanked(text, *_ASIDE.finditer(text))
    many = topics.STOCKS.search(text) or topics.PORTFOLIO.search(text) or before
    if not found and many and (request := _screen(text, before)):
        return request
    subjects = [m for m in named if m in found or is_a_subject(question, m, found)]
    return _Reader(
        question, blanked(text, *subjects, fill=READ), subjects, market, before
    ).request()


def _screen(text: str, before: Context | None) -> Request | None:
    if not (conditions := read_conditions(text)):
        return None
    rest = blanked(text, *conditions, *topics.PORTFOLIO.finditer(text))
    # Without these words it would be another screen, perhaps the opposite one.
    if beyond := topics.BEYOND_SCREENS.search(rest):
        return Request(not_understood=[f"{beyond[0]}, in a screen"])
    request = Request(conditions=[condition.value for condition in conditions])
    request.portfolio = bool(topics.PORTFOLIO.search(text))
    request.among = before.companies if before and topics.REFERS_BACK.search(rest) else []
    while sector := find_sector(rest):
        request.sectors.append(sector[0].lower())
        rest = blanked(rest, sector)
    kind = re.search(r"(?i)\b([a-z]+) (?:stocks|companies)", rest)
    if kind and not is_plain(kind[1]) and not request.sectors:
        request.industry = kind[1].lower()
        rest = blanked(rest, kind)
    left = re.findall(r"[\w$%.]*[\w%]", topics.STOCKS.sub("", rest))
    if left := [word for word in left if not is_plain(word) and word.lower() != "sector"]:
        request.not_understood.append(" ".join(left))
    return request


def _refers_back(text: str) -> bool:
    """In "compare it with Ford" it does, and in "how are Ford and its rivals doing" it does not."""
    word = topics.REFERS_BACK.search(text)
    return bool(word and (word.start() < text.index(READ) or word[0].lower() in ("also", "too")))


def _is_elliptical(rest: str) -> bool:
    """ "And Ford?" and "What about 2022?" ask again what was asked before."""
    topical = topics.PEERS.search(rest) or re.search(r"(?i)\b(doing|tell|overview)\b", rest)
    return not (topical or broad_theme(rest)) and all(map(is_plain, re.findall("[A-Za-z]+", rest)))


def _one_earlier(timeframe: Timeframe, books: list[Books]) -> Timeframe:
    if not (timeframe.last or books):
        return timeframe
    last = timeframe.last or books[0].statements.latest(timeframe.kind)
    return replace(timeframe, last=last.back(1))


def _is_dated(request: Request) -> bool:
    return request.timeframes != [Timeframe()]


class _Reader:
    """Reads `text`, which is the question with its companies filled in with `READ`."""

    def __init__(
        self,
        question: str,
        text: str,
        named: list[Mention[Named]],
        market: Market,
        before: Context | None,
    ) -> None:
        self._question = question
        self._market = market
        companies = {m.value.id: m.value for m in named if isinstance(m.value, Company)}
        unresolved = [m.value for m in named if isinstance(m.value, Unavailable)]
        self._request = Request(list(companies.values()), unresolved)
        self._request.portfolio = bool(topics.PORTFOLIO.search(text))
        self._before = None if self._request.portfolio else before
        if self._before and (not named or _refers_back(text)):
            self._inherit_companies(self._before.companies)
        sentences = list(SENTENCE.finditer(text))
        self._definitions = [
            s for s in sentences if _DEFINES.search(s[0]) and not _ASKS.search(s[0])
        ]
        others = [sentence for sentence in sentences if sentence not in self._definitions]
        # The rest are manners, or instructions such as "Round to one decimal place."
        self._sentences = [s for s in others if _ASKS.search(s[0]) or READ in s[0]] or others
        self._asked = " ".join(sentence[0] for sentence in self._sentences)
        self._whole = " ".join(sentence[0] for sentence in others)

    def request(self) -> Request:
        request = self._request
        for sentence in self._sentences:
            where = [name for name, words in topics.READING.items() if words.search(sentence[0])]
            request.reading += [(name, self._as_typed(sentence)) for name in where[:1]]
        if request.reading and request.reading == [
            ("documents", self._as_typed(s)) for s in self._sentences
        ]:
            request.unresolved = []
            return request  # In "my price target for Nike", no figure of Nike's is asked for.
        try:
            self._read_figures()
        except Unavailable as unreadable:
            request.not_understood.append(str(unreadable))
        settled = bool(request.not_understood or request.unresolved)
        if not (self._sentences or settled):
            request.not_understood.append(self._question)
        for sentence in self._sentences:
            if topics.OPINION.search(sentence[0]) or not (settled or self._is_read(sentence)):
                request.not_understood.append(self._as_typed(sentence))
        return request

    def _read_figures(self) -> None:
        """Raises `NoData` with the words that would make any figure we gave the wrong one."""
        request = self._request
        measures = read_measures(without_periods(self._asked))
        if not measures and (wider := read_measures(without_periods(self._whole))).named:
            measures = wider
        if measures and (other := topics.NON_GAAP.search(measures.rest)):
            raise NoData(" ".join(phrase for _, phrase in measures.narrowed) or other[0])
        for definition in self._definitions:
            if not fits_definition(definition[0], measures.named):
                raise NoData(self._as_typed(definition))
        operation = read_operation(measures.rest)
        dated = self._asked if without_periods(self._asked) != self._asked else self._whole
        books = [self._market.books(company) for company in request.companies]
        request.timeframes = read_timeframes(dated, books, changes=operation in ("change", "cagr"))
        request.order = "lowest" if topics.wants_lowest(self._asked) else "highest"
        request.superlative = bool(topics.SUPERLATIVE.search(measures.rest))
        request.peers = bool(topics.PEERS.search(measures.rest))
        tools = [name for name, words in topics.TOOLS.items() if words.search(self._asked)]
        if "price_history" in tools:
            request.window = read_window(self._asked, self._market.as_of or date.today())
        request.tools = tools
        named = self._whole_company_metrics(measures)
        themed = [metric for metric in measures.themed if metric not in named]
        asks_nothing_new = not (measures or request.segments or request.tools or request.reading)
        if (before := self._before) and asks_nothing_new and _is_elliptical(measures.rest):
            named, request.segments = before.metrics, before.segments
            operation = operation or (None if _is_dated(request) else before.operation)
        elif not (measures or request.segments or request.tools or request.portfolio):
            themed, operation = self._general_metrics(measures.rest), None
        if before and before.timeframes and not _is_dated(request) and "latest" not in self._asked:
            request.timeframes = [Timeframe.parse(text) for text in before.timeframes]
        if before and topics.PERIOD_BEFORE.search(self._asked):
            request.timeframes = [_one_earlier(own, books) for own in request.timeframes]
        request.metrics, request.operation = named + themed, operation
        for timeframe in request.timeframes:
            request.lookups += lookups(named, timeframe, operation, required=True)
            request.lookups += lookups(themed, timeframe, operation, required=False)

    def _inherit_companies(self, ids: list[str]) -> None:
        request, earlier = self._request, []
        for id in ids:
            try:
                earlier.append(self._market.companies.resolve(id))
            except Unavailable as error:
                request.unresolved.append(error)
        request.companies = list({c.id: c for c in earlier + request.companies}.values())

    def _whole_company_metrics(self, measures: Measures) -> list[str]:
        """The named metrics, less those that segments or the price history answer."""
        request = self._request
        request.segments = topics.breakdowns(self._asked)
        revenue = ("revenue", "revenue_growth")
        for metric, phrase in measures.narrowed:
            if metric not in revenue or re.search(
                r" (per|before|after|in (euro|yen|pound)s?)\b", phrase
            ):
                request.not_understood.append(phrase)
            elif not request.segments:
                request.segment_phrases.append(phrase)
        named = [m for m in measures.named if m != "price" or "price_history" not in request.tools]
        if request.segments:
            if any(metric not in revenue for metric in named):
                request.not_understood.append("a figure other than revenue for a segment")
            return []
        request.segments = list(topics.SEGMENTS) if request.segment_phrases else []
        return named

    def _general_metrics(self, rest: str) -> list[str]:
        """For a question that names no metric."""
        request = self._request
        if request.reading and not request.peers:
            return []
        bare = not re.search(r"[A-Za-z]{3}", re.sub(r"(?i)\band\b", "", rest))
        general = bare or request.peers or topics.OVERVIEW.search(rest)
        return broad_theme(self._asked) or (bundles.OVERVIEW if general else [])

    def _is_read(self, sentence: re.Match[str]) -> bool:
        """Whether a sentence gave the request anything."""
        if any(typed == self._as_typed(sentence) for _, typed in self._request.reading):
            return True
        measures = read_measures(without_periods(sentence[0]))
        words = re.findall(r"[A-Za-z]+", topics.PORTFOLIO.sub("", measures.rest))
        subjects = (
            *topics.SEGMENTS.values(),
            *topics.TOOLS.values(),
            topics.OVERVIEW,
            topics.PEERS,
        )
        on_topic = broad_theme(sentence[0]) or any(s.search(sentence[0]) for s in subjects)
        familiar = sum(not is_ordinary(word) for word in words) < 3
        return self._request.wants_figures and bool(
            measures or (on_topic and familiar) or all(map(is_plain, words))
        )

    def _as_typed(self, sentence: re.Match[str]) -> str:
        return self._question[sentence.start() : sentence.end()]
