"""LibreOffice is given each workbook without its stored results, so it has to calculate them."""

import os
import subprocess
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from finance_crew.errors import FinanceCrewError
from finance_crew.evidence import Entries, Ledger, Passage
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.fmp_provider import FmpProvider
from finance_crew.market.market import Market
from finance_crew.reports.calculation import Lineage
from finance_crew.reports.export import save_report
from finance_crew.reports.report import Heading, compose
from finance_crew.settings import Settings
from tests.reports.samples import Financials, figure, hostile, report
from tests.support.servers import Server

TIMEFRAMES = [
    Timeframe(),
    Timeframe("year", Period(2020)),
    Timeframe("quarter"),
    Timeframe("quarter", Period(2024, 4, "quarter")),
    Timeframe("ttm", Period(2025, 2, "ttm")),
]
FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "c", "a", "b", "c", "2", "0.5", "25%", "optional(absent)"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds(
            "({} {} {})".format, inner, st.sampled_from("< <= > >= == != and or".split()), inner
        ),
        st.builds("({} {})".format, st.sampled_from(["-", "not"]), inner),
        st.builds("{}({})".format, st.sampled_from("abs avg prior growth change".split()), inner),
        st.builds("{}({}, 2)".format, st.sampled_from(["cagr", "mean", "sum"]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max", "first"]), inner, inner),
    ),
    max_leaves=8,
)


def rows(path, **options):
    header, *body = load_workbook(path, **options)["Figures"].iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in body]


@pytest.fixture
def recalculated(program, tmp_path):
    def run(workbook):
        workbook.save(tmp_path / "bare.xlsx")  # openpyxl keeps no results.
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        convert = ["--headless", "--convert-to", "xlsx", "--outdir", "recalculated", "bare.xlsx"]
        command = [program("soffice", "libreoffice"), profile, *convert]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=240)
        return tmp_path / "recalculated" / "bare.xlsx"

    return run


@pytest.fixture
def live(recalculated, tmp_path):
    """Asserts that each computed figure is a formula that gives its value, and returns them."""

    def check(results):
        made = report(*(result for result in results if isinstance(result, Figure)))
        save_report(path := tmp_path / "report.xlsx", made, {})
        figures = list(Lineage(made.content))
        again = rows(recalculated(load_workbook(path)), data_only=True)
        for each, written, result in zip(figures, rows(path), again, strict=True):
            assert (written["Value"].data_type == "f") == bool(each.inputs), each.formula
            expected = pytest.approx(float(each.value), rel=1e-9, abs=1e-12)
            assert result["Value"].value == expected, each.formula
        return [each for each in figures if each.inputs]

    return check


def test_the_whole_catalogue_recalculates_to_the_same_values(market, live):
    companies = [market.companies.by_ticker(t) for t in ("AAPL", "NVDA", "WMT", "JPM", "TSM", "F")]
    results = [r for c in companies for t in TIMEFRAMES for r in market.results(c, [*METRICS], t)]
    computed = live([*results, *market.segments(companies[0], "product", Timeframe())])
    assert len(computed) > 2000
    assert {f.metric for f in computed} >= {"piotroski_f", "revenue_cagr_3y", "revenue_share"}
    formulas = {f.formula for f in computed}
    assert formulas >= {"FY2024 - 9M FY2024", "6M FY2025 + FY2024 - 6M FY2024", "eps_diluted / 10"}


def test_what_the_tools_compute_recalculates_to_the_same_values(fmp, sec_home, cli, tmp_path, live):
    from finance_crew.tools import TOOLS
    from finance_crew.tools.tool import ToolContext

    (tmp_path / "holdings.csv").write_text("Symbol,Quantity\nAAPL,12.5\n")
    assert cli("portfolio", "import", "holdings.csv").code == 0
    tool_context = ToolContext(loaded := Settings.load(), Market(loaded))
    apple = {"companies": ["AAPL"]}
    for tool, arguments in [
        ("metrics", apple | {"metrics": ["revenue", "net_income"], "period": "FY2024"}),
        ("calculator", {"formula": "cagr(E1, 2) - E2 / E1"}),
        ("key_metrics", apple),
        ("segments", apple),
        ("price_history", apple | {"start": "2024-01-01", "end": "2024-03-01"}),
        ("portfolio", {}),
    ]:
        TOOLS[tool](tool_context=tool_context).run(**arguments)
    metrics = {f.metric for f in live(tool_context.ledger.figures.values())}
    assert metrics >= {"cagr(revenue, 2) - net_income / revenue", "price_to_earnings"}
    assert metrics >= {"revenue_growth", "price_change", "position_value"}


