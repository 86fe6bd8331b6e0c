"""Each word of a question is used or named, and what is shown is what was asked."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_crew.planner.calls import tool_calls
from finance_crew.planner.reading import explain_unused
from finance_crew.text.feedback import amended, read_follow_up
from finance_crew.text.question import read_request
from finance_crew.tools.tool import MAX_ITEMS

READ = {
    "Microsoft's free cash flow after stock comp": (
        "free_cash_flow - stock_based_compensation @ last 1 year"
    ),
    "Mercury General's combined ratio and book value per share over five years": (
        "combined_ratio, book_value_per_share @ last 5 years"
    ),
    "Is Starbucks' operating margin improving year over year in the latest quarter?": (
        "change(operating_margin) @ last 1 quarter"
    ),
    "Nvidia's sequential revenue growth": "qoq(revenue), revenue_growth @ last 1 quarter",
    "How much has Apple spent on buybacks over the last five years?": (
        "sum(buybacks, 5) @ last 1 year"
    ),
    "Which had higher revenue growth over the last 3 years, Costco or Walmart?": (
        "revenue_cagr_3y @ last 1 year"
    ),
    "How has Tesla's revenue grown on average since 2019?": "cagr(revenue, 6) @ FY2025",
    "Is Palantir's revenue accelerating?": "revenue_growth @ last 5 years",
    "How much debt does Oracle have right now?": "total_debt @ last 1 quarter",
    "Netflix's Q1 revenue": "revenue @ 2026Q1",
    "Meta's free cash flow after deducting stock comp": (
        "free_cash_flow - stock_based_compensation @ last 1 year"
    ),
    "Walmart's cash conversion cycle next to Target's": "cash_conversion_cycle @ last 1 year",
    "How much stock did Apple buy back over the last three years?": (
        "sum(buybacks, 3) @ last 1 year"
    ),
    "Mastercard's dividends plus buybacks in 2024": "dividends_paid + buybacks @ FY2024",
    "Kroger's debt to revenue": "total_debt / revenue @ last 1 year",
    "Could you pull up Tesla's capex for 2022 through 2024, please?": "capex @ FY2022-FY2024",
}


def lookups(request):
    return [f"{', '.join(own.metrics)} @ {own.timeframe}" for own in request.lookups]


def follow(market, *questions):
    before = None
    for question in questions:
        request = read_follow_up(question, market, before)
        before = request.context()
    return request


@pytest.mark.parametrize(("question", "first"), READ.items())
def test_every_word_is_used(market, question, first):
    request = read_request(question, market)
    assert request.not_understood == []
    assert lookups(request)[0] == first


@settings(max_examples=120)
@given(
    st.sampled_from(list(READ)),
    st.sampled_from(["not", "without", "zorble", "hedged", "1.5", "could", "calendar", "if"]),
    st.integers(1, 12),
)
def test_no_word_can_be_added_unnoticed(market, question, word, place):
    words = question.rstrip("?").split()
    words.insert(place, word)
    request = read_request(" ".join(words), market)
    # A word before revenue may be a segment's name, which the look-up then finds or misses.
    assert request.not_understood or request.unresolved or word in " ".join(request.parts)


@pytest.mark.parametrize(
    ("question", "unused"),
    [
        ("What's Lockheed's backlog and free cash flow?", "backlog"),
        ("Combined revenue of Visa and Mastercard in 2024", "Combined"),
        ("What's the average gross margin of Nike and Target?", "average"),
        ("Apple's annual and quarterly revenue", "annual"),
        ("Is Nike's dividend sustainable?", "sustainable"),
        (
            "How much was Nike's capex over three years, and did revenue fall?",
            "How much was Nike's capex over three years",
        ),
        ("Could Clorox cut its dividend?", "Could"),
        ("How much have Nike's sales dropped from the peak?", "peak"),
        ("Apple's revenue? Also tell me the weather.", "Also tell me the weather."),
    ],
)
def test_the_rest_is_answered_and_the_unused_words_are_named(market, question, unused):
    request = read_request(question, market)
    assert request.lookups
    assert request.not_understood == [unused]


@pytest.mark.parametrize(
    "question",
    [
        "What does Nike actually do and how does it make money?",
        "Have any of my stocks filed anything new since May?",
        "Build me a comps table for Delta and JetBlue",
        "Microsoft's net income after stock comp",
        "Delta's debt (including leases)",
        "What's Costco's ROE without buybacks?",
        "What is Tesla's cash interest expense?",
        "What's the interest rate on Apple's debt?",
        "Nvidia's sales to Microsoft",
        "What does Apple do with its cash?",
        "How does Apple calculate free cash flow?",
        "What does Meta spend its capex on?",
        "What will Apple's revenue be?",
        "Who is Nike?",
        "What will Apple's margins be?",
        "J&J's revenue excluding US",
        "When does Nike recognize revenue?",
        "How many shares did Apple buy back?",
    ],
)
def test_what_would_answer_another_question_is_declined(market, question):
    request = read_request(question, market)
    assert not request.wants_figures
    assert request.not_understood


@pytest.mark.parametrize(
    ("question", "ids"),
    [
        ("Build me a comps table for Delta and JetBlue", ["DAL", "JBLU"]),
        ("What does Nike say about quantum computing?", ["NKE"]),
        ("What does Nvidia say about AMD?", ["NVDA"]),
        ("What were Nike's sales in North America?", ["NKE"]),
    ],
)
def test_ordinary_words_and_topics_are_no_companies(market, question, ids):
    assert [company.id for company in read_request(question, market).companies] == ids


@pytest.mark.parametrize(
    "question",
    [
        "When is Apple's next earnings date?",
        "When does Apple report earnings next?",
        "Did Delta beat consensus last quarter?",
    ],
)
def test_earnings_as_an_event_are_not_net_income(market, question):
    request = read_request(question, market)
    assert (request.tools, request.lookups, request.not_understood) == (["earnings"], [], [])


@pytest.mark.parametrize(
    ("topic", "metrics"),
    [("revenue in its 10-K", ["revenue"]), ("debt covenants", []), ("prices", []), ("China", [])],
)
def test_a_topic_comes_with_a_figure_only_if_it_is_just_a_metric(market, topic, metrics):
    request = read_request(f"What does Apple say about {topic}?", market)
    assert request.metrics == metrics
    assert request.topic == topic.removesuffix(" in its 10-K").split()


def test_buying_back_is_read_beside_another_metric(market):
    question = "How much stock has Apple bought back, and did the share count go down?"
    request = read_request(question, market)
    assert request.metrics == ["shares_diluted", "buybacks"]
    assert request.not_understood == []


def test_exposure_to_a_region_is_its_share_of_revenue(market):
    request = read_request("How exposed is Nike to China?", market)
    assert (request.parts, request.segments) == (["Greater China"], ["segment"])


def test_guidance_is_not_sought_in_an_annual_report(market):
    request = read_request("What did Nvidia's management guide to?", market)
    assert [where for where, _ in request.reading] == ["web"]


def test_a_retailers_comps_are_declined_with_both_ways_to_ask(market):
    advice = explain_unused(read_request("What were Walmart's comps?", market))
    assert "comparable sales" in advice
    assert "comps table" in advice


def test_a_whole_balance_sheet_is_fetched_in_calls_that_the_tool_takes(market):
    request = read_request("Summarize Delta's balance sheet", market)
    batches = [arguments["metrics"] for _, arguments in tool_calls(request, market)]
    assert max(map(len, batches)) <= MAX_ITEMS
    assert [metric for batch in batches for metric in batch] == request.metrics


@pytest.mark.parametrize(("noun", "industry"), [("retailers", "retail"), ("companies", None)])
def test_a_screen_can_name_its_industry_as_a_noun(market, noun, industry):
    request = read_request(f"Which {noun} have ROIC over 15%?", market)
    assert (request.conditions, request.industry) == (
        ["return_on_invested_capital > 15%"],
        industry,
    )


def test_a_follow_up_can_name_a_segment(market):
    request = follow(market, "What was Walmart's revenue in FY2025?", "And for Sam's Club?")
    assert [company.id for company in request.companies] == ["WMT"]
    assert (request.parts, lookups(request)) == (["Sam's Club U.S."], ["revenue @ FY2025"])


def test_a_follow_up_to_a_partial_answer_is_partial(market):
    request = follow(market, "Apple's revenue and headcount", "And Microsoft?")
    assert request.not_understood == ["headcount"]


def test_a_follow_up_keeps_the_peers(market):
    assert follow(market, "JetBlue's net margin against its peers", "And Delta?").peers


def test_feedback_with_a_period_that_would_be_lost_changes_nothing(market):
    request = read_request("Apple's revenue", market)
    assert amended(request, "use the last 3 years and the last 8 quarters", market) is None


def test_a_screen_names_a_condition_that_has_no_number(market):
    request = read_request("Show me companies with ROE above 25% and high growth", market)
    assert request.not_understood == ["high growth"]
