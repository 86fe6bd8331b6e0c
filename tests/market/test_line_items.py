"""Figures that must fit their neighbours, from company facts alone. Amounts are in millions."""

from datetime import date
from decimal import Decimal

import pytest

from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Doubt
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.company_index import Company, CompanyIndex
from finance_crew.market.facts import Fact, Facts, Filing, Span
from finance_crew.market.importing import Importer
from finance_crew.market.market import BulkMarket
from finance_crew.market.sec_statements import SecStatements
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

#: The companies whose facts are in ../shared/data/sec-more.
MORE = {
    "CLX": 21076,
    "O": 726728,
    "CPT": 906345,
    "CCI": 1051470,
    "HST": 1070750,
    "SMCI": 1375365,
    "PSX": 1534701,
}


@pytest.fixture(scope="module")
def one(shared, imported, tmp_path_factory):
    """Looks up a result as a screen does, with no filing to help."""
    more = tmp_path_factory.mktemp("more")
    Importer(Cache(more), CompanyIndex(more)).load(shared / "sec-more/companyfacts")

    def look_up(ticker, metric, period=None, as_of=None):
        home = more if ticker in MORE else imported
        market = BulkMarket(Settings(home, home, offline=True), as_of)
        company = (
            Company(ticker, ticker, MORE[ticker], has_facts=True)
            if ticker in MORE
            else market.companies.resolve(ticker)
        )
        [result] = market.results(company, [metric], Timeframe.parse(period))
        return result

    return look_up


AMOUNTS = {
    "rent beside a sliver of contract revenue": ("CPT", "revenue", "FY2025", 1_573.544),
    "one loan under the total's tag": ("HST", "total_debt", "FY2025", 5_077),
    "convertible notes outside the total": ("SMCI", "total_debt", "FY2025", 4_757.653),
    "the same in a quarter, under another tag": ("SMCI", "total_debt", "2024Q3", 1_863.467),
    "kinds of debt with no total": ("O", "total_debt", "FY2025", 27_288.126),
    "a credit line as large as the notes": ("WINA", "total_debt", "FY2025", 59.961),
    "the segments' total tagged as operating income": ("DIS", "operating_income", "FY2025", 13_013),
    "acquired research among the costs": ("LLY", "operating_income", "FY2025", 26_302),
    "R&D that is a note on SG&A": ("CL", "operating_income", "FY2023", 3_984),
    "a second line of direct costs": ("CCI", "gross_profit", "FY2025", 3_159),
    "untagged pre-tax income": ("PSX", "pretax_income", "FY2025", 5_420),
    "depreciation in two tags": ("MRVL", "depreciation_amortization", "FY2026", 1_290.6),
    "equity securities beside debt securities": ("NVDA", "cash_and_investments", "FY2026", 62_556),
    "a cover that lost a digit": ("BABA", "shares_outstanding", "FY2026", 18_580.374),
    "a cover that counts by class": ("GOOGL", "shares_outstanding", "FY2025", 12_088),
    "treasury shares tagged as outstanding": ("WGO", "shares_outstanding", "FY2020", 33.758),
    "finished goods as the only inventory": ("NKE", "inventory", "FY2026", 7_501),
    "capex under a general tag": ("SHEL", "capex", "FY2025", 18_947),
    "capex in two lines": ("HST", "capex", "FY2025", 644),
    "a sliver under interest's own tag": ("PBH", "interest_expense", "FY2023", 69.164),
    "interest that swaps keep below what is paid": ("JNJ", "interest_expense", "FY2021", 183),
    "a bank's deposits": ("JPM", "deposits", "FY2024", 2_406_032),
    "a bank's provision": ("JPM", "provision_for_credit_losses", "FY2024", 10_678),
    "a provision beyond that on loans": ("STEL", "provision_for_credit_losses", "FY2025", 10.158),
}


