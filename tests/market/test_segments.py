import shutil
from datetime import date

import pytest

import finance_crew
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

MORE_FILINGS = ("ABBV_10-K", "GOOGL_10-K", "NFLX_10-K", "TRV_10-Q", "F_10-Q", "GM_10-K", "XOM_10-Q")


@pytest.fixture(scope="module")
def more(shared, imported, tmp_path_factory):
    """The real SEC data, with more companies' filings."""
    folder = tmp_path_factory.mktemp("segments")
    shutil.copytree(imported, folder, ignore=shutil.ignore_patterns("*-shm"), dirs_exist_ok=True)
    importer = Importer(Cache(folder), CompanyIndex(folder))
    for name in MORE_FILINGS:
        importer.load(next((shared / "sec-more" / "filings").glob(f"{name}*")))
    return folder


@pytest.fixture(scope="module")
def market(more):
    return Market(Settings(home=more, config=more, offline=True))


def one(market, company, segment, metric, period):
    [result] = market.segment(
        market.companies.resolve(company), segment, [metric], Timeframe.parse(period)
    )
    return result


def split(market, company, by, period, metric="revenue"):
    results = market.segments(market.companies.resolve(company), by, Timeframe.parse(period))
    return {r.segment: r for r in results if isinstance(r, Figure) and r.metric == metric}


@pytest.mark.parametrize("by", ["product", "geography"])
@pytest.mark.parametrize(
    ("company", "period"),
    [
        ("AAPL", "FY2025"),
        ("AAPL", "2025Q3"),
        ("AAPL", "FY2023"),
        ("NKE", "FY2025"),
        ("NVDA", "FY2026"),
        ("TSLA", "FY2024"),
        ("WMT", "FY2025"),
    ],
)
def test_the_parts_add_up_to_revenue_with_no_subtotal_among_them(market, company, period, by):
    parts = {n: f for n, f in split(market, company, by, period).items() if f.role != "subtotal"}
    [revenue] = market.results(
        market.companies.resolve(company), ["revenue"], Timeframe.parse(period)
    )
    # Walmart's product lines leave out membership fees, 1% of its revenue.
    assert float(sum(part.value for part in parts.values()) / revenue.value) == pytest.approx(
        1, abs=0.01
    )
    assert not parts.keys() & {"Products", "Data Center", "NIKE Brand", "Automotive revenues"}


def test_apples_product_lines_have_their_share_and_growth(market):
    revenue, share, growth = (
        split(market, "AAPL", "product", None, metric)["iPhone"].value
        for metric in ("revenue", "revenue_share", "revenue_growth")
    )
    assert revenue == 209_586_000_000
    assert (float(share), float(growth)) == pytest.approx(
        (209_586 / 416_161, 209_586 / 201_183 - 1)
    )


def test_an_older_filing_stands_in_for_one_not_stored_and_says_so(market):
    gap, first, *_ = market.segments(market.companies.resolve("TSLA"), "product", Timeframe())
    assert (gap.period, first.period) == ("FY2025", "FY2024")


def test_the_filing_is_downloaded_through_the_list_of_submissions(sec, cli):
    outcome = cli("segments", "AAPL", "--json")
    assert (outcome.code, outcome.json["figures"][0]["segment"]) == (0, "iPhone")
    assert sec.paths()[-1].endswith("/000032019325000079/aapl-20250927.htm")


