"""The grammar of time: fiscal periods, dates, durations and relative times like "a year earlier".

Patterns are strings, compiled on first use, so that importing this module is quick.
"""

import calendar
import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from finance_crew.finance.dates import (
    MONTH,
    ORDINAL,
    YEAR,
    month_number,
    quarter_number,
    year_number,
)
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.text.numbers import COUNT, Quantity, find_numbers, read_count
from finance_crew.text.words import READ, Mention, blanked

#: A first and a last day.
Days = tuple[date, date]

#: A 52-week year ends within these days of the month's end that people name for it.
DAYS_OFF = 6
MAX_QUARTERS, MAX_DAYS = 400, 20_000

_DAYS_IN = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25}
_DAY, _CALENDAR_YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", rf"(?P<year>{YEAR})"
_DATES = (
    rf"{_CALENDAR_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"{_DAY} (?P<month>{MONTH})\.?,? {_CALENDAR_YEAR}",
    rf"(?P<month>{MONTH})\.?(?: {_DAY}| of)?,? {_CALENDAR_YEAR}",
)

QUARTER = rf"q[1-4]|[1-4]q|(?:{ORDINAL})[\s-]+(?:fiscal\s+)?quarter"
_YEAR = r"(?:(?:fy|fiscal(?:\s*year)?)\s*)?(?:19[89]|20[0-4])\d|fy\s*['\u2019]?\d\d"
_PERIOD = rf"""(?ix)(?<![\w$.,])(?P<ttm>ttm\s*)?(?:
        (?P<quarter>{QUARTER})(?:[\s,-]+(?:of\s+|in\s+)?|(?=fy|19|20))(?P<year>{_YEAR})
      | (?P<short_quarter>q[1-4]|[1-4]q)(?:-|\s*['\u2019]?)(?P<short_year>[12]\d)
      | (?P<lone_year>{_YEAR})(?:[\s-]*(?P<late_quarter>{QUARTER}))?
    )(?![\w%]|[.,]\d|\s*(?:million|billion|thousand))"""

_DURATION = rf"""(?ix)\b
    (?:(?:(?<!\d\.)(?P<count>{COUNT}|\d{{4}}(?=\ days))(?P<fraction>\.\d+|\ and\ a\ half)?
        |(?P<half>half(?:\ a)?(?=[\s-]decade)))
       [\s-]*(?:(?:(?:most\ )?recent|fiscal|full|financial|consecutive|straight)\ )*)?
    (?P<unit>day|week|month|quarter|year|yr|(?<=\d)y|decade)(?P<plural>s)?\b"""

TRAILING = r"ttm|ltm|(?:trailing|last|past)[\s-](?:twelve|12)[\s-]months?"
SEQUENTIAL = r"quarter[\s-](?:over|on)[\s-]quarter|qoq|q/q|sequential(?:ly)?"
#: Spans of time that are no fiscal year or quarter.
PART_OF_YEAR = (
    r"(?:six|nine|[69])[\s-]months?|(?:26|39)[\s-]weeks?|(?:first|second)[\s-]half"
    r"|(?:h[12]|[12]h)(?:(?:20)?[12]\d)?|half[\s-]year|year[\s-]to[\s-]date|ytd"
    r"|calendar(?:\ year)?"
)
_EARLIER = r"(?:prior|previous|preceding)"
_RELATIVE = rf"""(?ix)\b(?:
     (?P<yearly>year[\s-](?:over|on|to)[\s-]year|yoy|y/y)
    |(?P<sequential>{SEQUENTIAL})
    |(?:(?:same|comparable)\ (?:quarter|period)\ (?:of\ |in\ )?(?:the\ )?)?
     (?P<earlier>(?:(?P<count>{COUNT})\ years?|(?:a\ )?year)[\s-](?:earlier|ago|before|prior)
        |{_EARLIER}[\s-](?:fiscal\ )?year|(?<=from\ )last\ year|(?<=than\ )last\ year)
     (?:['\u2019]s)?(?:\ (?:quarter|period))?
    |(?P<quarter_earlier>{_EARLIER}\ quarter|(?:a\ )?quarter\ (?:earlier|before))
    |(?P<later>(?:a\ )?year\ later|following\ year)
    |(?P<ttm>{TRAILING})
    |(?P<part>{PART_OF_YEAR})
    |(?P<numbered>{QUARTER})
    |(?P<quarter>(?<!a\ )quarter(?:ly)?|(?:three|3)[\s-]months?|1[34][\s-]weeks?)
    |(?P<year>full[\s-]year|annual(?!\ (?:report|rate|growth))|(?:fiscal\ )?years?(?=\ end)
        |(?<=the\ )(?:fiscal\ )?year|(?:twelve|12)\ months|5[23][\s-]weeks?)
    )\b"""