@pytest.mark.parametrize("case", AMOUNTS)
def test_the_amount_that_fits_is_chosen(one, case):
    *asked, millions = AMOUNTS[case]
    assert float(one(*asked).value) / 1e6 == pytest.approx(millions, abs=0.01)


@pytest.mark.parametrize(
    "asked",
    [
        ("PSX", "operating_income", "FY2025"),
        ("MCD", "gross_margin", "2026Q1"),
        ("BLMN", "gross_margin", "FY2025"),
        ("MCD", "short_term_debt", "FY2025"),
        ("AMCR", "shares_basic", "2026Q2"),
        ("KSS", "public_float", "FY2025"),
        ("PBH", "interest_coverage", "FY2025"),
        ("TR", "inventory", "FY2025"),
        ("AMC", "operating_expenses", "FY2025"),
        ("PLD", "operating_expenses", "FY2025"),
        ("NVS", "total_debt", "FY2025"),
        ("NVS", "short_term_debt", "FY2025"),
    ],
)
def test_what_does_not_fit_is_a_gap_that_says_so(one, asked):
    assert "does not fit" in one(*asked).reason


def test_operating_expenses_are_never_other_income_with_its_sign_turned(one):
    assert "negative" in one("LMT", "operating_expenses", "FY2025").reason


def test_derived_operating_income_is_near_pretax_income(one):
    assert float(one("CLX", "operating_income", "FY2025").value) == pytest.approx(1_078e6, rel=0.1)


@pytest.mark.parametrize(
    ("year", "segments"), [(2017, 14_775), (2018, 15_689), (2019, 14_847), (2024, 15_601)]
)
def test_operating_income_is_below_the_segments_total(one, year, segments):
    assert one("DIS", "operating_income", f"FY{year}").value < (segments - 500) * 10**6


def test_a_derived_figure_is_the_sum_of_its_inputs(one):
    figure = one("DIS", "operating_income", "FY2025")
    revenue, *costs = figure.inputs
    assert figure.value == revenue.value - sum(cost.value for cost in costs)


def test_a_quarter_is_known_before_the_first_annual_report(one):
    assert one("GEV", "revenue", "2024Q3", date(2024, 12, 1)).value == 8_913_000_000


def test_no_year_is_invented_before_the_first_annual_report(one):
    assert "no report for a year" in one("GEV", "revenue", None, date(2024, 12, 1)).reason


def test_shares_on_the_cover_do_not_move_the_years_end(cli, sec_home):
    shown = cli("metrics", "NVDA", "-m", "revenue", "-m", "shares_outstanding", "--offline").out
    assert "2026-01-25" in shown
    assert "as of 2026-02-20" in shown


def test_an_insurers_combined_ratio(one):
    assert round(one("MCY", "combined_ratio", "FY2025").value, 3) == Decimal("0.963")


def test_a_banks_efficiency_ratio(one):
    assert round(one("JPM", "efficiency_ratio", "FY2024").value, 2) == Decimal("0.52")


@pytest.mark.parametrize(
    "asked",
    [("O", "funds_from_operations"), ("O", "ffo_per_share"), ("JPM", "net_interest_margin")],
)
def test_an_approximation_is_called_one(one, asked):
    assert "approximation" in one(*asked).notes[-1]


@pytest.mark.parametrize(
    ("ticker", "as_of", "millions"),
    [
        ("CCI", date(2025, 6, 1), -3_903 + 1_738 + 148 + 4_958),  # Goodwill was impaired.
        ("CCI", None, -3_903 + 736 + 11 + 5_065),  # That business was later discontinued.
        ("CPT", date(2025, 6, 1), 742),  # The impairment is tagged with a minus sign.
        ("HST", None, 697 + 762),  # Its costs leave no room for a gain.
    ],
)
def test_ffo_adds_back_impairments_on_one_basis(one, ticker, as_of, millions):
    assert round(one(ticker, "funds_from_operations", "FY2024", as_of).value / 10**6) == millions


