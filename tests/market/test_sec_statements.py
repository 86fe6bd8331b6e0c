"""The SEC's traps, on the real filings. Amounts are in millions."""

from datetime import date
from decimal import Decimal

import pytest

from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.market import Market
from finance_crew.settings import Settings


def one(market, company, metric, period=None):
    found = market.companies.resolve(company)
    [result] = market.results(found, [metric], Timeframe.parse(period))
    return result


AMOUNTS = {
    "repeated comparatives": ("AAPL", "revenue", "FY2023", 383_285),
    "the latest restatement": ("KHC", "net_income", "FY2017", 10_941),
    "a tag that stopped": ("AAPL", "revenue", "FY2017", 229_234),
    "a tag that started": ("NVDA", "revenue", "FY2026", 215_938),
    "a total beside a partial tag": ("BRK.B", "revenue", "FY2025", 371_444),
    "a partial amount under the total's tag": ("BLK", "revenue", "FY2024", 20_407),
    "revenue before rebates": ("MA", "revenue", "FY2021", 18_884),
    "a rounded amount in prose": ("NEE", "revenue", "FY2022", 20_956),
    "no fourth quarter": ("AAPL", "revenue", "2025Q4", 102_466),
    "the year tagged as its fourth quarter": ("ORCL", "revenue", "2020Q4", 39_068 - 28_629),
    "year-to-date cash flow": ("AAPL", "operating_cash_flow", "2025Q3", 27_867),
    "trailing twelve months": ("AAPL", "revenue", "TTM 2025Q3", 408_625),
    "a 53-week year": ("COST", "revenue", "FY2023", 242_290),
    "a rounded proxy statement": ("HD", "net_income", "FY2025", 14_156),
    "a proxy statement at the wrong scale": ("ONTO", "net_income", "FY2025", 136.759),
    "a part of D&A under the total's tag": ("MCD", "depreciation_amortization", "FY2024", 2_097),
    "no operating income tag": ("NKE", "operating_income", "FY2025", 3_702),
    "equity restated without its balance sheet": ("MSFT", "equity", "FY2016", 71_997),
    "debt with commercial paper": ("AAPL", "total_debt", "FY2024", 106_629),
    "one debt under two tags": ("AMD", "total_debt", "FY2025", 3_222),
    "long-term debt without its current part": ("TSLA", "total_debt", "FY2025", 8_153),
    "nine months restated to match the year": ("UBER", "revenue", "2020Q4", 3_165),
    "bonds beside borrowings": ("TSM", "total_debt", "FY2024", 1_018_286.8),
    "investments that are among the cash": ("TGT", "cash_and_investments", "FY2025", 5_488),
    "a stray minority interest": ("MA", "net_income", "FY2025", 14_968),
    "an expense whose sign differs between reports": ("DIS", "interest_expense", "TTM", 1_770),
    "securities net of accrued interest": ("NKE", "short_term_investments", "FY2026", 1_464),
    "an expense with a minus sign": ("DIS", "interest_expense", "FY2025", 1_812),
    "shares tagged in millions": ("MCD", "shares_diluted", "FY2025", 716.4),
    "a quarter tagged as the year to date": ("NVDA", "revenue", "2018Q2", 2_230),
    "a total that happens to be round": ("XOM", "revenue", "2022Q1", 90_500),
    "a later filing with a stray minus": ("SBUX", "operating_cash_flow", "2023Q3", 1_702.9),
    "a minority interest within EPS's rounding": ("F", "net_income", "2019Q2", 148),
    "working capital": ("LMT", "working_capital", "FY2021", 5_818),
    "current liabilities": ("NFLX", "current_liabilities", "FY2017", 5_466.312),
    "public float": ("AAPL", "public_float", "FY2025", 3_253_431),
}


@pytest.mark.parametrize("case", AMOUNTS)
def test_the_right_amount_is_chosen(market, case):
    *asked, millions = AMOUNTS[case]
    assert float(one(market, *asked).value) == pytest.approx(millions * 1e6, abs=1)


@pytest.mark.parametrize(
    ("company", "metric", "period", "published"),
    [
        ("AMD", "depreciation_margin", "FY2015", "0.042"),
        ("LMT", "asset_turnover", "FY2020", "1.33"),
        ("LMT", "cagr(revenue, 2)", "FY2022", "0.004"),
        ("NFLX", "ebitda_margin", "FY2015", "0.054"),
    ],
)
def test_published_ratios_come_out(market, company, metric, period, published):
    assert str(round(one(market, company, metric, period).value, len(published) - 2)) == published


@pytest.mark.parametrize(
    ("company", "period", "end"),
    [
        ("HD", "FY2024", date(2025, 2, 2)),
        ("WMT", "FY2025", date(2025, 1, 31)),
        ("ONTO", "FY2025", date(2026, 1, 3)),
        ("KR", "FY2024", date(2025, 2, 1)),
    ],
)
def test_fiscal_years_have_the_companys_own_names(market, company, period, end):
    assert one(market, company, "revenue", period).period_end == end


