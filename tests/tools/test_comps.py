"""The comps table, on real filings."""

import subprocess
from datetime import date
from decimal import Decimal
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from finance_crew.checker.drafts import check_draft
from finance_crew.finance.statistics import STATISTICS, statistic
from finance_crew.reports.calculation import Calculation
from finance_crew.reports.export import save_report
from finance_crew.reports.report import Heading, compose
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import ToolContext
from tests.reports.samples import figure


@pytest.fixture
def comps(market, imported):
    def run(*companies, **arguments):
        context = ToolContext(Settings(home=imported, config=imported, offline=True), market)
        TOOLS["comps"](tool_context=context).run(companies=list(companies), **arguments)
        return context.ledger

    return run


def column(ledger):
    """The first metric's figures, by company."""
    return {row[1].company: row[1] for row in ledger.tables[0].rows if not isinstance(row[1], str)}


def test_one_company_stands_above_its_peers_and_outside_their_median(comps):
    margins = column(comps("JetBlue", metrics=["operating_margin"]))
    own, *peers = (margin for company, margin in margins.items() if company not in STATISTICS)
    assert own.company == "JBLU"
    assert margins["Median"].inputs == tuple(peers)
    assert margins["Median"].value == median(peer.value for peer in peers)


def test_the_table_says_whom_its_statistics_leave_out(comps):
    with_peers, named = comps("JetBlue"), comps("JetBlue", "DAL", "UAL")
    assert with_peers.tables[0].caption.endswith("The statistics leave JBLU out")
    assert "leave" not in named.tables[0].caption


def test_a_calendar_year_is_the_twelve_months_nearest_to_it(comps):
    revenues = column(comps("AAPL", "MSFT", "WMT", metrics=["revenue"], period="CY2024"))
    assert revenues["AAPL"].value == 395_760_000_000
    assert str(revenues["MSFT"].period_end) == "2024-12-31"
    assert revenues["WMT"].period == "FY2025"
    assert revenues["Median"].value == revenues["AAPL"].value
    assert "Upper quartile" not in revenues


@pytest.mark.parametrize(
    ("companies", "first"),
    [(["JPM", "STEL"], "Efficiency ratio"), (["JPM", "AAPL", "NKE"], "Net margin")],
)
def test_an_industrys_metrics_are_for_a_group_that_is_mostly_of_it(comps, companies, first):
    ledger = comps(*companies, metrics=["net_margin"], by_industry={"bank": ["efficiency_ratio"]})
    assert ledger.tables[0].header[1] == first


def test_amounts_in_two_currencies_have_no_median(comps):
    ledger = comps("TSM", "NVDA", metrics=["revenue", "net_margin"], period="CY2024")
    assert [f.metric for f in ledger.figures.values() if f.company == "Median"] == ["net_margin"]
    assert "different currencies" in ledger.notes[0].text


def test_a_missing_cell_is_incidental_and_a_missing_company_is_not(comps):
    ledger = comps("AAPL", "JPM", "PGR", metrics=["revenue", "current_ratio"])
    assert {(gap.company, gap.incidental) for gap in ledger.gaps} == {("JPM", True), ("PGR", False)}


@pytest.mark.parametrize(
    ("draft", "is_sound"),
    [
        ("The median net margin was {E3}.", True),
        ("Apple's net margin was {E1}, against a median of {E3}.", True),
        ("Apple's net margin was {E3}.", False),
        ("The median revenue growth was {E3}.", False),
    ],
)
def test_a_median_is_checked_like_any_figure(comps, draft, is_sound):
    ledger = comps("AAPL", "NKE", metrics=["net_margin"])
    assert (check_draft(draft, ledger, "") == []) == is_sound


@given(st.lists(st.integers(-(10**12), 10**12), min_size=4, max_size=20))
def test_quartiles_are_in_order_and_their_steps_give_them(values):
    figures = [figure(value, company=f"C{n}") for n, value in enumerate(values)]
    upper, middle, lower = found = [statistic(name, figures, "TTM") for name in STATISTICS]
    assert min(values) <= lower.value <= middle.value <= upper.value <= max(values)
    assert middle.value == median(map(Decimal, values))
    assert all(map(Calculation.of, found))


def test_a_spreadsheet_calculates_the_same_statistics(comps, program, tmp_path):
    ledger = comps("AAPL", "MSFT", "NVDA", "WMT", "NKE", "JBLU", metrics=["net_margin"])
    heading = Heading("Comps", date(2026, 1, 1))
    save_report(tmp_path / "comps.xlsx", compose(heading, "", ledger, 0, ()), {})
    load_workbook("comps.xlsx").save("comps.xlsx")  # Without its stored results.
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    convert = [program("soffice"), profile, "--convert-to", "xlsx", "--outdir", "out", "comps.xlsx"]
    subprocess.run(convert, check=True, capture_output=True)
    formulas = [row[6] for row in load_workbook("comps.xlsx")["Figures"].values]
    assert sum(str(cell).startswith(("=MEDIAN(", "=QUARTILE(")) for cell in formulas) == 3
    rows = load_workbook("out/comps.xlsx", data_only=True)["Report"].values
    calculated = {row[0]: row[1] for row in rows if row[0] in STATISTICS}
    assert calculated == {n: pytest.approx(float(column(ledger)[n].value)) for n in STATISTICS}


def test_an_excluded_peer_is_in_neither_the_table_nor_the_median(comps):
    margins = column(comps("JetBlue", metrics=["operating_margin"], exclude=["DAL"]))
    assert "DAL" not in margins
    assert {peer.company for peer in margins["Median"].inputs} == {"SKYW", "ALGT", "UAL", "SNCY"}
