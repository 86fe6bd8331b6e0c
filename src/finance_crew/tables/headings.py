"""What the words around a table's numbers say: their period, scale, currency and basis."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from finance_crew.finance.dates import (
    MONTH,
    ORDINAL,
    YEAR,
    month_number,
    quarter_number,
    year_number,
)
from finance_crew.finance.periods import DAYS_IN_QUARTER, Period, count_quarters

# Periods

_MONTH = rf"(?:{MONTH})\b"
_DAY = re.compile(
    rf"\b(?:(?P<month>{_MONTH})\.?[ -]?(?P<day>\d\d?)\b|(?P<first>\d\d?)[ -](?P<second>{_MONTH}))"
    rf"(?:[ ,-]*(?P<year>{YEAR})\b)?|\b(?P<iso>{YEAR}-\d\d-\d\d)\b",
    re.IGNORECASE,
)
_QUARTER = re.compile(
    rf"\b(?:({ORDINAL})(?: fiscal)?[ -]quarter\b"
    rf"|(?:(?:FY ?)?({YEAR}) ?)?(?:Q([1-4])|([1-4])Q)(?:[ '\u2019-]*(?:FY ?)?({YEAR}|\d\d))?\b)",
    re.IGNORECASE,
)
_FISCAL = re.compile(rf"\b(?:FY ?'?({YEAR}|\d\d)|({YEAR}))[AEF]?\b(?![.,]\d)", re.IGNORECASE)
#: Stands for a length that no fiscal period has, and for the year to date.
ODD = -1
_LENGTHS = {
    12: r"(trailing |last )?((twelve|12)[ -]months?|four quarters)|TTM|LTM|full[ -]year"
    r"|(5[23]|fifty-(two|three))[ -]weeks?|years?(?= end(ed|ing))|fiscal years?|^years?",
    3: r"(three|3)[ -]months?|(1[2-467]|twelve|thirteen|fourteen|sixteen)[ -]weeks?|quarters?"
    r"|3M(?= to)",
    6: r"(six|6)[ -]months?|(2[4678]|twenty-(six|seven))[ -]weeks?|first half|half[ -]year|H1"
    r"|6M(?= FY| to)",
    9: r"(nine|9)[ -]months?|(3[69]|40|thirty-nine|forty)[ -]weeks?|9M(?= FY| to)",
    ODD: r"(\w+[ -])?(months?|weeks?)(?= end(ed|ing))|year[ -]to[ -]date|YTD|second half|H2",
}
#: "Less than 12 months" is a term, and no period.
_LENGTH = re.compile(
    r"(?<!than )(?<!within )(?<!over )(?<!next )\b(?:"
    + "|".join(f"(?P<m{abs(months)}>{words})" for months, words in _LENGTHS.items())
    + r")\b(?! or )",
    re.IGNORECASE,
)
_AROUND_PERIODS = re.compile(
    r"\b(for the|as of|as at|at|end(ed|ing)|fiscal|FY|periods?|unaudited|audited)\b", re.I
)


class Timing(NamedTuple):
    """The parts of a period that some words give. A part that they give twice is `mixed`."""

    year: int | None = None
    #: A month and its day.
    day: tuple[int, int] | None = None
    quarter: int | None = None
    months: int | None = None
    mixed: frozenset[str] = frozenset()

    def __str__(self) -> str:
        """A spelling that `read_timing` reads back."""
        length = {3: "three", 6: "six", 9: "nine", 12: "twelve"}.get(self.months or 0)
        when = self.end or (f"{self.year}Q{self.quarter}" if self.quarter else f"FY{self.year}")
        is_implied = self.quarter or (self.months == 12 and not self.end)
        return f"{length} months {when}" if length and not is_implied else str(when)

    @property
    def is_stated(self) -> bool:
        return self != Timing()

    @property
    def end(self) -> date | None:
        with suppress(ValueError):
            return date(self.year, *self.day) if self.year and self.day else None
        return None

    def within(self, outer: "Timing") -> "Timing":
        """This timing, with the parts that it lacks taken from a heading further out."""
        has_length = self.quarter or self.months or self.mixed & {"quarter", "months"}
        lacking = {"year", "day"} | (set() if has_length else {"quarter", "months"})
        lacking = {part for part in lacking - self.mixed if not getattr(self, part)}
        filled = self._replace(**{part: getattr(outer, part) for part in lacking})
        return filled._replace(mixed=self.mixed | (outer.mixed & lacking))


def read_timing(text: str) -> tuple[Timing, str]:
    """The period that a heading names, and the heading's other words."""
    found: dict[str, set[object]] = {part: set() for part in ("year", "day", "quarter", "months")}

    def note(**parts: object) -> str:
        for part, value in parts.items():
            found[part] |= {value} if value else set()
        return " "

    def day(match: re.Match[str]) -> str:
        year, month, number = _day_parts(match)
        return note(year=year, day=(month, number))

    def quarter(match: re.Match[str]) -> str:
        number = quarter_number(match[1] or match[3] or match[4])
        return note(quarter=number, year=_year(match[2] or match[5]))

    def length(match: re.Match[str]) -> str:
        return note(months=next(n for n in _LENGTHS if match[f"m{abs(n)}"]))

    rest = _LENGTH.sub(length, _QUARTER.sub(quarter, _DAY.sub(day, text)))
    rest = _FISCAL.sub(lambda match: note(year=_year(match[1] or match[2])), rest)
    if found["quarter"] and found["months"] - {3} and not re.search(r"TTM|LTM|(?i:trailing)", text):
        found["months"].add(3)
    single = {part: next(iter(values)) for part, values in found.items() if len(values) == 1}
    mixed = frozenset(part for part, values in found.items() if len(values) > 1)
    timing = Timing(**single, mixed=mixed)  # type: ignore[arg-type]
    rest = _AROUND_PERIODS.sub(" ", rest) if timing.is_stated else re.sub("(?i)unaudited", "", rest)
    return timing, " ".join(re.sub(r"\(\W*\)", " ", rest).split()).strip(" ,:;-")


