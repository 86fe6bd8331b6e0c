import operator
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.errors import UsageError
from finance_crew.market.table import Cell
from finance_crew.screens.condition import Condition, Unknown
from finance_crew.screens.saved import load_screens
from finance_crew.text.conditions import read_conditions


@pytest.mark.parametrize(
    "text",
    [
        "revenue < 5B",
        "Sales < $5bn",
        "revenue ≤ $4,999,999,999",
        "5000M > revenue",
        "revenue under $5 billion",
        "not (revenue >= 2 * 2.5b)",
    ],
)
def test_peoples_spellings_mean_the_same(text):
    def judge(revenue):
        return Condition(text).judge(lambda term: Cell(Decimal(revenue), "USD"), None)

    assert (judge(4_999_999_999), judge(5_000_000_000)) == (True, False)


def test_a_percentage_without_its_sign_gets_a_warning():
    assert "write 20%" in Condition("net_margin > 20").warnings()[0]
    assert Condition("net_margin > 0.2 and current_ratio > 2").warnings() == []


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("market cap under $5 billion", ["market_cap < $5 billion"]),
        ("revenue that grew by more than 20 percent", ["growth(revenue) > 20%"]),
        ("growing revenue faster than 20", ["growth(revenue) > 20%"]),
        ("a net margin of 15% or more", ["net_margin >= 15%"]),
        ("a P/E of not more than 15", ["price_to_earnings <= 15"]),
        ("over $1,500 million in revenue", ["revenue > $1500 million"]),
        ("positive free cash flow", ["free_cash_flow > 0"]),
        ("revenue between 1 and 5 billion", ["revenue >= 1 billion and revenue <= 5 billion"]),
        ("revenue over 1B but under 2B", ["revenue > 1b and revenue < 2b"]),
        ("ROE over 5% and under $2B in revenue", ["return_on_equity > 5%", "revenue < $2b"]),
        ("ROE over 20% or ROA over 9%", ["(return_on_equity > 20% or return_on_assets > 9%)"]),
        ("revenue over 1,5 billion", ["revenue > 1.5 billion"]),
    ],
)
def test_plain_words_become_conditions(text, formulas):
    assert [condition.value for condition in read_conditions(text)] == formulas


WORDS = (
    "revenue ROE cash growth( ) ( and or not < >= = 5B $5 20% 0 - / , under between grew € 1,000"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_any_text_is_a_condition_that_reads_back_or_a_usage_error(words):
    try:
        condition = Condition(" ".join(words))
    except UsageError as error:
        assert str(error)
    else:
        assert Condition(condition.text).terms == condition.terms != []


COMPARISONS = st.builds(
    lambda name, sign, n: (f"{name} {sign[0]} {n}", lambda values: sign[1](values[name], n)),
    st.sampled_from(["cash", "revenue"]),
    st.sampled_from([("<", operator.lt), (">=", operator.ge), ("!=", operator.ne)]),
    st.integers(-2, 2),
)
CONDITIONS = st.recursive(
    COMPARISONS,
    lambda parts: st.one_of(
        st.builds(lambda a: (f"not ({a[0]})", lambda v: not a[1](v)), parts),
        st.builds(
            lambda a, b: (f"({a[0]}) and ({b[0]})", lambda v: a[1](v) and b[1](v)), parts, parts
        ),
        st.builds(
            lambda a, b: (f"({a[0]}) or ({b[0]})", lambda v: a[1](v) or b[1](v)), parts, parts
        ),
    ),
    max_leaves=5,
)


@given(CONDITIONS, st.integers(-3, 3), st.none() | st.integers(-3, 3))
def test_a_verdict_holds_whatever_the_missing_figure_is(condition, revenue, cash):
    text, holds = condition
    cells = {"revenue": Cell(Decimal(revenue), "USD"), "cash": Cell(None, reason="not reported")}
    cells |= {} if cash is None else {"cash": Cell(Decimal(cash), "USD")}
    verdict = Condition(text).judge(cells.get, None)
    if isinstance(verdict, Unknown):
        assert cash is None
    else:
        possible = range(-3, 4) if cash is None else [cash]
        assert {holds({"revenue": revenue, "cash": value}) for value in possible} == {verdict}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sectr: tech", 'Did you mean "sector"'),
        ("sector: tec", 'Did you mean "tech"'),
        ("columns: [revenu]", 'Did you mean "revenue"'),
        ("limit: 0", "limit"),
        ("watchlist: []", "watchlist"),
        ("watchlist: [AAPL, ON]", "quotes"),
        ("industry: 0200", "quotes"),
        ("schedule: every day", "not a schedule"),
        ("where: cash > 0", "duplicate key"),
    ],
)
def test_a_mistake_in_the_file_is_reported_with_its_line(configure, tmp_path, line, message):
    configure(f"mine:\n  where: revenue > 0\n  {line}\n")
    with pytest.raises(UsageError, match=rf"screens.yaml:3: .*{message}"):
        load_screens(tmp_path / "config")


def test_a_name_cannot_leave_its_folder(configure, tmp_path):
    configure("../up:\n  where: revenue > 0\n")
    with pytest.raises(UsageError, match="letters, digits"):
        load_screens(tmp_path / "config")


def test_a_formula_in_a_list_needs_no_quotes(configure, tmp_path):
    configure("a:\n  where: cash > 0\n  columns: [cagr(revenue, 4), cash]\n")
    screen = load_screens(tmp_path / "config")["a"]
    assert screen.columns == ("cagr(revenue, 4)", "cash")
