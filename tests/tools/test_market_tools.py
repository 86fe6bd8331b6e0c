"""Every FMP tool, called by a scripted model through the real crew, on FMP's recordings."""

from datetime import date, timedelta

import pytest

from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.workspace import MAX_ANSWER, Workspace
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
    workspace = Workspace(settings, Market(settings))

    def run(name, **arguments):
        return TOOLS[name](workspace=workspace).run(**arguments)

    run.ledger = workspace.ledger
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
