from datetime import date

import pytest

from finance_crew.errors import NoData
from finance_crew.language.windows import read_window

TODAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("lately", ""),
        ("over the last five years", "2021-03-02 2026-03-02"),
        ("in the past 3 months", "2025-12-01 2026-03-02"),
        ("over the last week", "2026-02-23 2026-03-02"),
        ("in 2024", "2024-01-01 2024-12-31"),
        ("since 2024", "2024-01-01 2026-03-02"),
        ("from 2020 to 2022", "2020-01-01 2022-12-31"),
        ("this year", "2026-01-01 2026-03-02"),
    ],
)
def test_a_price_history_covers_the_days_that_were_asked_for(words, days):
    assert " ".join(map(str, read_window(f"How has it moved {words}?", TODAY) or ())) == days


@pytest.mark.parametrize("words", ["in FY2024", "in Q3 2024", "since March 2024", "for some weeks"])
def test_a_time_with_no_first_and_last_day_is_declined(words):
    with pytest.raises(NoData):
        read_window(f"How has it moved {words}?", TODAY)
