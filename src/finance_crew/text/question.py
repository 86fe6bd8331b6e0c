"""Reading a question into a `Request`, in which every word is used or else named.

Each reader blanks the words that it acts on. What is left, less neutral words such as "the" and
"please", is `not_understood`, so a question cannot lose a word unnoticed.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import (
    METRICS,
    ingredients,
    is_balance,
    needs_price,
    read_metric,
)
from finance_crew.finance.figures import By
from finance_crew.finance.periods import Timeframe
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.company_index import Company
from finance_crew.market.filed_segments import Part
from finance_crew.market.financials import Financials
from finance_crew.market.market import Market
from finance_crew.text import intents
from finance_crew.text.company_names import Named, find_companies, subjects_among
from finance_crew.text.conditions import as_arguments, read_conditions, read_options, read_sectors
from finance_crew.text.intents import OPERATIONS, PORTFOLIO, REFERS_BACK, SEGMENTS
from finance_crew.text.lookups import CHANGES, Lookup, is_amount, is_flow, plan_lookups
from finance_crew.text.metrics import (
    Measures,
    broad_theme,
    find_metrics,
    fits_definition,
    read_measures,
)
from finance_crew.text.part_names import find_parts, is_only_a_part, known_parts, narrowing_part
from finance_crew.text.sentences import find_sentences
from finance_crew.text.timeframes import TREND, read_timeframes, read_window, time_words
from finance_crew.text.times import find_dates, find_durations, without_periods
from finance_crew.text.valuation import read_valuation
from finance_crew.text.words import READ, Mention, Span, any_of, blanked, is_plain, unused_words

#: Left over in a screen, these ask for an exclusion or a period that was not read.
BEYOND_SCREENS = any_of(
    r"non-\w+|exclud\w+|except|outside|other than|not|quarter\w*|years|ttm|(fy ?)?(19|20)\d\d"
)
STOCKS = any_of(r"stocks|companies|names|firms|screen")
#: "Software stocks", "Which airlines have".
_INDUSTRY = re.compile(r"(?i)\b[a-z]+(?= stocks| companies)|(?<=which )[a-z]+s(?= ha(ve|d)\b)")
_SCREENING = any_of(
    r"which|who(se)?|where|any|all|some|ones|but|both|sectors?|industry|currently|search|meet|among"
)
_ACROSS_PARTS = any_of(r"(by|which|each) \w+")
_SHARE = any_of(r"share|percent\w*|proportion|fraction|how much of|expos\w+")
_WHOLE = any_of(r"(and|versus|vs|with|to) (\w+ )?(total|overall|consolidated)")
_DEFINES = any_of(r"defined?|definition|(calculate|compute) .* using|by which i mean")
_NOW = any_of(
    r"now|today|current(ly)?|lately|sitting|(latest|most recent)(?! (fiscal )?year| 10| annual)"
)
_TIES = re.compile(r"(?i) (of|on|from|for|in|at) ((the|its|their|\0+'?) )?")
_WHO = any_of(r"(who|what) (are|is)(?= the| its| \0)|list|name")
_EACH = any_of(r"each|every|by|trend\w*|total revenue")
_ELLIPSIS = any_of(r"(what|how) about")
_NAMED_PEERS = rf"(?i)(?:{intents.PEERS.pattern})[ ,:(]+(like |such as )?\0"
#: Verbs that say nothing new of some metrics. Tax that is "paid" is not the tax expense.
_VERBS = {
    any_of(r"spen(d|ds|t|ding)|invest(s|ed|ing)?|go(es)? to|went (to|on)|expenses?"): (
        "capex|buybacks|research|selling|expense|market|compens|acquis|divid"
    ),
    any_of(r"pa(y|ys|id|ying)( out)?"): "divid|payout|compens",
}
_EARNING = any_of(
    r"ma(ke|kes|de|king)|(earn|deliver)(s|ed)?|(generat|produc|achiev)(e|es|ed|ing)|book(ed)?|recorded"
)
#: Where one sentence goes on to a second question.
_NEXT_QUESTION = re.compile(r"(?i)(?:[,;] |,? and )(?=(?:what|why|how|is|are|does|did|should)\b)")


@dataclass(frozen=True)
class Context:
    """What a question was about, for a follow-up to inherit. Threads store it as JSON."""

    companies: list[str]
    metrics: list[str]
    timeframes: list[str]
    operation: str | None
    segments: list[By]
    parts: list[str] = field(default_factory=list)
    segment_metrics: list[str] = field(default_factory=list)
    peers: bool = False
    #: What it asked and was not answered, which "And Ford?" asks again.
    unanswered: list[str] = field(default_factory=list)
    valuation: dict[str, str] | None = None


@dataclass
class Request:
    """All that a question asks for, in terms that the built-in planner can act on."""

    companies: list[Company] = field(default_factory=list)
    unresolved: list[Unavailable] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    timeframes: list[Timeframe] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    operation: str | None = None
    peers: bool = False
    #: Whether it asks who the peers are.
    names_peers: bool = False
    portfolio: bool = False
    segments: list[By] = field(default_factory=list)
    #: What to break down, if it is not revenue.
    segment_metrics: list[str] = field(default_factory=list)
    #: The products, regions, segments or channels that the lookups are for, by name.
    parts: list[str] = field(default_factory=list)
    #: Whether the lookups are for the whole company too, beside those parts.
    with_whole: bool = False
    tools: list[str] = field(default_factory=list)
    #: The assumptions that are stated for a valuation, if one is asked for.
    valuation: dict[str, str] | None = None
    #: The first and last day of a price history.
    window: tuple[date, date] | None = None
    conditions: list[str] = field(default_factory=list)
    sectors: list[str] = field(default_factory=list)
    industry: str | None = None
    #: A screen's period and exclusions, as the screener's arguments.
    screen_options: dict[str, str] = field(default_factory=dict)
    #: The companies that a follow-up's screen is confined to.
    among: list[str] = field(default_factory=list)
    #: The sentences that are answered in words, each with where to look for them.
    reading: list[tuple[str, str]] = field(default_factory=list)
    #: The words that passages must mention, if they are to be the answer.
    topic: list[str] = field(default_factory=list)
    #: Of those sentences, the ones that ask for an explanation, which no quotation is.
    unexplained: list[str] = field(default_factory=list)
    #: The metrics that stand for each broad word, such as "valuation".
    themes: dict[str, list[str]] = field(default_factory=dict)
    order: Literal["highest", "lowest"] = "highest"
    superlative: bool = False
    #: The phrases that nothing acts on. Any of them makes a run partial.
    not_understood: list[str] = field(default_factory=list)
    #: Whether feedback has said exactly which metrics or periods are wanted.
    is_narrowed: bool = False

    @property
    def ambiguous(self) -> AmbiguousCompany | None:
        return next((e for e in self.unresolved if isinstance(e, AmbiguousCompany)), None)

    @property
    def wants_figures(self) -> bool:
        return self.portfolio or bool(
            self.companies
            and (self.lookups or self.segments or self.tools or self.valuation is not None)
        )

    @property
    def is_acted_on(self) -> bool:
        """Whether it calls for any look-up, screen or reading."""
        return bool(self.wants_figures or self.conditions or self.reading)

    @property
    def is_answerable(self) -> bool:
        return bool(self.wants_figures or self.reading or self.unresolved)

    def context(self) -> Context:
        return Context(
            [company.id for company in self.companies],
            self.metrics,
            [*map(str, self.timeframes)],
            self.operation,
            self.segments,
            self.parts,
            self.segment_metrics,
            self.peers,
            [*self.not_understood, *(sentence for _, sentence in self.reading)],
            self.valuation,
        )


def read_request(question: str, market: Market, before: Context | None = None) -> Request:
    """Read a question. `before` is what the thread's last question was about."""
    if request := _read_valuation(question, market, before):
        return request
    named = find_companies(question, market.companies)
    if said := intents.QUOTING["filings"].search(question):
        # In "What does Nvidia say about AMD?", AMD is the topic.
        named = [mention for mention in named if mention.start < said.start()] or named
    found = [mention for mention in named if isinstance(mention.value, Company)]
    text = blanked(question, *found, fill=READ)
    many = STOCKS.search(text) or _INDUSTRY.search(text) or PORTFOLIO.search(text) or before
    options = read_options(text, found) if many else []
    screened = blanked(text, *options)
    if READ not in screened and many and (request := _read_screen(screened, before)):
        return replace(request, screen_options=as_arguments(options))
    parts = find_parts(question, text, named, market, before.companies if before else [])
    named = [mention for mention in named if not is_only_a_part(mention, parts)]
    return _Reader(question, subjects_among(question, named), parts, market, before).request()


