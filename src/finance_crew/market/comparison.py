"""Putting companies side by side: which ones, and for which of their periods."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.periods import Kind, Period, Timeframe
from finance_crew.market.books import Books
from finance_crew.market.directory import Company

#: Periods are comparable when they end within half a period of each other.
NEAR_DAYS: dict[Kind, int] = {"year": 190, "quarter": 50, "ttm": 50}
#: Of an industry's companies, this many of the nearest in market value have their books opened.
SHORTLIST = 25
#: How many competitors a company is set beside.
MAX_PEERS = 5


def aligned(books: Sequence[Books], timeframe: Timeframe) -> list[Timeframe]:
    """For each company, the timeframe that ends nearest the latest date they have all reached."""
    latest = [end for one in books if (end := one.statements.latest_end(timeframe.kind))]
    if timeframe.last or len(latest) < 2:
        return [timeframe] * len(books)
    # A company that stopped reporting must not drag the others back with it.
    anchor = min(end for end in latest if (max(latest) - end).days <= 2 * 366)
    return [ending_near(one, timeframe, anchor) or timeframe for one in books]


def ending_near(books: Books, timeframe: Timeframe, day: date) -> Timeframe | None:
    try:
        ends = books.statements.ends(timeframe.kind)
    except Unavailable:
        return None
    nearest = min(ends, key=lambda period: abs((ends[period] - day).days))
    if abs((ends[nearest] - day).days) > NEAR_DAYS[timeframe.kind]:
        return None
    last = Period(nearest.year, nearest.quarter, timeframe.kind)
    return Timeframe(timeframe.kind, None if nearest == max(ends) else last, timeframe.count)


def nearest_in_size(
    subject: Books, industry: Sequence[Company], open_books: Callable[[Company], Books]
) -> list[Company]:
    """The others in an industry that reported the same year, the nearest in revenue first."""
    own = subject.figure("revenue", subject.statements.latest("year"))
    others = [company for company in industry if company.cik != subject.company.cik]
    others.sort(key=lambda company: abs(math.log(company.rank / subject.company.rank)))
    distance: dict[Company, float] = {}
    for company in others[:SHORTLIST]:
        books = open_books(company)
        if timeframe := ending_near(books, Timeframe(), own.period_end):
            with suppress(NoData):
                theirs = books.figure("revenue", timeframe.last or books.statements.latest("year"))
                comparable = theirs.unit == own.unit and min(theirs.value, own.value) > 0
                distance[company] = (
                    abs(math.log(theirs.value / own.value)) if comparable else math.inf
                )
    return sorted(distance, key=lambda company: distance[company])
