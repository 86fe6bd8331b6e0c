from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.errors import Meaningless, NoData, UsageError
from finance_crew.finance.display import show
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Doubt, Figure, Source
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period


def figure(name, value, unit, year=2024):
    source = Source("SEC", "https://example.com")
    return Figure("X", name, f"FY{year}", date(year, 12, 31), Decimal(str(value)), unit, source)


class Synthetic:
    """Each name has a unit and its values, the latest year first, or else a doubt."""

    def __init__(self, rate=None, **series):
        self.series, self.rate = series, rate

    def figure(self, name, period):
        if isinstance(series := self.series.get(name, [None]), Doubt):
            raise series
        unit, *values = series
        if 2024 - period.year >= len(values):
            raise NoData(f"no {name}")
        return figure(name, values[2024 - period.year], unit, period.year)

    def exchange_rate(self, base, quote):
        if not self.rate:
            raise NoData("no exchange rate")
        return figure("exchange_rate", self.rate, f"{quote}/{base}")


def compute(text, **series):
    formula = parse(text)
    return evaluate(formula, Synthetic(**series), Period(2024)).as_figure(
        "X", text, "FY2024", formula
    )


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("prior(a, 2)", 100, "USD"),
        ("change(a)", 11, "USD"),
        ("growth(a, 2)", 0.21, "percent"),
        ("cagr(a, 2)", 0.1, "percent"),
        ("avg(a)", 115.5, "USD"),
        ("sum(a, 3)", 331, "USD"),
        ("a / n", 11, "USD/share"),
        ("a / n * n", 121, "USD"),
        ("a / prior(a)", 1.1, "ratio"),
        ("a / prior(a) * 100%", 1.1, "percent"),
        ("growth(a) * 100", 10, "ratio"),
        ("first(absent, a)", 121, "USD"),
        ("a / n < $12 and not a < 0", 1, "ratio"),
    ],
)
def test_functions_keep_values_and_units(text, value, unit):
    result = compute(text, a=["USD", 121, 110, 100], n=["shares", 11])
    assert (float(result.value), result.unit) == (pytest.approx(value), unit)


amounts = st.integers(1, 10**12)


@given(amounts, amounts, amounts)
def test_arithmetic_agrees_with_exact_fractions(a, b, c):
    result = compute("(a - b) / c - a / (b + c)", a=["USD", a], b=["USD", b], c=["USD", c])
    expected = Fraction(a - b, c) - Fraction(a, b + c)
    assert abs(Fraction(result.value) - expected) < Fraction(1, 10**14)


@given(amounts, amounts, st.integers(1, 10))
def test_compounding_the_cagr_gives_back_the_last_value(first, last, years):
    rate = compute(f"cagr(a, {years})", a=["USD", last, *[1] * (years - 1), first]).value
    assert float(first * (1 + rate) ** years) == pytest.approx(last)


def test_another_currency_is_converted_at_a_sourced_rate():
    result = compute("a + b", a=["USD", 100], b=["EUR", 100], rate=1.1)
    assert (result.value, result.unit) == (210, "USD")
    assert [part.metric for part in result.inputs] == ["a", "b", "exchange_rate"]


def test_another_currency_is_refused_without_a_rate():
    with pytest.raises(NoData, match="exchange rate"):
        compute("a + b", a=["USD", 100], b=["EUR", 100])


def test_conversion_leaves_share_counts_alone():
    result = compute("(a + b) / n", a=["USD", 90], b=["TWD", 320], n=["shares", 10], rate=0.03125)
    assert (result.value, result.unit) == (10, "USD/share")


@pytest.mark.parametrize("earnings_unit", ["TWD/share", "USD/share"])
def test_a_receipts_price_is_never_divided_by_earnings_per_share(earnings_unit):
    with pytest.raises(Meaningless):
        compute("price / eps", price=["USD/ADR", 200], eps=[earnings_unit, 45], rate=0.03)


@pytest.mark.parametrize("text", ["a + n", "a * a", "a / zero", "growth(loss)", "cagr(loss, 1)"])
def test_what_has_no_meaning_is_refused(text):
    with pytest.raises(Meaningless):
        compute(text, a=["USD", 1], n=["shares", 1], zero=["USD", 0], loss=["USD", 5, -5])


def test_a_missing_side_matters_only_if_it_could_change_the_answer():
    assert compute("absent > 0 and a < 0", a=["USD", 1]).value == 0
    with pytest.raises(NoData):
        compute("absent > 0 and a > 0", a=["USD", 1])


def test_an_optional_part_that_is_missing_is_named():
    notes = compute("a + optional(absent)", a=["USD", 1]).notes
    assert notes == ("leaves out absent, which is not reported",)


def test_an_optional_part_that_is_doubted_is_not_called_unreported():
    notes = compute("a + optional(b)", a=["USD", 1], b=Doubt("it is too large")).notes
    assert notes == ("leaves out b, which does not fit other figures",)


def test_a_formula_that_would_take_too_long_is_refused():
    with pytest.raises(UsageError, match="steps"):
        compute("mean(mean(mean(a, 30), 30), 30)", a=["USD", *[1] * 99])


@pytest.mark.parametrize(
    ("text", "shown"),
    [("m - prior(m)", "5.0 percentage points"), ("change(a) / prior(a) * 100%", "10.0%")],
)
def test_only_a_difference_of_percentages_is_in_points(text, shown):
    assert show(compute(text, a=["USD", 110, 100], m=["percent", 0.25, 0.2])) == shown