@pytest.mark.parametrize(
    ("company", "segment", "metric", "period", "millions"),
    [
        ("GOOGL", "YouTube ads", "revenue", "FY2024", 36_147),
        ("GOOGL", "Google Cloud", "operating_income", "FY2024", 6_112),
        ("ABBV", "Humira", "revenue", "FY2024", 8_993),
        ("NFLX", "US and Canada", "revenue", "FY2024", 17_359),
        ("NVDA", "Data Center", "revenue", "FY2026", 193_737),
        ("NKE", "direct", "revenue", "FY2025", 19_477),
        ("AAPL", "iphone", "revenue", "2025Q4", 49_025),
        ("AAPL", "Services", "revenue", "TTM 2025Q3", 105_380),
        ("ABBV", "Humira", "revenue", "FY2022", 21_237),
        ("GOOGL", "cloud", "goodwill", "FY2024", 7_490),
        ("TSLA", "energy generation and storage", "gross_profit", "FY2024", 2_640),
        ("TRV", "Personal Insurance", "revenue", "2023Q3", 3_993),
    ],
)
def test_a_segments_figure_is_the_filings(market, company, segment, metric, period, millions):
    assert round(one(market, company, segment, metric, period).value / 10**6) == millions


def test_a_margin_is_of_the_segments_own_amounts(market):
    assert round(float(one(market, "AAPL", "Services", "gross_margin", "FY2025").value), 3) == 0.754


def test_a_formula_takes_its_earlier_years_from_the_same_report(market):
    growth = one(market, "NVDA", "Data Center", "cagr(revenue, 2)", "FY2026")
    assert len({source.url for source in growth.sources()}) == 1


def test_what_is_not_tagged_for_a_segment_is_never_the_companys(market):
    gap = one(market, "AAPL", "iPhone", "operating_margin", "FY2025")
    assert gap.reason == "no operating income for iPhone was found in the filing"


def test_a_name_that_fits_several_segments_lists_them(market):
    gap = one(market, "GOOGL", "google", "revenue", "FY2024")
    assert "Name one of: Google Services; Google Cloud" in gap.reason


def test_a_name_that_fits_a_segment_and_its_product_lines_means_the_segment(market):
    figure = one(market, "TSLA", "energy", "revenue", "FY2024")
    assert (figure.by, figure.value) == ("segment", 10_086 * 10**6)


def test_a_name_that_fits_none_lists_the_names(market):
    assert "iPhone; Mac" in one(market, "AAPL", "Zune", "revenue", "FY2025").reason


def test_as_of_reads_the_report_that_was_the_latest(more):
    then = Market(Settings(home=more, config=more, offline=True), date(2025, 6, 1))
    assert one(then, "NVDA", "Data Center", "revenue", None).period == "FY2025"


def test_subtotals_nest_as_the_filing_prints_them(market):
    parts = split(market, "GOOGL", "product", "FY2024")
    assert parts[parts["YouTube ads"].part_of].part_of == "Google Services"


def test_a_region_is_no_subtotal_of_products_that_happen_to_add_up_to_it(market):
    assert not any(part.role for part in split(market, "ABBV", "product", "FY2024").values())


@pytest.mark.parametrize(
    ("company", "period", "metric", "name"),
    [
        ("GOOGL", "FY2024", "revenue", "Hedging gains (losses)"),
        ("GOOGL", "FY2024", "operating_income", "Alphabet-level activities"),
        ("NKE", "FY2025", "revenue", "Global Brand Divisions"),
        ("NVDA", "FY2026", "operating_income", "Stock-based compensation expense"),
        ("F", "2023Q2", "pretax_income", "Special Items"),
    ],
)
def test_what_reconciles_segments_to_the_total_is_named_so(market, company, period, metric, name):
    assert split(market, company, "segment", period, metric)[name].role == "reconciling"


def test_a_companys_own_measure_of_profit_says_what_it_is(market):
    profit = split(market, "NKE", "segment", "FY2025", "segment_profit")["North America"]
    assert "BEFORE INTEREST AND TAXES" in profit.notes[0]


def test_parts_that_do_not_reach_the_total_say_so(market):
    walmart = market.companies.resolve("WMT")
    gap, *_ = market.segments(walmart, "product", Timeframe.parse("FY2025"))
    assert "come to 99.1% of the company's revenue" in gap.reason


