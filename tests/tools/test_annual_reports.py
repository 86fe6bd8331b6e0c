"""The overview and changes reports, on real filings."""

from pathlib import Path

import pytest

from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.sources.cache import Cache


@pytest.fixture
def report(cli, shared, sec_home):
    def run(*arguments, stored=()):
        importer = Importer(Cache(sec_home), CompanyIndex(sec_home))
        for pattern in stored:
            for path in (shared / "sec-more").glob(f"*/{pattern}*"):
                importer.load(path)
        outcome = cli("report", *arguments, "--offline", "--json")
        return outcome, {section["title"]: section["text"] for section in outcome.json["sections"]}

    return run


def test_overview_of_nike(report):
    outcome, sections = report("overview", "Nike", "--as-of", "2025-12-31")
    assert outcome.code == 0
    assert "> Our principal business activity is the design" in sections["The business"]
    assert (
        "| · North America | $19,572M [1] | 42.3% [1] | -8.5% [1] | $4,735M" in sections["Segments"]
    )
    assert sections["Ten years of results"].count("(ended ") == 10
    assert "| Return on invested capital |" in sections["Returns"]
    assert "| Share buybacks |" in sections["Capital allocation"]
    assert sections["Risk factors"].count("\n> - ") == 39


def test_overview_of_jetblue_names_the_newer_report_that_it_lacks(report):
    outcome, sections = report("overview", "JBLU", stored=["JBLU_10-K_2024", "JBLU_2025"])
    assert outcome.code == 3
    assert "the 10-K for FY2024 is not the latest" in sections["The business"]
    assert "$8,498M" in sections["The balance sheet"]
    assert "DAL" in sections["Peers"]
    assert "no insider bought on the open market" in sections["Insiders' trades"]
    assert "| 110,474 shares" in sections["Insiders' trades"]


def test_overview_of_a_bank_has_a_banks_measures(report):
    outcome, sections = report("overview", "TSBK", stored=["TSBK"])
    assert "| Efficiency ratio | 50.1%" in sections["Ten years of results"]
    assert sections["Ten years of results"].count("go back only to FY2021") == 1
    assert "| Loans to deposits |" in sections["The balance sheet"]
    assert "| Payout ratio |" in sections["Capital allocation"]
    assert "has 29 risk factors" in sections["Risk factors"]
    metrics = {item["metric"] for item in outcome.json["figures"] + outcome.json["gaps"]}
    assert not metrics & {"gross_margin", "current_ratio", "free_cash_flow"}


def test_changes_of_nvidia(report):
    outcome, sections = report("changes", "Nvidia")
    risks, figures = sections["Risk factors"], sections["Restated figures"]
    assert outcome.code == 0
    assert "1 added, 0 removed, 17 reworded and 6 unchanged" in risks
    assert "| 1. Reworded | We are subject to complex laws" in risks
    assert "_**Commercial arrangements expose us to counterparty risks.**_" in risks
    assert "South Korea, **Japan,** and China" in risks
    assert "~~2025~~ **2026**" not in risks
    assert "| $6,425M [1] | $3,038M [2] | -$3,387M [1,2] |" in figures
    assert "| not printed | $3,387M [2] |" in figures


def test_changes_of_jetblue_for_a_period(report):
    outcome, sections = report(
        "changes", "JBLU", "--period", "FY2024", stored=["JBLU_10-K_202[34]"]
    )
    risks, figures = sections["Risk factors"], sections["Restated figures"]
    assert outcome.code == 0
    assert "5 added, 12 removed" in risks
    assert "**JetBlue 10-K for FY2024 against FY2023" in risks
    assert "_~~The pendency of the Merger may cause disruption in our business.~~_" in risks
    assert "As of December 31, 2024, our debt" in risks
    assert "through ~~2029.~~ **2033.**" in risks
    assert "| Aircraft fuel (was: Aircraft fuel and related taxes) |" in figures
    # Its tag passed to a line that was split out of it.
    assert "| Interest income | Income statement | FY2023 | $89M [1] | $70M [2] |" in figures
    assert "| Capitalized interest | Income statement | FY2023 | not printed | $19M" in figures


def test_a_range_compares_its_first_report_with_its_last(report):
    _, sections = report(
        "changes", "JBLU", "--period", "FY2022-FY2024", stored=["JBLU_10-K_202[24]"]
    )
    assert "the 10-K for FY2022 had 48" in sections["Risk factors"]


@pytest.mark.parametrize(
    ("period", "reason"), [("FY2025", "nothing to be compared with"), ("2025Q3", "only annual")]
)
def test_without_two_annual_reports_it_says_why(report, period, reason):
    outcome, _ = report("changes", "Nike", "--period", period)
    assert outcome.code != 0
    assert all(reason in gap["reason"] for gap in outcome.json["gaps"])


def test_a_model_cites_a_trade_and_a_heading(cli, shared, sec_home, model):
    Importer(Cache(sec_home), CompanyIndex(sec_home)).load(shared / "sec-more/form4")
    Path("config").mkdir()
    Path("config/reports.yaml").write_text(
        """
        mine:
          title: Mine
          sections:
            - title: Signals
              brief: Say what stands out.
              lookups:
                - {tool: insider_trades, companies: "{companies}"}
                - {tool: annual_report, companies: "{companies}", item: risk_factors}
        """
    )
    risk = '"The price of the Company\u2019s stock is subject to volatility." {P27}'
    model.script(writer=[f"Timothy Cook sold shares worth {{E3}}. Apple warns: {risk}"])
    [section] = cli("report", "mine", "AAPL", "--json").json["sections"]
    assert section["text"].count("Timothy Cook sold shares worth $83.53 million") == 1
    assert 'volatility." (Apple 10-K for FY2025' in section["text"]
    assert section["text"].count("\n> - ") == 27


def test_a_renamed_line_whose_signs_turned_is_not_restated(report):
    stored = ["JBLU_10-K_2022", "JBLU_10-K_2023"]
    _, sections = report("changes", "JBLU", "--period", "FY2023", stored=stored)
    assert "change none of them" in sections["Restated figures"]


def test_overview_of_a_reit_has_its_purchases_and_no_idle_assumptions(report):
    _, sections = report("overview", "Realty Income", stored=["CIK0000726728"])
    assert "| Purchases of real estate | $6,313M" in sections["Capital allocation"]
    assert "share buybacks (FY2021 to FY2025)" in sections["Capital allocation"]
    assert sections["Valuation"].startswith("- Not found: O target margin")


def test_a_watch_counts_restated_amounts_as_changes_does(report):
    dates = "--since", "2025-02-01", "--as-of", "2025-03-01"
    _, sections = report("watch", "JBLU", *dates, stored=["JBLU_10-K_202[34]"])
    assert "| 10-K for FY2024 | 5 | 12 | 24 | 7 |" in sections["Changes"]