def test_four_quarters_from_fmp_recalculate_to_the_same_value(live):
    quarters = [
        {"fiscalYear": "2025", "period": f"Q{n}", "date": f"2025-{3 * n:02}-28", "revenue": 7**n}
        | {"reportedCurrency": "USD"}
        for n in (4, 3, 2, 1)
    ]
    with Server(lambda request: quarters) as server:
        os.environ |= {"FMP_API_KEY": "fmp-key-not-to-be-seen", "FMP_BASE_URL": server.url}
        market = Market(Settings.load())
        statements = FmpProvider(Settings.load(), market.cache).statements("ACME")
        [total] = live([statements.item(METRICS["revenue"], Period(2025, 4, "ttm"))])
    assert total.value == 2800


def test_any_formula_recalculates_to_the_same_value(live):
    financials = Financials("ratio", a=[7, 3, 2, 5, 4], b=[-1.5, 4, 0.25, -8, 2], c=[0, 9, 9, 1, 6])
    computed = [Financials(a=[8], b=[figure(4, "b", unit="EUR")]).compute("a / b")]

    @settings(max_examples=500)
    @given(FORMULAS)
    def collect(formula):
        with suppress(FinanceCrewError):
            computed.append(financials.compute(formula))

    collect()
    assert len(live(computed)) > 150


def test_changing_an_input_changes_the_report(recalculated, tmp_path):
    margin = Financials(net_income=[20], revenue=[100]).compute(
        "net_income / revenue", "net_margin"
    )
    save_report(path := tmp_path / "report.xlsx", report(margin, draft="{E1}"), {})
    workbook = load_workbook(path)
    [revenue] = (row["Value"] for row in rows(path) if row["Metric"].value == "Revenue")
    workbook["Figures"][revenue.coordinate] = 80
    sheet = load_workbook(recalculated(workbook), data_only=True)["Report"]
    assert [cell.value for row in sheet for cell in row if cell.value and cell.column > 1][
        -1
    ] == 0.25


def test_a_viewer_that_does_not_calculate_still_sees_numbers_and_sources(tmp_path):
    growth = Financials(revenue=[125, 100]).compute("growth(revenue)", "revenue_growth")
    save_report(path := tmp_path / "report.xlsx", report(growth), {})
    assert [
        (row["Value"].value, row["Value"].number_format[:4], row["Source"].hyperlink.target)
        for row in rows(path, data_only=True)
    ] == [
        (0.25, "0.0%", "https://sec.example/ACME/2025"),
        (125, '"$"#', "https://sec.example/ACME/2025"),
        (100, '"$"#', "https://sec.example/ACME/2024"),
    ]
    assert 0.25 in [
        cell.value for row in load_workbook(path, data_only=True)["Report"] for cell in row
    ]


def test_a_formula_too_long_for_a_spreadsheet_is_a_value_and_says_so(tmp_path):
    huge = Financials(a=[1] * 70).compute("sum(sum(sum(a, 15), 15), 15)")
    save_report(path := tmp_path / "report.xlsx", report(huge), {})
    first = rows(path)[0]
    assert first["Value"].value == Decimal(15**3)
    assert "not as a live formula" in first["Notes"].value


@pytest.mark.parametrize(
    "text", ['=HYPERLINK("https://evil.example")', "#N/A", "<r><t>&</r>", "a\x00\ud800\uffff"]
)
def test_text_never_becomes_a_formula_or_a_link(text, tmp_path):
    save_report(path := tmp_path / "report.xlsx", hostile(text), {})
    cells = [cell for sheet in load_workbook(path) for row in sheet for cell in row if cell.value]
    assert sum(str(cell.value).startswith(text.partition("\0")[0]) for cell in cells) > 5
    assert all(cell.value.startswith("=Figures!") for cell in cells if cell.data_type in "fe")
    links = [cell.hyperlink.target for cell in cells if cell.hyperlink]
    assert links and all(link.startswith(("https://sec.", "https://news.")) for link in links)


@pytest.mark.parametrize(
    ("value", "shown"), [("1.234", "#,##0.00"), ("0.0456", "#,##0.000"), ("-0.0042", "#,##0.0000")]
)
def test_a_small_ratio_has_as_many_decimals_as_in_other_formats(value, shown, tmp_path):
    save_report(path := tmp_path / "report.xlsx", report(figure(value, unit="ratio")), {})
    assert rows(path)[0]["Value"].number_format == shown


def test_a_link_to_a_local_document_keeps_its_file_and_page(tmp_path):
    note = Passage.of("Margins fell.", "my notes.pdf", "file:///notes/my%20notes.pdf#page=2", "me")
    made = compose(Heading("Why?", date(2026, 1, 1)), "", Ledger(Entries(passages=(note,))), 0, [])
    save_report(path := tmp_path / "report.xlsx", made, {})
    [link] = (c.hyperlink for row in load_workbook(path)["Report"] for c in row if c.hyperlink)
    assert (link.target, link.location) == ("FILE:///notes/my%20notes.pdf", "page=2")
