from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.errors import UsageError
from finance_crew.finance.formula import MAX_DEPTH, MAX_LENGTH, Call, Name, Number, parse

leaves = st.sampled_from([Name("revenue"), Name("capex"), Number(Decimal(2), "2")])
trees = st.recursive(
    leaves,
    lambda inner: (
        st.builds(
            Call,
            st.sampled_from(["+", "-", "*", "/", "<", "and", "or", "min"]),
            st.tuples(inner, inner),
        )
        | st.builds(Call, st.sampled_from(["-", "not", "abs"]), st.tuples(inner))
    ),
    max_leaves=10,
)


@given(trees)
def test_a_printed_formula_parses_to_the_same_tree(tree):
    assert parse(str(tree)) == tree


@given(st.text(alphabet="ab1 .,()+-*/<>=%$_\n€é²", max_size=30))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        tree = parse(text)
    except UsageError as error:
        assert "formula" in str(error) or "function" in str(error)
    else:
        assert parse(str(tree)) == tree


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [("5B", 5e9, None), ("$5bn", 5e9, "USD"), ("€1.5 million", 1.5e6, "EUR"), ("20%", 0.2, None)],
)
def test_numbers_are_read_as_people_write_them(text, value, currency):
    number = parse(text)
    assert (float(number.value), number.currency) == (value, currency)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("revenue +", "ends too soon"),
        ("(revenue", '")" is missing'),
        ("__import__('os')", "unknown function"),
        ("grwth(revenue)", 'Did you mean "growth"'),
        ("cagr(revenue)", "takes 2 arguments"),
        ("mean(revenue, 999)", "from 1 to 30"),
        ("1 < revenue < 2", 'with "and"'),
        ("(" * (MAX_DEPTH + 2) + "a" + ")" * (MAX_DEPTH + 2), "nested"),
        ("a+" * 300 + "a", "nested"),
        ("a" * (MAX_LENGTH + 1), "at most"),
    ],
)
def test_a_bad_formula_is_refused_with_its_fault(text, message):
    with pytest.raises(UsageError) as refusal:
        parse(text)
    assert message in str(refusal.value)
