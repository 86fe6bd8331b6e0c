"""The small grammar of feedback: verbs, and the companies, metrics and periods that they take."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.figures import By
from finance_crew.finance.periods import Timeframe
from finance_crew.language import topics
from finance_crew.language.companies import find_companies, is_a_subject
from finance_crew.language.measures import read_measures
from finance_crew.language.periods import find_periods
from finance_crew.language.request import Request
from finance_crew.language.timeframes import read_timeframes, without_periods
from finance_crew.language.words import READ, blanked
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.directory import Company
from finance_crew.market.market import Market

#: Merely to "name" a company or a metric adds it, and to name a period sets it. To drop something
#: is to "swap" it for nothing.
Verb = Literal["add", "set", "name", "swap"]

_DROPS = (
    r"remove|drop|delete|exclude|omit|skip|forget|ignore|without|get rid of|(leave|take) out"
    r"|(do not|don['\u2019]?t|no) (need|want|include|show|add|use)|no(?!\s*[,.!])"
)
STARTS_WITH_DROP = re.compile(rf"(?i)\W*((and|now|but|please)\W+)*({_DROPS}|except|not)\b")
_VERBS = topics.words(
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
_OF_TIME = re.compile(
    r"(?i)\b(last|past|latest|over|since|fiscal|annual|quarterly|years?|quarters?|\d+|two|three|four"
    r"|five|six|eight|ten|twelve|months|trailing|ttm|ltm)\b"
)
_OF_RANGES = re.compile(r"(?i)\b(from|through|between)\b")


@dataclass(frozen=True)
class Things:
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
    verb: Verb
    new: Things
    old: Things = field(default_factory=Things)


def is_filler(text: str) -> bool:
    """Few words are. "All", "but" and "or" would each turn an instruction round."""
    return all(word in _FILLER for word in re.findall(r"[^\W_]+", text.lower()))


def read_instructions(feedback: str, request: Request, market: Market) -> list[Instruction]:
    """Raises `NoData` at any word that it cannot account for."""
    found: list[Instruction] = []
    for number, (verb, words) in enumerate(_clauses(feedback)):
        old_words, *new_words = re.split(r"(?i)\b(?:with|for|by|to)\b", words, maxsplit=1)
        things = _things(old_words if verb == "swap" else words, verb, request, market)
        takes_out = verb in ("drop", "instead", "swap")
        if not (things.kinds or number):
            continue
        # "Drop net margin for Target" is neither of its halves.
        if not things.kinds or (takes_out and things.kinds > 1):
            raise NoData(words)
        if verb == "swap":
            new = _things(" ".join(new_words), "add", request, market)
            if not new.kinds:
                raise NoData(words)
            found.append(Instruction("swap", new, things))
        elif verb == "instead" and found and found[-1].verb != "swap":
            found.append(Instruction("swap", found.pop().new, things))
        elif takes_out:
            found.append(Instruction("swap", Things(), things))
        else:
            found.append(
                Instruction("add" if verb == "add" else "set" if verb == "set" else "name", things)
            )
    return found


def _clauses(feedback: str) -> Iterator[tuple[str, str]]:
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


def _things(words: str, verb: str, request: Request, market: Market) -> Things:
    mentions = find_companies(words, market.companies)
    found = [mention for mention in mentions if isinstance(mention.value, Company)]
    # An unknown word is taken for a company only after a verb. "Shorter, please" names none.
    doubtful = [m for m in mentions if verb != "name" or isinstance(m.value, AmbiguousCompany)]
    subjects = [
        m for m in mentions if m in found or (m in doubtful and is_a_subject(words, m, found))
    ]
    companies = [m.value for m in subjects if isinstance(m.value, Company)]
    text = blanked(words, *subjects, fill=READ)
    books = [market.books(company) for company in request.companies or companies]
    timeframes = read_timeframes(text, books, changes=request.operation in ("change", "cagr"))
    is_dated = timeframes != [Timeframe()] or "latest" in text.lower()
    measures = read_measures(without_periods(text))
    rest = _OF_TIME.sub("", measures.rest) if is_dated else measures.rest
    rest = _OF_RANGES.sub("", rest) if len(find_periods(text)) > 1 else rest
    for topic in (topics.PEERS, *topics.SEGMENTS.values()):
        rest = re.sub(rf"(?i)(\bby )?(?:{topic.pattern})", "", rest)
    if measures.narrowed or not all(
        is_filler(word) or read_measures(word) for word in rest.split()
    ):
        raise NoData(words)
    return Things(
        companies,
        [m.value for m in subjects if isinstance(m.value, Unavailable)],
        measures.named,
        measures.themed,
        timeframes if is_dated else [],
        topics.breakdowns(text),
        bool(topics.PEERS.search(measures.rest)),
    )
