"""When a statement holds: a fiscal period, a day, "the third quarter" or "a year earlier"."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.language.numbers import SPELLED, Quantity, find_numbers
from finance_crew.language.periods import find_periods
from finance_crew.language.words import READ, Mention, blanked

#: A 52-week year ends within these days of the month's end that people name for it.
DAYS_OFF = 6
MAX_QUARTERS = 400

_MONTHS = [name.lower() for name in calendar.month_abbr]
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(rf"\b{spelling}\b", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY} {_MONTH},? {_YEAR}",
        rf"{_MONTH}(?: {_DAY})?,? {_YEAR}",
    )
]
_ORDINALS = ["first", "second", "third", "fourth"]
_EARLIER = r"(?:prior|previous|preceding)"
_VAGUE = re.compile(
    rf"""\b(?:
     (?P<yearly>year[- ](?:over|on|to)[- ]year|yoy|y/y)
    |(?P<sequential>quarter[- ](?:over|on)[- ]quarter|qoq|q/q|sequential(?:ly)?)
    |(?:(?:same|comparable)\ (?:quarter|period)\ (?:of\ |in\ )?(?:the\ )?)?
     (?P<earlier>(?:(?P<count>\d|{"|".join(SPELLED)})\ years?|(?:a\ )?year)
            [- ](?:earlier|ago|before|prior)
        |{_EARLIER}[- ](?:fiscal\ )?year|(?<=from\ )last\ year|(?<=than\ )last\ year)
     (?:['\u2019]s)?(?:\ (?:quarter|period))?
    |(?P<quarter_earlier>{_EARLIER}\ quarter|(?:a\ )?quarter\ (?:earlier|before))
    |(?P<later>(?:a\ )?year\ later|following\ year)
    |(?P<ttm>ttm|ltm|(?:trailing|last|past)[- ](?:twelve|12)[- ]months?)
    |(?P<part>(?:six|nine|[69])[- ]months?|(?:26|39)[- ]weeks?|(?:first|second)[- ]half|h[12]
        |half[- ]year|year[- ]to[- ]date|ytd|calendar(?:\ year)?)
    |(?P<ordinal>{"|".join(_ORDINALS)})[- ](?:fiscal\ )?quarter|q(?P<number>[1-4])
    |(?P<quarter>(?<!a\ )quarter(?:ly)?|(?:three|3)[- ]months?|1[34][- ]weeks?)
    |(?P<year>full[- ]year|annual(?!\ (?:report|rate|growth))|(?:fiscal\ )?years?(?=\ end)
        |(?<=the\ )(?:fiscal\ )?year|(?:twelve|12)\ months|5[23][- ]weeks?)
    )\b""".replace("[- ]", r"[-\ ]"),
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class When:
    """As much as the words say. With nothing set, it is the latest."""

    period: Period | None = None
    #: The first and last day on which the period may have ended.
    days: tuple[date, date] | None = None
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


def find_times(text: str) -> list[Mention[When]]:
    """Days, fiscal periods and vaguer times, in order."""
    found: list[Mention[When]] = []
    for spelling in _DATES:
        matches = list(spelling.finditer(text))
        for match in matches:
            with suppress(ValueError):
                found.append(Mention(*match.span(), When(days=_days(match))))
        text = blanked(text, *matches, fill=READ)
    periods = find_periods(text)
    for named in periods:
        fiscal = bool(re.search("(?i)fy|fiscal", text[max(0, named.start - 7) : named.end]))
        found.append(Mention(named.start, named.end, When(named.value, fiscal=fiscal)))
    text = blanked(text, *periods, fill=READ)
    found += [Mention(*match.span(), _vague(match)) for match in _VAGUE.finditer(text)]
    return sorted(found, key=lambda mention: mention.start)


def numbers_besides_times(text: str) -> list[Mention[Quantity]]:
    """The numbers that are no part of a year, a day or a period."""
    return find_numbers(blanked(text, *find_times(text), fill=READ))


def is_comparison(words: str) -> bool:
    """Whether a time only says what a change is measured against, as "year over year" does."""
    match = _VAGUE.fullmatch(words)
    return bool(match and (match["yearly"] or match["sequential"]))


def _days(match: re.Match[str]) -> tuple[date, date]:
    year, name = int(match["year"]), match["month"].lower()
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3])
    if match["day"]:
        day = date(year, month, int(match["day"]))
        return day, day
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _vague(match: re.Match[str]) -> When:
    if match["yearly"] or match["earlier"]:
        count = (match["count"] or "1").lower()
        return When(quarters_back=4 * (SPELLED[count] if count.isalpha() else int(count)))
    if match["sequential"] or match["quarter_earlier"]:
        return When(quarters_back=1)
    if match["later"]:
        return When(quarters_back=-4)
    if match["ordinal"]:
        return When(kind="quarter", quarter=_ORDINALS.index(match["ordinal"].lower()) + 1)
    if match["number"] or match["quarter"]:
        return When(kind="quarter", quarter=int(match["number"] or 0) or None)
    return When(partial=True) if match["part"] else When(kind="ttm" if match["ttm"] else "year")
