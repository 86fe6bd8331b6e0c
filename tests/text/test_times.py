import pytest

from finance_crew.finance.periods import Period
from finance_crew.text.times import When, find_times


def only(text):
    (time,) = find_times(text)
    return time.value


@pytest.mark.parametrize("text", ["2024-09-28", "Sept. 28, 2024", "28th September 2024"])
def test_a_day_is_not_read_as_its_year(text):
    assert str(only(text)) == "2024-09-28"


@pytest.mark.parametrize(
    ("text", "wider", "period"),
    [
        ("the third quarter", "FY2024", "2024Q3"),
        ("a year earlier", "2024Q3", "2023Q3"),
        ("two years ago", "FY2024", "FY2022"),
        ("the previous quarter", "2024Q1", "2023Q4"),
        ("the full year", "2024Q4", "FY2024"),
        ("the following year", "FY2024", "FY2025"),
    ],
)
def test_a_vague_time_is_completed_from_a_nearby_one(text, wider, period):
    assert str(only(text).within(When(Period.parse(wider)))) == period


def test_only_a_bare_year_may_be_the_calendars():
    assert only("fiscal 2024").fiscal
    assert not only("2024").fiscal


def test_an_impossible_day_is_no_time():
    assert find_times("February 31, 2024") == []
