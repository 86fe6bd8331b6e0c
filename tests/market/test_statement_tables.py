"""Layouts of statements, on synthetic filings."""

from finance_crew.market.statement_tables import read_statements
from finance_crew.sources.inline_xbrl import read_filing
from tests.support.filings import Amount, Filing

YEARS = (2024, 2023)
ASSETS = [
    "Assets",
    ("Cash and due from banks", "CashAndDueFromBanks", 1200, 1100),
    ("Loans", "LoansGross", 9050, 8040),
    ("Less allowance", "Allowance", 150, 140),
    ("Loans, net", "LoansNet", 8900, 7900),
    ("Total assets", "Assets", 10100, 9000),
]
CLAIMS = [
    ("Deposits", "Deposits", 9000, 8050),
    ("Common stock", "CommonStockValue", 410, 400),
    ("Retained earnings", "RetainedEarnings", 690, 550),
    ("Total equity", "StockholdersEquity", 1100, 950),
    ("Total liabilities and equity", "LiabilitiesAndStockholdersEquity", 10100, 9000),
]
INCOME = [
    ("Revenue", "Revenue", 5210, 4870),
    ("Costs", "CostOfSales", Amount(-4100, is_flipped=True), Amount(-3930, is_flipped=True)),
    ("Profit for the year", "ProfitLoss", 1110, 940),
]


def statements(filing):
    return {statement.kind: statement for statement in read_statements(read_filing(filing.html()))}


def labels(statement):
    return [line.label for line in statement.lines]


def parts(statement, label):
    line = statement.lines[labels(statement).index(label)]
    return [(statement.lines[number].label, sign) for number, sign in line.parts]


def bank():
    filing = Filing(2024).table("Statements of Condition", YEARS, ASSETS, balance=True)
    return filing.table("Statements of Condition (Continued)", YEARS, CLAIMS, balance=True)


def test_a_statement_is_put_together_from_its_pages():
    assert labels(statements(bank())["balance"])[-6:-4] == ["Total assets", "Deposits"]


def test_a_line_printed_without_brackets_can_be_subtracted():
    assert parts(statements(bank())["balance"], "Loans, net") == [
        ("Loans", 1),
        ("Less allowance", -1),
    ]


def test_no_line_of_equity_is_the_assets_less_all_else():
    assert parts(statements(bank())["balance"], "Retained earnings") == []


def test_a_table_under_a_whole_balance_sheet_is_not_part_of_it():
    held = [("Loans of consolidated trusts", "TrustLoans", 300, 200)]
    filing = bank().table("Of which held in trusts:", YEARS, held, balance=True)
    assert labels(statements(filing)["balance"])[-1] == "Total liabilities and equity"


def test_a_statement_in_a_note_is_not_the_companys():
    filing = Filing(2024).table("Balance Sheets", YEARS, ASSETS, balance=True, note="ParentOnly")
    assert statements(filing) == {}


def test_a_summary_that_repeats_some_lines_is_passed_over():
    filing = Filing(2024).table("Results", YEARS, [INCOME[0], INCOME[2]])
    filing.table("Statement of Profit or Loss", YEARS, INCOME)
    assert labels(statements(filing)["income"]) == ["Revenue", "Costs", "Profit for the year"]


def test_a_combined_statement_is_the_income_statement():
    other = [
        ("Translation", "OtherComprehensiveIncome", -215, 133),
        ("Comprehensive income", "ComprehensiveIncome", 895, 1073),
    ]
    filing = Filing(2024).table("Statements of Comprehensive Income", YEARS, INCOME + other)
    assert list(statements(filing)) == ["income"]


def test_a_20f_keeps_its_own_currency_and_not_the_translation():
    rows = [(*row, Amount(100, unit="USD")) for row in INCOME]
    filing = Filing(2024, "20-F", "TWD").table("Income Statements", (*YEARS, 2024), rows)
    revenue = statements(filing)["income"].lines[0]
    assert [(f.unit, f.value // 10**6) for f in revenue.facts] == [("TWD", 5210), ("TWD", 4870)]


def test_profit_is_the_total_of_those_it_is_attributed_to():
    shares = [
        ("Owners", "ProfitLossAttributableToOwnersOfParent", 1000, 900),
        ("Minorities", "ProfitLossAttributableToNoncontrollingInterests", 110, 40),
    ]
    filing = Filing(2024, "20-F").table("Income Statements", YEARS, INCOME + shares)
    assert parts(statements(filing)["income"], "Minorities") == []


def test_of_side_by_side_columns_only_the_consolidated_are_read():
    arm = {"SegmentAxis": "FinanceMember"}
    rows = [(label, tag, now, Amount(77, arm)) for label, tag, now, _ in INCOME]
    rows.insert(1, ("Intersegment", "IntersegmentRevenue", None, Amount(55, arm)))
    income = statements(Filing(2024).table("Income Statements", (2024, 2024), rows))["income"]
    assert income.lines[1].facts == [None]


def test_opening_cash_stands_in_the_column_where_it_is_printed():
    rows = [
        ("Cash from operations", "CashFlowsFromUsedInOperatingActivities", 640, 510),
        ("Cash at the start", "Cash", Amount(910, at=2023), Amount(400, at=2022)),
        ("Cash at the end", "Cash", Amount(1550, at=2024), Amount(910, at=2023)),
    ]
    flows = statements(Filing(2024).table("Cash Flow Statements", YEARS, rows))["cash_flow"]
    assert [fact.value // 10**6 for fact in flows.lines[1].facts] == [910, 400]
