"""The `period` argument of the commands, the Python API and the tools."""

from collections.abc import Sequence
from dataclasses import replace

from finance_crew.errors import UsageError
from finance_crew.finance.periods import MAX_PERIODS, Timeframe
from finance_crew.market.market import Market


def read_period(
    text: str | None, market: Market, companies: Sequence[str] = (), years: int | None = None
) -> Timeframe:
    """Read a `period` argument, which takes whatever names a period in a question.

    The calendars of `companies` place "since 2022" and "the year ended June 30, 2024".
    Raises `UsageError` unless every word is understood.
    """
    try:
        timeframe = Timeframe.parse(text)
    except UsageError:
        # Importing the grammar would add a tenth to the time that `metrics` takes.
        from finance_crew.text.timeframes import read_one_timeframe

        if not (found := read_one_timeframe(text or "", market, companies)):
            raise
        timeframe = found
    if years is not None and timeframe.count > 1:
        raise UsageError(f'"{text}" is several periods already. Leave out --years.')
    if years is not None:
        timeframe = replace(timeframe, count=years * (4 if timeframe.kind == "quarter" else 1))
    if not 1 <= timeframe.count <= MAX_PERIODS:
        raise UsageError(f"Ask for 1 to {MAX_PERIODS} periods at a time.")
    return timeframe


def read_calendar_year(text: str | None) -> int | None:
    """The year of a `period` argument such as "CY2024", which only `comps` takes."""
    from finance_crew.text.times import find_calendar_years

    text = (text or "").strip()
    whole = (year for year in find_calendar_years(text) if year.end - year.start == len(text))
    return next((year.value for year in whole), None)