@dataclass(frozen=True, slots=True)
class Duration:
    """A length of time. `count` is None where no number is given, as in "recent years"."""

    count: float | None
    #: "day", "week", "month", "quarter" or "year".
    unit: str
    is_plural: bool = field(default=False, compare=False)

    @property
    def is_vague(self) -> bool:
        """Whether it is several of its unit without their number, as "a few weeks" is."""
        return self.is_plural and not self.count

    def before(self, day: date) -> date:
        """The day that lies this long before another."""
        return day - timedelta(min(round((self.count or 1) * _DAYS_IN[self.unit]), MAX_DAYS))


@dataclass(frozen=True, slots=True)
class When:
    """The time that a statement is about, as far as its words say. Empty, it is the latest."""

    period: Period | None = None
    #: The first and last day on which the period may have ended.
    days: Days | None = None
    kind: Kind | None = None
    #: The quarter of a year that is not named.
    quarter: int | None = None
    quarters_back: int = 0
    #: "2024" may be the calendar's year, where "FY2024" cannot.
    fiscal: bool = True
    #: A half-year or another span that no figure covers.
    partial: bool = False
    #: Taken from an earlier sentence, or implied.
    carried: bool = False

    @property
    def anchored(self) -> bool:
        return bool(self.period or self.days)

    def back(self, quarters: int) -> "When":
        total = max(-MAX_QUARTERS, min(self.quarters_back + quarters, MAX_QUARTERS))
        return replace(self, quarters_back=total)

    def shifted(self, period: Period) -> Period:
        """The period that lies `quarters_back` before this one."""
        if period.kind == "quarter":
            return period.back(self.quarters_back)
        return period.years_back(self.quarters_back // 4)

    def within(self, wider: "When") -> "When":
        """Complete "the third quarter" or "a year earlier" from a time named nearby."""
        if self.anchored:
            return self
        merged = replace(wider, partial=self.partial or wider.partial).back(self.quarters_back)
        if not (period := wider.period):
            return replace(
                merged, kind=self.kind or wider.kind, quarter=self.quarter or wider.quarter
            )
        if self.quarter:
            period = Period(period.year, self.quarter, "quarter")
        elif self.kind == "year":
            period = Period(period.year)
        elif self.kind == "ttm":
            period = period.twelve_months()
        elif self.kind == "quarter" and period.kind != "quarter":
            return replace(self, carried=True)
        return replace(merged, period=period)

    def covers(self, figure: Figure) -> bool:
        """Whether a figure is for this time."""
        own = Period.parse(figure.period)
        kind = own.kind if own else "ttm" if figure.period == "TTM" else None
        if self.period and own:
            return own == self.shifted(self.period)
        if self.period:
            # A quote or the latest twelve months has no fiscal name, only a last day.
            named = self.period.kind == "ttm" if kind else not self.fiscal
            return self.carried or (named and figure.period_end.year == self.period.year)
        if self.kind and kind and kind != self.kind:
            return False
        if self.days:
            slack = timedelta(DAYS_OFF if kind else 0)
            end = figure.period_end + timedelta(self.quarters_back * 365 // 4)
            return self.days[0] - slack <= end <= self.days[1] + slack
        return own is None or self.quarter in (None, own.back(-self.quarters_back).quarter)

    def __str__(self) -> str:
        if self.period:
            return str(self.shifted(self.period))
        if self.days:
            last = self.days[1] - timedelta(self.quarters_back * 365 // 4)
            return str(last) if self.days[0] == self.days[1] else f"{last:%B %Y}"
        return {"quarter": "a quarter", "ttm": "TTM"}.get(self.kind or "", "the latest year")


def find_periods(text: str) -> list[Mention[Period]]:
    """Fiscal periods: `FY2024`, `2024`, `Q3 2024`, `3Q24`, `the third quarter of 2024`."""
    found = []
    for match in re.finditer(_PERIOD, text):
        written = match["year"] or match["short_year"] or match["lone_year"]
        year = year_number(re.sub(r"\D", "", written))
        period = Period(year)
        if quarter := match["quarter"] or match["short_quarter"] or match["late_quarter"]:
            period = Period(year, quarter_number(quarter), "ttm" if match["ttm"] else "quarter")
        found.append(Mention(*match.span(), period))
    return found


def find_dates(text: str) -> list[Mention[Days | None]]:
    """Days and months that have their year. The value of "February 31, 2024" is None."""
    found: list[Mention[Days | None]] = []
    for spelling in _DATES:
        matches = list(re.finditer(rf"(?ia)\b{spelling}\b", text))
        found += [Mention(*match.span(), _read_days(match)) for match in matches]
        text = blanked(text, *matches, fill=READ)
    return sorted(found, key=lambda mention: mention.start)


def find_calendar_years(text: str) -> list[Mention[int]]:
    """Years that are said to be the calendar's: `CY2024`, `CY24`, `calendar year 2024`."""
    spelled = r"(?i)\b(?:cy|calendar(?:[\s-]year)?)[\s-]*(?P<year>(?:19|20)?\d\d)\b"
    return [Mention(*m.span(), year_number(m["year"])) for m in re.finditer(spelled, text)]


def find_last_day(text: str, today: date) -> Mention[date] | None:
    """The first day of what a text starts with, up to today: `May`, `May 3`, `3 May`, `Monday`."""
    if dates := [found for found in find_dates(text) if found.start == 0]:
        return Mention(0, dates[0].end, dates[0].value[0]) if dates[0].value else None
    if named := re.match(rf"(?i)({'|'.join(calendar.day_name)}|yesterday)\b", text):
        days = (today - timedelta(back) for back in range(1, 8))
        day = next(d for d in days if named[1].lower() in (f"{d:%A}".lower(), "yesterday"))
        return Mention(*named.span(), day)
    for spelling in (rf"{_DAY} (?P<month>{MONTH})", rf"(?P<month>{MONTH})\.?(?: {_DAY})?"):
        if match := re.match(rf"(?i){spelling}\b", text):
            month, number = month_number(match["month"]), int(match["day"] or 1)
            year = today.year - ((month, number) > (today.month, today.day))
            if 1 <= number <= calendar.monthrange(year, month)[1]:
                return Mention(*match.span(), date(year, month, number))
    return None


def find_durations(text: str) -> list[Mention[Duration]]:
    """Lengths of time: `fifteen years`, `5y`, `two decades`, `18 months`, `weeks`."""
    found = []
    for match in re.finditer(_DURATION, text):
        unit, count = match["unit"].lower(), None
        if match["count"]:
            fraction = (match["fraction"] or "0").lower().replace(" and a half", ".5")
            count = read_count(match["count"]) + float(fraction)
        elif unit == "decade" and not match["plural"]:
            count = 0.5 if match["half"] else 1
        if unit == "decade":
            count = count and 10 * count
        unit = "year" if unit in ("decade", "yr", "y") else unit
        found.append(Mention(*match.span(), Duration(count, unit, bool(match["plural"]))))
    return found


def find_times(text: str) -> list[Mention[When]]:
    """Dates, fiscal periods and relative times, in order."""
    dates = find_dates(text)
    found = [Mention(day.start, day.end, When(days=day.value)) for day in dates if day.value]
    text = blanked(text, *dates, fill=READ)
    periods = find_periods(text)
    for named in periods:
        fiscal = bool(re.search("(?i)fy|fiscal", text[max(0, named.start - 7) : named.end]))
        found.append(Mention(named.start, named.end, When(named.value, fiscal=fiscal)))
    text = blanked(text, *periods, fill=READ)
    found += [Mention(*m.span(), _read_relative(m)) for m in re.finditer(_RELATIVE, text)]
    return sorted(found, key=lambda mention: mention.start)


def without_periods(text: str) -> str:
    """The text with its dates and fiscal periods filled with `READ`."""
    text = blanked(text, *find_dates(text), fill=READ)
    return blanked(text, *find_periods(text), fill=READ)


def numbers_besides_times(text: str) -> list[Mention[Quantity]]:
    """The numbers that are no part of a year, a day or a period."""
    return find_numbers(blanked(text, *find_times(text), fill=READ))


def is_comparison(words: str) -> bool:
    """Whether a time only says what a change is measured against, as "year over year" does."""
    match = re.fullmatch(_RELATIVE, words)
    return bool(match and (match["yearly"] or match["sequential"]))


def _read_days(match: re.Match[str]) -> Days | None:
    year, month = int(match["year"]), month_number(match["month"])
    try:
        first = date(year, month, int(match["day"] or 1))
    except ValueError:
        return None
    return first, first if match["day"] else first.replace(day=calendar.monthrange(year, month)[1])


def _read_relative(match: re.Match[str]) -> When:
    if match["yearly"] or match["earlier"]:
        return When().back(4 * read_count(match["count"] or "1"))
    if match["sequential"] or match["quarter_earlier"]:
        return When(quarters_back=1)
    if match["later"]:
        return When(quarters_back=-4)
    if match["numbered"]:
        return When(kind="quarter", quarter=quarter_number(match["numbered"]))
    if match["part"]:
        return When(partial=True)
    return When(kind="quarter" if match["quarter"] else "ttm" if match["ttm"] else "year")