def read_request_about(question: str, company: Mention[Named], market: Market) -> Request:
    """Read a question about one company that the market need not know."""
    return _Reader(question, [company], [], market, None).request()


def _read_valuation(question: str, market: Market, before: Context | None) -> Request | None:
    earlier = before.valuation if before else None
    if not (asked := read_valuation(question, is_continued=earlier is not None)):
        return None
    text = blanked(question, *asked.terms, fill=";")
    named = subjects_among(text, find_companies(text, market.companies))
    request = _Reader(question, named, [], market, before).scope([*asked.terms, *asked.around])
    if not (request.companies or request.unresolved):
        return None
    request.valuation = ({} if named else earlier or {}) | asked.assumptions
    return request if asked.is_certain or not request.not_understood else None


class _Reader:
    """Fills in a request. `_unread` is the question, with `READ` for each word that was used."""

    def __init__(
        self,
        question: str,
        named: list[Mention[Named]],
        parts: list[Mention[str]],
        market: Market,
        before: Context | None,
    ) -> None:
        self._question = question
        self._market = market
        self._parts = parts
        self._text = self._unread = blanked(question, *named, *parts, fill=READ)
        companies = {m.value.id: m.value for m in named if isinstance(m.value, Company)}
        unresolved = [m.value for m in named if isinstance(m.value, Unavailable)]
        self._request = Request(list(companies.values()), unresolved)
        self._request.portfolio = self._mark_used(PORTFOLIO)
        self._before = None if self._request.portfolio else before
        if self._before and (not named or _refers_back(self._text, named[0])):
            self._inherit_companies(self._before.companies)
        self._clauses = list(_clauses(self._text))
        self._quoted: list[Mention[str]] = []
        #: Whether the metrics are a default, since the question names none.
        self._is_general = False
        self._named = named
        self._says_when = False

    def request(self) -> Request:
        request = self._request
        self._read_passages()
        places = [where for where, _ in request.reading]
        if places and places.count("documents") == len(self._clauses):
            request.unresolved = []
            self._mark_used(intents.MANNERS)
            request.topic = [word.value for word in unused_words(self._unread)]
            return request  # In "my price target for Nike", no figure of Nike's is asked for.
        try:
            self._read_figures()
            self._report_unused()
        except Unavailable as unreadable:
            request.lookups, request.segments, request.tools = [], [], []
            request.metrics, request.themes, request.portfolio = [], {}, False
            request.not_understood.append(str(unreadable))
        if not (request.is_answerable or request.not_understood):
            request.not_understood.append(self._question)
        return request

    def scope(self, claimed: Iterable[Span]) -> Request:
        """The companies of a question whose `claimed` words are answered, and any words left."""
        request = self._request
        self._mark_used(*claimed, intents.MANNERS)
        request.timeframes, request.portfolio = [Timeframe()], False
        request.not_understood = [p for clause in self._clauses for p in self._unused(clause)]
        return request

    def _mark_used(self, *words: re.Pattern[str] | Span) -> bool:
        """Mark these words as used. Returns whether the question has any of them."""
        spans = [
            span
            for each in words
            for span in (each.finditer(self._text) if isinstance(each, re.Pattern) else [each])
        ]
        self._unread = blanked(self._unread, *spans, fill=READ)
        return bool(spans)

    def _hide(self, words: re.Pattern[str] | Span) -> bool:
        """As `_mark_used`, and hide the words from the readers of figures."""
        spans = list(words.finditer(self._text)) if isinstance(words, re.Pattern) else [words]
        self._text = blanked(self._text, *spans)
        return self._mark_used(*spans)

    def _unused(self, clause: Mention[str]) -> list[str]:
        """The phrases of a clause that nothing has used, as they were typed."""
        runs = re.compile(f"[^{READ}]+").finditer(self._unread, clause.start, clause.end)
        left = ((run.start(), unused_words(run[0])) for run in runs)
        return [self._question[at + own[0].start : at + own[-1].end] for at, own in left if own]

    def _report_unused(self) -> None:
        """Raises `NoData` if the unused words may make this a question about other figures."""
        request = self._request
        self._mark_used(intents.MANNERS)
        for other in self._named[1:]:  # "Nvidia's sales to Microsoft" compares nothing.
            link = re.search(r"(?i)\b(from|to|on|in|with|by) $", self._text[: other.start])
            if link and request.lookups and not intents.COMPARING.search(self._text):
                raise NoData(self._question[link.start() : other.end])
        for clause in self._clauses:
            asked = blanked(clause.value, *intents.MANNERS.finditer(clause.value), fill="-")
            if clause not in self._quoted and intents.NOT_HOW_MUCH.search(asked):
                raise NoData(self._as_typed(clause))
            if not (unused := self._unused(clause)):
                continue
            if clause in self._quoted:
                request.topic += [word.value for text in unused for word in unused_words(text)]
                continue
            is_qualified = any(map(intents.QUALIFIERS.search, unused))
            is_about_a_subject = READ in clause.value or len(self._clauses) == 1
            if is_about_a_subject and (self._is_general or not request.wants_figures):
                if request.not_understood and not request.wants_figures:
                    return  # Why there is no figure has been said.
                raise NoData(self._as_typed(clause))
            has_metric = find_metrics(clause.value) or any(
                w in clause.value for w in request.themes
            )
            if (is_qualified and has_metric) or self._is_tied_to_a_metric(clause):
                raise NoData(" ... ".join(unused))
            request.not_understood += unused if is_about_a_subject else [self._as_typed(clause)]

    def _is_tied_to_a_metric(self, clause: Mention[str]) -> bool:
        """Whether an unused word and a metric make one phrase: "the rate on Ford's debt"."""
        words = unused_words(self._unread[clause.start : clause.end])
        return any(
            _TIES.fullmatch(clause.value, min(word.end, metric.end), max(word.start, metric.start))
            for word in words
            for metric in find_metrics(clause.value)
        )

    def _read_passages(self) -> None:
        """Give a search each clause that is to be answered in words."""
        request = self._request
        for clause in self._clauses:
            asked = [(w, m) for w, p in intents.QUOTING.items() if (m := p.search(clause.value))]
            implied = [where for where, p in intents.READING.items() if p.search(clause.value)]
            if not (asked or implied):
                continue
            request.reading.append((asked[0][0] if asked else implied[0], self._as_typed(clause)))
            self._quoted.append(clause)
            # A search finds words, and neither explains nor compares.
            if not asked or re.search(r"(?i)\b(why|chang\w+|new|differ\w*)\b", clause.value):
                request.unexplained.append(self._as_typed(clause))
            self._mark_used(*intents.QUOTING.values(), intents.AROUND_A_TOPIC)
            if asked and (topic := re.search(r"(?i)\b(about|on) .*", clause.value)):
                self._read_topic(without_periods(topic[0]), clause.start + topic.start())

    def _read_topic(self, topic: str, at: int) -> None:
        """A topic that is just a metric comes with its figure. "Debt covenants" asks for none."""
        metrics = [m for m in find_metrics(topic) if not needs_price(m.value)]
        if unused_words(blanked(topic, *metrics, *intents.AROUND_A_TOPIC.finditer(topic))):
            hidden = (Mention(at + w.start, at + w.end, None) for w in unused_words(topic))
            self._text = blanked(self._text, *hidden)
        else:
            self._request.topic += [topic[m.start : m.end] for m in metrics]

    def _read_figures(self) -> None:
        """Fill in the figures asked for. Raises `NoData` at words that no figure fits."""
        request = self._request
        request.tools = [name for name, words in intents.TOOLS.items() if self._hide(words)]
        measures = self._read_measures()
        if "price_history" in request.tools:
            measures.named = [metric for metric in measures.named if metric != "price"]
        elif self._read_day_of_price(measures):
            return
        rest = blanked(measures.rest, *measures.spans, *intents.MANNERS.finditer(measures.rest))
        is_alone = self._before and not (measures or intents.COMPARING.search(rest))
        is_earlier = bool(is_alone and intents.PERIOD_BEFORE.search(rest))
        operation = None if is_earlier else intents.read_operation(rest)
        # In a follow-up, "How has that grown?" is about the figures before.
        is_continued = self._before and operation and not self._named
        is_of_parts = self._parts or intents.read_breakdowns(self._text)
        theme = None if measures or is_continued or is_of_parts else broad_theme(self._text)
        if theme and theme.value == catalogue.GROWTH and operation == "change":
            operation = None
        self._read_timeframes(measures, operation, is_earlier)
        if operation == "mean" and not self._says_when and self._is_group:
            operation = None  # The average of several companies is not each one's over time.
        request.order = "lowest" if intents.wants_lowest(self._text) else "highest"
        request.superlative = bool(intents.SUPERLATIVE.search(rest))
        request.peers = bool(intents.PEERS.search(rest))
        request.names_peers = request.peers and bool(_WHO.search(rest))
        named, themed, operation = self._read_metrics(measures, theme, operation)
        if len(request.timeframes) == 1 and named and intents.PACE.search(rest):
            named, operation = self._read_pace(named), "yearly"
        request.metrics = named + themed
        totals = [clause for clause in self._clauses if _asks_for_totals(clause.value, request)]
        request.operation = operation = operation or ("sum" if totals else None)
        if operation != "sum":  # A question has one operation, whatever its clauses ask.
            request.not_understood += map(self._as_typed, totals)
        for timeframe in request.timeframes:
            request.lookups += plan_lookups(named, timeframe, operation, required=True)
            request.lookups += plan_lookups(themed, timeframe, operation, required=False)
        self._mark_operations_used()

    def _read_measures(self) -> Measures:
        """The metrics, once the asker's own definitions are found to be the catalogue's."""
        definitions = [c for c in self._clauses if _DEFINES.search(c.value) and "?" not in c.value]
        for definition in definitions:
            self._hide(definition)
        for aside in re.finditer(r"\([^()\0]*\)", self._text):
            if _only_repeats(aside[0], blanked(self._text, aside)):
                self._hide(aside)
        measures = read_measures(without_periods(self._text))
        self._mark_used(*measures.spans)
        for definition in definitions:
            if not fits_definition(definition.value, measures.named):
                raise NoData(self._as_typed(definition))
        return measures

    def _read_day_of_price(self, measures: Measures) -> bool:
        """A price on a named day is that day's, and not that of a fiscal period's end nearby."""
        request, days = self._request, find_dates(self._text)
        day = days[0].value if len(days) == 1 else None
        if measures.named != ["price"] or request.tools or not day or day[0] != day[1]:
            return False
        if re.search(r"(?i)\b(since|from)\b", measures.rest):
            return False
        request.timeframes, request.tools, request.window = [Timeframe()], ["price_history"], day
        return self._mark_used(*days)

    def _read_timeframes(self, measures: Measures, operation: str | None, is_earlier: bool) -> None:
        request, before = self._request, self._before
        # "Against the same quarter last year" says what to compare, and names no second period.
        against = [
            m for name in ("yearly", "sequential") for m in OPERATIONS[name].finditer(self._text)
        ]
        text = blanked(self._text, *against, *find_metrics(self._text))
        is_quarterly = operation == "sequential" or any("quarter" in found[0] for found in against)
        if "price_history" in request.tools:
            request.window = read_window(self._text, self._market.as_of or date.today())
            self._mark_used(*find_durations(self._text), any_of(r"since|ytd|to[ -]date|lately"))
        try:
            is_from = measures.growing and re.search(r"(?i)\bfrom (fy|fiscal )?\d", text)
            changes = operation in CHANGES or bool(is_from)
            request.timeframes = read_timeframes(
                text + " quarter" * is_quarterly, self._financials, changes=changes
            )
        except NoData:
            # Share prices and news go by the calendar, and need no fiscal period.
            wanted = {*request.tools, *(where for where, _ in request.reading)}
            if measures or not wanted or wanted - {"price_history", "news"}:
                raise
            request.timeframes = [Timeframe()]
        self._says_when = self._mark_used(*time_words(text, request.timeframes))
        if request.timeframes[0].count > 1 and any("cagr" in name for name in measures.named):
            raise NoData("a CAGR for several spans of years")
        inherited = [Timeframe.parse(label) for label in before.timeframes] if before else []
        fits = is_earlier or not is_quarterly or all(own.kind == "quarter" for own in inherited)
        if inherited and fits and (is_earlier or not self._says_when):
            request.timeframes = inherited
        elif request.timeframes == [Timeframe()] and _NOW.search(measures.rest):
            request.timeframes = self._latest(measures, operation)
        if is_earlier and self._mark_used(intents.PERIOD_BEFORE):
            years = "year" in self._text.lower()
            request.timeframes = [_earlier(t, self._financials, years) for t in request.timeframes]

    def _latest(self, measures: Measures, operation: str | None) -> list[Timeframe]:
        """What "now" means: the latest quarter if it is newer than the year, or both for a flow."""
        year, quarter = Timeframe(), Timeframe("quarter")
        metrics = measures.named + measures.themed
        if self._parts or operation in ("cagr", "mean") or any(map(needs_price, metrics)):
            return [year]
        if not (self._financials and all(map(_has_newer_quarter, self._financials))):
            return [year]
        is_held = all(is_balance(m) or m in ("net_cash", "net_debt") for m in metrics)
        return [quarter] if is_held or operation or self._is_group else [year, quarter]

    def _read_metrics(
        self, measures: Measures, theme: Mention[list[str]] | None, operation: str | None
    ) -> tuple[list[str], list[str], str | None]:
        """The metrics that are named, those that stand for a theme, and how to sum them up."""
        request, before = self._request, self._before
        named = self._read_parts(measures)
        themed = [metric for metric in measures.themed if metric not in named]
        if request.segments and not request.parts:
            request.segment_metrics = named + themed
            return [], [], operation
        request.themes = measures.themes
        if "cash" in named and not re.search(r"(?i)equivalents", self._text):
            themed = [*themed, "cash_and_investments"]  # Much of what people call cash is invested.
        if measures or request.tools or (request.reading and not request.peers):
            return named, themed, operation
        self._is_general = True
        is_overview = request.peers or intents.OVERVIEW.search(_ELLIPSIS.sub("", self._text))
        if request.parts and not (before and before.parts):
            return ["revenue"], ["revenue_growth"] * bool(is_overview), operation
        if before and not (is_overview or theme):
            request.segments, request.parts = before.segments, request.parts or before.parts
            request.segment_metrics, request.peers = before.segment_metrics, before.peers
            request.not_understood += before.unanswered
            return before.metrics, [], operation or (None if self._says_when else before.operation)
        if theme and self._mark_used(theme):
            is_value = request.portfolio and theme.value == ["market_cap"]
            return [], [] if is_value else theme.value, operation
        is_bare = not re.search(r"(?i)\b(?!and\b)[a-z]{2}", self._unread)
        is_broad = self._mark_used(intents.OVERVIEW) or (
            self._is_group and intents.COMPARING.search(self._text)
        )
        if not request.portfolio and (is_bare or is_broad or request.peers):
            return [], catalogue.OVERVIEW, None
        return [], [], None

    def _read_pace(self, named: list[str]) -> list[str]:
        """Whether growth is slowing takes its rate in several periods."""
        [timeframe] = self._request.timeframes
        self._mark_used(intents.PACE)
        self._request.timeframes = [replace(timeframe, count=max(timeframe.count, TREND["year"]))]
        return [read_metric(f"growth({m})") if is_amount(m) else m for m in named]

    def _mark_operations_used(self) -> None:
        """Use the words of comparing and summing up, each only if the look-ups really do it."""
        request = self._request
        fetched = [metric for lookup in request.lookups for metric in lookup.metrics]
        periods = {own.timeframe for own in request.lookups} | {*request.timeframes}
        is_series = len(periods) > 1 or any(timeframe.count > 1 for timeframe in periods)
        has_peers = request.peers and request.lookups and not request.parts
        if has_peers and (len(request.companies) == 1 or re.search(_NAMED_PEERS, self._text)):
            self._mark_used(intents.PEERS)
        if request.segments or request.parts:
            self._mark_used(intents.BREAKDOWN, _WHOLE, *SEGMENTS.values())
            if set(request.metrics + request.segment_metrics) <= {"revenue"} and request.segments:
                self._mark_used(_SHARE)
        # The period of the biggest change is not that of the biggest value.
        is_peak_change = request.superlative and request.operation
        if self._is_group or request.segments or (is_series and not is_peak_change):
            self._mark_used(intents.COMPARING, intents.COMPARATIVE, any_of("compan(y|ies)"))
        elif len(request.metrics) > 1:
            self._mark_used(intents.COMPARING, any_of("more|less|(high|low|bigg|larg|small)er"))
        if (is_series and request.superlative) or "earnings" in request.tools:
            self._mark_used(any_of("when"))
        if is_series or request.segments or re.search("growth|cagr", " ".join(fetched)):
            self._mark_used(OPERATIONS["change"], OPERATIONS["yearly"], any_of("up|down"))
        if request.operation == "sequential" and is_series:
            self._mark_used(OPERATIONS["sequential"])
        if any("cagr" in metric for metric in fetched):
            self._mark_used(OPERATIONS["cagr"], OPERATIONS["mean"], any_of("per year"))
        for name, functions in (("mean", ("mean(", "avg(")), ("sum", "sum(")):
            if any(metric.startswith(functions) for metric in fetched):
                self._mark_used(OPERATIONS[name])
        if not all(map(is_amount, fetched + request.segment_metrics)):
            self._mark_used(intents.RATE)
        self._mark_used(
            *(v for m in request.metrics + request.segment_metrics for v in _verbs_for(m))
        )
        if request.themes or self._is_general or not request.metrics:
            self._mark_used(any_of(r"(?<=\0 )(stock|shares)|health\w*|strong|profile"))

    def _inherit_companies(self, ids: list[str]) -> None:
        request, earlier = self._request, []
        for id in ids:
            try:
                earlier.append(self._market.companies.resolve(id))
            except Unavailable as error:
                request.unresolved.append(error)
        request.companies = list({c.id: c for c in earlier + request.companies}.values())

    def _read_parts(self, measures: Measures) -> list[str]:
        """Fill in the breakdowns and parts asked for. Returns the metrics that are named."""
        request = self._request
        named = list(measures.named)
        request.segments = intents.read_breakdowns(self._text)
        request.parts = [mention.value for mention in self._parts]
        for metric, phrase in measures.narrowed:
            name = narrowing_part(phrase, metric, self._known_parts)
            if intents.QUALIFIERS.search(phrase) or not (name or intents.read_breakdowns(phrase)):
                request.not_understood.append(phrase)
                continue
            named += [metric] * (metric not in named)
            if name and (self._parts or not request.segments):
                request.parts.append(name)
        request.parts = list(dict.fromkeys(request.parts))
        if request.parts:
            if request.segments and (across := _ACROSS_PARTS.search(self._text)):
                raise NoData(f"{request.parts[0]} {across[0]}")
            # A part's share of revenue comes with the breakdown that it is in.
            own = dict.fromkeys(part.by for part in self._known_parts if part.name in request.parts)
            is_share = _SHARE.search(self._text)
            request.segments = (list(own) or ["product", "geography"]) if is_share else []
            request.with_whole = self._asks_about_the_whole(measures)
        elif "segment" in request.segments and all(p.by != "segment" for p in self._known_parts):
            # Of a company with one reportable segment, "by segment" means its product lines.
            kinds: list[By] = ["product" if by == "segment" else by for by in request.segments]
            request.segments = list(dict.fromkeys(kinds))
        return named

    @property
    def _is_group(self) -> bool:
        request = self._request
        is_many = len(request.companies) + len(request.unresolved) > 1
        return is_many or request.portfolio or bool(intents.PEERS.search(self._text))

    @cached_property
    def _financials(self) -> list[Financials]:
        return [self._market.financials(company) for company in self._request.companies]

    @cached_property
    def _known_parts(self) -> list[Part]:
        return known_parts(self._request.companies, self._request.timeframes, self._market)

    def _asks_about_the_whole(self, measures: Measures) -> bool:
        """Whether it names the company's figure too: "net income and iPhone revenue"."""
        starts = [mention.start for mention in find_metrics(self._text)]
        first = self._parts[0].start if self._parts else None
        on_both_sides = first is not None and starts and starts[0] < first < starts[-1]
        is_mixed = measures.narrowed and measures.named and not self._parts
        return bool(on_both_sides or is_mixed or _WHOLE.search(self._text))

    def _as_typed(self, clause: Mention[str]) -> str:
        return self._question[clause.start : clause.end]


