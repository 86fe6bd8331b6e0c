"""Which periods a question asks about."""

import re

from finance_crew.finance.periods import MAX_PERIODS, Kind, Period, Timeframe
from finance_crew.language.periods import find_periods
from finance_crew.language.words import Mention

#: How many years or quarters a trend shows when the question does not say.
TREND = {"year": 5, "quarter": 8}

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {word: n for n, word in enumerate(_NUMBERS, start=1)} | {"couple of": 2, "twenty": 20}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_LENGTH = re.compile(
    rf"\b{_COUNT}[\s-]*(?:(?:most )?recent |fiscal |full |financial )*(?P<unit>year|yr|y\b|quarter)s?"
    r"(?P<ago> ago| earlier)?|\bdecade\b",
    re.IGNORECASE,
)
_TRAILING = re.compile(r"(?i)\b(ttm|ltm|(trailing|last|past)[\s-](twelve|12)[\s-]months?)\b")
_QUARTERLY = re.compile(r"(?i)\b(quarter(ly|s)?|qoq)\b")
_TREND = re.compile(
    r"(?i)\b(trend\w*|over time|histor\w+|over the years|(few|recent|several) (years|quarters)"
    r"|(by|each|per|every) (year|quarter)|trajectory|evolv\w+|consistent\w*)\b"
)
_THROUGH = re.compile(r"(?i)\s*(-|\u2013|\u2014|to|through|thru|until)\s*")
#: Dates and parts of years that no fiscal period matches.
UNREADABLE = re.compile(
    r"(?i)\b(h[12]|(first|second) half|(six|nine|6|9)[\s-]months|year[\s-]to[\s-]date|ytd"
    r"|calendar( year)?|cy ?\d\d+|next (year|quarter)|q[1-4]|[1-4]q"
    r"|(first|second|third|fourth) quarter)\b"
)


def read_timeframes(text: str, *, changes: bool) -> tuple[list[Timeframe], list[Mention[Period]]]:
    """The timeframes, and the periods named. Where it `changes`, three years span four periods."""
    named = find_periods(text)
    length = _LENGTH.search(text)
    count = _count(length) if length else 0
    if not named:
        kind: Kind = "quarter" if _QUARTERLY.search(text) else "year"
        if _TRAILING.search(text):
            return [Timeframe("ttm")], named
        if not count and (_TREND.search(text) or "quarterly" in text.lower()):
            return [Timeframe(kind, None, TREND[kind])], named
        more = changes or bool(length and length["ago"])
        return [Timeframe(kind, None, min(count + more, MAX_PERIODS) or 1)], named
    periods = list(dict.fromkeys(mention.value for mention in named))
    if len(periods) == 1:
        return [_around(text, named[0], count + (changes and count > 0))], named
    through = _THROUGH.fullmatch(text[named[0].end : named[1].start]) or "between" in text.lower()
    if len({period.kind for period in periods}) == 1 and (through or changes):
        whole = Timeframe.between(min(periods), max(periods))
        if whole.count <= MAX_PERIODS:
            return [whole], named
    return [Timeframe(period.kind, period) for period in sorted(periods)], named


def is_since(text: str, mention: Mention[Period]) -> bool:
    """Whether a period opens a range that runs to the latest: "since 2020"."""
    before, after = text[: mention.start].lower(), text[mention.end :].lower()
    open_ended = re.match(r"\s*(onwards?|on\b|(to|until|through) (now|today|date|the))", after)
    return before.rstrip().endswith("since") or bool(open_ended)


def _around(text: str, mention: Mention[Period], count: int) -> Timeframe:
    period = mention.value
    rest = text[: mention.start] + text[mention.end :]
    if period.kind == "year" and _QUARTERLY.search(rest):
        return Timeframe("quarter", period.last_quarter(), count or 4)
    if period.kind == "quarter" and _TRAILING.search(rest):
        period = period.twelve_months()
    if not count and _TREND.search(rest):
        count = TREND["year"]
    return Timeframe(period.kind, period, min(count, MAX_PERIODS) or 1)


def _count(length: re.Match[str]) -> int:
    written = (length["count"] or "10").lower()
    return _COUNTS.get(written) or int(written)
