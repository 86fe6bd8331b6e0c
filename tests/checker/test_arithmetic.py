"""Shown working."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.checker.arithmetic import find_working


def outcomes(text):
    return "".join(working.verdict.outcome[0] for working in find_working(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Net PP&E: $31,213 million - $18,568 million = $12,645 million", "s"),
        ("Net PP&E: $31,213 million - $18,568 million = $12,945 million", "c"),
        ("$1.2 billion - $0.2 billion = $1.0 million", "c"),
        ("$1.2 billion - $200 million = $1.0 billion", "s"),
        ("So (167 / 3,991) * 100 = 4.19%.", "s"),
        ("So (167 / 3,991) * 100 = 4.9%.", "c"),
        ("Average = (3.06% + 2.27% + 3.12%) / 3\nAverage = 8.45% / 3\nAverage = 2.82%", "ss"),
        ("(($1,493,602 - $903,095) / $903,095) * 100%\n\n= 56.4%", "c"),
        ("Revenue = $6,833 (Net sales) + $128 (Other income) = $6,961", "s"),
        ("Turnover = revenue / 2 + 5 = 9", ""),
        ("(1.1 + 0.1) ^ 2 = 1.44", ""),
        ("$31,213 + ($18,568) = $12,645", ""),
        ("Change 2016 - 2015 = 590", ""),
        ("5 / 0 = 1", ""),
    ],
)
def test_working(text, expected):
    assert outcomes(text) == expected


@given(st.integers(3_000, 10**9), st.integers(3_000, 10**9), st.integers(3, 1000))
def test_a_difference_holds_only_if_it_is_right(one, other, error):
    assert outcomes(f"${one + other:,} - ${other:,} = ${one:,}") == "s"
    assert outcomes(f"${one + other:,} - ${other:,} = ${one + error:,}") == "c"


@given(st.text("0123456789 ()+-*/=%$.,x\nM", max_size=60))
def test_any_text_gives_spans_within_it(text):
    assert all(0 <= working.start < working.end <= len(text) for working in find_working(text))
