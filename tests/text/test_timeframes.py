from datetime import date

import pytest

from finance_crew.errors import NoData, UsageError
from finance_crew.text.arguments import read_period
from finance_crew.text.question import read_request
from finance_crew.text.timeframes import read_window

TODAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("lately", ""),
        ("over the last five years", "2021-03-02 2026-03-02"),
        ("in the past 3 months", "2025-12-01 2026-03-02"),
        ("over the last week", "2026-02-23 2026-03-02"),
        ("over the last six months", "2025-08-31 2026-03-02"),
        ("year to date", "2026-01-01 2026-03-02"),
        ("in 2024", "2024-01-01 2024-12-31"),
        ("since 2024", "2024-01-01 2026-03-02"),
        ("from 2020 to 2022", "2020-01-01 2022-12-31"),
        ("this year", "2026-01-01 2026-03-02"),
    ],
)
def test_a_price_history_covers_the_days_that_were_asked_for(words, days):
    assert " ".join(map(str, read_window(f"How has it moved {words}?", TODAY) or ())) == days


@pytest.mark.parametrize(
    "words",
    ["in FY2024", "in Q3 2024", "since March 2024", "for some weeks", "in the first half", "in Q3"],
)
def test_a_time_with_no_first_and_last_day_is_declined(words):
    with pytest.raises(NoData):
        read_window(f"How has it moved {words}?", TODAY)


@pytest.mark.parametrize(
    ("words", "label"),
    [
        *((words, "2024Q3") for words in ("3Q24", "2024-q3", "Q3 2024", "FY2024 Q3", "q3 fy24")),
        ("Q3'24", "2024Q3"),
        ("the third quarter of fiscal 2024", "2024Q3"),
        ("three months ended June 29, 2024", "2024Q3"),
        ("the year ended September 2024", "FY2024"),
        ("fiscal year 2024", "FY2024"),
        ("TTM Q3 2024", "TTM 2024Q3"),
        ("trailing twelve months", "TTM"),
        ("the latest quarter", "last 1 quarter"),
        ("the last three months", "last 1 quarter"),
        ("last year", "last 1 year"),
        ("the last fifteen years", "last 15 years"),
        ("the past twenty-five quarters", "last 25 quarters"),
        ("the last dozen years", "last 12 years"),
        ("the last two decades", "last 20 years"),
        ("the past half decade", "last 5 years"),
        ("the last 2.5 years", "last 3 years"),
        ("since 2022", "FY2022-FY2025"),
        ("between 2020 and 2022", "FY2020-FY2022"),
        ("Q1 2023 to 3Q24", "2023Q1-2024Q3"),
        ("each quarter of 2024", "2024Q1-2024Q4"),
    ],
)
class TestAPeriod:
    def test_in_a_question(self, market, words, label):
        request = read_request(f"What was Apple's revenue {words}?", market)
        assert [str(timeframe) for timeframe in request.timeframes] == [label]

    def test_as_an_argument(self, market, words, label):
        assert str(read_period(words, market, ["AAPL"])) == label


@pytest.mark.parametrize("words", ["2023..2024", "2023:2024", "2024-2023", "2023 and 2024"])
def test_an_argument_spells_a_range_in_several_ways(market, words):
    assert str(read_period(words, market)) == "FY2023-FY2024"


@pytest.mark.parametrize(
    "words",
    [
        "2024Q5",
        "soon",
        "H1 2024",
        "Q3",
        "2020 and 2024",
        "not 2024",
        "last 18 months",
        "last 0 years",
        "last 30 days",
        "last fifty years",
        "year ended August 1, 2024",
        "last umpteen years",
    ],
)
def test_an_argument_that_names_no_run_of_fiscal_periods_is_refused(market, words):
    with pytest.raises(UsageError, match="period"):
        read_period(words, market, ["AAPL"])


@pytest.mark.parametrize("years", [0, 99])
def test_an_impossible_number_of_years_is_refused(market, years):
    with pytest.raises(UsageError, match="1 to 40 periods"):
        read_period(None, market, years=years)


def test_a_word_that_starts_like_a_month_is_no_date(market):
    request = read_request("Apple gross margin 2024", market)
    assert [str(timeframe) for timeframe in request.timeframes] == ["FY2024"]


def test_months_that_are_no_fiscal_period_are_declined_for_a_figure(market):
    request = read_request("Apple's revenue over the last eighteen months", market)
    assert "eighteen months" in request.not_understood[0]


def test_any_months_will_do_for_a_share_price(market):
    request = read_request("How has Apple's stock moved over the last six months?", market)
    assert (request.window[1] - request.window[0]).days == 183
