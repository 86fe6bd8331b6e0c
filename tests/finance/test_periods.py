import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.errors import UsageError
from finance_crew.finance.periods import Period, Timeframe

years = st.integers(2000, 2040)
periods = st.builds(Period, years) | st.builds(Period, years, st.integers(1, 4), st.just("quarter"))


@given(periods, st.integers(1, 40), st.booleans())
def test_a_timeframe_reads_back_as_it_was_written(last, count, latest):
    timeframe = Timeframe(last.kind, None if latest else last, count)
    assert Timeframe.parse(str(timeframe)) == timeframe


@given(periods, st.integers(0, 30))
def test_the_periods_between_two_are_counted_with_both_ends(last, steps):
    found = Timeframe.between(last.back(steps), last).ending(last)
    assert len(set(found)) == steps + 1
    assert found == sorted(found)


@pytest.mark.parametrize("text", ["2024Q3", "2024-q3", "Q3 2024", "FY2024 Q3", "q3 fy24"])
def test_a_quarter_has_many_spellings(text):
    assert Timeframe.parse(text).last == Period(2024, 3, "quarter")


@pytest.mark.parametrize(
    ("text", "years"), [("2024Q5", None), ("soon", None), (None, 0), (None, 99)]
)
def test_an_impossible_timeframe_is_refused(text, years):
    with pytest.raises(UsageError, match="period"):
        Timeframe.parse(text, years)
