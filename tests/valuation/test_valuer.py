from decimal import Decimal
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_crew.errors import UsageError
from finance_crew.valuation.assumptions import read_overrides
from finance_crew.valuation.valuer import Valuer


@pytest.fixture(scope="module")
def value(market):
    valuer = cache(lambda name: Valuer(market, market.companies.resolve(name)))
    return lambda name, **given: valuer(name).value(read_overrides(given))


def reasons(valuation):
    return " ".join(gap.reason for gap in valuation.gaps if not gap.incidental)


def percent(least, most):
    return st.integers(least * 10, most * 10).map(lambda tenths: Decimal(tenths) / 1000)


def test_the_published_case(value, published):
    valuation = value("AMZN", **published)  # Its statements are not at hand, and none is needed.
    millions = {name: float(round(f.value / 10**6, 2)) for name, f in valuation.sheet.cells.items()}
    flows = [millions[f"free_cash_flow_{year}"] for year in (1, 2, 6, 10, 11)]
    assert flows == [7593.36, 14735.44, 59100.39, 111698.49, 78737.60]
    assert millions["terminal_value"] == 1915756.79
    assert millions["present_value_of_years"] == 311735.07
    assert millions["present_terminal_value"] == 849117.42
    assert round(valuation.value_per_share.value, 6) == Decimal("103.794556")
    assert valuation.status == "complete"


@settings(max_examples=15)
@given(rate=percent(5, 15), step=percent(1, 3), growth=percent(-5, 20), margin=percent(10, 40))
def test_value_falls_as_the_discount_rate_rises(value, rate, step, growth, margin):
    low, high = (
        value("AAPL", cost_of_capital=each, growth=growth, target_margin=margin)
        for each in (rate, rate + step)
    )
    assert low.value_per_share.value > high.value_per_share.value


@settings(max_examples=8)
@given(company=st.sampled_from(["AAPL", "MSFT", "JPM"]), price=st.integers(100, 240))
def test_what_is_implied_gives_back_the_price(value, company, price):
    implied = value(company, price=price).implied
    assert implied
    for level in implied:
        again = value(company, **{level.metric.removeprefix("implied_"): level.value})
        assert again.value_per_share.value == pytest.approx(price, abs=Decimal("0.0001"))


def test_a_cell_of_the_sensitivity_table_is_the_value_on_its_assumptions(value):
    table = value("AAPL").sensitivity
    again = value("AAPL", wacc=table.rates[0].value, terminal_growth=table.growths[4].value)
    assert table.values[0][4].value == again.value_per_share.value


def test_the_price_never_changes_the_value(value):
    assert value("NKE", price=500).value_per_share.value == value("NKE").value_per_share.value


def test_each_input_is_a_sourced_fact_or_a_labelled_assumption(value):
    valuation = value("AAPL", growth="7%")
    found = {each.name: each.figure for each in valuation.assumptions}
    assert (found["debt"].kind, found["debt"].source.name) == (None, "SEC")
    assert (found["growth"].assumed_by, found["growth"].inputs) == ("user", ())
    assert found["tax_rate"].assumed_by == "default"
    assert {part.metric for part in found["tax_rate"].inputs} == {"income_tax", "pretax_income"}
    assert found["risk_free_rate"].assumed_by == "default"
    assert "no Treasury yield is stored" in " ".join(gap.reason for gap in valuation.gaps)
    assert {f.kind for line in valuation.projections.values() for f in line if f} == {"projected"}


@pytest.mark.parametrize("company", ["JPM", "SAFT", "SYF"])
def test_a_bank_or_an_insurer_never_gets_a_cash_flow_valuation(value, company):
    valuation = value(company, wacc="9%")
    assert "free_cash_flow" not in valuation.projections
    assert "cost_of_capital was not used" in reasons(valuation)


def test_a_bank_that_earns_its_cost_of_equity_is_worth_its_book_value(value):
    valuation = value("JPM", return_on_equity="10%", cost_of_equity="10%", preferred_stock=0)
    assert valuation.sheet.cells["equity_value"].value == valuation.sheet.cells["book_value"].value


