"""Every FMP tool, called by a scripted model through the real crew, on FMP's recordings."""

from datetime import date, timedelta

import pytest

from finance_crew.checker.drafts import check_draft
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import MAX_ANSWER, ToolContext
from tests.support.model import call, plan

APPLE = {"companies": ["AAPL"]}
IN_2024 = APPLE | {"period": "FY2024"}
#: A call, the endpoint that it must reach, and what the model must be told.
CALLS = [
    (call("company_search", query="Adyen"), "search-symbol", "Adyen N.V."),
    (call("quote", **APPLE), "quote", "2026-04-02 $255.92"),
    (call("profile", **APPLE), "profile", "Consumer Electronics"),
    (call("market_cap", **APPLE), "market-capitalization", "$3,761,493M"),
    (call("income_statement", **IN_2024), "income-statement", "revenue: FY2024 $391,035M"),
    (call("balance_sheet", **IN_2024), "balance-sheet-statement", "assets: FY2024 $364,980M"),
    (call("cash_flow", **IN_2024), "cash-flow-statement", "free cash flow: FY2024 $108,807M"),
    (call("ratios", **IN_2024), "income-statement", "gross margin: FY2024 46.2%"),
    (call("key_metrics", **IN_2024), "key-metrics", "price to sales: FY2024 8.94"),
    (call("growth", **IN_2024), "income-statement", "revenue growth: FY2024 2.0%"),
    (call("peers", **APPLE), "stock-peers", "(GOOGL)"),
    (call("segments", **APPLE), "revenue-product-segmentation", "iPhone revenue: FY2025 $209,586M"),
    (
        call("segments", **APPLE, by="geography"),
        "revenue-geographic-segmentation",
        "Americas revenue",
    ),
    (
        call("price_history", **APPLE, start="2024-01-01", end="2024-02-28"),
        "historical-price-eod/light",
        "price change",
    ),
    (call("earnings", **APPLE), "earnings", "with no results yet"),
    (call("news", **APPLE), "news/stock", "CNBC"),
    (call("screener", where="market_cap > 1T"), "company-screener", "market_cap > 1T"),
]


@pytest.mark.parametrize(
    ("tool_call", "endpoint", "told"), CALLS, ids=[c[0]["name"] for c in CALLS]
)
def test_a_tool_reaches_fmp_and_tells_the_model(fmp, model, cli, tool_call, endpoint, told):
    agent, task = (
        ("researcher", "web_research") if "news" in endpoint else ("analyst", "financial_research")
    )
    model.script(
        manager=[plan(**{task: "Look."})], writer=["Done."], **{agent: [[tool_call], "Done."]}
    )
    outcome = cli("ask", "Tell me about Apple", "--json")
    assert endpoint in fmp.paths()
    assert told in model.prompts(agent)[-1]
    assert "the tool failed" not in outcome.json["report"]


@pytest.fixture
def use(imported):
    settings = Settings(imported, imported, offline=True)
    tool_context = ToolContext(settings, Market(settings))

    def run(name, **arguments):
        return TOOLS[name](tool_context=tool_context).run(**arguments)

    run.ledger = tool_context.ledger
    return run


def test_an_answer_is_bounded_and_the_ledger_keeps_everything(use):
    answer = use("income_statement", companies=["AAPL", "MSFT", "Nosuch"], period="last 10 years")
    assert len(answer) <= MAX_ANSWER
    assert "Nosuch" in answer
    assert len(use.ledger.figures) > 200


def test_a_comparison_lines_up_periods_and_keeps_the_newer_one(use):
    use("metrics", companies=["Nike", "Under Armour"], metrics=["revenue"])
    found = [(f.company, str(f.period_end)) for f in use.ledger.figures.values()]
    assert found == [("NKE", "2025-05-31"), ("NKE", "2026-05-31"), ("UAA", "2025-03-31")]


def test_the_calculator_works_on_ids_and_spells_them_out(use):
    use("metrics", companies=["TSLA", "GM"], metrics=["revenue"], period="FY2024")
    use("calculator", formula="{E2} - {E1}")
    use("calculator", formula="growth(E1)")
    _, _, difference, growth = use.ledger.figures.values()
    assert (difference.value, difference.formula) == (
        89_752e6,
        "revenue(GM FY2024) - revenue(TSLA FY2024)",
    )
    assert float(growth.value) == pytest.approx(97_690 / 96_773 - 1)


@pytest.mark.parametrize(
    ("formula", "told"),
    [("E1 + E2", "exchange rate"), ("E9 * 2", "not the id"), ("2 + 2", "uses no figure")],
)
def test_the_calculator_refuses_what_it_cannot_source(use, formula, told):
    use("metrics", companies=["TSLA", "TSM"], metrics=["revenue"], period="FY2024")
    assert told in use("calculator", formula=formula)
    assert len(use.ledger.figures) == 2


