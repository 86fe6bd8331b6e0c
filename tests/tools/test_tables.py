import os
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from openpyxl import Workbook

from finance_crew.documents.knowledge import list_files, open_library, refresh
from finance_crew.finance.display import title
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import ToolContext
from tests.support.model import call, plan
from tests.tables.printed import INCOME, as_pdf

BEST_BUY, VERIZON = "BESTBUY_2017_10K.pdf", "VERIZON_2021_10K.pdf"


@pytest.fixture(scope="module")
def indexed(shared, tmp_path_factory):
    """Two annual reports and their index, made once since they are slow to read."""
    folder = tmp_path_factory.mktemp("reports")
    (folder / "knowledge").mkdir()
    for name in (BEST_BUY, VERIZON):
        shutil.copy(shared / "financebench" / "pdf" / name, folder / "knowledge")
    with open_library(Settings(folder / "home", folder, folder / "knowledge", True)) as library:
        refresh(library, list_files(folder / "knowledge"), None, lambda message: None)
    return folder


@pytest.fixture
def reports(indexed, home):
    shutil.copytree(indexed / "home", home, dirs_exist_ok=True)
    os.environ["FINANCE_CREW_KNOWLEDGE"] = str(indexed / "knowledge")


@pytest.fixture
def knowledge():
    os.environ["FINANCE_CREW_KNOWLEDGE"] = "knowledge"
    Path("knowledge").mkdir()
    return Path("knowledge")


class Agent:
    """Calls tools that share a ledger."""

    def __init__(self, as_of=None):
        settings = Settings.load(offline=True)
        self._context = ToolContext(settings, Market(settings, as_of))
        self.ledger = self._context.ledger

    def use(self, tool, **arguments):
        return TOOLS[tool](tool_context=self._context).run(**arguments)

    def read(self, document, row, column):
        self.use("read_table", document=document, rows=row, columns=column)
        return [*self.ledger.figures.values(), *self.ledger.gaps][-1]


def test_best_buys_average_net_margin_comes_from_one_call_and_the_calculator(reports):
    agent = Agent()
    rows = ["Net earnings attributable to Best Buy Co., Inc. shareholders", "Revenue"]
    agent.use("read_table", document="Best Buy", rows=rows, columns=["FY2015-FY2017"])
    assert "2.8%" in agent.use("calculator", formula="(E1 / E4 + E2 / E5 + E3 / E6) / 3 * 100%")


@pytest.mark.parametrize("place", [("2024", "Pension Benefits"), ("Pension benefits", "2024")])
def test_verizons_pension_payments_are_cited_by_page(reports, place):
    figure = Agent().read(VERIZON, *place)
    assert (figure.value, figure.unit, figure.period) == (1_097e6, "USD", "FY2024")
    assert figure.source.url.endswith(f"{VERIZON}#page=94")
    assert figure.notes == (
        f"read from a table on page 94 of {VERIZON}",
        "it is what the company expected when it reported to 2021-12-31",
    )


def test_an_unclear_row_gets_candidates_of_which_a_page_picks_one(reports):
    agent = Agent()
    call = {"document": VERIZON, "rows": ["Cross currency swaps"], "columns": ["2021"]}
    assert 'column "FY2021", page 85' in agent.use("read_table", **call)
    assert not agent.ledger.figures
    assert "$32,502M" in agent.use("read_table", **call, page=85)


def test_a_report_is_not_read_as_of_a_day_before_it(reports):
    gap = Agent(date(2017, 2, 1)).read(BEST_BUY, "Revenue", "FY2017")
    assert "no document or earnings release is at hand" in gap.reason


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was Best Buy's average net margin from FY2015 to FY2017?", "was 2.8% [1]"),
        ("What are Verizon's 2024 pension payments?", "was $1,097 million [1]"),
    ],
)
def test_ask_with_no_model_answers_from_the_pdfs_alone(reports, cli, question, answer):
    outcome = cli("ask", question, "--offline")
    assert answer in outcome.out
    assert outcome.code == 0


def test_ask_reads_no_cell_for_a_question_with_words_that_the_table_lacks(reports, cli):
    outcome = cli("ask", "What are Verizon's 2024 pension payments in Ohio?", "--offline", "--json")
    assert not outcome.json["figures"]


@pytest.mark.parametrize("suffix", ["html", "csv"])
def test_a_report_says_that_a_figure_was_read_from_a_table(reports, cli, suffix):
    cli("ask", "What was Best Buy's revenue in FY2017?", "--offline", "--out", f"a.{suffix}")
    assert f"{BEST_BUY}#page=56" in Path(f"a.{suffix}").read_text(encoding="utf-8")


def test_a_summary_of_selected_lines_is_not_taken_for_the_statements(shared, knowledge):
    shutil.copy(shared / "financebench" / "pdf" / "NETFLIX_2017_10K.pdf", knowledge)
    assert Agent().read("Netflix", "current_liabilities", "FY2017").value == 5_466_312_000


