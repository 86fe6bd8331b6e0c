import shutil
from decimal import Decimal
from pathlib import Path

import pytest

import finance_crew
from finance_crew.checker.drafts import check_draft
from finance_crew.planner.valuation import write_valuations
from finance_crew.reports.report import Heading, compose
from finance_crew.settings import Settings
from finance_crew.text.feedback import amended
from finance_crew.text.question import read_request
from finance_crew.text.valuation import find_assumptions
from tests.support.model import call, plan

QUESTION = "Run a DCF on Apple with a 9% WACC and 3% terminal growth"


@pytest.fixture(scope="module")
def ledger(market, imported):
    """After a model has passed on one of the person's assumptions, and changed another."""
    from finance_crew.tools import TOOLS
    from finance_crew.tools.tool import ToolContext

    context = ToolContext(Settings(imported, imported), market, is_models=True, asked=QUESTION)
    proposed = {"wacc": "9%", "terminal_growth": 0.025, "growth": "9%", "revenue": "500B", "pe": 25}
    TOOLS["valuation"](tool_context=context).run(
        company="AAPL", assumptions=proposed | {"price": 250}
    )
    return context.ledger


def cited(text, ledger):
    ids = {figure.metric: f"{{{id}}}" for id, figure in ledger.figures.items()}
    return text.format(**ids, typed=round(ledger.figures["E1"].value, 2))


def test_an_assumption_is_the_users_only_if_their_words_state_it(ledger):
    whose = {figure.metric: figure.assumed_by for figure in ledger.figures.values()}
    names = ("cost_of_capital", "terminal_growth", "growth", "tax_rate")
    assert [whose[name] for name in names] == ["user", "model", "model", "default"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Apple is worth {value_per_share} a share.",
        "Apple is worth ${typed} a share.",
        "Apple's revenue was {revenue}.",
        "Apple's revenue was $500 billion.",
        "Apple's revenue grew 9%.",
        "Our model shows that Apple's revenue was {revenue} in FY2025.",
        "Apple's revenue is {revenue}, which would be a record.",
        "Apple trades at {price}, so it would be cheap.",
        "Apple reported revenue of {revenue}, as the model shows.",
        "Apple's net margin is 25%, which would be high.",
        "Apple would be worth $999.99 ({value_per_share}) a share.",
    ],
)
def test_what_is_no_fact_never_passes_as_one(ledger, sentence):
    assert check_draft(cited(sentence, ledger), ledger, QUESTION)


@pytest.mark.parametrize(
    ("sentence", "printed"),
    [
        ("On these assumptions, Apple is worth {value_per_share} a share.", "[projected]"),
        ("Apple would be worth ${typed} a share.", "[projected]"),
        ("Apple is worth {value_per_share} a share, as projected.", "[projected]"),
        ("The DCF uses a 9% WACC.", "9% [assumed by you]"),
        ("I assumed that revenue grows {growth} a year.", "9.0% [assumed by the model]"),
        ("At 25x earnings, Apple would be worth {value_at_price_to_earnings}.", "[projected]"),
    ],
)
def test_a_sentence_that_says_what_it_is_stands_and_is_marked(ledger, sentence, printed):
    draft = cited(sentence, ledger)
    assert check_draft(draft, ledger, QUESTION) == []
    answer = compose(Heading(QUESTION, None), draft, ledger, 0, ["m"]).content.answer
    assert printed in answer.fill(answer.markdown)


def test_the_planners_own_words_pass_the_checker(ledger):
    draft = write_valuations(ledger)
    assert draft.count("{E") == 8
    assert check_draft(draft, ledger, QUESTION) == []


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        (QUESTION, {"cost_of_capital": "0.09", "terminal_growth": "0.03"}),
        ("WACC 8.5% terminal growth 2%", {"cost_of_capital": "0.085", "terminal_growth": "0.02"}),
        ("10% growth, 2% long-term growth", {"growth": "0.1", "terminal_growth": "0.02"}),
        ("a discount rate of 10%, beta of 1.2", {"cost_of_capital": "0.1", "beta": "1.2"}),
        ("What would Apple be worth at 25x earnings?", {"price_to_earnings": "25"}),
        ("at a P/E of 30 or 12 times EBITDA", {"price_to_earnings": "30", "ev_to_ebitda": "12"}),
        ("with no debt and 1.9 billion shares", {"debt": "0", "shares": "1.9e9"}),
        ("with a 9% coupon", {}),
    ],
)
def test_assumptions_are_read_from_words(text, stated):
    read = dict(each.value for each in find_assumptions(text))
    assert read == {name: Decimal(value) for name, value in stated.items()}