def test_a_wrong_metric_is_sent_back_with_the_right_name(use):
    assert 'Did you mean "revenue"' in use("metrics", companies="AAPL", metrics=["revenu"])


def test_a_price_history_has_its_whole_period_and_its_worst_day(fmp, cli):
    """The prices are synthetic."""
    days = [date.today() - timedelta(days=n) for n in range(2000)]
    rows = [
        {"date": str(day), "price": 20 if n == 777 else 300 - n / 10} for n, day in enumerate(days)
    ]
    fmp.override = lambda request: rows if "historical-price" in request.path else None
    outcome = cli("ask", "How has AAPL's share price moved over the last 5 years?", "--json")
    prices = [figure for figure in outcome.json["figures"] if figure["metric"] == "price"]
    assert (prices[0]["period"], min(p["value"] for p in prices)) == (str(days[1826]), 20)
    assert (outcome.code, outcome.json["gaps"]) == (0, [])
    assert "rose from $117.40" in outcome.json["report"]


def test_a_comparison_with_no_peers_is_partial(cli, demo_home):
    outcome = cli("ask", "How is Marrowfield Devices doing against its competitors?", "--json")
    assert (outcome.code, outcome.json["gaps"][-1]["metric"]) == (3, "peers")


def test_the_metrics_tool_takes_a_segment(use):
    told = use("metrics", **APPLE, metrics=["gross_margin"], segment="services")
    assert "Services gross margin: FY2025 75.4%" in told


def test_the_segments_tool_marks_subtotals_for_the_model(use):
    assert "Data Center revenue (subtotal)" in use("segments", companies=["NVDA"])


@pytest.mark.parametrize(
    ("company", "own", "replaced"),
    [
        ("FHB", "efficiency_ratio", "operating_margin"),
        ("MCY", "combined_ratio", "operating_margin"),
        ("DLR", "funds_from_operations", "free_cash_flow"),
    ],
)
def test_a_peer_table_has_the_industrys_own_metrics(use, company, own, replaced):
    use("peers", companies=[company])
    figures = use.ledger.figures.values()
    assert len({figure.company for figure in figures if figure.metric == own}) > 1
    assert replaced not in {figure.metric for figure in figures}


def test_a_bundle_suits_each_company(use):
    use("ratios", companies=["JPM", "AAPL"], period="FY2024")
    figures = use.ledger.figures.values()
    assert [f.company for f in figures if f.metric == "efficiency_ratio"] == ["JPM"]
    assert [f.company for f in figures if f.metric == "current_ratio"] == ["AAPL"]


def test_a_metric_that_was_named_is_never_replaced(use):
    use("peers", companies=["DLR"], metrics=["free_cash_flow"])
    assert {figure.metric for figure in use.ledger.figures.values()} == {"free_cash_flow"}


def test_an_unknown_metric_leaves_the_others_answered(use):
    answer = use("metrics", companies="AAPL", metrics=["revenu", "net_income"], period="FY2025")
    assert "$112,010M" in answer
    assert 'Did you mean "revenue"' in answer


def test_a_line_found_by_words_goes_into_the_calculator(use):
    found = use("find_metric", companies="NKE", words="demand creation", period="FY2025")
    assert "FY2025 $4,689M {E1}" in found
    assert "marketing_and_advertising_expense" in found
    assert "Brand spending growth: FY2025 9.4%" in use(
        "calculator", formula="Brand spending growth: growth(E1) as percent"
    )


def test_a_statement_is_given_as_filed_with_labels_that_stand_alone(use):
    answer = use("statements", companies="AAPL", statement="income", period="FY2025")
    assert "Cost of sales: Services: FY2025 $26,844M" in answer


def test_a_payment_printed_in_brackets_has_no_growth_against_its_tagged_past(use):
    use("statements", companies="AAPL", statement="cash_flow", period="FY2025")
    [id] = [id for id, f in use.ledger.figures.items() if f.label == "Repayments of term debt"]
    assert "no earlier years" in use("calculator", formula=f"growth({id})")


@pytest.mark.parametrize(
    ("statement", "label", "called", "is_true"),
    [
        ("income", "Total net sales", "revenue", True),
        ("income", "Net income", "revenue", False),
        ("balance", "Vendor non-trade receivables", "vendor non-trade receivables", True),
        ("balance", "Commercial paper", "vendor non-trade receivables", False),
    ],
)
def test_the_checker_knows_what_a_filed_line_is(use, statement, label, called, is_true):
    use("statements", companies="AAPL", statement=statement, period="FY2025")
    [id] = [id for id, figure in use.ledger.figures.items() if figure.label == label]
    faults = check_draft(f"Apple's {called} came to {{{id}}} in FY2025.", use.ledger, "")
    assert (not faults) == is_true