def _clauses(text: str) -> Iterator[Mention[str]]:
    """Each sentence, or each of the questions in it."""
    for sentence in find_sentences(text, typed=True):
        joins = _NEXT_QUESTION.finditer(text, sentence.start, sentence.end)
        edges = [sentence.start, *(edge for join in joins for edge in join.span()), sentence.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            yield Mention(start, end, text[start:end])


def _only_repeats(aside: str, rest: str) -> bool:
    """Whether an aside adds nothing, as "(in USD millions)" and "(D&A)" after its name do."""
    named = {used for mention in find_metrics(rest) for used in ingredients(mention.value)}
    repeated = (mention for mention in find_metrics(aside) if mention.value in named)
    return not unused_words(blanked(aside, *repeated, *intents.MANNERS.finditer(aside)))


def _verbs_for(metric: str) -> list[re.Pattern[str]]:
    is_count = metric in METRICS and METRICS[metric].unit in ("shares", "days")
    verbs = [verbs for verbs, fitting in _VERBS.items() if re.search(fitting, metric)]
    return verbs + [_EARNING] * (not is_balance(metric)) + [any_of("how many")] * is_count


def _has_newer_quarter(financials: Financials) -> bool:
    with suppress(Unavailable):
        latest_end = financials.statements.latest_end
        year, quarter = latest_end("year"), latest_end("quarter")
        return bool(year and quarter and year < quarter)
    return False


def _asks_for_totals(text: str, request: Request) -> bool:
    """Whether it is like "How much did it spend on buybacks over five years?"."""
    first, *others = request.timeframes
    is_span = first.count > 1 and not others and any(map(is_flow, request.metrics))
    is_other = _EACH.search(text) or intents.read_operation(text)
    return bool(is_span and intents.TOTAL.search(text) and not is_other)


def _read_screen(text: str, before: Context | None) -> Request | None:
    if not (conditions := read_conditions(text)):
        return None
    rest = blanked(text, *conditions, *PORTFOLIO.finditer(text))
    # Without these words it would be another screen, perhaps the opposite one.
    if beyond := BEYOND_SCREENS.search(rest):
        return Request(not_understood=[f"{beyond[0]}, in a screen"])
    request = Request(conditions=[condition.value for condition in conditions])
    request.portfolio = bool(PORTFOLIO.search(text))
    request.among = before.companies if before and REFERS_BACK.search(rest) else []
    request.sectors, rest = read_sectors(rest)
    kind = _INDUSTRY.search(rest)
    if kind and not (is_plain(kind[0]) or STOCKS.fullmatch(kind[0]) or request.sectors):
        request.industry = kind[0].lower().removesuffix("ers")  # "Retail" starts their names.
        rest = blanked(rest, kind)
    rest = blanked(rest, *intents.MANNERS.finditer(rest), *_SCREENING.finditer(rest))
    if left := unused_words(STOCKS.sub("", rest)):
        request.not_understood.append(" ".join(word.value for word in left))
    return request


def _refers_back(text: str, first: Mention[Named]) -> bool:
    """Whether a pronoun means earlier companies: "compare it with Ford", not "Ford and its"."""
    word = REFERS_BACK.search(text)
    is_same = re.search(r"(?i)\b(that|those|it) for \0", text)  # "Do that for Ford."
    return bool(word and not is_same and (word.start() < first.start or word[0] in ("also", "too")))


def _earlier(timeframe: Timeframe, financials: list[Financials], by_a_year: bool) -> Timeframe:
    if not (timeframe.last or financials):
        return timeframe
    last = timeframe.last or financials[0].statements.latest(timeframe.kind)
    if not by_a_year and last.kind != "quarter":
        raise NoData("the quarter before, of a year")
    return replace(timeframe, last=last.years_back(1) if by_a_year else last.back(1))