def test_the_figures_of_the_json_can_be_summed_as_subtotals_stand_apart(sec_home, cli):
    answer = cli("segments", "NVDA", "--period", "FY2026", "--json", "--offline").json
    assert sum(f["value"] for f in answer["figures"] if f["metric"] == "revenue") == 215_938e6
    assert {figure["segment"] for figure in answer["subtotals"]} == {"Data Center"}


def test_the_table_sets_parts_in_under_their_subtotal(sec_home, cli):
    table = cli("segments", "NVDA", "--period", "FY2026", "--offline").out
    assert (
        table.index("Data Center (subtotal)") < table.index("· Networking") < table.index("Gaming")
    )


def test_the_command_breaks_down_any_metric_over_several_years(sec_home, cli):
    flags = ("--by", "segment", "-m", "operating_margin", "--years", "2", "--json", "--offline")
    figures = cli("segments", "AAPL", *flags).json["figures"]
    assert [f["period"] for f in figures if f["segment"] == "Japan"] == ["FY2025", "FY2024"]


def test_the_python_api_takes_a_segment(sec_home):
    found = finance_crew.metrics("AAPL", "revenue", segment="mac", period="FY2024", offline=True)
    assert found.figures[0].value == 29_984_000_000


def test_a_segment_with_no_name_is_wrong_usage(demo_home, cli):
    assert cli("metrics", "MRWF", "-m", "revenue", "--segment", " ").code == 2


def test_fmp_stands_in_for_a_named_segment_where_no_filing_is_at_hand(fmp, cli):
    [figure] = cli("metrics", "AAPL", "-m", "revenue", "--segment", "iphone", "--json").json[
        "figures"
    ]
    assert (figure["value"], figure["source"]["name"]) == (209_586e6, "FMP")


def test_the_filing_comes_before_fmp(fmp, sec_home, cli):
    assert cli("segments", "AAPL", "--json").json["figures"][0]["source"]["name"] == "SEC"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was Google Cloud's operating margin in 2024?", "Cloud operating margin was 14.1%"),
        ("How much did iPhone bring Apple in fiscal 2024?", "iPhone revenue was $201,183 million"),
        ("Nike's sales by channel", "largest sales channel in FY2025 was Sales to Wholesale"),
        ("What is Nvidia's largest segment?", "largest segment in FY2026 was Compute & Networking"),
        ("What is Apple's best-performing product line?", "product line in FY2025 was iPhone"),
        ("Which of Apple's segments has the highest operating margin?", "Japan had the highest"),
        ("What share of Apple's revenue came from iPhone?", "iPhone revenue share was 50.4%"),
        ("Apple's Mac revenue in 2025", "Mac revenue was $33,708 million"),
        ("What was Google Fiber's operating margin in 2024?", 'no segment is named "Fiber"'),
        ("How many iPhone units did Apple sell?", "did not understand"),
        ("Apple's iPhone revenue by region", "did not understand"),
    ],
)
def test_a_question_about_segments_is_answered_with_no_model(more, monkeypatch, question, answer):
    monkeypatch.setenv("FINANCE_CREW_HOME", str(more))
    assert answer in finance_crew.ask(question, model="builtin", offline=True).report


def test_a_segment_that_a_product_line_is_also_called_says_which_it_is(market):
    margin = one(market, "TSLA", "automotive", "gross_margin", "FY2024")
    assert margin.notes == ('this is the segment, and not the line "Automotive revenues"',)


def test_with_no_company_facts_the_filings_own_revenue_shows_what_the_parts_miss(market):
    gap, *_ = market.segments(market.companies.resolve("GM"), "product", Timeframe.parse("FY2023"))
    assert gap.reason == "the parts come to 91.7% of the company's revenue"


def test_a_segment_tagged_only_by_region_is_computed_from_its_regions(market):
    profit = one(market, "34088", "Upstream", "net_income", "2025Q2")
    assert [figure.value for figure in profit.inputs] == [1_212_000_000, 4_190_000_000]
