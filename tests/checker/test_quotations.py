from datetime import date

import pytest
from openpyxl import load_workbook

from finance_crew.checker.drafts import check_draft
from finance_crew.checker.quotations import confirm_spans, spelled_out, with_whole_spans
from finance_crew.evidence import Entries, Ledger, Passage
from finance_crew.reports.export import save_report
from finance_crew.reports.report import Heading, compose

PROSE = "Churn rose from 3.5% to 4.2% on weak demand. The plant in Leeds ran at 81% of capacity."
TABLE = f"(In millions) 2024 2023 | Tooling $ (1,577) $ (1,373) | {'Other lines 1 2 | ' * 30}"
CLAIM = 'Customers left as demand fell {P1: "ON weak demand"}.'


@pytest.fixture
def ledger():
    passages = (Passage(text, "Notes", "https://a.example/n", "Acme") for text in (PROSE, TABLE))
    return Ledger(Entries(passages=tuple(passages)))


def faults(draft, ledger):
    return [fault.reason for fault in check_draft(confirm_spans(draft, ledger), ledger, "")]


def report_of(draft, ledger):
    draft = with_whole_spans(confirm_spans(draft, ledger), ledger)
    return compose(Heading("Why?", date(2025, 1, 1)), draft, ledger, 0, ["m"])


@pytest.mark.parametrize(
    "draft",
    [
        CLAIM,
        'Churn reached 4.2%, up from 3.5% {P1: "Churn rose from 3.5% to 4.2%"}.',
        'Tooling cost $1,577 million {P2: "2024 ... Tooling 1,577"}.',
        'It says "The plant in Leeds ran at 81% of capacity" {P1}.',
    ],
)
def test_a_claim_stands_on_its_span(draft, ledger):
    assert faults(draft, ledger) == []


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ('There was a recall {P1: "after a recall"}.', "is not a span of {P1}"),
        ('Churn was 2% {P1: "2% on weak demand"}.', "is not a span of {P1}"),
        ('Churn was 81% {P1: "81%"}.', "with a number its label"),
        ('Churn was 81% {P1: "Churn rose"}.', '"81%" is not supported'),
        ("Churn went from 4.2% to 3.5% {P1}.", 'the passage has "to"'),
        ('Tooling cost $1,577 billion {P2: "Tooling 1,577"}.', "is not supported"),
        ("Tooling is costly {P2}.", "name the words"),
    ],
)
def test_a_claim_that_its_span_does_not_carry_is_a_fault(draft, reason, ledger):
    assert reason in faults(draft, ledger)[0]


def test_a_column_of_rates_and_a_products_number_are_read_as_such():
    table = "Percent | Net earnings 5,144 20.1 | We build the 787 in Charleston, and no E190 jets."
    ledger = Ledger(Entries(passages=(Passage(table, "Release", "https://a.example/r", "Acme"),)))
    assert faults('It kept 20.1% of sales {P1: "Net earnings 5,144 20.1"}.', ledger) == []
    assert faults('It kept 21.1% of sales {P1: "Net earnings 5,144 20.1"}.', ledger)
    assert faults('Charleston makes the 787 {P1: "in Charleston"}.', ledger) == []
    assert faults('It makes no E190 {P1: "no E190 jets"}.', ledger) == []
    assert faults('Charleston made 787 planes {P1: "in Charleston"}.', ledger)


def test_a_model_is_shown_a_span_as_it_wrote_it(ledger):
    assert spelled_out(confirm_spans(CLAIM, ledger), ledger) == CLAIM.replace("ON", "on")


def test_the_reader_sees_the_span_under_the_name_that_cites_it(ledger):
    markdown = report_of(CLAIM, ledger).markdown
    assert "demand fell (Acme, passage 1 [1])." in markdown
    assert '- "on weak demand" (Acme, passage 1 [1])' in markdown


def test_a_paraphrase_with_no_span_shows_its_whole_passage(ledger):
    assert f'- "{PROSE}"' in report_of("Demand was poor {P1}.", ledger).markdown


def test_a_quotation_is_not_printed_twice(ledger):
    assert "## Passages" not in report_of(f'"{PROSE}" {{P1}}', ledger).markdown


def test_every_format_has_the_span(ledger, tmp_path):
    report = report_of(CLAIM, ledger)
    for name in ("r.html", "r.csv", "r.xlsx"):
        save_report(tmp_path / name, report, {})
    assert "“on weak demand”" in (tmp_path / "r.html").read_text()
    assert "https://a.example/n,on weak demand" in (tmp_path / "r.csv").read_text()
    assert '"on weak demand"' in str(list(load_workbook(tmp_path / "r.xlsx").active.values))
    assert report.passages["P3"].to_json("P3")["span"] == "on weak demand"
