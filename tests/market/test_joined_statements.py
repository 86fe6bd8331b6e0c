"""`statements`, from the filings alone."""

import csv
import sqlite3
from pathlib import Path

import pytest
from openpyxl import load_workbook

from finance_crew.market import filed_statements
from tests.support.filings import Filing

MILLION = 10**6


def row(outcome, label):
    """A row's amounts in millions, by period."""
    rows = (row for statement in outcome.json["statements"] for row in statement["rows"])
    figures = next(row["figures"] for row in rows if row["label"] == label and row["figures"])
    return {figure["period"]: figure["value"] / MILLION for figure in figures}


def labels(outcome):
    return [row["label"] for row in outcome.json["statements"][0]["rows"]]


@pytest.fixture
def statements(cli):
    return lambda *arguments: cli("statements", *arguments, "--json", "--offline")


@pytest.fixture
def load(cli, shared):
    def imported(*names):
        for name in names:
            cli("data", "import", next(shared.glob(f"sec*/*/{name}*")))

    return imported


@pytest.fixture
def example(cli):
    """Two years' reports. The later renames, retags, restates and drops lines, and turns a sign."""
    earlier = [
        ("Sales", "SalesRevenueNet", 5000, 4000),
        ("Costs", "Costs", 3100, 2600),
        ("Restructuring", "Restructuring", 0, 170),
        ("Tax", "IncomeTax", 410, 330),
        ("Net income", "NetIncomeLoss", 1490, 900),
    ]
    later = [
        ("Revenue", "Revenues", 6000, 5000),
        ("Operating costs", "Costs", 3700, 3300),
        ("Tax", "IncomeTax", -520, -410),
        ("Net income", "NetIncomeLoss", 1780, 1290),
    ]
    for year, rows in ((2023, earlier), (2024, later)):
        filing = Filing(year, signed=f"February 20, {year + 1}")
        cli("data", "import", filing.table("Income Statements", (year, year - 1), rows).saved())


def test_a_renamed_or_retagged_line_is_one_row(example, statements):
    expected = ["Revenue", "Operating costs", "Restructuring", "Tax", "Net income"]
    assert labels(statements("EXMP")) == expected


def test_a_restated_column_comes_from_the_later_report(example, statements):
    costs = row(statements("EXMP"), "Operating costs")
    assert costs == {"FY2022": 2600, "FY2023": 3300, "FY2024": 3700}


def test_a_restatement_is_noted(example, cli):
    assert "restated from $3,100 million" in cli("statements", "EXMP", "--offline").out


def test_a_row_keeps_one_sign(example, statements):
    assert row(statements("EXMP"), "Tax") == {"FY2022": -330, "FY2023": -410, "FY2024": -520}


def test_as_of_shows_a_column_as_it_then_stood(example, statements):
    costs = row(statements("EXMP", "--as-of", "2025-02-19"), "Costs")
    assert costs == {"FY2022": 2600, "FY2023": 3100}


def test_a_statement_that_is_not_tagged_is_a_gap(example, statements):
    outcome = statements("EXMP")
    assert [gap["metric"] for gap in outcome.json["gaps"]] == [
        "balance sheet",
        "cash flow statement",
    ]
    assert outcome.code == 3


def test_a_year_with_no_report_is_a_gap(example, statements):
    gaps = statements("EXMP", "--years", "4").json["gaps"]
    assert [gap["period"] for gap in gaps if gap["metric"] == "income statement"] == ["FY2021"]


def test_a_trailing_year_is_refused(example, statements):
    assert statements("EXMP", "--period", "TTM").code == 2


def test_an_amendment_without_statements_leaves_the_report_in_place(example, cli, statements):
    cli("data", "import", Filing(2024, "10-K/A").saved())
    assert row(statements("EXMP"), "Revenue")["FY2024"] == 6000


def test_a_filing_is_parsed_once(example, statements, monkeypatch):
    first = statements("EXMP")
    monkeypatch.setattr(filed_statements, "read_filing", None)
    assert statements("EXMP").json == first.json


def test_a_filing_is_parsed_again_when_the_rules_change(example, statements, monkeypatch):
    statements("EXMP")
    monkeypatch.setattr(filed_statements, "_rules_checksum", lambda: "other")
    monkeypatch.setattr(filed_statements, "read_statements", lambda filing: [])
    assert statements("EXMP").json["statements"] == []


def test_a_filing_imported_again_is_parsed_again(example, cli, statements):
    statements("EXMP")
    rows = [("Revenue", "Revenues", 6100), ("Net income", "NetIncomeLoss", 1880)]
    cli("data", "import", Filing(2024).table("Income Statement", [2024], rows).saved())
    assert row(statements("EXMP"), "Revenue")["FY2024"] == 6100


def test_a_damaged_parse_is_made_again(example, statements, home):
    first = statements("EXMP")
    with sqlite3.connect(home / "filings.db") as database:
        database.execute("UPDATE filings SET parsed = x'00'")
    assert statements("EXMP").json == first.json


def test_an_insurers_quarter_needs_nothing_but_its_filing(load, statements):
    load("TRV_10-Q")
    outcome = statements("TRV")
    assert row(outcome, "Premiums")["2023Q3"] == 9718
    assert outcome.code == 0


def test_a_quarters_cash_flows_are_from_the_years_start(load, statements):
    load("aapl-20250628")
    outcome = statements("AAPL", "--period", "2025Q3")
    periods = [statement["periods"] for statement in outcome.json["statements"]]
    assert periods == [["2025Q3"], ["2025Q3"], ["2025Q3"], ["9M FY2025"]]


def test_real_reports_join_across_a_year_that_is_not_stored(load, statements):
    load("JBLU_10-K_2022", "JBLU_10-K_2024")
    fuel = row(statements("JetBlue"), "Aircraft fuel")
    assert list(fuel.values()) == [631, 1436, 3190, 2807, 2343]


def test_a_report_is_fetched_from_the_sec(sec, cli):
    outcome = cli("statements", "AAPL", "--period", "FY2025", "--json")
    assert row(outcome, "Total net sales") == {"FY2025": 416_161}


def test_as_of_goes_by_the_day_of_filing(sec_home, statements):
    assert max(row(statements("AAPL", "--as-of", "2025-10-30"), "Net income")) == "FY2024"
    assert max(row(statements("AAPL", "--as-of", "2025-10-31"), "Net income")) == "FY2025"


def test_the_workbook_has_a_sheet_for_each_statement_with_the_years_across(load, cli):
    load("aapl-20240928", "aapl-20250927")
    cli("statements", "AAPL", "--offline", "--out", "apple.xlsx")
    workbook = load_workbook("apple.xlsx")
    rows = {label: cells for label, *cells in workbook["Balance sheet"].values}
    assert {"Income statement", "Cash flow statement"} < set(workbook.sheetnames)
    assert rows[None] == ["FY2023", "FY2024", "FY2025"]
    assert rows["Total assets"] == [352_583 * MILLION, 364_980 * MILLION, 359_241 * MILLION]


@pytest.mark.parametrize("name", ["s.html", "s.md", "s.json", "s.csv"])
def test_every_format_has_the_printed_labels(example, cli, name):
    cli("statements", "EXMP", "--offline", "--out", name)
    assert "Operating costs" in Path(name).read_text()


def test_csv_says_which_statement_a_figure_is_from(example, cli):
    cli("statements", "EXMP", "--offline", "--out", "s.csv")
    first = next(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert (first["statement"], first["label"]) == ("Income Statements", "Revenue")
