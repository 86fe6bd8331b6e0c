"""Which periods a question asks about."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.periods import MAX_PERIODS, Kind, Period, Timeframe
from finance_crew.language.periods import find_periods
from finance_crew.language.words import READ, Mention, blanked
from finance_crew.market.books import Books

#: How many years or quarters a trend shows when the question does not say.
TREND = {"year": 5, "ttm": 5, "quarter": 8}

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {word: n for n, word in enumerate(_NUMBERS, start=1)} | {"couple of": 2, "twenty": 20}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_LENGTH = re.compile(
    rf"\b{_COUNT}[\s-]*(?:(?:most )?recent |fiscal |full |financial )*(?:year|yr|y\b|quarter)s?"
    r"|\bdecade\b",
    re.IGNORECASE,
)
_TRAILING = re.compile(r"(?i)\b(ttm|ltm|(trailing|last|past)[\s-](twelve|12)[\s-]months?)\b")
_QUARTERLY = re.compile(r"(?i)\b(quarter(ly|s)?|qoq)\b")
_TREND = re.compile(
    r"(?i)\b(trend\w*|over time|histor\w+|over the years|(few|recent|several) (years|quarters)"
    r"|(by|each|per|every) (year|quarter)|trajectory|evolv\w+|consistent\w*)\b"
)
_THROUGH = re.compile(r"(?i)\s*(-|\u2013|\u2014|to|through|thru|until)\s*")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    rf"\b(?:(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)? )?{_MONTH} "
    r"(?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?"
    r"(?P<year>\d{4})|(?P<iso>\d{4}-\d\d-\d\d))\b",
    re.IGNORECASE,
)
#: Stretches of time that are no fiscal period, or that name no year.
_UNREADABLE = re.compile(
    r"(?i)\b(h[12]|(first|second) half|(six|nine|6|9)[\s-]months|year[\s-]to[\s-]date|ytd"
    r"|qoq|sequential(ly)?|quarter[ -]o(ver|n)[ -]quarter"
    r"|calendar( year)?|cy ?\d\d+|next (year|quarter)|q[1-4]|[1-4]q|\d\d?/\d\d?/"
    r"|(first|second|third|fourth) quarter)(\b|(?<=/))"
)
#: How far a date that someone types may lie from the end of the period that they mean.
NEAR_DAYS = 20


def read_timeframes(text: str, books: Sequence[Books], *, changes: bool) -> list[Timeframe]:
    """Where a question is about `changes`, three years span four periods.

    Raises `NoData` with the words that name no period of the first of these companies.
    """
    if unreadable := _UNREADABLE.search(without_periods(text)):
        raise NoData(f"{unreadable[0]}, where it needs a period such as FY2024 or 2024Q3")
    dates = list(_DATE.finditer(text))
    named = find_periods(blanked(text, *dates))
    named += [Mention(*date.span(), _ending_on(date, text, books[0])) for date in dates if books]
    named.sort(key=lambda mention: mention.start)
    count = read_count(text)
    if not named:
        return [_recent(text, count + bool(count and (changes or " ago" in text)))]
    periods = sorted({mention.value for mention in named})
    if len(periods) == 1 and _is_open_ended(text, named[0]):
        by_quarter = periods[0].kind == "year" and _QUARTERLY.search(text)
        return [_since(Period(periods[0].year, 1, "quarter") if by_quarter else periods[0], books)]
    if len(periods) == 1:
        return [_around(text, named[0], count + (changes and count > 0))]
    through = _THROUGH.fullmatch(text[named[0].end : named[1].start]) or "between" in text.lower()
    if len({period.kind for period in periods}) == 1 and (through or changes):
        first, last = periods[0], periods[-1]
        if first.kind == "year" and _QUARTERLY.search(text):
            first, last = Period(first.year, 1, "quarter"), last.last_quarter()
        return [_capped(Timeframe.between(first, last))]
    return [Timeframe(period.kind, period) for period in periods]


def without_periods(text: str) -> str:
    text = blanked(text, *_DATE.finditer(text), fill=READ)
    return blanked(text, *find_periods(text), fill=READ)


def _recent(text: str, count: int) -> Timeframe:
    if _TRAILING.search(text):
        return Timeframe("ttm")
    kind: Kind = "quarter" if _QUARTERLY.search(text) else "year"
    if (
        kind == "quarter"
        and (length := _LENGTH.search(text))
        and "quarter" not in length[0].lower()
    ):
        count *= 4
    if not count and (_TREND.search(text) or re.search(r"(?i)(?<!st )(?<!nt )quarterly", text)):
        count = TREND[kind]
    if not count and re.search(r"(?i)\b((which|what) (fiscal )?(year|quarter)|when|ever)\b", text):
        count = 2 * TREND[kind]
    return _capped(Timeframe(kind, None, count or 1))


def _ending_on(date: re.Match[str], text: str, books: Books) -> Period:
    """Home Depot's year that ended in February 2025 is its fiscal 2024."""
    with suppress(ValueError, Unavailable):
        if date["iso"]:
            day = datetime.date.fromisoformat(date["iso"])
        else:
            month = _MONTHS.index(date["month"].lower()) + 1
            day = datetime.date(
                int(date["year"]), month, int(date["day"] or date["day_first"] or 20)
            )
        kinds: list[Kind] = (
            ["quarter"] if re.search("(?i)quarter|three months", text) else ["year", "quarter"]
        )
        for kind in kinds:
            for period, end in books.statements.ends(kind).items():
                if abs((end - day).days) <= NEAR_DAYS:
                    return period
    raise NoData(f"{date[0]}, when no fiscal period at hand ended")


def _is_open_ended(text: str, mention: Mention[Period]) -> bool:
    before, after = text[: mention.start].lower(), text[mention.end :].lower()
    onwards = re.match(r"\s*(onwards?|(to|until|through) (now|today|date|the))", after)
    return before.rstrip().endswith("since") or bool(onwards)


def _since(first: Period, books: Sequence[Books]) -> Timeframe:
    latest = [first]
    for own in books:
        with suppress(Unavailable):
            latest.append(own.statements.latest(first.kind))
    return _capped(Timeframe.between(first, max(latest)))


def _capped(timeframe: Timeframe) -> Timeframe:
    return replace(timeframe, count=min(timeframe.count, MAX_PERIODS))


def _around(text: str, mention: Mention[Period], count: int) -> Timeframe:
    period = mention.value
    rest = text[: mention.start] + text[mention.end :]
    if period.kind == "year" and _QUARTERLY.search(rest):
        return Timeframe("quarter", period.last_quarter(), count or 4)
    if period.kind == "quarter" and _TRAILING.search(rest):
        period = period.twelve_months()
    if not count and _TREND.search(rest):
        count = TREND["year"]
    return _capped(Timeframe(period.kind, period, count or 1))


def read_count(text: str) -> int:
    """How many years or quarters a text speaks of, or 0."""
    if not (length := _LENGTH.search(text)):
        return 0
    written = (length["count"] or "10").lower()
    return _COUNTS.get(written) or int(written)
