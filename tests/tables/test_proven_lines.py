from decimal import Decimal

from finance_crew.finance.figures import Source
from finance_crew.tables.proven_lines import proven_lines
from tests.tables.printed import INCOME, tables

HEAD = "Consolidated Statements of Income\n(In millions)\n| 2024 | 2023\n"


def proven(table, period="FY2024"):
    lines = [line for line in proven_lines(tables(table)[0]) if line.period == period]
    return {line.metric: line.figure("X", Source("a", "b")).value for line in lines}


def test_lines_that_add_up_have_the_catalogues_names_and_signs():
    assert proven(INCOME, "2023Q4") == {
        "revenue": 2500e6,
        "cost_of_revenue": 1600e6,
        "gross_profit": 900e6,
        "operating_income": -300e6,
        "income_tax": -60e6,
        "net_income": -240e6,
        "eps_basic": Decimal("-1.2"),
        "eps_diluted": Decimal("-1.2"),
        "shares_basic": 200e6,
        "shares_diluted": 200e6,
    }


def test_a_line_that_does_not_add_up_is_not_believed():
    assert "revenue" not in proven(INCOME.replace("$ 11,000", "$ 11,900"))


def test_eps_that_is_not_income_over_shares_is_not_believed():
    assert "eps_diluted" not in proven(INCOME.replace("$ 7.80", "$ 9.10"))


def test_sales_that_are_a_part_of_revenue_are_not_revenue():
    rows = "Net sales | $ 900 | $ 800\nFees | 100 | 90\nTotal revenues | 1,000 | 890"
    assert proven(HEAD + rows)["revenue"] == 1000e6


def test_one_of_two_costs_is_not_the_cost_of_revenue():
    rows = "Sales | $ 900 | $ 800\nCost of sales | 300 | 200\nCost of services | 50 | 40\n"
    assert "cost_of_revenue" not in proven(f"{HEAD}{rows}Gross profit | 550 | 560")


def test_net_income_is_the_parents_share():
    rows = """Income before taxes | $ 900 | $ 800
Income taxes | 200 | 100
Net income | 700 | 700
Net income attributable to noncontrolling interests | 30 | 20
Net income attributable to Acme | 670 | 680"""
    assert proven(HEAD + rows)["net_income"] == 670e6


def test_only_a_primary_statement_proves_anything():
    assert not proven(INCOME.replace("Consolidated Statements", "Non-GAAP Statements"))


BALANCE = """Consolidated Balance Sheets
(In millions)
| December 31, 2024 | December 31, 2023
Cash and cash equivalents | $ 3,100 | $ 2,700
Goodwill | 5,900 | 5,500
Total assets | 9,000 | 8,200
Accounts payable | 1,300 | 1,250
Debt | 2,700 | 2,450
Total liabilities | 4,000 | 3,700
Common stock | 1,200 | 1,150
"""


def test_a_line_of_equity_is_not_taken_for_the_assets_less_all_other_lines():
    rows = "Retained earnings | 3,800 | 3,350\nTotal stockholders' equity | 5,000 | 4,500"
    assert proven(BALANCE + rows)["equity"] == 5000e6


def test_equity_is_the_parents_share():
    rows = """Retained earnings | 3,700 | 3,260
Total Acme stockholders' equity | 4,900 | 4,410
Noncontrolling interests | 100 | 90
Total stockholders' equity | 5,000 | 4,500"""
    assert proven(BALANCE + rows)["equity"] == 4900e6


def test_a_total_with_the_minority_in_it_is_not_the_parents_equity():
    rows = """Retained earnings | 3,700 | 3,260
Noncontrolling interests | 100 | 90
Total stockholders' equity | 5,000 | 4,500"""
    found = proven(BALANCE + rows)
    assert found["total_assets"] == 9000e6
    assert "equity" not in found
