from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.text.numbers import find_fractions, find_numbers, stated_units


def only(text):
    (number,) = find_numbers(text)
    return number.value


@pytest.mark.parametrize(
    ("text", "value", "kind", "currency"),
    [
        ("$1.2bn", "1.2e9", "money", "USD"),
        ("1,200 million", "1.2e9", "plain", None),
        ("1\u202f200 million euros", "1.2e9", "money", "EUR"),
        ("NT$2.89 trillion", "2.89e12", "money", "TWD"),
        ("28,263M EUR", "28263e6", "money", "EUR"),
        ("sixty-five billion dollars", "65e9", "money", "USD"),
        ("89 cents", "0.89", "money", None),
        ("(350)", "-350", "plain", None),
        ("it lost $(350) million", "-350e6", "money", "USD"),
        ("it was ($350 million)", "-350e6", "money", "USD"),
        ("its sales ($350 million)", "350e6", "money", "USD"),
        ("\u2212$5", "-5", "money", "USD"),
        ("sales - $5", "5", "money", "USD"),
        ("a fall of (2.8)%", "-0.028", "percent", None),
        ("12 percent", "0.12", "percent", None),
        ("3.4x", "3.4", "multiple", None),
        ("150 bps", "0.015", "points", None),
        ("2 percentage points", "0.02", "points", None),
        ("45 days", "45", "days", None),
    ],
)
def test_reads_a_number_as_people_write_it(text, value, kind, currency):
    number = only(text)
    assert (number.value, number.kind, number.currency) == (Decimal(value), kind, currency)


@pytest.mark.parametrize(
    "text",
    ["the 10-K", "3M said", "the iPhone 16", "the S&P 500", "in 5 years", "5G", "its 2nd", "H100"],
)
def test_a_name_or_a_count_of_periods_is_no_number(text):
    assert find_numbers(text) == []


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("$391 billion", "391.49e9", "391.51e9"),
        ("$391.0 billion", "391.04e9", "391.06e9"),
        ("$400 billion", "400.4e9", "391e9"),
        ("about $400 billion", "391e9", "370e9"),
        ("more than 20%", "0.21", "0.19"),
        ("under 20%", "0.19", "0.21"),
        ("10-12%", "0.11", "0.13"),
        ("$390 to $395 billion", "392e9", "389e9"),
        ("between $1 billion and $2 billion", "1.7e9", "2.6e9"),
    ],
)
def test_a_number_admits_what_rounds_to_it(text, inside, outside):
    assert only(text).admits(Decimal(inside))
    assert not only(text).admits(Decimal(outside))


def test_from_and_to_are_two_numbers_with_one_scale():
    values = [number.value.value for number in find_numbers("from $383 to $391 billion")]
    assert values == [Decimal("383e9"), Decimal("391e9")]


def test_a_heading_gives_units():
    assert stated_units("Revenue (€M)") == (10**6, "EUR")
    assert stated_units("in billions of dollars") == (10**9, "USD")
    assert stated_units("Revenue") == (1, None)


def test_fractions_in_words_are_numbers_and_times_are_not():
    text = "It more than doubled, to a third of sales, in the first half of a quarter."
    found = [(text[f.start : f.end], f.value.hedge) for f in find_fractions(text)]
    assert found[:2] == [("more than doubled", "above"), ("a third", "about")]
    assert "half" not in dict(found)


@given(
    st.integers(-(10**13), 10**13).filter(bool),
    st.sampled_from([("", 0), (" thousand", 3), ("M", 6), (" million", 6), ("bn", 9)]),
    st.integers(0, 3),
    st.sampled_from(["", ","]),
)
def test_a_rounded_amount_admits_its_value_and_not_the_next(value, scale, places, comma):
    word, power = scale
    digits = f"{Decimal(abs(value)).scaleb(-power):{comma}.{places}f}"
    number = only(f"It was {'-' * (value < 0)}${digits}{word} then.")
    assert number.admits(Decimal(value))
    assert not number.admits(value + 2 * number.step)


@given(st.text("0123456789.,$€%()- xMbn+to"))
def test_numbers_are_found_in_order_and_never_overlap(text):
    edges = [edge for number in find_numbers(text) for edge in (number.start, number.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