def test_a_split_restates_earlier_eps(market):
    refiled, never_refiled = (one(market, "NVDA", "eps_diluted", y) for y in ("FY2024", "FY2022"))
    assert (str(refiled.value), refiled.notes) == ("1.19", ())
    assert (str(never_refiled.value), str(never_refiled.inputs[0].value)) == ("0.385", "3.85")
    assert "10-for-1" in never_refiled.notes[0]


def test_eps_is_never_subtracted(market):
    assert "cannot be subtracted" in one(market, "AAPL", "eps_diluted", "2025Q4").reason


@pytest.mark.parametrize(
    ("company", "metric", "period", "value"),
    [
        ("EPC", "eps_diluted", "FY2025", "0.53"),
        ("CRWD", "eps_diluted", "FY2023", "-0.79"),
        ("MDXG", "eps_diluted", "FY2021", "-0.15"),
        ("FIZZ", "eps_diluted", "FY2022", "1.69"),
        ("PLD", "dividends_per_share", "FY2025", "4.04"),
        ("LTC", "dividends_per_share", "FY2025", "2.28"),
        ("ENR", "dividends_per_share", "FY2022", "1.2"),
    ],
)
def test_a_stray_per_share_fact_changes_nothing(market, company, metric, period, value):
    assert one(market, company, metric, period).value == Decimal(value)


@pytest.mark.parametrize(
    "asked",
    [
        ("F", "total_debt", "FY2019"),
        ("V", "dividends_per_share", "FY2025"),
        ("ONTO", "public_float", "FY2025"),
    ],
)
def test_a_fragment_is_not_given_as_the_whole(market, asked):
    assert "does not fit" in one(market, *asked).reason


@pytest.mark.parametrize(("ticker", "quarter"), [("EPC", "2025Q2"), ("BLMN", "2024Q4")])
def test_growth_from_a_quarter_that_was_restated_later_is_a_gap(market, ticker, quarter):
    assert "may not compare" in one(market, ticker, "qoq(revenue)", quarter).reason


def test_a_quarters_cash_flow_line_is_the_statements_and_not_a_notes(market):
    assert one(market, "TGT", "depreciation_amortization", "2025Q2").value == 771_000_000


def test_growth_is_not_measured_across_a_spin_off(market):
    growth = one(market, "JNJ", "revenue_growth", "FY2021")
    assert float(growth.value) == pytest.approx(93_775 / 82_584 - 1)
    assert "restatement" in growth.notes[0]
    assert one(market, "JNJ", "revenue", "FY2021").value == 78_740_000_000


@pytest.mark.parametrize(
    ("company", "unit", "millions"),
    [("TSM", "TWD", 2_894_307.7), ("ASML", "EUR", 28_262.9), ("TM", "JPY", 45_095_325)],
)
def test_foreign_filers_keep_their_own_currency(market, company, unit, millions):
    revenue = one(market, company, "revenue", "FY2024")
    assert (revenue.unit, float(revenue.value)) == (unit, pytest.approx(millions * 1e6))


def test_a_report_without_statements_is_not_the_latest_year(market):
    latest = one(market, "TSM", "revenue")
    assert latest.period == "FY2024"
    assert "months ago" in latest.notes[0]
    assert isinstance(one(market, "TSM", "revenue", "FY2025"), Gap)


@pytest.mark.parametrize(
    ("company", "metric"),
    [
        ("BRK.B", "shares_outstanding"),
        ("SAP", "public_float"),
        ("F", "total_debt"),
        ("META", "inventory"),
        ("AAPL", "market_cap"),
    ],
)
def test_what_is_not_reported_is_a_gap(market, company, metric):
    assert one(market, company, metric).kind == "missing"


@pytest.mark.parametrize(
    ("company", "metric"),
    [("JPM", "gross_margin"), ("MCD", "debt_to_equity"), ("JBLU", "net_income_growth")],
)
def test_a_ratio_with_no_meaning_says_so(market, company, metric):
    gap = one(market, company, metric)
    assert gap.kind == "meaningless"
    assert "not meaningful" in gap.reason


def test_as_of_gives_figures_as_they_were_then_stated(imported):
    def then(day):
        return Market(Settings(imported, imported, offline=True), day)

    assert one(then(date(2018, 6, 1)), "KHC", "net_income").value == 10_999_000_000
    assert str(one(then(date(2024, 3, 1)), "NVDA", "eps_diluted").value) == "11.93"
    assert one(then(date(2024, 10, 31)), "AAPL", "revenue").period == "FY2023"
    assert one(then(date(2024, 11, 1)), "AAPL", "revenue").period == "FY2024"
    assert "left out" in one(then(date(2024, 11, 1)), "AAPL", "price").reason


def test_a_ratio_spoiled_by_its_opening_balance_says_so(market):
    depot = market.companies.resolve("HD")
    gaps = market.results(depot, ["return_on_equity"], Timeframe.parse("FY2021-FY2022"))
    assert ["earlier period" in gap.reason for gap in gaps] == [False, True]
