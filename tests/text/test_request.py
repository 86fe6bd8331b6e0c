import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_crew.text.company_names import find_companies
from finance_crew.text.question import read_request


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("is the cost low now for all of them, so far?", []),
        ("So what is the price target? All in, it is low.", []),
        ("WHAT IS TESLA'S COST OF REVENUE NOW", ["TSLA"]),
        ("Compare COST, LOW and NOW", ["COST", "LOW", "NOW"]),
        ("compare walmart and target", ["WMT", "TGT"]),
        ("how are under armour and home depot doing", ["UAA", "HD"]),
        ("Home Depot or Lowes?", ["HD", "LOW"]),
        ("Delta's margin beat United Airlines' and UPS's", ["DAL", "UAL", "UPS"]),
        ("aapl vs msft", ["AAPL", "MSFT"]),
        ("Procter and Gamble, Johnson & Johnson, McDonald's and AT&T", ["PG", "JNJ", "MCD", "T"]),
        ("Compare Delta and United", ["DAL", "UAL"]),
        ("EPS and ROE of $F, BRK.B and CIK 72333", ["F", "BRK-B", "72333"]),
    ],
)
def test_companies_are_found_and_ordinary_words_are_not(market, text, ids):
    assert [mention.value.id for mention in find_companies(text, market.companies)] == ids


@pytest.mark.parametrize(
    ("question", "lookups"),
    [
        ("Tesla's net income over the last five years?", ["net_income @ last 5 years"]),
        ("Show Costco's quarterly revenue trend", ["revenue @ last 8 quarters"]),
        ("Costco's quarterly sales for two years", ["revenue @ last 8 quarters"]),
        ("Apple revenue in the third quarter of fiscal 2025", ["revenue @ 2025Q3"]),
        ("What percent of revenue did Meta spend on R&D?", ["research_intensity @ last 1 year"]),
        ("How much cash did Microsoft generate in 2025?", ["operating_cash_flow @ FY2025"]),
        ("Apple's TTM EPS", ["eps_diluted @ TTM"]),
        ("Tesla revenue since 2022", ["revenue @ FY2022-FY2025"]),
        ("Home Depot's sales for the year ended February 2, 2025", ["revenue @ FY2024"]),
        ("Tesla's capex as a percentage of revenue in 2023", ["capex_to_revenue @ FY2023"]),
        ("Tesla's COGS margin in FY23", ["cost_of_revenue / revenue * 100% @ FY2023"]),
        ("Apple's gross and net margins in 2024", ["gross_margin, net_margin @ FY2024"]),
        (
            "How much did Microsoft's revenue grow between 2020 and 2024?",
            ["growth(revenue, 4), change(revenue, 4) @ FY2024", "revenue @ FY2020-FY2024"],
        ),
        (
            "What is Walmart's FY2021 - FY2023 3 year average net profit margin (as a %)?",
            ["mean(net_margin, 3) @ FY2023", "net_margin @ FY2021-FY2023"],
        ),
        (
            "I hope you are well. Using the cash flow statement, could you dig up Home Depot's "
            "free cash flow for fiscal 2022? Answer in USD millions.",
            ["free_cash_flow @ FY2022"],
        ),
    ],
)
def test_a_question_is_read_into_lookups(market, question, lookups):
    request = read_request(question, market)
    assert [f"{', '.join(own.metrics)} @ {own.timeframe}" for own in request.lookups] == lookups
    assert request.not_understood == []


@pytest.mark.parametrize(
    ("question", "part"),
    [
        ("What is Tesla's adjusted EBITDA?", "adjusted EBITDA"),
        ("What is Apple's revenue per employee?", "per employee"),
        ("What is Tesla's robotaxi gross margin?", "robotaxi gross margin"),
        ("Apple's revenue in the first half of 2024?", "first half"),
        ("Apple's revenue as of August 1, 2024?", "August 1, 2024"),
        ("How much debt did Delta repay in 2024?", "repay"),
        ("What is Apple's cost of equity?", "cost of equity"),
        ("Apple's cash at the beginning of 2024?", "beginning"),
        ("Should I buy Tesla?", "Should I buy"),
        ("What is Nike's ROA? ROA is defined as operating income / total assets.", "is defined as"),
    ],
)
def test_what_would_be_the_wrong_number_is_declined_and_named(market, question, part):
    request = read_request(question, market)
    assert request.lookups == []
    assert part in request.not_understood[0]


def test_a_segments_revenue_is_not_answered_with_the_companys(market):
    request = read_request("What were Apple's sales in Greater China?", market)
    assert (request.parts, request.with_whole) == (["Greater China"], False)


WORDS = "Apple Nike's revenue margin growth average CAGR to per of and since from 2020 FY1999 Q3 \
Q4-2024 quarterly TTM 99 years share ( ) ? . % $ defined as between cash June".split()


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join))
def test_any_question_is_answered_or_declined(market, question):
    request = read_request(question, market)
    understood = request.wants_figures or request.reading or request.conditions
    assert understood or request.not_understood or request.unresolved


@pytest.mark.parametrize("words", ["last quarter", "that are not risky", "in 2022"])
def test_a_screen_that_cannot_be_run_as_asked_is_not_run(market, words):
    request = read_request(f"Find stocks with revenue growth over 15% {words}", market)
    assert (request.conditions, len(request.not_understood)) == ([], 1)


def test_a_screen_takes_several_sectors_or_an_industry(market):
    sectors = read_request("Find tech or healthcare stocks with net margin over 30%", market)
    industry = read_request("Find semiconductor companies with net margin over 30%", market)
    assert (sectors.sectors, industry.industry) == (["tech", "healthcare"], "semiconductor")
