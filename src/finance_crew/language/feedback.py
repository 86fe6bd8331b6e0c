"""Feedback such as "add Costco" or "use FY2023 instead", as a change to a request."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.periods import Timeframe
from finance_crew.language import topics
from finance_crew.language.companies import find_companies, is_a_subject
from finance_crew.language.conditions import read_conditions
from finance_crew.language.lookups import lookups
from finance_crew.language.measures import read_measures
from finance_crew.language.request import Request
from finance_crew.language.timeframes import read_timeframes, without_periods
from finance_crew.language.words import READ, blanked, is_plain
from finance_crew.market.companies import MAX_CANDIDATES, AmbiguousCompany
from finance_crew.market.comparison import MAX_PEERS
from finance_crew.market.directory import Company
from finance_crew.market.market import Market

T = TypeVar("T")
#: With no verb, a company or a metric is added, and a period is set.
Verb = Literal["add", "drop", "set", "none"]

_VERBS = topics.words(
    r"(?P<drop>instead of|rather than|in place of|remove|drop|delete|exclude|omit|skip|forget"
    r"|(do not|don['\u2019]?t|no) (need|want|include|show|add|use)|ignore|leave out|take out"
    r"|without|except|not|no(?!\s*[,.!]))",
    r"(?P<swap>replace|swap)",
    r"(?P<set>only|just|use|focus on|switch to|change (it )?to|make it|i meant?)",
    r"add|also|include|plus",
)
_AFTER = re.compile(r"(?i)\b(?:(?P<set>instead|only)|(?P<add>too|as well))\W*$")
_SWAPPED_FOR = re.compile(r"(?i)\b(?:with|for|by)\b")


@dataclass(frozen=True)
class _Clause:
    verb: Verb
    companies: list[Company]
    unresolved: list[Unavailable]
    named: list[str]
    themed: list[str]
    timeframes: list[Timeframe]
    peers: bool


def amended(request: Request, feedback: str, market: Market) -> Request | None:
    """None unless all of it is understood: half of "not X but Y" could be its opposite."""
    if request.conditions:
        return _with_conditions(request, feedback)
    if (unclear := request.ambiguous) and (number := re.fullmatch(r"\W*(\d)\W*", feedback)):
        chosen = unclear.candidates[:MAX_CANDIDATES][int(number[1]) - 1 : int(number[1])]
        return _settled(request, chosen) if chosen else None
    try:
        clauses = [_read(verb, text, request, market) for verb, text in _clauses(feedback)]
        changed = request
        for clause in filter(None, clauses):
            changed = _with_figures(_with_companies(changed, clause, market), clause)
    except Unavailable:
        return None
    is_answerable = changed.wants_figures or changed.reading or changed.unresolved
    return changed if is_answerable and changed != request else None


def _clauses(feedback: str) -> Iterator[tuple[Verb, str]]:
    """Each verb with the words up to the next."""
    trailing = _AFTER.search(feedback)
    text = feedback[: trailing.start()] if trailing else feedback
    verbs = list(_VERBS.finditer(text))
    starts = [verb.start() for verb in verbs] + [len(text)]
    # In "Costco instead of Target", the one takes the other's place and the rest stay.
    yield ("set" if trailing["set"] else "add") if trailing else "none", text[: starts[0]]
    for verb, end in zip(verbs, starts[1:], strict=True):
        words, following = text[verb.end() : end], _VERBS.match(text, end)
        if verb["swap"]:
            old, *new = _SWAPPED_FOR.split(words, maxsplit=1)
            yield "none", " ".join(new)
            yield "drop", old
        elif verb["set"] and following and following["drop"]:
            yield "none", words
        else:
            yield "drop" if verb["drop"] else "set" if verb["set"] else "add", words


def _read(verb: Verb, words: str, request: Request, market: Market) -> _Clause | None:
    """Raises `NoData` if a word is left that could change the meaning."""
    mentions = find_companies(words, market.companies)
    found = [mention for mention in mentions if isinstance(mention.value, Company)]
    # An unknown word is taken for a company only after "add". "Shorter, please" names none.
    doubtful = [m for m in mentions if verb == "add" or isinstance(m.value, AmbiguousCompany)]
    subjects = [
        m for m in mentions if m in found or (m in doubtful and is_a_subject(words, m, found))
    ]
    companies = [m.value for m in subjects if isinstance(m.value, Company)]
    text = blanked(words, *subjects, fill=READ)
    measures = read_measures(without_periods(text))
    books = [market.books(company) for company in request.companies or companies]
    timeframes = read_timeframes(text, books, changes=request.operation in ("change", "cagr"))
    is_dated = timeframes != [Timeframe()] or "latest" in text.lower()
    rest = re.findall(r"[A-Za-z]+", measures.rest)
    if measures.narrowed or not all(
        is_plain(w) or _is_theme(w) or w.lower() == "instead" for w in rest
    ):
        raise NoData(words)
    clause = _Clause(
        verb,
        companies,
        [m.value for m in subjects if isinstance(m.value, Unavailable)],
        measures.named,
        measures.themed,
        timeframes if is_dated else [],
        bool(topics.PEERS.search(measures.rest)),
    )
    return clause if subjects or measures or is_dated or clause.peers else None


def _is_theme(word: str) -> bool:
    return bool(read_measures(word) or topics.PEERS.search(word))


def _with_companies(request: Request, clause: _Clause, market: Market) -> Request:
    if clause.peers:
        request = replace(request, peers=clause.verb != "drop")
    if not (clause.companies or clause.unresolved):
        return request
    if request.ambiguous and clause.companies and clause.verb in ("none", "set"):
        return _settled(request, clause.companies)
    companies = request.companies
    if request.peers and len(companies) == 1 and clause.verb != "set":
        # Peers are looked up for one company alone, so they now stand by name.
        companies = [*companies, *market.peers(companies[0])[0][:MAX_PEERS]]
        request = replace(request, peers=False)
    unresolved = [] if clause.verb == "set" else request.unresolved
    if clause.verb == "drop":
        gone = set(map(str, clause.unresolved))
        unresolved = [error for error in unresolved if str(error) not in gone]
    else:
        unresolved = [*unresolved, *clause.unresolved]
    companies = _applied(clause.verb, companies, clause.companies)
    return replace(request, companies=companies, unresolved=unresolved)


def _settled(request: Request, meant: Sequence[Company]) -> Request:
    unresolved = [error for error in request.unresolved if error is not request.ambiguous]
    companies = _applied("add", request.companies, meant)
    return replace(request, companies=companies, unresolved=unresolved)


def _with_figures(request: Request, clause: _Clause) -> Request:
    if not (clause.named or clause.themed or clause.timeframes):
        return request
    metrics, timeframes = request.metrics, request.timeframes
    if wanted := [*clause.named, *clause.themed]:
        metrics = _applied(clause.verb, metrics, wanted)
    if clause.timeframes:
        verb = "set" if clause.verb == "none" else clause.verb
        timeframes = _applied(verb, timeframes, clause.timeframes)
    if not timeframes:
        raise NoData("no period is left")
    required = {*clause.named, *(m for own in request.lookups if own.required for m in own.metrics)}
    named = [metric for metric in metrics if metric in required]
    themed = [metric for metric in metrics if metric not in required]
    return replace(
        request,
        metrics=metrics,
        timeframes=timeframes,
        lookups=[
            lookup
            for timeframe in timeframes
            for own, is_required in ((named, True), (themed, False))
            for lookup in lookups(own, timeframe, request.operation, is_required)
        ],
        segments=[] if wanted and clause.verb == "set" else request.segments,
        is_narrowed=request.is_narrowed or clause.verb in ("set", "drop"),
    )


def _with_conditions(request: Request, feedback: str) -> Request | None:
    """A screen takes more conditions. One on a metric that it has replaces the old one."""
    conditions = read_conditions(feedback)
    rest = blanked(feedback, *conditions)
    verbs = list(_VERBS.finditer(rest))
    left = re.findall(r"\w+", blanked(rest, *verbs, *_AFTER.finditer(rest)))
    if not conditions or any(v["drop"] for v in verbs) or not all(map(is_plain, left)):
        return None
    new = [condition.value for condition in conditions]
    kept = [old for old in request.conditions if _bound(old) not in map(_bound, new)]
    return replace(request, conditions=[*kept, *new])


def _bound(condition: str) -> str:
    """Its metric and its direction, so that a floor does not replace a ceiling."""
    return re.split(r"(?<=[<>=])", condition)[0]


def _applied(verb: Verb, present: Sequence[T], named: Sequence[T]) -> list[T]:
    if verb == "drop":
        return [item for item in present if item not in named]
    return list(dict.fromkeys(named if verb == "set" else [*present, *named]))