def test_ffo_leaves_out_a_loss_on_disposal_that_is_tagged_apart(one):
    assert one("CCI", "funds_from_operations", "FY2025").value == (444 + 690 + 11 + 659) * 10**6


def test_ffo_is_a_gap_where_gains_may_have_a_tag_of_the_companys_own(one):
    assert "no gain on property is tagged" in one("PLD", "funds_from_operations", "FY2024").reason


# Synthetic statements, for shapes that the recordings lack.

YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))


def item(metric, flows=(), balances=()):
    filing = Filing(date(2025, 2, 1), "1", "10-K")
    facts = [
        Fact(tag, span, Decimal(value * 10**6), "USD", filing, 2024)
        for span, values in (
            (YEAR, {"NetIncomeLoss": 7, **dict(flows)}),
            (Span(None, YEAR.end), dict(balances)),
        )
        for tag, value in values.items()
    ]
    statements = SecStatements("X", Facts(None, stored=facts), str)
    return statements.item(METRICS[metric], Period(2024)).value / 10**6


CONTRACTS = "RevenueFromContractWithCustomerExcludingAssessedTax"
DUE = "LongTermDebtMaturitiesRepaymentsOfPrincipal"


def test_revenue_that_cannot_pay_for_the_costs_is_a_part():
    with pytest.raises(Doubt, match="is a part"):
        item("revenue", {CONTRACTS: 611, "CostsAndExpenses": 907, "OperatingIncomeLoss": 113})


def test_rent_is_added_where_it_makes_the_statement_add_up():
    lines = {"OperatingLeaseLeaseIncome": 409, "CostsAndExpenses": 907, "OperatingIncomeLoss": 113}
    assert item("revenue", {CONTRACTS: 611, **lines}) == 1_020


def test_interest_among_the_costs_is_added_back():
    lines = {"CostsAndExpenses": 907, "InterestExpense": 41, "IncomeTaxExpenseBenefit": 3}
    assert item("operating_income", {"Revenues": 917, **lines}) == 51


def test_debt_far_below_its_maturities_is_a_gap():
    with pytest.raises(Doubt, match="maturities"):
        item("total_debt", balances={"LongTermDebt": 103, f"{DUE}AfterYearFive": 951})


def test_debt_above_the_liabilities_is_a_gap():
    with pytest.raises(Doubt, match="liabilities"):
        item("total_debt", balances={"LongTermDebt": 1_030, "Liabilities": 951})


def test_debt_too_small_for_its_interest_is_a_gap():
    with pytest.raises(Doubt, match="interest"):
        item("total_debt", {"InterestExpense": 61}, {"LongTermDebt": 103, "Assets": 2_000})


def test_a_deep_discount_explains_debt_below_its_principal():
    notes = {"DebtInstrumentCarryingAmount": 1_001, "DebtInstrumentUnamortizedDiscount": 300}
    assert item("total_debt", balances={"LongTermDebtNoncurrent": 701, **notes}) == 701


def test_a_kind_that_is_the_sum_of_others_is_counted_once():
    kinds = {"NotesPayable": 901, "SecuredDebt": 301, "UnsecuredDebt": 600}
    assert item("total_debt", balances=kinds) == 901


def test_the_debt_due_next_year_is_found_among_the_maturities():
    due = {f"{DUE}InNextTwelveMonths": 151, f"{DUE}AfterYearFive": 705}
    assert item("total_debt", balances={"LongTermDebtNoncurrent": 701, **due}) == 852


def test_a_payment_tagged_with_a_minus_sign_is_positive(one):
    paid = one("CCI", "dividends_paid", "FY2025")
    assert paid.value == 2_080_000_000
    assert "minus sign" in paid.notes[0]


def test_investment_income_is_after_its_expenses(one):
    assert one("MCY", "net_investment_income", "FY2024").value == 279_989_000