def find_days(text: str) -> list[date]:
    """The whole dates in a text, in order."""
    parts = map(_day_parts, _DAY.finditer(text))
    return [day for year, month, number in parts if (day := Timing(year, (month, number)).end)]


def _day_parts(match: re.Match[str]) -> tuple[int | None, int, int]:
    if match["iso"]:
        year, month, day = map(int, match["iso"].split("-"))
        return year, month, day
    month = month_number(match["month"] or match["second"])
    return _year(match["year"]), month, int(match["day"] or match["first"])


def _year(digits: str | None) -> int | None:
    return year_number(digits) if digits else None


class Dated(NamedTuple):
    """A period as a figure names it: `FY2024`, `2024Q3`, `9M FY2024`, or by its last day."""

    label: str
    end: date
    #: None for the moment of a balance.
    months: int | None
    #: Whether the last day was taken from the ordinary calendar, for want of the company's.
    is_end_assumed: bool = False


_WHOLE_YEAR = re.compile(r"(?i)\b(fiscal|full.year)( year)?( 20\d\d)? results")
#: How far from even spacing a quarter may end, since some have 12 or 16 weeks.
DRIFT = 25


@dataclass(frozen=True)
class FiscalCalendar:
    """Names periods as a company does, from the last days of one or more of its quarters."""

    ends: dict[Period, date] = field(default_factory=dict)
    #: The dates that a document prints, among which are the exact ends of its other periods.
    printed: Counter[date] = field(default_factory=Counter)

    @classmethod
    def of_report(cls, text: str, is_annual: bool) -> "FiscalCalendar":
        """The calendar of a report whose opening says which period it covers."""
        text = " ".join(text.split())
        printed = Counter(find_days(text))
        opening = re.findall(r"(?i)(?:year|quarter|period|months|weeks) ended:? (.{20})", text)
        ends = [day for words in opening[:1] for day in find_days(words)]
        quarter = _own_quarter(text, ends[0], printed) if ends and not is_annual else None
        if not quarter and (is_annual or _WHOLE_YEAR.search(text[:300])):
            quarter = 4
            years = re.findall(r"(?i)(?:year|twelve months) ended:? (.{20})", text)
            ends = ends if is_annual else [day for words in years for day in find_days(words)]
        if not (ends and quarter):
            return cls({}, printed)
        year_end = ends[0] + timedelta((4 - quarter) * DAYS_IN_QUARTER - 14)
        year = year_end.year
        # A year that ends in winter may be named for its start. Its report then hardly
        # mentions the later name.
        named = Counter(re.findall(rf"(?i)(?:fiscal (?:year )?|FY ?)({YEAR})", text))
        if year_end.month <= 3 and named[str(year)] < named[str(year - 1)] / 2:
            year -= 1
        return cls({Period(year, quarter, "quarter"): ends[0]}, printed)

    def quarter_ending(self, day: date) -> Period | None:
        if not self.ends:
            return None
        quarter, drift = count_quarters(self.ends, day)
        return quarter if drift <= DRIFT else None

    def end_of(self, quarter: Period) -> date | None:
        def steps(known: Period) -> int:
            return (quarter.year - known.year) * 4 + quarter.quarter - known.quarter

        if quarter in self.ends or not self.ends:
            return self.ends.get(quarter)
        known = min(self.ends, key=lambda period: abs(steps(period)))
        about = self.ends[known] + timedelta(round(steps(known) * DAYS_IN_QUARTER))
        month_end = (about + timedelta(15)).replace(day=1) - timedelta(1)
        near = [day for day, _ in self.printed.most_common() if abs((day - about).days) <= 7]
        is_monthly = (self.ends[known] + timedelta(1)).day == 1
        return month_end if not near or (is_monthly and month_end in near) else near[0]

    def dated(self, timing: Timing) -> Dated | None:
        """The period that a timing means, or None if it leaves that open."""
        months = timing.months or (3 if timing.quarter else None)
        if timing.mixed or not timing.year or months == ODD:
            return None
        if timing.day:
            return self._ending(end, months) if (end := timing.end) else None
        if not months:
            return None
        quarter = Period(timing.year, timing.quarter or months // 3, "quarter")
        if months == 3 and not timing.quarter:
            return None
        usual = date(quarter.year + quarter.quarter // 4, quarter.quarter % 4 * 3 + 1, 1)
        end = self.end_of(quarter)
        return Dated(_label(quarter, months), end or usual - timedelta(1), months, not end)

    def _ending(self, end: date, months: int | None) -> Dated:
        quarter = self.quarter_ending(end)
        if not quarter or (months in (6, 9) and months != 3 * quarter.quarter):
            return Dated(f"{months}M to {end}" if months else str(end), end, months)
        return Dated(_label(quarter, months), end, months)


def _label(quarter: Period, months: int | None) -> str:
    if months in (6, 9):
        return f"{months}M FY{quarter.year}"
    if not months:
        return str(quarter.of_report())
    return str(quarter.twelve_months() if months == 12 else quarter)


def _own_quarter(text: str, end: date, printed: Counter[date]) -> int | None:
    """A release names its quarter at once. A 10-Q sets it beside the end of the year before."""
    if not re.search(r"(?i)form 10-Q", text[:1000]):
        named = _QUARTER.search(text[:1000])
        return read_timing(named[0])[0].quarter if named else None
    earlier = ((end - day).days for day, _ in printed.most_common())
    return next((round(days / DAYS_IN_QUARTER) for days in earlier if 75 < days < 290), None)


# Scales and currencies

_SCALES = {"thousand": 3, "000": 3, "million": 6, "billion": 9, "m": 6, "mm": 6, "bn": 9, "b": 9}
_SCALE = re.compile(
    r"(?:\bin |\(|[$\u20ac\u00a3\u00a5] ?|\b(?:USD|EUR|GBP|dollars) |^)"
    r"(thousand|million|billion)s?\b"
    r"|(?:[$\u20ac\u00a3]|\(|\bin )['\u2019]?(000)['\u2019]?s?(?![\d,])"
    r"|(?:[$\u20ac\u00a3]|\b(?:USD|EUR|GBP)) ?(?:in )?(mm?|bn?)\b",
    re.IGNORECASE,
)
_CURRENCIES = {
    "CAD": r"\bC\$|Canadian dollars",
    "AUD": r"\bA\$|Australian dollars",
    "HKD": r"HK\$|Hong Kong dollars",
    "TWD": r"NT\$|Taiwan dollars",
    "SGD": r"\bS\$|Singapore dollars",
    "BRL": r"\bR\$|\breais",
    "EUR": r"\u20ac|\beuros?\b",
    "GBP": r"\u00a3|\bsterling",
    "JPY": r"\byen\b",
    "CNY": r"\bRMB|renminbi",
    "INR": r"\u20b9|\brupees",
    "CHF": r"Swiss francs",
    "DKK": r"Danish kroner",
    "SEK": r"Swedish kronor",
    "KRW": r"\u20a9|Korean won",
    "USD": r"\bUS ?\$|U\.?S\.? dollars",
}
_CURRENCY = re.compile(
    "|".join(rf"(?P<{code}>\b{code}\b|(?i:{words}))" for code, words in _CURRENCIES.items())
)
#: A dollar that does not say whose it is.
DOLLAR = "$"
_PER_SHARE = r"per[ -](?:\w+ ){0,3}?(?:share|ADS)\b"


class Scale(NamedTuple):
    """The powers of ten of a table's money and of its shares. None where it does not say."""

    money: int | None = None
    shares: int | None = None
    #: Whether it makes an exception for something besides shares and percentages.
    has_exceptions: bool = False


def read_scale(text: str) -> Scale | None:
    """Read a caption such as `(In millions, except shares, which are in thousands)`."""
    text = re.sub(rf"(?i){_PER_SHARE}|par value", " ", text)
    if not (stated := list(_SCALE.finditer(text))):
        return None
    money = shares = None
    is_general, start = False, 0
    for match in stated:
        power = _SCALES[next(filter(None, match.groups())).lower()]
        subject = re.split(r"[(.]", text[start : match.start() + 1])[-1][-45:] + match[0]
        subject += "".join(re.findall(r"^ of [\w. ]+?(?=,|\)| except|$)", text[match.end() :]))
        names_shares = re.search(r"(?i)\bshares?\b", subject)
        if names_shares:
            shares = power
        if money is None and (read_currency(subject) or not names_shares):
            money, is_general = power, not read_currency(subject)
        start = match.end()
    excepted = "".join(re.findall(r"(?i)(?:except|unless|other than)([^)]*)", text))
    if shares is None and re.search(r"(?i)\bshares?\b", excepted):
        shares = 0
    elif shares is None and is_general:
        shares = money
    excepted = re.sub(r"which .*?s\b", "", excepted)
    usual = r"(?i)\b(shares?|percent\w*|amounts?|data|and|for|earnings|number|of|in)\b"
    return Scale(money, shares, bool(re.search(r"\w{3}", re.sub(usual, "", excepted))))


def without_scale(text: str) -> str:
    """A heading or a label without its remark on the scale."""
    text = re.sub(r"\([^()]*\)", lambda aside: "" if _SCALE.search(aside[0]) else aside[0], text)
    return " ".join(_SCALE.sub("", text).split())


def read_currency(text: str) -> str | None:
    """The code of the first currency that a text names, or else `DOLLAR` if it has one."""
    if named := _CURRENCY.search(text):
        return named.lastgroup
    return DOLLAR if re.search(r"(?i)\$|\bdollars\b", text) else None


def reporting_dollar(text: str) -> str:
    """Which dollar a document's `$` is: the one that it says it reports in, or else the US's."""
    said = re.findall(r"(?i)(?:expressed|stated|presented) in (?:\w+ of )?(\S+ dollars)", text)
    codes = Counter(code for words in said if (code := read_currency(words)) and code != DOLLAR)
    return max(codes, key=lambda code: codes[code], default="USD")


# What is measured

PER_SHARE = re.compile(rf"{_PER_SHARE}|\bEPS\b", re.IGNORECASE)
_ADJUSTED = re.compile(
    r"\b(non[ -]?(GAAP|IFRS)|adjusted|adj\b|organic|constant[ -]currency|pro[ -]forma|underlying"
    r"|normali[sz]ed|managed|EBITDA?|free cash flows?|excluding (special|certain|one-time))",
    re.IGNORECASE,
)
_REPORTED = re.compile(r"(?<!non-)(?<!non )\b(GAAP|reported)\b", re.IGNORECASE)


def is_adjusted(headings: Iterable[str]) -> bool:
    """Whether a number is on a company's own basis. The first heading to take a side decides."""
    for text in headings:
        if bool(adjusted := _ADJUSTED.search(text)) != bool(_REPORTED.search(text)):
            return bool(adjusted)
    return False


_STATEMENTS = {
    "income": r"statements? of (consolidated )?(income|operations|earnings|profit or loss|loss)"
    r"|(income|earnings) statements?",
    "balance": r"balance sheets?|statements? of (consolidated )?financial (position|condition)",
    "cash_flow": r"statements? of (consolidated )?cash ?flows?|cash ?flows? statements?",
}


def statement_titled(line: str) -> str | None:
    """The catalogue's section for a line that is a primary statement's title, and no more."""
    before = r"(.*\b(inc|corporation|companies|subsidiaries|plc)\.? )?"
    before += r"((unaudited|condensed|consolidated|interim|group|GAAP|U\.S\.) )*"
    after = r"( and (other )?comprehensive \w+)?( ?\(.*\))?( (for the|as of|at) .*)?\W*"
    line = re.sub(r"(?<=[a-z]{3}) (?=[b-z]$)", "", line[:200])
    titled = (s for s, t in _STATEMENTS.items() if re.fullmatch(f"(?i){before}({t}){after}", line))
    return next(titled, None)