@pytest.mark.parametrize(
    ("company", "given", "said", "mended"),
    [
        (
            "AAPL",
            {"wacc": "4%", "terminal_growth": "4%"},
            "at or above the discount",
            {"wacc": 0.09},
        ),
        ("ISRG", {}, "Set debt (0 if it has none)", {"debt": 0}),
        ("V", {}, "Set shares", {"shares": "1950M"}),
        ("ASML", {}, "it reports in EUR. Set risk_free_rate", {"risk_free_rate": "2.7%"}),
        ("SNOW", {}, "for target_margin. Set it", {"target_margin": "25%"}),
        ("PLD", {}, "price_to_ffo", {"target_margin": "60%"}),
        ("AAPL", {"debt": "9T"}, "leave shareholders -$", {"debt": "1B"}),
        ("EPC", {}, "the defaults leave shareholders only", {"target_margin": "9%"}),
    ],
)
def test_it_declines_and_says_what_to_set(value, company, given, said, mended):
    declined = value(company, **given)
    assert (declined.value_per_share, declined.status) == (None, "partial")
    assert said in reasons(declined)
    assert value(company, **given | mended).value_per_share


def test_a_receipt_in_another_currency_is_compared_only_once_it_is_converted(value):
    given = {"risk_free_rate": "2%", "price": 300}
    unconverted = value("TSM", **given)
    assert unconverted.upside is None
    assert "Set exchange_rate" in reasons(unconverted)
    assert "Set shares_per_adr" in reasons(unconverted)
    price = value("TSM", **given, exchange_rate=31, shares_per_adr=5).price
    assert (price.value, price.unit) == (1860, "TWD/share")


def test_a_given_multiple_is_applied_to_the_latest_twelve_months(value, market):
    [worth] = value("AAPL", pe="25x").at_multiples
    financials = market.financials(market.companies.resolve("AAPL"))
    earned = financials.figure("eps_diluted", financials.statements.latest("ttm"))
    assert (worth.value, worth.kind) == (25 * earned.value, "projected")


def test_long_term_investments_and_preferred_stock_are_reported_figures(value):
    invested = value("AAPL").sheet.cells["non_operating_assets"]
    assert (invested.value, invested.kind) == (78_088 * 10**6, None)
    assert value("SYF").sheet.cells["preferred_stock"].value == 1_222 * 10**6


def test_preferred_stock_comes_before_the_common_shares_in_a_cash_flow_valuation(value):
    owed, without = (value("PG", **given).sheet.cells for given in ({}, {"preferred_stock": 0}))
    assert owed["preferred_stock"].value > 700 * 10**6
    difference = without["equity_value"].value - owed["equity_value"].value
    assert round(difference) == owed["preferred_stock"].value


def test_investments_whose_income_is_in_the_margin_are_not_counted_again(value):
    valuation = value("BBBY")
    assert valuation.sheet.cells["non_operating_assets"].value == 0
    assert "the margin is from pre-tax income" in " ".join(gap.reason for gap in valuation.gaps)


def test_a_utility_is_valued_on_its_equity_unless_a_cash_flow_is_asked_for(value):
    assert value("SO").sheet.method.name == "excess_returns"
    assert value("SO").warnings == []
    assert value("SO", wacc="6%").sheet.method.name == "dcf"


@pytest.mark.parametrize(
    ("company", "name"), [("AAPL", "shares"), ("AAPL", "debt"), ("V", "shares"), ("JPM", "shares")]
)
def test_an_amount_typed_in_millions_is_refused(value, company, name):
    with pytest.raises(UsageError, match="as in 1950M"):
        value(company, **{name: 1950})


def test_amounts_that_are_all_in_millions_give_the_same_value(value, published):
    bare = {name: str(given).removesuffix("M") for name, given in published.items()}
    assert round(value("AAPL", **bare).value_per_share.value, 2) == Decimal("103.79")


@pytest.mark.parametrize(
    ("company", "given", "said"),
    [
        ("AAPL", {"terminal_growth": "6%"}, "outgrow the economy"),
        ("AAPL", {"wacc": "4%", "price": 250}, "unstable"),
        ("TSLA", {}, "under a third of the public float"),
        ("SO", {"wacc": "7.5%", "price": 90}, "Lenders have most"),
        ("TSM", {"pe": 25}, "one ordinary share"),
    ],
)
def test_a_value_that_may_mislead_has_a_warning(value, company, given, said):
    [warning] = value(company, **given).warnings
    assert said in warning
