"""Feedback such as "add Costco" or "use FY2023 instead", as a change to a request."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.periods import Timeframe
from finance_crew.language.conditions import read_conditions
from finance_crew.language.instructions import (
    STARTS_WITH_DROP,
    Instruction,
    Things,
    Verb,
    is_filler,
    read_instructions,
)
from finance_crew.language.lookups import lookups
from finance_crew.language.request import Context, Request, read_request
from finance_crew.language.topics import words
from finance_crew.language.words import blanked
from finance_crew.market.comparison import MAX_PEERS
from finance_crew.market.market import Market
from finance_crew.market.sectors import find_sector

T = TypeVar("T")
_EDITS = words(r"instead|rather than|replace|swap|without|except|not")
_SCREEN_VERBS = words(r"(?P<only>only|just)|(?P<instead>instead|make it)|add|also|too|use|with")


def amended(request: Request, feedback: str, market: Market) -> Request | None:
    """None unless all of it is understood and has an effect. Half could be its opposite."""
    if request.conditions:
        return _screened(request, feedback)
    changed = request
    try:
        for instruction in read_instructions(feedback, request, market):
            changed = _applied(changed, instruction, market)
    except Unavailable:
        return None
    is_answerable = changed.wants_figures or changed.reading or changed.unresolved
    return changed if is_answerable and changed != request else None


def read_follow_up(question: str, market: Market, before: Context | None) -> Request:
    """In a thread, "without Target" edits the last question and does not ask about Target."""
    if before and (STARTS_WITH_DROP.match(question) or _EDITS.search(question)):
        if request := amended(read_request("And?", market, before), question, market):
            return request
        if STARTS_WITH_DROP.match(question):
            return Request(not_understood=[question])
    return read_request(question, market, before)


def _applied(request: Request, instruction: Instruction, market: Market) -> Request:
    """Raises `NoData` if it names something to take out that is not there."""
    verb, new, old = instruction.verb, instruction.new, instruction.old
    request = _with_companies(request, instruction, market)
    metrics = _edited(verb, request.metrics, new.metrics, old.metrics)
    segments = _edited(
        "set" if verb == "name" else verb, request.segments, new.segments, old.segments
    )
    timeframes = _timeframes(request.timeframes, verb, new, old)
    if (metrics, segments, timeframes) == (request.metrics, request.segments, request.timeframes):
        return request
    if request.tools and timeframes != request.timeframes:
        raise NoData("its look-ups take no period")
    required = {*new.named, *(m for own in request.lookups if own.required for m in own.metrics)}
    return replace(
        request,
        metrics=metrics,
        timeframes=timeframes,
        lookups=[
            lookup
            for timeframe in timeframes
            for needed in (True, False)
            for own in [[metric for metric in metrics if (metric in required) == needed]]
            for lookup in lookups(own, timeframe, request.operation, needed)
        ],
        segments=[] if verb == "set" and new.metrics and not new.segments else segments,
        is_narrowed=request.is_narrowed or verb in ("set", "swap"),
    )


def _with_companies(request: Request, instruction: Instruction, market: Market) -> Request:
    verb, new, old = instruction.verb, instruction.new, instruction.old
    companies, unresolved = request.companies, request.unresolved
    if new.peers and new.companies:  # "Use Costco and Target as the peers."
        if verb != "add":
            return replace(request, companies=[*companies[:1], *new.companies], peers=False)
    elif new.peers or old.peers:
        request = replace(request, peers=new.peers)
    if not (new.companies or new.unresolved or old.companies or old.unresolved):
        return request
    if request.ambiguous and new.companies and verb in ("name", "set"):
        verb, unresolved = "add", [error for error in unresolved if error is not request.ambiguous]
    elif request.peers and len(companies) == 1 and verb != "set" and companies != old.companies:
        # Peers are looked up for one company alone, so they now stand by name.
        companies = [*companies, *market.peers(companies[0])[0][:MAX_PEERS]]
        request = replace(request, peers=False)
    gone = set(map(str, old.unresolved))
    if not gone <= set(map(str, unresolved)):
        raise NoData("it is not in the question")
    unresolved = [error for error in unresolved if verb != "set" and str(error) not in gone]
    companies = _edited(verb, companies, new.companies, old.companies)
    return replace(request, companies=companies, unresolved=[*unresolved, *new.unresolved])


def _timeframes(present: list[Timeframe], verb: Verb, new: Things, old: Things) -> list[Timeframe]:
    if len(present) == len(new.timeframes) == len(old.timeframes) == 1:
        [span], [wanted], [unwanted] = present, new.timeframes, old.timeframes
        if span == Timeframe():  # The latest year, by its name.
            return [wanted]
        if span.last and span.count > 1 and wanted.last and wanted.kind == span.kind:
            ends = [span.last.back(span.count - 1), span.last]
            first, last = sorted(
                _edited("swap", ends, [wanted.last], [unwanted.last or wanted.last])
            )
            return [Timeframe.between(first, last)]
    edited = _edited("set" if verb == "name" else verb, present, new.timeframes, old.timeframes)
    if not edited:
        raise NoData("no period is left")
    return edited


def _edited(verb: Verb, present: list[T], new: Sequence[T], old: Sequence[T]) -> list[T]:
    if any(item not in present for item in old):
        raise NoData("it is not in the question")
    kept = [] if verb == "set" and new else [item for item in present if item not in old]
    return list(dict.fromkeys([*kept, *new]))


def _screened(request: Request, feedback: str) -> Request | None:
    """A screen takes other sectors and more conditions. A new floor replaces the old floor."""
    conditions = read_conditions(feedback)
    rest, sectors = blanked(feedback, *conditions), []
    while sector := find_sector(rest):
        sectors.append(sector[0].lower())
        rest = blanked(rest, sector)
    verbs = list(_SCREEN_VERBS.finditer(rest))
    if not (conditions or sectors) or not is_filler(blanked(rest, *verbs)):
        return None
    new, kept = [condition.value for condition in conditions], request.conditions
    if new and any(verb["only"] for verb in verbs):
        kept = []
    elif new and any(verb["instead"] for verb in verbs):
        kept = [old for old in kept if old.split()[0] not in (own.split()[0] for own in new)]
        if kept == request.conditions:
            return None  # Instead of which?
    kept = [old for old in kept if _bound(old) not in map(_bound, new)]
    if re.search(r"(?i)\b(add|also|too)\b", rest) and sectors:
        sectors = request.sectors and [*request.sectors, *sectors]
    changed = replace(request, conditions=[*kept, *new], sectors=sectors or request.sectors)
    return changed if changed != request else None


def _bound(condition: str) -> str:
    """Its metric and its direction."""
    return re.split(r"(?<=[<>=])", condition)[0]
