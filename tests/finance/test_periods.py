from hypothesis import given
from hypothesis import strategies as st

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
