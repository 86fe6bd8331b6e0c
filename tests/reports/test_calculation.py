from dataclasses import replace

import pytest

from finance_crew.reports.calculation import READABLE, SPREADSHEET, Calculation
from tests.reports.samples import Financials, figure

BOOKS = Financials(a=[8, 4, 2, 1], b=[3, 5], euros=[figure(4, "euros", unit="EUR")])


def written(computed, notation=SPREADSHEET):
    return Calculation.of(computed).format("ABCD", notation)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a - (b - a)", "A-(B-A)"),
        ("a / (b * 2) * 5%", "A/(B*2)*0.05"),
        ("growth(a)", "A/B-1"),
        ("cagr(a, 3)", "(A/B)^(1/3)-1"),
        ("a / avg(positive(b))", "A/((B+C)/2)"),
        ("prior(a, 2) + optional(absent)", "A+0"),
        ("first(absent, b)", "A"),
        ("a + euros", "A+B*C"),
        ("a - -b", "A-(-B)"),
        ("(a > b) + (a != 1k)", "IF(A>B,1,0)+IF(A<>1000,1,0)"),
        ("absent > 0 or a > 0", "IF(IF(A>0,1,0)<>0,1,0)"),
    ],
)
def test_a_formula_becomes_arithmetic_on_its_inputs(formula, expected):
    assert written(BOOKS.compute(formula)) == expected


@pytest.mark.parametrize(
    ("formula", "value", "expected"),
    [
        ("FY2025 - 9M FY2025", 4, "A-B"),
        ("price / first price - 1", 2, "A/B-1"),
        ("revenue(A FY2025) / revenue(B FY2025)", 3, "A/B"),
        ("-(FY2025 - 9M FY2025)", -4, "-(A-B)"),
        ("shares * (3/2)", 9, "A*(3/2)"),
    ],
)
def test_a_formula_that_names_its_inputs_in_order_needs_no_steps(formula, value, expected):
    assert written(figure(value, formula=formula, inputs=(figure(6), figure(2)))) == expected


@pytest.mark.parametrize("formula", ["a + b", "a + b + c", "a / 0", "sum(a, 4)", "a ? b", None])
def test_arithmetic_that_does_not_give_the_value_is_not_shown(formula):
    assert Calculation.of(figure(5, formula=formula, inputs=(figure(6), figure(2)))) is None


def test_steps_left_over_from_another_figure_are_not_shown():
    assert Calculation.of(replace(BOOKS.compute("a + b"), inputs=(figure(1), figure(2)))) is None


def test_a_negative_input_is_bracketed_for_a_reader():
    working = Calculation.of(BOOKS.compute("a - b"))
    assert working.format(["$8", "-$3"], READABLE) == "$8 \N{MINUS SIGN} (-$3)"
