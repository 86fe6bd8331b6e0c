"""Which periods are asked for: by a question, by a `period` argument, or for a share price.

Patterns are strings, compiled on first use, so that importing this module is quick.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.finance.dates import MONTH, quarter_number
from finance_crew.finance.periods import MAX_PERIODS, Kind, Period, Timeframe
from finance_crew.market.financials import Financials
from finance_crew.market.market import Market
from finance_crew.text.times import (
    PART_OF_YEAR,
    QUARTER,
    SEQUENTIAL,
    TRAILING,
    Days,
    Duration,
    find_dates,
    find_durations,
    find_last_day,
    find_periods,
    without_periods,
)
from finance_crew.text.words import Mention, Span, any_of, blanked

#: How many years or quarters a trend shows when the question does not say.
TREND = {"year": 5, "ttm": 5, "quarter": 8}
#: How far a date that someone types may lie from the end of the period that they mean.
NEAR_DAYS = 20

_TRAILING = rf"(?i)\b(?:{TRAILING})\b"
_QUARTERLY = r"(?i)\b(?:quarter(?:ly|s)?|qtrs?|(?:three|3)[\s-]months?)\b"
_TREND = (
    r"(?i)\b(trend\w*|over time|histor\w+|over the years"
    r"|(few|recent|several|couple of) (years|quarters)"
    r"|(by|each|per|every) (year|quarter)|trajectory|evolv\w+|consistent\w*)\b"
)
_WHICH_PERIOD = r"(?i)\b((which|what|best|worst) (fiscal )?(year|quarter)|when|ever|peak)\b"
_STARTING = r"(?i)\bfrom\s+$"
#: Before a lone period, these set it against the latest.
_AGAINST = r"(?i)\b(vs\.?|versus|against|compared? (to|with)|than( it was| they were)?( in)?)\s+$"
_LONE_QUARTER = rf"(?i)\b(?:{QUARTER})\b"
_THROUGH = r"(?i)\s*(-|\u2013|\u2014|to|through|thru|until)\s*"
#: Times that are no fiscal period, or that name no year.
_UNREADABLE = (
    rf"(?i)\b(?:{PART_OF_YEAR}|{SEQUENTIAL}|{QUARTER}|cy ?\d\d+"
    r"|next (?:year|quarter)|this (?:fiscal )?year)\b"
    r"|\b\d\d?/\d\d?/"
)
#: The words that may stand around periods, dates and durations and mean nothing else.
_TIME_WORDS = (
    r"(?i)\b(?:last|past|latest|most recent|over|since|fiscal|full|annual(?:ly)?|yearly|quarterly"
    r"|end(?:ed|ing)|as of|onwards?|(?:to|until|through) (?:now|today|date|the present))\b"
)
_LINKS = r"(?i)\b(?:the|a|in|for|of|on|by|each|and|from|between|to|through|thru|until|trailing)\b"
_LATEST = r"(?i)\b(?:latest|most recent|annual|yearly|quarterly|ttm|ltm)"


def read_timeframes(
    text: str, financials: Sequence[Financials], *, changes: bool
) -> list[Timeframe]:
    """The periods that a question asks about. If it is about `changes`, three years span four.

    Raises `NoData` with the words that name no period of the first of these companies.
    """
    if (
        len(lone := list(re.finditer(_LONE_QUARTER, text))) == 1
        and financials
        and not (find_periods(text) or find_dates(text) or re.search(r"(?i)\byears?\b", text))
    ):
        # "In Q3" is the latest third quarter.
        latest = financials[0].statements.latest("quarter")
        meant = latest.back((latest.quarter - quarter_number(lone[0][0])) % 4)
        text = f"{text[: lone[0].start()]}{meant}{text[lone[0].end() :]}"
    timeframes = _read_uncapped(text, financials, changes)
    return [replace(own, count=min(own.count, MAX_PERIODS)) for own in timeframes]


def read_one_timeframe(text: str, market: Market, companies: Sequence[str]) -> Timeframe | None:
    """The periods in a row that a text names, or None if it is not wholly about time.

    Raises `UsageError` if the time that it names is no such run of periods.
    """
    text = re.sub(r"\.\.|:", " to ", " ".join(text.split()))
    if not _is_only_a_period(text):
        return None
    financials = []
    for name in companies:
        with suppress(Unavailable):  # Whoever looks up its figures reports it.
            financials.append(market.financials(market.companies.resolve(name)))
    if not financials and (find_dates(text) or _is_open_ended(text)):
        raise UsageError(f'"{text[:40]}" needs a known company. Write FY2024 or FY2020-FY2024.')
    try:
        first, *others = _read_uncapped(text, financials, changes=False)
    except NoData as error:
        raise UsageError(f"Cannot read the period {error}.") from None
    if not others:
        return first
    whole = replace(others[-1], count=1 + len(others))
    if whole.last and whole.ending(whole.last) == [own.last for own in (first, *others)]:
        return whole
    raise UsageError(f'"{text[:40]}" is not one period or several in a row. Ask for each in turn.')


def read_window(text: str, today: date) -> Days | None:
    """The days that a question about a share price covers, or None if it names no time.

    Prices have no fiscal years. Raises `NoData` with words that give no first and last day.
    """
    named = [text[mention.start : mention.end] for mention in find_periods(text)]
    durations = find_durations(text)
    year_to_date = re.search(r"(?i)\b(this year|year[\s-]to[\s-]date|ytd)\b", text)
    counted = [found for found in durations if found.value.count]
    rest = blanked(text, *counted, *filter(None, [year_to_date]))
    unplaced = re.search(rf"{_UNREADABLE}|\b(?:{MONTH})\.? \d|\d[-/]\d\d?[-/]", rest)
    if (
        unplaced
        or find_dates(text)
        or not all(words.isdigit() for words in named)
        or (named and year_to_date)
    ):
        raise NoData("that period of a share price. Give calendar years, or a length of time")
    if years := sorted(map(int, named)):
        is_open = len(years) == 1 and re.search(r"(?i)\b(since|from)\b", text)
        return date(years[0], 1, 1), today if is_open else min(date(years[-1], 12, 31), today)
    if year_to_date:
        return date(today.year, 1, 1), today
    if not durations:
        return None
    first = (counted or durations)[0]
    if first.value.is_vague:
        raise NoData(f"{text[first.start : first.end]}, where it needs their number in digits")
    return first.value.before(today), today


def find_since(text: str, today: date) -> Mention[date] | None:
    """The day from which a question asks what is new: "since May", "in the last two weeks"."""
    since = re.search(r"(?i)\bsince\s+(?:(?:the )?(?:start|beginning) of\s+|last\s+)?", text)
    if since and (day := find_last_day(text[since.end() :], today)):
        return Mention(since.start(), since.end() + day.end, day.value)
    if since and (year := re.compile(r"20\d\d\b(?![-/])").match(text, since.end())):
        return Mention(since.start(), year.end(), date(int(year[0]), 1, 1))
    if this := re.search(r"(?i)\b(?:this (week|month|year)|today)\b", text):
        starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}
        starts |= {"year": date(today.year, 1, 1), "": today}
        return Mention(*this.span(), starts[(this[1] or "").lower()])
    for found in find_durations(text):
        if not found.value.is_vague:
            last = re.search(r"(?i)\b((over|within) the )?(last|past)\s+$", text[: found.start])
            start = last.start() if last else found.start
            return Mention(start, found.end, found.value.before(today))
    return None


def count_periods(text: str) -> int:
    """How many years or quarters a text speaks of, or 0."""
    return math.ceil(_fiscal_duration(text).count or 0)


def time_words(text: str, timeframes: Sequence[Timeframe]) -> list[Span]:
    """The words that these timeframes, read from the text, do justice to.

    A time that they leave out is not among them, as "TTM" is not in "FY2024 against TTM".
    """
    dates = find_dates(text)
    spans: list[Span] = [*dates, *find_periods(blanked(text, *dates))]
    if not spans and any(own.last for own in timeframes):
        spans += re.finditer(_LONE_QUARTER, text)
    is_named, is_open = bool(spans), _is_open_ended(text)
    kinds, count = {own.kind for own in timeframes}, sum(own.count for own in timeframes)
    rest = without_periods(text)
    trailing = list(re.finditer(_TRAILING, rest))
    rest = blanked(rest, *trailing)
    spans += trailing * ("ttm" in kinds)
    durations = list(filter(_is_fiscal, find_durations(rest)))
    counted = [found for found in durations if found.value.count]
    for found in durations:
        length, unit = found.value.count, found.value.unit
        unit = "quarter" if (length, unit) == (3, "month") else unit
        if length and found.value.unit in ("year", "quarter"):
            is_read = found.value == counted[0].value and count >= length
        else:
            is_one = not found.value.is_plural and (unit == "quarter") == ("quarter" in kinds)
            is_read = is_one or is_named or count > 1
        spans += [found] * is_read
    fits = {
        r"fiscal|fy|full|end(ed|ing)|as of|during|over|within": True,
        r"annual(ly)?|yearly": "quarter" not in kinds,
        r"quarterly|qtrs?": "quarter" in kinds,
        r"last|past|trailing": not is_named or is_open or bool(counted),
        r"latest|(most )?recent(ly)?|lately|current(ly)?|today|right now|these days": (
            not is_named or is_open
        ),
        r"since|onwards?|(to|until|through) (now|today|date|the present)": is_open,
        r"between|through|thru|until|across|ago|few|several|every": count > 1,
    }
    words = any_of(*(pattern for pattern, fit in fits.items() if fit))
    return [*spans, *words.finditer(rest), *(re.finditer(_TREND, rest) if count > 1 else ())]


def without_time_words(text: str) -> str:
    """The text without the durations, and words like "since", that `read_timeframes` reads."""
    text = re.sub(_TRAILING, " ", text)
    return re.sub(_TIME_WORDS, " ", blanked(text, *filter(_is_fiscal, find_durations(text))))


def _is_only_a_period(text: str) -> bool:
    """Whether a text names a time, and has no word that reading it would pass over."""
    rest = without_periods(text)
    others = re.sub(_LINKS, "", without_time_words(re.sub(_TREND, "", rest)))
    names_a_time = rest != text or find_durations(text) or re.search(_LATEST, text)
    return bool(names_a_time) and not re.search(r"\w", others)


def _read_uncapped(text: str, financials: Sequence[Financials], changes: bool) -> list[Timeframe]:
    _require_fiscal(without_periods(text))
    dates = find_dates(text)
    named = find_periods(blanked(text, *dates))
    if financials:
        named += [Mention(d.start, d.end, _period_ending(d, text, financials[0])) for d in dates]
    named.sort(key=lambda mention: mention.start)
    count = count_periods(text)
    if not named:
        return [_latest(text, count + bool(count and (changes or " ago" in text)))]
    periods = sorted({mention.value for mention in named})
    first, last = periods[0], periods[-1]
    if first.kind == "year" and re.search(_QUARTERLY, text):
        first, last = Period(first.year, 1, "quarter"), last.last_quarter()
    starts = changes and re.search(_STARTING, text[: named[0].start])
    if len(periods) == 1 and (starts or _is_open_ended(text)):
        return [_since(first, financials)]
    if len(periods) == 1 and first.kind == "year" and re.search(_TRAILING, text):
        return [Timeframe("year", first), Timeframe("ttm")]
    if len(periods) == 1 and financials and re.search(_AGAINST, text[: named[0].start]):
        ends = dict.fromkeys([first, _since(first, financials).last])
        return [Timeframe(first.kind, period) for period in ends]
    if len(periods) == 1:
        return [_ending_with(text, named[0], count + (changes and count > 0))]
    is_range = re.fullmatch(_THROUGH, text[named[0].end : named[1].start])
    if len({p.kind for p in periods}) == 1 and (is_range or changes or "between" in text.lower()):
        return [Timeframe.between(first, last)]
    return [Timeframe(period.kind, period) for period in periods]


def _require_fiscal(text: str) -> None:
    """Raise `NoData` at a time that no fiscal year or quarter covers."""
    unreadable = [match[0] for match in re.finditer(_UNREADABLE, text)]
    for found in find_durations(text):
        if found.value.unit == "month" and found.value.count not in (None, 3, 12):
            unreadable.append(text[found.start : found.end])
    if unreadable:
        raise NoData(f"{unreadable[0]}, where it needs a period such as FY2024 or 2024Q3")


def _is_fiscal(duration: Mention[Duration]) -> bool:
    """Whether a duration is in years or quarters, or is one of them by another name."""
    count, unit = duration.value.count, duration.value.unit
    return unit in ("year", "quarter") or (count, unit) in (
        (3, "month"),
        (12, "month"),
        (52, "week"),
        (53, "week"),
    )


def _fiscal_duration(text: str) -> Duration:
    """The first number of years or quarters in a text."""
    durations = (found.value for found in find_durations(without_periods(text)))
    counted = (d for d in durations if d.count and d.unit in ("year", "quarter"))
    return next(counted, Duration(None, "year"))


def _latest(text: str, count: int) -> Timeframe:
    """The timeframe of a text that names no period, which ends with the latest."""
    if re.search(_TRAILING, text):
        return Timeframe("ttm")
    kind: Kind = "quarter" if re.search(_QUARTERLY, text) else "year"
    if kind == "quarter" and _fiscal_duration(text).unit == "year":
        count *= 4
    if not count and re.search(rf"{_TREND}|(?<!st )(?<!nt )quarterly", text):
        count = TREND[kind]
    if not count and re.search(_WHICH_PERIOD, text):
        count = 2 * TREND[kind]
    return Timeframe(kind, None, count or 1)


def _ending_with(text: str, mention: Mention[Period], count: int) -> Timeframe:
    """The timeframe of a text that names one period."""
    period = mention.value
    rest = text[: mention.start] + text[mention.end :]
    if period.kind == "year" and re.search(_QUARTERLY, rest):
        return Timeframe("quarter", period.last_quarter(), count or 4)
    if period.kind == "quarter" and re.search(_TRAILING, rest):
        period = period.twelve_months()
    if not count and re.search(_TREND, rest):
        count = TREND["year"]
    return Timeframe(period.kind, period, count or 1)


def _since(first: Period, financials: Sequence[Financials]) -> Timeframe:
    latest = [first]
    for own in financials:
        with suppress(Unavailable):
            latest.append(own.statements.latest(first.kind))
    return Timeframe.between(first, max(latest))


def _is_open_ended(text: str) -> bool:
    """Whether a period only starts the timeframe: "since 2022", "2022 onwards"."""
    onwards = r"(?i)\s*(onwards?|(to|until|through) (now|today|date|the))"
    return any(
        re.search(r"(?i)\bsince\s+(the\s+)?$", text[: m.start]) or re.match(onwards, text[m.end :])
        for m in (*find_dates(text), *find_periods(text))
    )


def _period_ending(day: Mention[Days | None], text: str, financials: Financials) -> Period:
    """The fiscal period that ended on a date: for Home Depot, February 2025 ends FY2024."""
    if day.value:
        first, last = day.value
        meant = first if first == last else first.replace(day=20)
        kinds: list[Kind] = ["quarter"] if re.search(_QUARTERLY, text) else ["year", "quarter"]
        with suppress(Unavailable):
            for kind in kinds:
                for period, end in financials.statements.ends(kind).items():
                    if abs((end - meant).days) <= NEAR_DAYS:
                        return period
    raise NoData(f"{text[day.start : day.end]}, when no fiscal period at hand ended")
