"""Finding products, regions, segments and channels in a question, by the names in the filing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from finance_crew.errors import Unavailable, UsageError
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.filed_segments import Part
from finance_crew.market.market import Market
from finance_crew.market.segment_names import name_words
from finance_crew.text.company_names import Named
from finance_crew.text.intents import QUALIFIERS, QUOTING, READING, SEGMENTS
from finance_crew.text.metrics import THEMES, find_metrics
from finance_crew.text.timeframes import read_timeframes
from finance_crew.text.times import without_periods
from finance_crew.text.words import READ, Mention, any_of, blanked, is_plain

#: The most words in a part's name.
MAX_WORDS = 10
_WORD = re.compile(r"(?:[A-Za-z]\.){2,}|[^\W_]+")
_THEME = any_of(*THEMES)
#: Words that join a metric to a part: "sales in the Americas".
_JOINING = re.compile(r"(?i)^\s*(net\s+)?((from|in|for|of|on)\s+(its\s+|the\s+)?)?|(\s+net)?\s*$")
#: Words that make a metric some other figure, and never a part's.
_NOT_A_PART = any_of(r"per|before|after|in (euro|yen|pound)s?|\.\.\.")


def known_parts(
    companies: Sequence[Company], timeframes: Sequence[Timeframe], market: Market
) -> list[Part]:
    """The parts that these companies' filings name. A filing that is not at hand names none."""
    parts: list[Part] = []
    for company in companies:
        with suppress(Unavailable):
            parts += market.parts(company, timeframes[-1] if timeframes else Timeframe())
    return parts


def find_parts(
    question: str, text: str, named: list[Mention[Named]], market: Market, earlier: Sequence[str]
) -> list[Mention[str]]:
    """The parts of the companies that a question names, or else of the `earlier` ones.

    `text` is the question with its companies read.
    """
    asking = (*QUOTING.values(), *READING.values())
    if any(words.search(text) for words in asking) and not find_metrics(text):
        return []  # "What are the risks to iPhone?" is answered in words alone.
    # Right after a company's name, "Mac" is no ticker, and "Fiber's" is no other company.
    trailing = [
        mention
        for first, mention in pairwise(named)
        if isinstance(first.value, Company) and question[first.end : mention.start].isspace()
    ]
    owners = [m.value.id for m in named if isinstance(m.value, Company) and m not in trailing]
    for mention in trailing:
        text = text[: mention.start] + question[mention.start : mention.end] + text[mention.end :]
    breakdowns = (match for pattern in SEGMENTS.values() for match in pattern.finditer(text))
    text = blanked(text, *breakdowns, fill=READ)
    parts = _parts_of(owners or earlier, question, text, market)
    for mention in trailing:
        owner = re.fullmatch(r"(.+)['\u2019]s", question[mention.start : mention.end])
        if owner and not (isinstance(mention.value, Company) or is_only_a_part(mention, parts)):
            parts.append(Mention(mention.start, mention.end, owner[1]))
    return parts


def is_only_a_part(mention: Mention[Named], parts: list[Mention[str]]) -> bool:
    """Whether what looked like a company is a part. "Google Cloud" does name its company too."""
    overlapping = [part for part in parts if part.start < mention.end and mention.start < part.end]
    if isinstance(mention.value, Company):
        return any(mention.start <= part.start and part.end <= mention.end for part in overlapping)
    return bool(overlapping)


def _parts_of(ids: Sequence[str], question: str, text: str, market: Market) -> list[Mention[str]]:
    """The parts of these companies that a question names.

    No filing is opened for a question whose words are all accounted for.
    """
    undated = without_periods(text)
    rest = blanked(undated, *find_metrics(undated), *_THEME.finditer(undated))
    unread = {word.start() for word in _WORD.finditer(rest) if not _is_everyday(word[0])}
    if not (unread and ids):
        return []
    try:
        companies = [market.companies.resolve(id) for id in ids]
        timeframes = read_timeframes(text, [market.financials(c) for c in companies], changes=False)
    except (Unavailable, UsageError):
        return []
    names: dict[tuple[str, ...], str] = {}
    for part in known_parts(companies, timeframes, market):
        for spelling in (*part.spellings, re.sub(r"\(.*\)", "", part.name)):
            names.setdefault(tuple(name_words(spelling)), part.name)
    words = list(_WORD.finditer(question))
    found: list[Mention[str]] = []
    for number, first in enumerate(words):
        if (found and first.start() < found[-1].end) or not name_words(first[0]):
            continue
        for last in reversed(words[number : number + MAX_WORDS]):
            start, end = first.start(), last.end()
            name = name_words(last[0]) and names.get(tuple(name_words(question[start:end])))
            if name and any(start <= place < end for place in unread):
                found.append(Mention(start, end, name))
                break
    found += _shortened_names(question, blanked(rest, *found), set(names.values()))
    found.sort(key=lambda part: part.start)
    return [part for part in found if not re.match(r"(?i) dollar", question[part.end :])]


def narrowing_part(phrase: str, metric: str, parts: Sequence[Part]) -> str | None:
    """The part that a phrase such as "cloud revenue" means, if its extra words can be a name.

    Beside revenue they are taken for one even if no filing at hand has it: a provider may.
    """
    if _NOT_A_PART.search(phrase):
        return None
    name = _JOINING.sub("", blanked(phrase, *find_metrics(phrase), *_THEME.finditer(phrase)))
    words = set(name_words(name))
    found = {part.name for part in parts if words and words <= set(name_words(part.name))}
    if len(found) == 1:
        return found.pop()
    return name if found or metric in ("revenue", "revenue_growth") else None


def _shortened_names(question: str, rest: str, names: set[str]) -> Iterator[Mention[str]]:
    """Unread words that are all in one part's name, as in "Sam's Club" for "Sam's Club U.S."."""
    everyday = (w for w in re.finditer(r"[\w'\u2019]+", rest) if _is_everyday(w[0]))
    # "Excluding" is in the name "Americas excluding U.S.", and does not mean it.
    rest = blanked(rest, *everyday, *QUALIFIERS.finditer(rest))
    for run in re.finditer(r"\w[\w'\u2019]*(?: \w[\w'\u2019]*)*", rest):
        words = set(name_words(question[run.start() : run.end()]))
        fitting = [name for name in names if words and words <= set(name_words(name))]
        if len(fitting) > 1:  # "Grocery (Sam's Club U.S.)" is only a line of it.
            fitting = [name for name in fitting if words <= set(name_words(name.partition("(")[0]))]
        if len(fitting) == 1:
            yield Mention(*run.span(), fitting[0])


def _is_everyday(word: str) -> bool:
    return word.isdigit() or (word != "US" and is_plain(word)) or word == "s"
