"""Feedback such as "add Costco" or "use FY2023 instead", as a change to a request."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.figures import By
from finance_crew.finance.periods import Timeframe
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.company_index import Company
from finance_crew.market.market import MAX_PEERS, Market
from finance_crew.text import intents
from finance_crew.text.company_names import find_companies, is_a_subject
from finance_crew.text.conditions import read_conditions, read_sectors
from finance_crew.text.lookups import CHANGES, plan_lookups
from finance_crew.text.metrics import read_measures
from finance_crew.text.question import Context, Request, read_request
from finance_crew.text.timeframes import read_timeframes, time_words
from finance_crew.text.times import find_periods, without_periods
from finance_crew.text.valuation import find_assumptions
from finance_crew.text.words import READ, any_of, blanked

#: Merely to "name" a company or a metric adds it, and to name a period sets it. To drop something
#: is to "swap" it for nothing.
Verb = Literal["add", "set", "name", "swap"]

_DROPS = (
    r"remove|drop|delete|exclude|omit|skip|forget|ignore|without|get rid of|(leave|take) out"
    r"|(do not|don['\u2019]?t|no) (need|want|include|show|add|use)|no(?!\s*[,.!])"
)
STARTS_WITH_DROP = re.compile(rf"(?i)\W*((and|now|but|please)\W+)*({_DROPS}|except|not)\b")
_VERBS = any_of(
    r"(?P<instead>instead of|rather than|in place of|not)",
    rf"(?P<drop>{_DROPS})",
    r"(?P<add>also( (add|include|use|show))?|add|include|plus|compared? (with|to)|vs|versus)",
    r"(?P<set>(only|just)( (use|show))?|(use|show|keep) (only|just)|use|focus on|make it|i meant?"
    r"|(switch|change)( it)? to)",
    r"(?P<swap>replace|swap|change|switch)",
    r"show|give me",
)
_LAST_WORD = re.compile(r"(?i)\b(?:(?P<set>instead|only)|too|as well)(?:\W+please)?\W*$")
_LEFT_OUT = re.compile(r"(?i)\b(?:leave|take) (?!out\b)(.+?) out\b")
_FILLER = frozenset(
    "a about actually an and as can could comparison companies data d figures for how i in it its "
    "let like look at me no now numbers of ok please report s sector see stocks table thanks the "
    "their to want what would yes you".split()
)
_OF_RANGES = re.compile(r"(?i)\b(from|through|between)\b")
T = TypeVar("T")
_EDITS = any_of(r"instead|rather than|replace|swap|without|except|not")
_SCREEN_VERBS = any_of(r"(?P<only>only|just)|(?P<instead>instead|make it)|add|also|too|use|with")


@dataclass(frozen=True)
class Operands:
    """The companies, metrics and periods that one clause of feedback names."""

    companies: list[Company] = field(default_factory=list)
    unresolved: list[Unavailable] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    themed: list[str] = field(default_factory=list)
    timeframes: list[Timeframe] = field(default_factory=list)
    segments: list[By] = field(default_factory=list)
    peers: bool = False

    @property
    def metrics(self) -> list[str]:
        return [*self.named, *self.themed]

    @property
    def kinds(self) -> int:
        companies = self.companies or self.unresolved or self.peers
        return sum(map(bool, (companies, self.metrics or self.segments, self.timeframes)))


@dataclass(frozen=True)
class Instruction:
    """One edit to a request: a verb, what it brings in, and what it takes out."""

    verb: Verb
    new: Operands
    old: Operands = field(default_factory=Operands)


def amended(request: Request, feedback: str, market: Market) -> Request | None:
    """The request as feedback changes it, or None if nothing changes or a word is not understood.

    Acting on part of an instruction could do the opposite of what it says.
    """
    if request.conditions:
        return _amend_screen(request, feedback)
    if request.valuation is not None and any(find_assumptions(feedback)):
        again = read_request(feedback, market, request.context())
        return again if again.valuation and again.companies == request.companies else None
    changed = request
    try:
        for instruction in _read_instructions(feedback, request, market):
            changed = _apply_instruction(changed, instruction, market)
    except Unavailable:
        return None
    return changed if changed.is_answerable and changed != request else None


def read_follow_up(question: str, market: Market, before: Context | None) -> Request:
    """Read a question in a thread, where "without Target" edits the last one."""
    if before and (STARTS_WITH_DROP.match(question) or _EDITS.search(question)):
        if request := amended(read_request("And?", market, before), question, market):
            return request
        if STARTS_WITH_DROP.match(question):
            return Request(not_understood=[question])
    return read_request(question, market, before)


def _read_instructions(feedback: str, request: Request, market: Market) -> list[Instruction]:
    """The edits that feedback asks for. Raises `NoData` at any word that it cannot account for."""
    found: list[Instruction] = []
    for number, (verb, clause) in enumerate(_split_clauses(feedback)):
        old_words, *new_words = re.split(r"(?i)\b(?:with|for|by|to)\b", clause, maxsplit=1)
        operands = _read_operands(old_words if verb == "swap" else clause, verb, request, market)
        takes_out = verb in ("drop", "instead", "swap")
        if not (operands.kinds or number):
            continue
        # "Drop net margin for Target" is neither of its halves.
        if not operands.kinds or (takes_out and operands.kinds > 1):
            raise NoData(clause)
        if verb == "swap":
            new = _read_operands(" ".join(new_words), "add", request, market)
            if not new.kinds:
                raise NoData(clause)
            found.append(Instruction("swap", new, operands))
        elif verb == "instead" and found and found[-1].verb != "swap":
            found.append(Instruction("swap", found.pop().new, operands))
        elif takes_out:
            found.append(Instruction("swap", Operands(), operands))
        else:
            kind: Verb = "add" if verb == "add" else "set" if verb == "set" else "name"
            found.append(Instruction(kind, operands))
    return found


def _split_clauses(feedback: str) -> Iterator[tuple[str, str]]:
    """The words before any verb, then each verb with the words up to the next."""
    text = _LEFT_OUT.sub(r"drop \1", feedback)
    last = _LAST_WORD.search(text)
    text = text[: last.start()] if last else text
    verbs = list(_VERBS.finditer(text))
    starts = [verb.start() for verb in verbs] + [len(text)]
    clauses = [("add" if re.match(r"(?i)\W*and\b", text) else "name", text[: starts[0]])]
    for verb, end in zip(verbs, starts[1:], strict=True):
        kind = next((kind for kind, said in verb.groupdict().items() if said), "name")
        clauses.append((kind, text[verb.end() : end]))
    if last and clauses[-1][0] in ("name", "set", "add"):
        # In "drop Target and use Costco instead", the rest stay.
        is_alone = not any(kind == "drop" for kind, _ in clauses)
        clauses[-1] = ("set" if last["set"] and is_alone else "add", clauses[-1][1])
    yield from clauses


def _read_operands(words: str, verb: str, request: Request, market: Market) -> Operands:
    mentions = find_companies(words, market.companies)
    found = [mention for mention in mentions if isinstance(mention.value, Company)]
    # An unknown word is taken for a company only after a verb. "Shorter, please" names none.
    doubtful = [m for m in mentions if verb != "name" or isinstance(m.value, AmbiguousCompany)]
    subjects = [
        m for m in mentions if m in found or (m in doubtful and is_a_subject(words, m, found))
    ]
    companies = [m.value for m in subjects if isinstance(m.value, Company)]
    text = blanked(words, *subjects, fill=READ)
    financials = [market.financials(company) for company in request.companies or companies]
    timeframes = read_timeframes(text, financials, changes=request.operation in CHANGES)
    is_dated = timeframes != [Timeframe()] or "latest" in text.lower()
    measures = read_measures(without_periods(text))
    rest = blanked(measures.rest, *time_words(text, timeframes) * is_dated)
    rest = _OF_RANGES.sub("", rest) if len(find_periods(text)) > 1 else rest
    for topic in (intents.PEERS, *intents.SEGMENTS.values()):
        rest = re.sub(rf"(?i)(\bby )?(?:{topic.pattern})", "", rest)
    if measures.narrowed or not all(
        _is_filler(word) or read_measures(word) for word in rest.split()
    ):
        raise NoData(words)
    return Operands(
        companies,
        [m.value for m in subjects if isinstance(m.value, Unavailable)],
        measures.named,
        measures.themed,
        timeframes if is_dated else [],
        intents.read_breakdowns(text),
        bool(intents.PEERS.search(measures.rest)),
    )


def _apply_instruction(request: Request, instruction: Instruction, market: Market) -> Request:
    """Apply one instruction. Raises `NoData` if it takes out something that is not there."""
    verb, new, old = instruction.verb, instruction.new, instruction.old
    request = _edit_companies(request, instruction, market)
    metrics = _edit_list(verb, request.metrics, new.metrics, old.metrics)
    segments = _edit_list(
        "set" if verb == "name" else verb, request.segments, new.segments, old.segments
    )
    timeframes = _edit_timeframes(request.timeframes, verb, new, old)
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
            for lookup in plan_lookups(own, timeframe, request.operation, needed)
        ],
        segments=[] if verb == "set" and new.metrics and not new.segments else segments,
        is_narrowed=request.is_narrowed or verb in ("set", "swap"),
    )


def _edit_companies(request: Request, instruction: Instruction, market: Market) -> Request:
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
    companies = _edit_list(verb, companies, new.companies, old.companies)
    return replace(request, companies=companies, unresolved=[*unresolved, *new.unresolved])


def _edit_timeframes(
    present: list[Timeframe], verb: Verb, new: Operands, old: Operands
) -> list[Timeframe]:
    if len(present) == len(new.timeframes) == len(old.timeframes) == 1:
        [span], [wanted], [unwanted] = present, new.timeframes, old.timeframes
        if span == Timeframe():  # The latest year, by its name.
            return [wanted]
        if span.last and span.count > 1 and wanted.last and wanted.kind == span.kind:
            ends = [span.last.back(span.count - 1), span.last]
            first, last = sorted(
                _edit_list("swap", ends, [wanted.last], [unwanted.last or wanted.last])
            )
            return [Timeframe.between(first, last)]
    edited = _edit_list("set" if verb == "name" else verb, present, new.timeframes, old.timeframes)
    if not edited:
        raise NoData("no period is left")
    return edited


def _edit_list(verb: Verb, present: list[T], new: Sequence[T], old: Sequence[T]) -> list[T]:
    if any(item not in present for item in old):
        raise NoData("it is not in the question")
    kept = [] if verb == "set" and new else [item for item in present if item not in old]
    return list(dict.fromkeys([*kept, *new]))


def _amend_screen(request: Request, feedback: str) -> Request | None:
    """Give a screen other sectors or more conditions. A new floor replaces the old floor."""
    conditions = read_conditions(feedback)
    sectors, rest = read_sectors(blanked(feedback, *conditions))
    verbs = list(_SCREEN_VERBS.finditer(rest))
    if not (conditions or sectors) or not _is_filler(blanked(rest, *verbs)):
        return None
    new, kept = [condition.value for condition in conditions], request.conditions
    if new and any(verb["only"] for verb in verbs):
        kept = []
    elif new and any(verb["instead"] for verb in verbs):
        kept = [old for old in kept if old.split()[0] not in (own.split()[0] for own in new)]
        if kept == request.conditions:
            return None  # Instead of which?
    kept = [old for old in kept if _metric_and_sign(old) not in map(_metric_and_sign, new)]
    if re.search(r"(?i)\b(add|also|too)\b", rest) and sectors:
        sectors = request.sectors and [*request.sectors, *sectors]
    changed = replace(request, conditions=[*kept, *new], sectors=sectors or request.sectors)
    return changed if changed != request else None


def _metric_and_sign(condition: str) -> str:
    """A condition without its amount: `revenue >`."""
    return re.split(r"(?<=[<>=])", condition)[0]


def _is_filler(text: str) -> bool:
    """Whether words can be ignored. "All", "but" and "or" cannot: they change an instruction."""
    return all(word in _FILLER for word in re.findall(r"[^\W_]+", text.lower()))
