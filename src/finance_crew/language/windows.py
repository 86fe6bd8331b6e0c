"""The days that a question about a share price is about. Prices know no fiscal years."""

import re
from datetime import date, timedelta

from finance_crew.errors import NoData
from finance_crew.language.periods import find_periods
from finance_crew.language.timeframes import read_count

_DAYS = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25, "decade": 365.25}
_STRETCH = re.compile(rf"(?i)(?:\b(\d{{1,4}})[\s-]*|\b)({'|'.join(_DAYS)})s?\b")
_OF_DAYS = re.compile(
    r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d|\d[-/]\d\d?[-/]"
)
MAX_DAYS = 20_000


def read_window(text: str, today: date) -> tuple[date, date] | None:
    """None if it names no time. Raises `NoData` with words that give no first and last day."""
    named = [text[mention.start : mention.end] for mention in find_periods(text)]
    if _OF_DAYS.search(text) or not all(re.fullmatch(r"\d{4}", words) for words in named):
        raise NoData("that period of a share price. Give calendar years, or a length of time")
    if years := sorted(map(int, named)):
        is_open = len(years) == 1 and re.search(r"(?i)\b(since|from)\b", text)
        return date(years[0], 1, 1), today if is_open else min(date(years[-1], 12, 31), today)
    if re.search(r"(?i)\bthis year\b", text):
        return date(today.year, 1, 1), today
    if not (stretch := _STRETCH.search(text)):
        return None
    count = int(stretch[1] or 0) or read_count(text)
    if not count and stretch[0].lower().endswith("s"):  # As in "a few weeks".
        raise NoData(f"{stretch[0]}, where it needs their number in digits")
    days = round((count or 1) * _DAYS[stretch[2].lower()])
    return today - timedelta(days=min(days, MAX_DAYS)), today