def test_a_model_is_told_of_the_reports_and_its_wrong_turns_are_left_out(reports, cli, model):
    rows = ["Revenue", "Restructuring charges"]
    analyst = [
        [call("metrics", companies=["Best Buy"], metrics=["revenue"], period="FY2017")],
        [call("read_table", document=BEST_BUY, rows=rows, columns=["FY2017"])],
        "Done.",
    ]
    writer = ["Best Buy's revenue was {E1} in FY2017."]
    model.script(manager=[plan(financial_research="Go.")], analyst=analyst, writer=writer)
    outcome = cli("ask", "What was Best Buy's revenue in FY2017?", "--offline", "--json")
    assert BEST_BUY in model.prompts("analyst")[0]
    assert VERIZON not in model.prompts("analyst")[0]
    assert [figure["value"] for figure in outcome.json["figures"]] == [39_403e6]
    assert outcome.code == 0


def test_check_computes_a_metric_from_the_statements_of_a_given_report(shared, sec_home, cli):
    claim = "Adobe's cash from operations was ${} million in FY2017.\n"
    Path("memo.md").write_text(claim.format("2,913") + claim.format("1,694"))
    report = shared / "financebench" / "pdf" / "ADOBE_2017_10K.pdf"
    claims = cli("check", "memo.md", "--against", report, "--offline", "--json").json["claims"]
    assert [each["verdict"] for each in claims] == ["supported", "contradicted"]
    assert claims[1]["figure"]["source"]["name"].startswith(report.name)


def test_an_adjusted_figure_is_the_companys_own_and_not_the_gaap_metric(shared, home, cli):
    importer = Importer(Cache(home), CompanyIndex(home))
    importer.load(shared / "sec" / "company_tickers.json.gz")
    importer.load(shared / "sec-more" / "releases" / "NVDA_2026-01-25_ex99-1.htm.gz")
    outcome = cli("ask", "What was Nvidia's adjusted EPS in Q4 FY2026?", "--offline", "--json")
    [figure] = outcome.json["figures"]
    assert (figure["metric"], figure["value"]) == ("Non-GAAP Diluted earnings per share", 1.62)
    assert "the company's own measure" in figure["notes"][1]
    assert Agent().read("NVDA", "diluted EPS", "2026Q4").value == Decimal("1.76")


def test_a_formula_is_computed_from_the_lines_that_a_statement_proves(knowledge):
    (knowledge / "acme.pdf").write_bytes(as_pdf(f"Fourth quarter ended December 31, 2024.{INCOME}"))
    assert Agent().read("acme.pdf", "gross_margin", "2024Q4").value == Decimal("0.4")


ROWS = [["($ in millions)", "2024", "2023"], ["Backlog", "1,200", "900"]]


def write_workbook(path):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda path: path.write_text("\n".join(map(";".join, ROWS)))),
        (
            "a.md",
            lambda path: path.write_text("\n|-|-|-|\n".join(f"|{'|'.join(r)}|" for r in ROWS)),
        ),
        ("a.xlsx", write_workbook),
    ],
)
def test_other_kinds_of_document_have_tables_too(knowledge, name, write):
    write(knowledge / name)
    assert Agent().read(name, "backlog", "2024").value == 1_200e6


def test_a_file_that_cannot_be_read_is_a_gap_with_the_reason(knowledge):
    (knowledge / "bad.pdf").write_bytes(b"%PDF-1.4 cut short")
    assert "it is damaged" in Agent().read("bad.pdf", "Revenue", "2024").reason


def test_a_metric_that_is_not_proved_points_to_the_printed_rows(reports):
    assert "by their printed labels" in Agent().read(VERIZON, "total_debt", "FY2021").reason


@pytest.mark.parametrize(
    ("formula", "heading"),
    [("E1 - E2", "{0}, FY2024 - FY2023"), ("E1 / E3", "{0} / {1}")],
)
def test_a_calculation_over_cells_is_headed_by_what_tells_them_apart(knowledge, formula, heading):
    rows = "($ in millions),2024,2023\nBacklog,1200,900\nNew orders,600,500\n"
    (knowledge / "acme.csv").write_text(rows)
    agent = Agent()
    cells = [("Backlog", "2024"), ("Backlog", "2023"), ("New orders", "2024")]
    backlog, _, orders = (agent.read("acme.csv", *cell) for cell in cells)
    agent.use("calculator", formula=formula)
    assert agent.ledger.figures["E4"].label == heading.format(title(backlog), title(orders))


def test_a_company_known_only_from_a_document_is_shown_with_no_ticker(knowledge):
    (knowledge / "Acme.csv").write_text("($ in millions),2024,2023\nBacklog,1200,900\n")
    agent = Agent()
    agent.read("Acme.csv", "Backlog", "2024")
    assert list(map(str, agent.ledger.companies.values())) == ["Acme"]