def test_mcp_calls_its_callers_assumptions_a_models(sec_home):
    from finance_crew.mcp_server import Toolbox, as_text

    toolbox = Toolbox(Settings.load(offline=True), None)
    answer = toolbox.call("valuation", {"company": "Apple", "assumptions": "wacc=9%, debt=90,000M"})
    found = {figure["metric"]: figure for figure in answer["figures"]}
    assert (answer["status"], found["debt"]["assumed_by"]) == ("complete", "model")
    assert found["value_per_share"]["formula"] == "equity_value / shares"
    assert "(projected, not a fact)" in as_text(answer)


@pytest.mark.parametrize(
    ("question", "stated", "unused"),
    [
        ("What is the intrinsic value of Nike?", {}, []),
        ("Value Nike at 15x EBITDA", {"ev_to_ebitda": "15"}, []),
        ("DCF of Nike with a 9% coupon", {}, ["9% coupon"]),
        ("What's Nike worth if revenue grows 12% a year?", {"growth": "12%"}, []),
        ("What is Nike worth?", None, []),
        ("What's Nike's share price at a P/E of 30?", {"price_to_earnings": "30"}, []),
        ("DCF of Nike at 8-10% WACC", {}, ["8-10% WACC"]),
        (
            "DCF of Nike, 25% target margin, 20% margin",
            {"target_margin": "25%", "margin": "20%"},
            [],
        ),
    ],
)
def test_a_question_for_a_valuation_uses_or_names_each_word(market, question, stated, unused):
    request = read_request(question, market)
    assert [company.id for company in request.companies] == ["NKE"]
    assert (request.valuation, request.not_understood) == (stated, unused)


def test_one_companys_assumption_is_not_given_to_another(market):
    request = read_request("Run a DCF on Apple at 9% WACC and Nike at 8% WACC", market)
    assert request.valuation == {}
    assert request.not_understood == ["9%", "8% WACC"]


def test_a_fair_value_in_a_filing_is_no_valuation(market):
    assert read_request("What is the fair value of Nike's debt?", market).valuation is None


def test_feedback_changes_one_assumption_and_keeps_the_others(market):
    request = amended(read_request(QUESTION, market), "use a 10% WACC", market)
    assert request.valuation == {"cost_of_capital": "10%", "terminal_growth": "3%"}


@pytest.mark.parametrize(
    ("question", "assumptions", "metric"),
    [
        (QUESTION, {"wacc": "9%", "terminal_growth": "3%"}, "value_per_share"),
        ("What would Apple be worth at 25x earnings?", {"pe": 25}, "value_at_price_to_earnings"),
    ],
)
def test_with_no_model_in_a_project_of_release_1(cli, sec_home, question, assumptions, metric):
    shutil.copytree(Path(__file__).parents[1] / "release_1/project/config", "config")
    answer = cli("ask", question, "--offline", "--json").json
    worth = next(f for f in finance_crew.value("AAPL", assumptions).figures if f.metric == metric)
    assert answer["status"] == "complete"
    assert f"would be worth ${worth.value:.2f} [projected]" in answer["report"]
    assert sum(f.get("assumed_by") == "user" for f in answer["figures"]) == len(assumptions)


def test_a_model_proposes_assumptions_and_is_sent_back_for_stating_a_fact(cli, sec_home, model):
    proposal = call("valuation", company="AAPL", assumptions="wacc=9%, growth=7%")
    model.script(
        manager=[plan(financial_research="Value it.")],
        analyst=[[proposal], "Valued."],
        writer=["Apple is worth {E1} a share.", "Apple would be worth {E1} a share."],
    )
    answer = cli("ask", QUESTION, "--json").json
    whose = {figure["metric"]: figure.get("assumed_by") for figure in answer["figures"]}
    assert (whose["cost_of_capital"], whose["growth"]) == ("user", "model")
    assert "Apple would be worth $" in answer["report"]
    assert "| growth | The model |" in answer["report"]
